"""Bundles that differ from the released ones, installed beside copies of those."""

import shutil

import numpy as np

from smearscan.app.engine import worker
from smearscan.pipelines.blood.bundles import BUNDLES as BLOOD
from smearscan.pipelines.dna.bundles import BUNDLES as DNA
from tests.store.released import CASES

BUNDLES = {"blood": BLOOD, "dna": DNA}
LABELS = ["platelet", "blast", "lymphocyte", "neutrophil"]
SIDE_PX = 20
MANIFESTS = {
    "blood": f"""labels = {LABELS}
        [parts]
        finder = "../0.1.0/finder.onnx"
        classifier = "cells.onnx"
        head = "cells.npz"
        [inputs.finder]
        preprocessing = "balanced-density"
        pixel_um = 0.45
        [inputs.classifier]
        preprocessing = "stain-density"
        side_px = {SIDE_PX}
        width_um = 18.0
        margin_um = 5.0
        """,
    "dna": f"""labels = ["artefact", "leukocyte", "doublet"]
        head = "bare-glass-rules"
        [parts]
        finder = "../0.1.0/finder.onnx"
        sorter = "sorter.onnx"
        defocus = "defocus.onnx"
        published_defocus = "../0.1.0/defocus_published.npz"
        [inputs]
        finder = {{ preprocessing = "log-density", pixel_um = 0.6 }}
        sorter = {{ preprocessing = "relative-density", side_px = {SIDE_PX}, pixel_um = 0.5 }}
        defocus = {{ preprocessing = "standardised-green", side_px = {SIDE_PX}, pixel_um = 0.6 }}
        """,
}


def kept_model(protocol):
    (path,) = (CASES / "format-1-home" / "models" / protocol).glob("*.model")
    return path


def copy_case(name, folder):
    return shutil.copytree(CASES / f"format-1-{name}", folder / name)


def copy_weights(protocol, folder, monkeypatch):
    """From now on the protocol reads its bundles from this copy, as a new process would."""
    weights = shutil.copytree(BUNDLES[protocol].folder, folder / "weights")
    monkeypatch.setattr(BUNDLES[protocol], "folder", weights)
    monkeypatch.setattr(worker, "_built", {})
    return weights


def install_next_default(protocol, folder, monkeypatch):
    """Other networks, input sizes, vector lengths and labels."""
    weights = copy_weights(protocol, folder, monkeypatch)
    (bundle := weights / "next").mkdir()
    (bundle / "manifest.toml").write_text(MANIFESTS[protocol])
    (weights / "default.toml").write_text('bundle = "next"')
    {"blood": _write_blood, "dna": _write_dna}[protocol](bundle)


def _write_blood(bundle):
    length = SIDE_PX * SIDE_PX * 3
    _write_network(bundle / "cells.onnx", {"views": (SIDE_PX, SIDE_PX, 3)}, [np.eye(length, 7)])
    np.savez(
        bundle / "cells.npz",
        weights=np.zeros((7, 4), np.float32),
        bias=np.float32([9, 0, 0, 0]),  # Every cell is a platelet.
        debris=np.zeros(8, np.float32),
        vectors=np.eye(4, 7),
        labels=np.arange(4),
        least_likeness=0.0,
        fingerprints=np.array([], "S16"),
    )


def _write_dna(bundle):
    area = SIDE_PX * SIDE_PX
    inputs = {"pictures": (1, SIDE_PX, SIDE_PX), "facts": (3,)}
    # Dark objects are leukocytes, and all are in focus.
    _write_network(bundle / "sorter.onnx", inputs, [np.tile([-1, 1, -1], (area, 1))])
    inputs = {"views": (3, SIDE_PX, SIDE_PX), "pixel_um": ()}
    in_mask = np.repeat([[0, 0], [0, 0], [-1, -0.01]], area, axis=0)
    _write_network(bundle / "defocus.onnx", inputs, [np.eye(3 * area, 5), in_mask])


def _write_network(path, inputs, matrices):
    """An ONNX file whose outputs are its flattened first input times each matrix."""
    graph = [(1, _node("Flatten", [next(iter(inputs))], "flat")), (2, "network")]
    graph += [(11, _tensor_type(name, shape)) for name, shape in inputs.items()]
    for number, matrix in enumerate(matrices):
        name, output = f"matrix{number}", f"output{number}"
        values = [(2, 1), (8, name), (9, matrix.astype("<f4").tobytes())]
        graph += [
            (5, [*((1, size) for size in matrix.shape), *values]),
            (1, _node("MatMul", ["flat", name], output)),
            (12, _tensor_type(output, matrix.shape[1:])),
        ]
    path.write_bytes(_protobuf([(1, 8), (7, graph), (8, [(2, 13)])]))


def _node(operator, inputs, output):
    return [*((1, name) for name in inputs), (2, output), (4, operator)]


def _tensor_type(name, shape):
    dimensions = [(1, [(2, "batch")]), *((1, [(1, size)]) for size in shape)]
    return [(1, name), (2, [(1, [(1, 1), (2, dimensions)])])]


def _protobuf(fields):
    """(number, value) pairs, numbered as in onnx.proto. This spares the tests the onnx package."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
            continue
        content = _protobuf(value) if isinstance(value, list) else value
        content = content.encode() if isinstance(content, str) else content
        encoded += _varint(number << 3 | 2) + _varint(len(content)) + content
    return encoded


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
