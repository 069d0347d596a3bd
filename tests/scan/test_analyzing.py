import shutil
import socket

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile

from benchmarks.matching import match
from benchmarks.small_scans import stopping_after
from smearscan.app import api
from smearscan.app.acquire import file_fields
from smearscan.app.acquire.files import analyze
from smearscan.app.acquire.request import AnalyzeRequest
from smearscan.app.case.attachments import ESTIMATED_LIGHT, stored_light
from smearscan.app.case.reader import Case
from smearscan.app.engine.worker import Worker
from smearscan.app.io.images import reader
from smearscan.pipelines.field import Illumination
from tests.cli import run

DNA = "--protocol", "dna", "--pixel-size", 0.18


@pytest.fixture(scope="module")
def clean(fields, tmp_path_factory):
    case = tmp_path_factory.mktemp("clean") / "case"
    return api.analyze(fields, "dna", case, pixel_um=0.18, model="shipped")


def same_objects(case, other):
    tables = [api.read_table(one).drop(columns="field") for one in (case, other)]
    assert len(tables[0]) > 10
    first, second = (t.sort_values(["image", "x_px"], ignore_index=True) for t in tables)
    pd.testing.assert_frame_equal(first, second, check_like=True)


def test_a_cut_file_is_named_and_the_case_is_incomplete_until_it_is_mended(fields, clean, tmp_path):
    folder, case = shutil.copytree(fields, tmp_path / "Präparat 1"), tmp_path / "case"
    whole = (folder / "field-2.png").read_bytes()
    (folder / "field-2.png").write_bytes(whole[: len(whole) // 2])
    (folder / "Thumbs.db").write_bytes(b"\0")
    code, _, err = run("analyze", folder, *DNA, "--out", case)
    assert code == 1
    assert "field-2.png" in err
    assert (api.read_summary(case)["fields"], api.read_summary(case)["complete"]) == (5, False)
    (folder / "field-2.png").write_bytes(whole)
    assert run("analyze", "--resume", case)[0] == 0
    assert api.read_summary(case)["complete"]
    same_objects(case, clean)


@pytest.mark.recomputed
def test_a_stopped_analysis_resumes_to_the_same_case(fields, clean, tmp_path):
    asked = AnalyzeRequest(paths=[fields], protocol="dna", out=tmp_path / "case", pixel_um=0.18)
    analyze(asked, *stopping_after(1))
    assert not api.read_summary(asked.out)["complete"]
    same_objects(api.resume(asked.out), clean)


def test_each_file_is_decoded_once(fields, tmp_path, monkeypatch):
    read = []

    def counted(part):
        read.append(part.path)
        return reader.read_part(part)

    monkeypatch.setattr(file_fields, "read_part", counted)
    api.analyze(fields, "dna", tmp_path / "case", pixel_um=0.18)
    assert sorted(read) == sorted(fields.iterdir())


def test_twelve_bits_in_an_ome_tiff_give_the_same_nuclei(fields, clean, tmp_path):
    for path in fields.iterdir():
        pixels = np.round(cv2.imread(str(path))[..., ::-1] * (4095 / 255)).astype(np.uint16)
        scale = {"PhysicalSizeX": 0.18, "PhysicalSizeY": 0.18}
        tifffile.imwrite(tmp_path / f"{path.stem}.ome.tif", pixels, metadata=scale)
    deep = api.read_table(api.analyze(tmp_path, "dna", tmp_path / "case"))
    plain = api.read_table(clean)
    assert list(deep["reject_reason"]) == list(plain["reject_reason"])
    measured = plain["accepted"].to_numpy()
    np.testing.assert_allclose(deep["iod"][measured], plain["iod"][measured], rtol=0.01)


def test_tiles_of_a_whole_slide_give_each_nucleus_once(fields, tmp_path, monkeypatch):
    pixels = np.hstack([cv2.imread(str(path))[..., ::-1] for path in sorted(fields.iterdir())])
    tifffile.imwrite(tmp_path / "slide.tif", pixels, tile=(128, 128))
    whole = api.read_table(api.analyze(tmp_path, "dna", tmp_path / "whole", pixel_um=0.18))
    monkeypatch.setattr(reader, "TILED_ABOVE_PIXELS", 1)
    monkeypatch.setattr(reader, "TILE_PX", 1024)
    case = api.analyze(tmp_path / "slide.tif", "dna", tmp_path / "tiled", pixel_um=0.18)
    tiled = api.read_table(case)
    assert api.read_summary(case)["fields"] > 2
    one, other = (t.loc[t["accepted"], ["x_px", "y_px"]].to_numpy() for t in (whole, tiled))
    assert len(match(one, other, 3)) >= max(len(one), len(other)) - 1 > 10


def test_a_single_cell_crop_gives_exactly_one_object(clean, tmp_path):
    ids = api.read_table(clean).query("accepted").index[:4]
    for key in ids:
        cv2.imwrite(str(tmp_path / f"{key}.png"), api.read_crop(clean, key)[..., ::-1])
    assert run("analyze", tmp_path, *DNA, "--single-cell", "--out", tmp_path / "case")[0] == 0
    assert sorted(api.read_table(tmp_path / "case")["image"]) == sorted(f"{k}.png" for k in ids)


def test_an_estimated_flat_field_is_used_as_it_is_stored_without_its_noise_bits(
    fields, tmp_path, monkeypatch
):
    blank = np.random.default_rng(0).normal(200, 0.3, (96, 128, 3)).astype(np.float32)
    light = Illumination(np.zeros_like(blank), blank)
    monkeypatch.setattr("smearscan.app.acquire.files.estimate_from_files", lambda *_: light)
    case = Case.open(api.analyze(fields / "field-0.png", "dna", tmp_path / "c", pixel_um=0.18))
    np.testing.assert_allclose(stored_light(case).blank, blank, rtol=0.001)
    assert case.attachment(ESTIMATED_LIGHT).stat().st_size < 0.7 * blank.size
    pixels = cv2.imread(str(fields / "field-0.png"))[..., ::-1].copy()
    again = Worker.for_case(case, single_cell=False).process(case.field(1), pixels)
    assert [each.features["iod"] for each in again.findings] == case.objects()["iod"].tolist()


def test_a_case_is_reclassified_into_a_new_one(clean, tmp_path):
    assert run("reclassify", clean, "--out", tmp_path / "again", "--profile", "oral")[0] == 0
    old, new = api.read_table(clean), api.read_table(tmp_path / "again")
    np.testing.assert_allclose(new[["x_px", "iod"]], old[["x_px", "iod"]])
    assert (new["label"] == old["label"])[old["accepted"]].all()
    assert run("check", tmp_path / "again")[0] == 0


def test_an_archive_gives_a_case_a_slide_and_goes_on_after_a_bad_one(fields, clean, tmp_path):
    (tmp_path / "empty").mkdir()
    command = "analyze", tmp_path / "empty", fields, *DNA, "--each", "--out", tmp_path / "cases"
    for _ in range(2):
        code, out, _ = run(*command)
        assert code == 1
        assert [line.split("\t")[1] for line in out.splitlines()] == ["failed", "complete"]
    same_objects(tmp_path / "cases" / fields.name, clean)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--protocol", "dna"], "--pixel-size"),
        (["--protocol", "dna", "--pixel-size", 180], "not a microscope's"),
        (["--protocol", "urine", "--pixel-size", 0.18], "no protocol"),
    ],
)
def test_bad_options_are_refused_before_a_case_exists(fields, tmp_path, options, cause):
    code, _, err = run("analyze", fields, *options, "--out", tmp_path / "case")
    assert code == 1
    assert cause in err
    assert not list(tmp_path.iterdir())


