import json
import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from smearscan.app.io.images import reader
from smearscan.app.io.images.decoded import as_decoded_image
from smearscan.app.io.images.discovery import display_names, find_images
from smearscan.app.io.images.reader import UnreadableImage, list_parts, read_image, read_part
from smearscan.configs.errors import UserError


def scene(seed=0, shape=(120, 160)):
    noise = np.random.default_rng(seed).random((*shape, 3), np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), 1.5)
    return cv2.normalize(smooth, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


RGB = scene()
PLANAR = np.moveaxis(RGB, -1, 0)
RGBA = np.dstack([RGB, np.full(RGB.shape[:2], 255, np.uint8)])
WIDE = RGB.astype(np.uint16)
LOSSLESS = {
    "clean.png": lambda p: PIL.Image.fromarray(RGB).save(p),
    "Déjà vu 細胞.BMP": lambda p: PIL.Image.fromarray(RGB).save(p),
    "alpha.png": lambda p: PIL.Image.fromarray(RGBA).save(p),
    "alpha.tif": lambda p: tifffile.imwrite(p, RGBA),
    "lzw.TIF": lambda p: tifffile.imwrite(p, RGB, compression="lzw"),
    "zstd.tiff": lambda p: tifffile.imwrite(p, RGB, compression="zstd", tile=(32, 32)),
    "planar.tif": lambda p: tifffile.imwrite(p, PLANAR, photometric="rgb", planarconfig="separate"),
    "channels.ome.tif": lambda p: tifffile.imwrite(
        p, PLANAR, photometric="minisblack", metadata={"axes": "CYX"}
    ),
    "filters.ome.tif": lambda p: tifffile.imwrite(
        p,
        PLANAR[::-1],
        photometric="minisblack",
        metadata={"axes": "CYX", "Channel": {"Name": ["Blue", "Green", "Red"]}},
    ),
    "renamed.tif": lambda p: PIL.Image.fromarray(RGB).save(p, "PNG"),
    "camera.ppm": lambda p: PIL.Image.fromarray(RGB).save(p),
    "16.png": lambda p: cv2.imwrite(str(p), WIDE[..., ::-1] * 257),
    "big-endian.tif": lambda p: tifffile.imwrite(p, WIDE * 257, byteorder=">"),
    "12.tif": lambda p: tifffile.imwrite(p, np.rint(WIDE * (4095 / 255)).astype(np.uint16)),
    "shifted.tif": lambda p: tifffile.imwrite(p, WIDE << 8),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_every_lossless_form_gives_the_same_picture(tmp_path, name):
    LOSSLESS[name](tmp_path / name)
    picture = read_image(*find_images([tmp_path]))
    assert np.array_equal(np.rint(picture.pixels / picture.white_level * 255), RGB)


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp"])
def test_palette(tmp_path, suffix):
    image = PIL.Image.fromarray(RGB).quantize(200)
    image.save(tmp_path / f"a.{suffix}")
    assert list_parts(tmp_path / f"a.{suffix}")[0].colour
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}").pixels, image.convert("RGB"))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_rotation(tmp_path, suffix, orientation):
    turn = PIL.Image.Transpose
    stored_as = {
        2: turn.FLIP_LEFT_RIGHT,
        3: turn.ROTATE_180,
        4: turn.FLIP_TOP_BOTTOM,
        5: turn.TRANSPOSE,
        6: turn.ROTATE_90,
        7: turn.TRANSVERSE,
        8: turn.ROTATE_270,
    }
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    stored = PIL.Image.fromarray(RGB).transpose(stored_as[orientation])
    stored.save(tmp_path / f"a.{suffix}", exif=exif, **({"quality": 98} if suffix == "jpg" else {}))
    assert np.abs(read_image(tmp_path / f"a.{suffix}").pixels - RGB.astype(int)).mean() < 6


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.95])
def test_a_cut_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    PIL.Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(UnreadableImage, match=f"cut.{suffix}"):
        read_image(path)


@pytest.mark.parametrize("exif", [b"", b"Exif\0\0damaged", b"Exif\0\0II*\0\xff\xff\xff\x7f"])
@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"subsampling": 0}, {"keep_rgb": True}]
)
def test_a_jpeg_gives_the_same_pixels_by_either_decoder(tmp_path, exif, options):
    PIL.Image.fromarray(RGB).save(path := tmp_path / "a.jpg", exif=exif, **options)
    assert np.array_equal(read_image(path).pixels, cv2.imread(str(path))[..., ::-1])


def write_pages(path, count):
    with tifffile.TiffWriter(path) as writer:
        for seed in range(count):
            writer.write(scene(seed), compression="zlib", metadata=None)


