"""A chart as plain values, which `chart` in style.typ paints."""

from typing import Any

import imagecodecs
import numpy as np

from smearscan.app.exports.charts import Chart, Scale

BARS = "#3b6ea5"
DOTS_PX = (600, 440)
DOT_PX = 8


def chart_values(chart: Chart, files: dict[str, bytes]) -> dict[str, Any]:
    """Dots may be many, so they become a picture, which is added to `files`."""
    dots = f"dots-{len(files)}.png" if len(chart.dots) else None
    if dots:
        mask = chart.dot_mask(*DOTS_PX, DOT_PX)
        rgb = bytes.fromhex(BARS[1:])
        colours = np.array([(*rgb, 0), (*rgb, 255)], np.uint8)
        files[dots] = bytes(imagecodecs.png_encode(colours[mask]))
    return {
        "title": chart.panel.title,
        "colour": BARS,
        "x": _axis(chart.x),
        "y": _axis(chart.y),
        "rows": len(chart.row_values),
        "guides": chart.x.fraction(chart.guides).tolist(),
        "bars": chart.bars.tolist(),
        "whiskers": chart.whiskers.tolist(),
        "dots": dots,
    }


def _axis(scale: Scale) -> dict[str, Any]:
    return {"title": scale.title, "labels": scale.labels}