@pytest.mark.recomputed
def test_no_network_connection_is_made(fields, tmp_path, monkeypatch):
    tried = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: tried.append(address))
    assert run("analyze", fields, *DNA, "--out", tmp_path / "case")[0] == 0
    assert run("export", tmp_path / "case", "--format", "pdf", "--out", tmp_path / "a.pdf")[0] == 0
    assert not tried


def test_a_cluster_gives_the_same_case_even_when_a_worker_is_killed(fields, clean, tmp_path):
    import psutil
    from distributed import Client, LocalCluster

    from smearscan.app.engine.events import FieldStored

    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        with Client(cluster, set_as_default=False) as client:
            victims = list(client.run(lambda: __import__("os").getpid()).values())[:1]

        def kill_one(event):
            if isinstance(event, FieldStored) and victims:
                psutil.Process(victims.pop()).kill()

        values = {"paths": [fields], "protocol": "dna", "out": tmp_path / "case", "pixel_um": 0.18}
        case = analyze(AnalyzeRequest(**values, scheduler=cluster.scheduler_address), kill_one)
    assert not victims
    same_objects(case, clean)


def test_an_array_of_floats_is_refused_with_the_reason():
    with pytest.raises(api.UserError, match="8 or 16 bits"):
        api.analyze_array(np.ones((64, 64, 3)), "dna", 0.18)
