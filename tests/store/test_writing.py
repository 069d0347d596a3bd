import os
import pickle
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.app.case import pictures
from smearscan.app.case.migrations import FORMAT_VERSION
from smearscan.app.case.packed_field import pack_field
from smearscan.app.case.reader import Case
from smearscan.app.case.repacking import pack_again
from smearscan.app.case.writer import CaseWriter, check_disk_space
from smearscan.configs.calibration import Calibration, read_calibration
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Finding
from tests.store.cases import case_info, cell, draw, make_case, record, store


@given(st.integers(1, 40), st.integers(1, 6), st.booleans(), st.sampled_from(["u1", "u2"]))
def test_crops_are_lossless_at_any_shape_and_depth(height, width, colour, dtype):
    shape = (height, width, 3) if colour else (height, width)
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape).astype(dtype)
    decoded = pictures.decode("crop-0.tif", pictures.encode_lossless(pixels))
    np.testing.assert_array_equal(decoded, pixels, strict=True)


@pytest.mark.parametrize(
    ("outline", "size"),
    [
        ([(10, 10), (137, 12), (20, 90)], 12),
        ([(10, 10), (138, 12), (20, 90)], 24),
        ([(10, 10), (50.25, 12), (20, 90)], 24),
        ([(10, 10)], 8),
    ],
)
def test_an_outline_on_the_grid_is_stored_in_steps_and_any_comes_back_exact(
    tmp_path, outline, size
):
    corners = np.float32(outline)
    with CaseWriter.create(tmp_path / "case", case_info()) as writer:
        store(writer, record("f"), [Finding(30.0, 30.0, corners, "neutrophil", 1.0)])
    np.testing.assert_array_equal(writer.case.finding(1).outline_px, corners, strict=True)
    with writer.case.reading() as db:
        assert db.execute("SELECT length(corners) FROM shapes").fetchone() == (size,)


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 3), (3, 1, 3), (5, 7), (5, 7, 3)])
def test_a_flat_field_comes_back_exact(tmp_path, shape):
    blank = np.random.default_rng(0).normal(200, 1, shape).astype(np.float32)
    (path := tmp_path / "light.npz").write_bytes(Calibration(blank=blank).to_bytes())
    np.testing.assert_array_equal(read_calibration(path).blank, blank, strict=True)


def test_an_object_comes_back_with_its_pixels_outlines_and_place(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 4096, (300, 400, 3)).astype(np.uint16)
    finding = cell(10.5, 200.0, features={"a": 1.5, "b": np.nan})
    with CaseWriter.create(tmp_path / "case", case_info()) as writer:
        field = record("f", 1000, 2000, white_level=4095)
        (new,) = store(writer, field, [finding], pixels=pixels)
    case = Case.open(tmp_path / "case")
    crop, stored, row = case.crop(new), case.finding(new), case.objects().loc[new]
    assert (crop.x0_px, crop.y0_px, crop.white_level) == (0, 168, 4095)
    np.testing.assert_array_equal(crop.pixels, pixels[168:233, :44])
    np.testing.assert_array_equal(stored.outline_px, finding.outline_px)
    np.testing.assert_array_equal(stored.nucleus_outlines_px, finding.nucleus_outlines_px)
    assert (row.x_um, row.y_um, row.a, row.image) == (952.75, 2012.625, 1.5, "f")
    assert np.isnan(row.b)
    assert case.field_image(1).dtype == np.uint8


def test_a_packed_field_can_go_to_another_process():
    field = record("f", width_px=4080, height_px=3072)
    packed = pack_field(field, draw(field, []), [cell(50, 50)], 4.0, False)
    assert pickle.loads(pickle.dumps(packed)).preview.shape == (768, 1020, 3)


def test_superseded_objects_leave_every_count(tmp_path):
    with CaseWriter.create(tmp_path / "case", case_info()) as writer:
        old = store(writer, record("a"), [cell(390, 50, reject_reason="cut")])
        assert len(writer.case.objects()) == 1
        new = store(writer, record("b", 90, kind="retake", frames=3), [cell(30, 50)], old)
        assert list(writer.case.objects().index) == new
        assert writer.case.findings_in(1) == {}
    summary = Case.open(tmp_path / "case").summary()
    assert [summary[key] for key in ("fields", "frames", "accepted", "rejected")] == [1, 4, 1, 0]


