"""Image registration: the translation between two frames, by normalised cross-correlation."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft2, next_fast_len, rfft2

from smearscan.drivers.frame import Pixels

Grey = NDArray[np.float32]
COARSE_PX = 256
PATCH_PX = 384
LEAST_OVERLAP = 0.15


def shift_between(a: Pixels, b: Pixels, beyond_px: float = 0.0) -> tuple[float, float, float]:
    """(dx, dy, confidence): what lies at p in `a` lies at p + (dx, dy) in `b`.

    The confidence is the correlation of the shared part. Unrelated pictures give under about
    0.5. Shifts under `beyond_px` are ruled out, since dust on the sensor matches with none.
    """
    green_a, green_b = (cv2.extractChannel(p, 1) if p.ndim == 3 else p for p in (a, b))
    factor = max(1, round(max(a.shape[:2]) / COARSE_PX))
    small_a, small_b = _band_pass(green_a, factor), _band_pass(green_b, factor)
    scores = _correlations(small_a, small_b)
    rows, columns = np.ogrid[: scores.shape[0], : scores.shape[1]]
    down, right = rows - (small_a.shape[0] - 1), columns - (small_a.shape[1] - 1)
    scores[np.hypot(down, right) * factor < beyond_px] = 0
    row, column = np.unravel_index(np.argmax(scores), scores.shape)
    confidence = float(np.clip(scores[row, column], 0, 1))
    if confidence == 0:
        return 0.0, 0.0, 0.0
    dx, dy = int(right[0, column]), int(down[row, 0])
    x, y = _strongest_shared_point(small_a, small_b, dx, dy)
    refined = _refine(
        green_a, green_b, (x * factor, y * factor), (dx * factor, dy * factor), factor
    )
    return *refined, confidence


def _band_pass(grey: Pixels, factor: int) -> Grey:
    """The image reduced by `factor`, without its noise and its vignetting."""
    height, width = (side // factor for side in grey.shape)
    whole = grey[: height * factor, : width * factor]
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    smooth = cv2.GaussianBlur(small, (0, 0), 0.8)
    return np.asarray(smooth / (cv2.GaussianBlur(smooth, (0, 0), 5) + 1) - 1, np.float32)


def _correlations(a: Grey, b: Grey) -> Grey:
    """The normalised correlation of the shared part, for every shift."""
    a, b = (a - a.mean())[::-1, ::-1], b - b.mean()
    energy_a, energy_b = _running_sums(a * a), _running_sums(b * b)
    # A corner that holds next to nothing would match anything.
    floor_a, floor_b = 0.03 * energy_a.max() + 1e-9, 0.03 * energy_b.max() + 1e-9
    scores = _convolved(b, a) / np.sqrt(
        np.maximum(energy_a, floor_a) * np.maximum(energy_b, floor_b)
    )
    scores[_running_sums(np.ones_like(a)) < LEAST_OVERLAP * a.size] = 0
    return np.asarray(scores, np.float32)


def _convolved(a: Grey, b: Grey) -> Grey:
    """As `scipy.signal.fftconvolve`, whose import would delay each start by most of a second."""
    rows, columns = np.add(a.shape, b.shape) - 1
    padded = next_fast_len(rows, real=True), next_fast_len(columns, real=True)
    return np.asarray(irfft2(rfft2(a, padded) * rfft2(b, padded), padded)[:rows, :columns])


def _running_sums(values: Grey) -> Grey:
    """The full convolution with a window of ones of the same size."""
    height, width = values.shape
    padded = cv2.copyMakeBorder(values, 0, height - 1, 0, width - 1, cv2.BORDER_CONSTANT)
    sums = cv2.boxFilter(
        padded,
        -1,
        (width, height),
        anchor=(width - 1, height - 1),
        normalize=False,
        borderType=cv2.BORDER_CONSTANT,
    )
    return np.asarray(sums, np.float32)


def _strongest_shared_point(a: Grey, b: Grey, dx: int, dy: int) -> tuple[int, int]:
    height, width = a.shape
    x0, x1, y0, y1 = max(0, -dx), min(width, width - dx), max(0, -dy), min(height, height - dy)
    shared = a[y0:y1, x0:x1] * b[y0 + dy : y1 + dy, x0 + dx : x1 + dx]
    x, y = cv2.minMaxLoc(cv2.blur(shared, (31, 31), borderType=cv2.BORDER_CONSTANT))[3]
    return x0 + x, y0 + y


def _refine(
    a: Pixels, b: Pixels, point: tuple[int, int], shift: tuple[int, int], factor: int
) -> tuple[float, float]:
    """Match a patch around `point` at full size, to a fraction of a pixel."""
    reach = factor + 2
    spans = []
    for centre, step, side in zip(point, shift, a.shape[::-1], strict=True):
        low, high = max(0, reach - step), min(side, side - step - reach)
        first = max(low, min(centre - PATCH_PX // 2, high - PATCH_PX))
        spans.append((first, min(high, first + PATCH_PX)))
    ((x0, x1), (y0, y1)), (dx, dy) = spans, shift
    if min(x1 - x0, y1 - y0) < 8:
        return float(dx), float(dy)
    window = b[y0 + dy - reach : y1 + dy + reach, x0 + dx - reach : x1 + dx + reach]
    smooth = [cv2.GaussianBlur(p.astype(np.float32), (0, 0), 1) for p in (window, a[y0:y1, x0:x1])]
    scores = cv2.matchTemplate(smooth[0], smooth[1], cv2.TM_CCOEFF_NORMED)
    x, y = cv2.minMaxLoc(scores)[3]
    return dx - reach + subpixel_peak(scores[y], x), dy - reach + subpixel_peak(scores[:, x], y)


def subpixel_peak(values: Pixels, index: int) -> float:
    """The vertex of the parabola through `values[index]` and its two neighbours."""
    if not 0 < index < len(values) - 1:
        return float(index)
    before, top, after = (float(value) for value in values[index - 1 : index + 2])
    return index + (after - before) / (2 * max(2 * top - before - after, 1e-12))
