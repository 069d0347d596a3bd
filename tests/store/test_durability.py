import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks import small_scans
from benchmarks.kills import analysis_of, differences, kill_and_resume
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.case.writer import CaseWriter
from smearscan.configs.errors import UserError
from tests.store.cases import case_info, cell, make_case, record, store

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it uses POSIX's own means")


def test_killed_scans_and_analyses_lose_nothing(tmp_path):
    scans = kill_and_resume(small_scans.request(tmp_path / "scan", fields=4), kills=3, seed=0)
    request = analysis_of(Case.open(tmp_path / "scan-whole"), tmp_path / "files", tmp_path / "read")
    analyses = kill_and_resume(request, kills=3, seed=1)
    assert scans.faults == analyses.faults == []
    assert scans.counts["kills"] == analyses.counts["kills"] == 3


def test_the_kill_benchmark_tells_a_lost_object_from_one_that_joined_its_neighbour(tmp_path):
    def scanned(name, *findings):
        with CaseWriter.create(tmp_path / name, case_info()) as writer:
            store(writer, record("f"), [cell(50, 50), *findings])
            writer.finish("done")
        return writer.case

    whole, pair = scanned("whole", cell(200, 150)), cell(230, 150, radius_px=45)
    assert not list(differences(scanned("joined", pair), whole))
    (fault,) = differences(scanned("lost", cell(230, 150)), whole)
    assert fault == "The object at 0, 0 µm is missing."


@posix_only
def test_a_fields_file_is_on_the_disk_before_the_index_names_it(tmp_path, monkeypatch):
    synced, fsync, file = [], os.fsync, tmp_path / "fields" / "000001.zip"

    def watching(descriptor):
        fsync(descriptor)
        synced.append((os.fstat(descriptor).st_ino, file.exists(), len(writer.case.fields())))

    with CaseWriter.create(tmp_path, case_info()) as writer:
        monkeypatch.setattr(os, "fsync", watching)
        store(writer, record("a"), [cell(50, 50)])
        with writer.case.writing() as db:
            assert db.execute("PRAGMA synchronous").fetchone() == (3,)
    assert synced == [(file.stat().st_ino, False, 0), (file.parent.stat().st_ino, True, 0)]


@contextmanager
def no_room_beyond(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix_only
def test_a_write_that_finds_no_room_is_whole_or_absent(tmp_path):
    make_case(tmp_path, fields=1, finish=False)
    done = {"field": [], "edit": []}
    with CaseWriter.resume(tmp_path) as writer, Review.open(tmp_path, "Reviewer A") as review:
        for number, size in enumerate(range(0, 140_000, 7_000), 1):
            for kind, write, arguments in (
                ("field", store, (writer, record(str(number)), [cell(50, 50)])),
                ("edit", review.reject, ([number],)),
            ):
                try:
                    with no_room_beyond(size):
                        write(*arguments)
                    done[kind].append(number)
                except UserError as error:
                    assert "disk" in str(error)
    case = Case.open(tmp_path)
    assert [int(field.key) for field in list(case.fields().values())[1:]] == done["field"]
    assert list(case.objects().query("corrected").index) == done["edit"]
    assert all(0 < len(numbers) < 20 for numbers in done.values())
    assert find_damage(case) == [] and not list(tmp_path.rglob("*.partial"))


@posix_only
def test_a_case_that_could_not_be_made_leaves_nothing(tmp_path):
    with pytest.raises(UserError, match="Cannot write"), no_room_beyond(10_000):
        CaseWriter.create(tmp_path / "case", case_info())
    assert not list(tmp_path.iterdir())


def test_a_case_is_reviewed_and_checked_while_it_is_scanned(tmp_path):
    make_case(tmp_path, fields=1, finish=False)
    with (
        CaseWriter.resume(tmp_path) as writer,
        Review.open(tmp_path, "Reviewer A") as review,
        ThreadPoolExecutor(1) as scanner,
    ):
        fields = [scanner.submit(store, writer, record(str(n)), [cell(50, 50)]) for n in range(30)]
        for object_id in range(1, 11):
            review.relabel([object_id], "blast")
            assert find_damage(review.case) == []
        assert len({field.result()[0] for field in fields}) == 30
        review.refresh()
        assert (len(review.objects), sum(review.objects["label"] == "blast")) == (51, 10)


VIEWING = """
import json, sys
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.review import Review
from smearscan.app.exports import export
from smearscan.configs.errors import UserError

with Review.open(sys.argv[1], "Reviewer B") as review:
    review.mark_shown([1])
    try:
        review.relabel([1], "blast")
    except UserError as error:
        case = review.case
        print(json.dumps([str(error), case.summary(), find_damage(case), case.crop(1).x0_px]))
export(sys.argv[1], "csv", sys.argv[2])
"""


@posix_only
def test_a_read_only_copy_opens_even_if_a_write_was_cut_short(tmp_path):
    source = make_case(tmp_path / "case")
    with Case.open(source).writing() as db:
        db.execute("PRAGMA cache_size = 1")  # So that the change reaches the file at once.
        db.execute("UPDATE objects SET label = 'blast', features = zeroblob(9000)")
        copy = shutil.copytree(source, tmp_path / "share")
    assert (copy / "case.sqlite").read_bytes().count(b"blast") > 50
    (copy / "summary.json").unlink()
    # Root may write anywhere, unless it gives that up.
    humble = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if humble and not shutil.which("setpriv"):
        pytest.skip("this account may write anywhere")
    subprocess.run(["chmod", "-R", "a-w", copy], check=True)
    try:
        out = subprocess.check_output(
            [*humble, sys.executable, "-c", VIEWING, copy, tmp_path / "out.csv"]
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", copy], check=True)
    refusal, summary, damage, crop_x0_px = json.loads(out)
    assert "read-only" in refusal
    assert (summary["result"], damage, crop_x0_px) == ("negative", [], 18)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 122


def test_a_virus_scanner_that_holds_each_new_file_for_a_moment_costs_nothing(tmp_path, monkeypatch):
    held, replace = set(), Path.replace

    def barred_once(source, target):
        if target not in held:
            held.add(target)
            raise PermissionError(13, "The file is being used by another process")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", barred_once)
    case = Case.open(make_case(tmp_path / "case", fields=2))
    assert len(case.fields()) == 2 and find_damage(case) == [] and case.path in held
