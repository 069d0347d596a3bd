"""A trained network as ONNX, with its later layers computing in eight bits, which is faster."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization

from smearscan.pipelines.field import Floats
from training.blood.inputs import VIEW_PX
from training.export import export_onnx


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[Floats]) -> None:
        self._inputs = ({"views": views} for views in batches)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._inputs, None)


def export(network: torch.nn.Module, batches: Iterable[Floats], path: Path) -> None:
    """`batches` of views show the range of each layer's values."""
    with tempfile.TemporaryDirectory() as folder:
        wide, batch = Path(folder, "wide.onnx"), {0: "cells"}
        views = torch.zeros(1, VIEW_PX, VIEW_PX, 3), batch
        export_onnx(network, wide, {"views": views}, {"vectors": batch})
        # The first layers, which were not trained here, lose far more by rounding.
        nodes = onnx.load(wide).graph.node
        quantization.quantize_static(
            wide,
            path,
            _Batches(batches),
            nodes_to_quantize=[node.name for node in nodes if re.match("/layer[234]", node.name)],
            op_types_to_quantize=["Conv", "Add", "Relu"],
            per_channel=True,
            reduce_range=True,  # With eight-bit weights, sums overflow on processors without VNNI.
            activation_type=quantization.QuantType.QUInt8,
            calibrate_method=quantization.CalibrationMethod.Percentile,
        )
