"""Sixteen-bit arithmetic, which is faster on some processors and far slower on the rest."""

import torch


def fast_arithmetic() -> torch.autocast:
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast("cpu", torch.bfloat16, enabled=native)
