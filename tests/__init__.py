"""Pytest imports this before NumPy, by way of the plugin `tests.time_limit`."""

import os
import platform

# With AVX-512, NumPy picks another of several equally bright pixels as the colour of glass. That
# tips more borderline cells than the floors of tests/real allow for.
if platform.machine() in ("x86_64", "AMD64"):
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
