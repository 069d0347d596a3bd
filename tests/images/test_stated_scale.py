import json

import numpy as np
import pytest
import tifffile

from smearscan.app.io.images.reader import read_image

PIXELS = np.random.default_rng(0).integers(0, 255, (32, 48, 3), np.uint8)


def svs(path, size):
    text = f"Aperio Image Library v12\r\n48x32 RGB|AppMag = 40|MPP = {size}|Left = 25,69"
    tifffile.imwrite(path, PIXELS, description=text, metadata=None, tile=(16, 16))


def ome(path, size):
    tifffile.imwrite(path, PIXELS, ome=True, metadata={"PhysicalSizeX": 7.5, "PhysicalSizeY": 7.5})
    tifffile.tiffcomment(path, tifffile.tiffcomment(path).replace('"7.5"', f'"{size}"'))


def micro_manager(path, size):
    tags = [(51123, "s", 0, json.dumps({"PixelSizeUm": size}), True)]
    tifffile.imwrite(path, PIXELS, extratags=tags)


@pytest.mark.parametrize("write", [svs, ome, micro_manager])
@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("0.2520", 0.252),
        ("0,2520", 0.252),
        ("2,016", 2.016),
        ("2,52E-01", 0.252),
        ("2.52e-1", 0.252),
        ("2,016.5", None),
        ("2/3", None),
        ("unknown", None),
    ],
)
def test_a_stated_scale_is_read_whole_or_not_at_all(tmp_path, write, stated, expected):
    write(tmp_path / "a.tif", stated)
    assert read_image(tmp_path / "a.tif").pixel_um == pytest.approx(expected)


def test_commas_in_an_imagej_description_leave_its_scale_alone(tmp_path):
    metadata = {"unit": "um", "spacing": "0,5", "min": "0,0"}
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, imagej=True, resolution=(4, 4), metadata=metadata)
    assert read_image(tmp_path / "a.tif").pixel_um == 0.25
