"""A resume takes up files that replace unreadable ones, and refuses any other change."""

import os
import shutil

import pytest
import tifffile

from benchmarks.small_scans import stopping_after
from benchmarks.wrong_inputs import file_scenes as scenes
from smearscan.app import api
from smearscan.app.acquire.files import analyze
from smearscan.app.acquire.request import AnalyzeRequest
from smearscan.app.case.reader import Case
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import Started
from tests.cli import run

DNA = "--protocol", "dna", "--pixel-size", scenes.PIXEL_UM
COUNT = 10


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "slide").mkdir()
    scenes.save(folder, scenes.fields(COUNT))
    return folder


def request(folder):
    out = folder.with_name("case")
    return AnalyzeRequest(paths=[folder], protocol="dna", out=out, pixel_um=scenes.PIXEL_UM)


def stopped(folder, checksums=True):
    case = analyze(request(folder), *stopping_after(1))
    assert "9.png" not in images(case)
    if not checksums:
        with CaseWriter.resume(case) as writer:
            job = {key: writer.info.job[key] for key in ("files", "pixel_um", "single_cell")}
            writer.update_info(writer.info.model_copy(update={"job": job}))
    return case


def images(case):
    return sorted(record.image for record in Case.open(case).fields().values())


def next_slide(folder, name):
    scenes.save(folder, [scenes.field(0, seed=6)], name)


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize("name", ["0.png", "9.png"])
def test_an_overwritten_file_is_refused_until_it_is_put_back(folder, name, checksums):
    for path in folder.iterdir():
        os.utime(path, (0, 1e9))
    case, original = stopped(folder, checksums), shutil.copy2(folder / name, folder.parent)
    before = images(case)
    next_slide(folder, name)
    os.utime(folder / name, (0, Case.open(case).created.timestamp() + 60))
    code, _, err = run("analyze", "--resume", case)
    assert code == 1 and name in err and "another slide" in " ".join(err.split())
    assert images(case) == before and run("check", case)[0] == 0
    shutil.copy2(original, folder)
    assert run("analyze", "--resume", case)[0] == 0
    assert len(images(case)) == COUNT


@pytest.mark.parametrize("checksums", [True, False])
def test_a_folder_that_was_copied_back_is_unchanged(folder, checksums):
    case = stopped(folder, checksums)
    for path in folder.iterdir():
        os.utime(path, (0, Case.open(case).created.timestamp() + 60))
    assert api.read_summary(api.resume(case))["complete"]


def test_a_file_that_is_overwritten_during_the_run_ends_it(folder):
    def overwrite(event):
        if isinstance(event, Started):
            next_slide(folder, "9.png")

    with pytest.raises(api.UserError, match=r"9\.png changed"):
        analyze(request(folder), overwrite)
    assert "9.png" not in images(request(folder).out)


@pytest.mark.parametrize("each", [False, True])
@pytest.mark.parametrize(
    ("bad", "good", "removed"),
    [
        ("a.png", "a.png", False),
        ("a.heic", "a.png", False),
        ("a.czi", "a.ome.tif", True),
        ("a.jpg", "a.tif", False),
    ],
)
def test_a_file_that_replaces_an_unreadable_one_is_taken_up(tmp_path, bad, good, removed, each):
    (folder := tmp_path / "slide").mkdir()
    scenes.save(folder, scenes.fields(2))
    (folder / bad).write_bytes(b"no image")
    case = tmp_path / "cases" / "slide"
    command = ("analyze", folder, *DNA, "--out", *([case.parent, "--each"] if each else [case]))
    again = command if each else ("analyze", "--resume", case)
    assert run(*command)[0] == 1 and run(*again)[0] == 1
    if removed:
        (folder / bad).unlink()
    scenes.save(folder, [scenes.field(3)], good)
    assert run(*again)[0] == 0 and run(*again)[0] == 0
    assert images(case) == ["0.png", "1.png", good]
    assert run("check", case)[0] == 0


def test_a_replacement_is_refused_if_the_files_that_were_read_are_gone(tmp_path):
    scenes.save(tmp_path, scenes.fields(1))
    (tmp_path / "1.png").write_bytes(b"no image")
    case = api.analyze(tmp_path, "dna", tmp_path / "case", pixel_um=scenes.PIXEL_UM)
    (tmp_path / "0.png").unlink()
    next_slide(tmp_path, "1.png")
    with pytest.raises(api.UserError, match=r"gone.*0\.png"):
        api.resume(case)


def test_a_replacement_must_state_its_scale_if_none_was_given(tmp_path):
    scenes.save_ome(tmp_path, scenes.fields(1), scenes.PIXEL_UM)
    (tmp_path / "a.czi").write_bytes(b"no image")
    case = api.analyze(tmp_path, "dna", tmp_path / "case")
    scenes.save(tmp_path, [scenes.field(3)], "a.png")
    with pytest.raises(api.UserError, match="OME-TIFF in its place"):
        api.resume(case)
    scenes.save_ome(tmp_path, [scenes.field(3)], scenes.PIXEL_UM, "a")
    assert images(api.resume(case)) == ["0.ome.tif", "a.ome.tif"]


def test_a_file_with_a_damaged_page_may_be_mended_but_not_exchanged(tmp_path):
    def write(pictures):
        with tifffile.TiffWriter(path) as tiff:
            for pixels in pictures:
                tiff.write(pixels, photometric="rgb", compression="zlib")

    path = tmp_path / "pages.tif"
    write(scenes.fields(2))
    with tifffile.TiffFile(path) as tiff:
        start = tiff.pages[1].dataoffsets[0]
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(64))
    case = api.analyze(path, "dna", tmp_path / "case", pixel_um=scenes.PIXEL_UM)
    assert list(Case.open(case).problems) == ["pages.tif#2"]
    write(scenes.fields(2, seed=6))
    with pytest.raises(api.UserError, match="another slide"):
        api.resume(case)
    write(scenes.fields(2))
    assert api.read_summary(api.resume(case))["complete"]


def test_each_does_not_give_a_finished_verdict_for_another_slides_files(tmp_path):
    (folder := tmp_path / "slide").mkdir()
    scenes.save(folder, scenes.fields(2))
    command = "analyze", folder, *DNA, "--each", "--out", tmp_path / "cases"
    assert run(*command)[0] == 0
    next_slide(folder, "1.png")
    code, out, _ = run(*command)
    assert code == 1 and "failed" in out and "1.png" in out


def test_each_goes_on_with_a_case_that_lacks_a_later_setting(tmp_path):
    (folder := tmp_path / "slide").mkdir()
    scenes.save(folder, scenes.fields(1))
    command = "analyze", folder, *DNA, "--each", "--out", tmp_path / "cases"
    assert run(*command)[0] == 0
    with CaseWriter.resume(tmp_path / "cases/slide") as writer:
        del writer.info.recipe.settings["reference"]["min_nuclei"]
        writer.update_info(writer.info)
    assert run(*command)[0] == 0
