"""A trained network as ONNX, with its weights stored in eight bits."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from smearscan.pipelines.blood.view import VIEW_PX


def export(network: torch.nn.Module, path: Path) -> None:
    buffer = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, VIEW_PX, VIEW_PX, 3),),
        buffer,
        input_names=["views"],
        output_names=["vectors"],
        dynamic_axes={"views": {0: "cells"}, "vectors": {0: "cells"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(buffer.getvalue())
    _store_small(model.graph)
    onnx.save(model, path)


def _store_small(graph: onnx.GraphProto) -> None:
    """The runtime widens the weights once, on loading, and computes in 32 bits on every CPU."""
    for tensor in [each for each in graph.initializer if len(each.dims) == 4]:
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        step = np.maximum(np.abs(weights).max(axis=(1, 2, 3), keepdims=True) / 127, 1e-12)
        graph.initializer.remove(tensor)
        levels = np.rint(weights / step).astype(np.int8)
        graph.initializer.append(numpy_helper.from_array(levels, f"{name}.levels"))
        graph.initializer.append(numpy_helper.from_array(step, f"{name}.step"))
        widen = helper.make_node("Cast", [f"{name}.levels"], [f"{name}.wide"], to=tensor.FLOAT)
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.wide", f"{name}.step"], [name]))
        graph.node.insert(0, widen)
