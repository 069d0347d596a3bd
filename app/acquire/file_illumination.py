"""The flat field of a camera, estimated from a sample of its image files."""

from concurrent.futures import Executor
from contextlib import suppress

import numpy as np

from smearscan.app.acquire.file_fields import FileField
from smearscan.app.io.images.part import Part
from smearscan.app.io.images.reader import UnreadableImage, read_part
from smearscan.pipelines import illumination
from smearscan.pipelines.field import Illumination


def estimate_from_files(fields: list[FileField], executor: Executor) -> Illumination | None:
    """Only for whole frames of one size in one folder: those come from one camera."""
    parts = [each.part for each in fields]
    kinds = {(part.size_px, part.colour, part.path.parent, part.window_px) for part in parts}
    if len(kinds) > 1 or len(parts) < illumination.FIELDS_NEEDED:
        return None
    picks = np.unique(np.linspace(0, len(parts) - 1, illumination.FIELDS_WANTED).round())
    work = [executor.submit(_sample, parts[int(pick)]) for pick in picks]
    samples = [sample for done in work if (sample := done.result()) is not None]
    if len({(sample.shape, white) for sample, white in samples}) != 1:
        return None
    different = illumination.different_pictures([sample for sample, _ in samples])
    return illumination.estimate_illumination(different)


def _sample(part: Part) -> tuple[illumination.Sample, int] | None:
    with suppress(UnreadableImage):
        image = read_part(part)
        return illumination.sample_of(image.pixels), image.white_level
    return None