@pytest.mark.parametrize("protocol", ["blood", "dna"])
def test_an_unfinished_or_incomplete_case_is_never_negative(tmp_path, protocol):
    path = make_case(
        tmp_path / "case", protocol, fields=60 if protocol == "dna" else 6, finish=False
    )
    case = Case.open(path)
    assert (case.status, case.summary()["result"]) == ("interrupted", "inadequate")
    with CaseWriter.resume(path) as writer:
        assert case.status == "scanning"
        writer.add_problem("cut.png", "cut.png is cut short.")
        writer.finish("Done.")
    assert "incomplete" in case.assess().result.reasons[0]
    assert (case.summary()["result"], case.summary()["complete"]) == ("inadequate", False)
    with CaseWriter.resume(path) as writer:
        store(writer, record("cut.png"), [])
    assert (case.status, case.summary()["result"]) == ("to review", "negative")


@pytest.mark.parametrize("protocol", ["blood", "dna"])
def test_a_case_with_no_field_opens(tmp_path, protocol):
    CaseWriter.create(tmp_path, case_info(protocol)).close()
    assert Case.open(tmp_path).summary()["result"] == "inadequate"
    assert Case.open(tmp_path).table().empty


def test_a_second_scan_is_refused_by_name(tmp_path):
    with CaseWriter.create(tmp_path / "case", case_info()):
        with pytest.raises(UserError, match=rf"being scanned by .+ on .+ {os.getpid()}"):
            CaseWriter.resume(tmp_path / "case")
        with pytest.raises(UserError, match="being scanned"):
            CaseWriter.create(tmp_path / "case", case_info())
    with pytest.raises(UserError, match="already holds a case"):
        CaseWriter.create(tmp_path / "case", case_info())


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for target in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(UserError, match="not an empty folder"):
            CaseWriter.create(target, case_info())
    assert [entry.name for entry in tmp_path.iterdir()] == ["notes.txt"]


def test_too_small_a_disk_is_refused(tmp_path):
    check_disk_space(tmp_path / "not" / "yet", 1)
    with pytest.raises(UserError, match="MB free"):
        check_disk_space(tmp_path / "not" / "yet", 1e18)


def test_a_newer_format_is_refused(tmp_path):
    make_case(tmp_path, fields=1)
    with closing(sqlite3.connect(tmp_path / "case.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(UserError, match=f"newer smearscan: it has format {FORMAT_VERSION + 1}"):
        Case.open(tmp_path)


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_ruined_index_is_named(tmp_path, content):
    (tmp_path / "case.sqlite").write_bytes(content)
    with pytest.raises(UserError, match="Restore the case"):
        Case.open(tmp_path)


def test_a_moved_case_opens_with_its_attachments(tmp_path):
    with CaseWriter.create(tmp_path / "case", case_info(), {"model": b"first"}) as writer:
        writer.attach("model", b"second")
        store(writer, record("f"), [cell(50, 50)])
    case = Case.open(shutil.move(tmp_path / "case", tmp_path / "é 100% #1"))
    assert case.attachment("model").read_bytes() == b"second"
    assert case.attachment("calibration") is None
    assert case.crop(1).pixels.shape == (65, 65, 3)


def test_a_link_out_of_the_case_is_not_followed(tmp_path):
    field = make_case(tmp_path / "case", fields=1) / "fields" / "000001.zip"
    try:
        field.symlink_to(field.rename(tmp_path / "outside.zip"))
    except OSError:
        pytest.skip("this account may not make links")
    with pytest.raises(UserError, match="outside the case"):
        Case.open(tmp_path / "case").crop(1)


def test_a_field_packed_again_keeps_its_pixels(tmp_path):
    old = Case.open(make_case(tmp_path / "old", fields=1))
    calls = [cell(found.x_px, found.y_px, "blast") for found in old.findings_in(1).values()]
    with CaseWriter.create(tmp_path / "new", case_info()) as writer:
        writer.add_field(pack_again(old, 1, calls), range(len(calls)))
    assert set(writer.case.objects()["label"]) == {"blast"}
    np.testing.assert_array_equal(writer.case.crop(21).pixels, old.crop(21).pixels)