def test_each_page_is_a_field(tmp_path):
    write_pages(tmp_path / "a.tif", 3)
    parts = list_parts(tmp_path / "a.tif")
    assert [part.page for part in parts] == [1, 2, 3]
    assert all(np.array_equal(read_part(part).pixels, scene(n)) for n, part in enumerate(parts))


def test_pages_lost_from_the_end_are_noticed(tmp_path):
    path = tmp_path / "a.tif"
    write_pages(path, 3)
    with tifffile.TiffFile(path) as tiff:
        third = tiff.pages[2].offset
    path.write_bytes(path.read_bytes()[:third])
    with pytest.raises(UnreadableImage, match="cut short"):
        list_parts(path)


def test_a_focal_stack_gives_its_sharpest_plane_once(tmp_path):
    planes = [cv2.GaussianBlur(RGB, (0, 0), 2), cv2.GaussianBlur(RGB, (0, 0), 1), RGB]
    tifffile.imwrite(tmp_path / "z.ome.tif", np.stack(planes), metadata={"axes": "ZYXS"})
    (part,) = list_parts(tmp_path / "z.ome.tif")
    assert np.array_equal(read_part(part).pixels, RGB)


@pytest.mark.parametrize("seeds", [(0, 1, 2, 3), (0, 1, 1, 2)])
def test_different_fields_in_an_imagej_stack_are_all_read(tmp_path, seeds):
    fields = np.stack([scene(seed) for seed in seeds])
    tifffile.imwrite(tmp_path / "a.tif", fields, imagej=True, metadata={"axes": "ZYXS"})
    assert len(list_parts(tmp_path / "a.tif")) == 4


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}}, 0.25),
        ({"ome": True, "metadata": {"PhysicalSizeX": 180, "PhysicalSizeXUnit": "nm"}}, 0.18),
        ({"extratags": [(51123, "s", 0, json.dumps({"PixelSizeUm": 0.1}), True)]}, 0.1),
        ({"imagej": True, "resolution": (5, 5), "metadata": {"unit": "um"}}, 0.2),
        ({"resolution": (40000, 40000), "resolutionunit": "centimeter"}, 0.25),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 352.78}}, None),
        ({}, None),
    ],
)
def test_pixel_size(tmp_path, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", RGB, **options)
    assert read_image(tmp_path / "a.tif").pixel_um == pytest.approx(expected)


def test_tiles_cover_a_whole_slide_image(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "TILED_ABOVE_PIXELS", 1000)
    monkeypatch.setattr(reader, "TILE_PX", 70)
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(RGB, tile=(32, 32), subifds=1)
        writer.write(RGB[::2, ::2], tile=(32, 32), subfiletype=1)
    (whole,) = list_parts(tmp_path / "a.tif")
    rebuilt = np.zeros_like(RGB)
    for tile in reader.split_into_tiles(whole, pixel_um=4):
        left, top, right, bottom = tile.window_px
        rebuilt[top:bottom, left:right] = read_part(tile).pixels
    assert np.array_equal(rebuilt, RGB)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    path = tmp_path / "huge.png"
    PIL.Image.fromarray(RGB).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 60000, 60000) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(UnreadableImage, match="limit is 200,000,000"):
        list_parts(path)


@pytest.mark.parametrize("pixels", [RGB[..., 0], WIDE[..., 0] * 257])
def test_a_grey_file_keeps_its_values(tmp_path, pixels):
    PIL.Image.fromarray(pixels).save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png").pixels, pixels)


def test_grey_saved_as_colour_is_grey():
    assert as_decoded_image(np.dstack([RGB[..., 0]] * 3)).pixels.ndim == 2


@given(st.sampled_from([10, 12, 14, 16]), st.floats(0.55, 1), st.booleans())
def test_the_white_level_is_where_the_sensor_saturates(bits, brightness, shifted):
    shift, top = (16 - bits) * shifted, (1 << bits) - 1
    counts = np.random.default_rng(0).integers(0, top * brightness, (20, 20), np.uint16)
    assert as_decoded_image(counts << shift).white_level == top << shift


def test_nested_folders_and_stray_files(tmp_path):
    names = ["a/1.PNG", "b/1.PNG", "b/2.jpg", "b/._2.jpg", "Thumbs.db", "__MACOSX/3.png", "n.txt"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    files = find_images([tmp_path, tmp_path / "b" / "2.jpg"])
    assert display_names(files) == ["a/1.PNG", "b/1.PNG", "2.jpg"]
    with pytest.raises(UserError, match="does not exist"):
        find_images([tmp_path / "missing"])
