"""Many tests analyse the same pixels, so an answer is computed once and then copied.

The first call with each input runs the product's own code. A test that compares two runs, or that
patches the inside of an analysis or of a drawing, needs the mark `recomputed`.
"""

import hashlib
import threading
from contextlib import suppress
from copy import copy, deepcopy
from functools import cache
from pathlib import Path
from uuid import uuid4

import cv2
import numpy as np
import safetensors.numpy

from smearscan.pipelines import network
from smearscan.pipelines.blood.protocol import BloodProtocol
from smearscan.pipelines.dna.protocol import DnaProtocol
from smearscan.simulators.feulgen import Feulgen
from smearscan.simulators.slide import Slide

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


def digest(*values):
    """Of arrays, and of values whose `repr` is complete."""
    total = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            total.update(np.ascontiguousarray(value))
            value = value.shape, value.dtype.str
        total.update(f"{value!r};".encode())
    return total.hexdigest()


class Latest:
    """The answers that this process computed last."""

    def __init__(self, most):
        self.most, self.answers, self.lock = most, {}, threading.Lock()

    def get(self, key):
        return self.answers.get(key)

    def put(self, key, answer):
        with self.lock:
            self.answers[key] = answer
            if len(self.answers) > self.most:
                del self.answers[next(iter(self.answers))]


class Shared:
    """Lists of arrays, in a folder that all the processes of one run use."""

    folder = None

    def get(self, key):
        with suppress(OSError):
            arrays = safetensors.numpy.load((self.folder / key).read_bytes())
            return [arrays[str(number)] for number in range(len(arrays))]

    def put(self, key, answer):
        draft = self.folder / uuid4().hex
        safetensors.numpy.save_file({str(n): each for n, each in enumerate(answer)}, draft)
        with suppress(FileExistsError):
            draft.rename(self.folder / key)


def remembered(compute, key_of, answers, copied=deepcopy):
    """`compute`, with its answers kept. A call whose key is None is not kept."""

    def recall(*values, **named):
        if (key := key_of(*values, **named)) is None:
            return compute(*values, **named)
        if (answer := answers.get(key)) is None:
            answers.put(key, answer := compute(*values, **named))
        return copied(answer)

    return recall


@cache
def file_digest(path):
    """Tests copy the weights, and a copy is the same network."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def network_key(net, **inputs):
    """The networks that take a whole field give too much to keep."""
    if "density" not in inputs:
        return digest(file_digest(net.path), *inputs, *inputs.values())


def analysis_key(protocol, field):
    light = vars(field.illumination).values() if field.illumination else ()
    model = protocol.loaded_model
    method = type(protocol), protocol.settings, protocol.profile, model.identity, model.bundle.id
    return digest(*method, *(vars(field) | {"illumination": None}).values(), *light)


def sprite_key(slide, item, raster):
    return type(slide), slide.specimen, item, raster


def tile_key(slide, column, row):
    if type(slide) is Feulgen:
        return slide.specimen, column, row


def image_key(path, *flags):
    """No test changes the public data."""
    if Path(path).is_relative_to(REAL_DATA):
        return path, flags


def replacement(owner, name, *how):
    return owner, name, remembered(getattr(owner, name), *how)


SHARED = Shared()
EVERYWHERE = [
    replacement(cv2, "imread", image_key, Latest(500), copy),
    replacement(network, "session", file_digest, Latest(100), lambda session: session),
    replacement(network.OnnxNetwork, "run", network_key, SHARED),
]
FIELDS = [
    replacement(BloodProtocol, "analyse", analysis_key, Latest(2000)),
    replacement(DnaProtocol, "analyse", analysis_key, Latest(2000)),
    replacement(Slide, "_sprite", sprite_key, Latest(1000), copy),
    replacement(Slide, "_scatter", tile_key, Latest(1000), copy),
]
