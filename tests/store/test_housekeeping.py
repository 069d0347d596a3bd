import json
import os
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from smearscan.app import api
from smearscan.app.acquire.identity import SharedSlideId, identity_of
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.case import catalogue, summary_cache, worklist
from smearscan.app.case.catalogue import Catalogue
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.patient_films import other_films, read_film
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.case.worklist import list_cases
from smearscan.app.laboratory.housekeeping import due_cases
from smearscan.configs.errors import UserError
from smearscan.configs.settings import cases_folder
from tests.cli import run
from tests.store.cases import IDENTIFIERS, make_case, released, sign


@pytest.fixture
def case():
    return sign(make_case(cases_folder() / "first", fields=1))


class Killed(BaseException):
    pass


def test_an_archived_case_stays_among_the_patients_and_comes_back(case, tmp_path):
    later, before = make_case(cases_folder() / "later", fields=1), api.read_summary(case)
    (case / "letter.txt").write_text("A person put this here.")
    assert run("archive", str(case), "--to", str(tmp_path / "archive"))[0] == 0
    assert [each.name for each in case.iterdir()] == ["archived.json"]
    (tmp_path / "archive").rename(tmp_path / "moved")
    (film,) = other_films(read_film(later), list_cases(cases_folder(), archived=True))
    assert "Normal" in film.finding and [each.path for each in list_cases(cases_folder())] == [
        later
    ]
    assert "signed, archived" in run("cases", "--patient-id", "patient-42")[1]
    assert "is archived" in run("summary", str(case))[2]
    assert "Connect that disk" in run("restore", str(case))[2]
    api.restore(case, tmp_path / "moved")
    assert api.read_summary(case) == before and not find_damage(Case.open(case))
    assert (case / "letter.txt").exists() and not any((tmp_path / "moved").iterdir())


def test_a_case_of_the_first_release_is_archived_unchanged(tmp_path):
    path = released("format-1-dna", cases_folder())
    index = (path / "case.sqlite").read_bytes()
    api.archive(path, tmp_path / "archive")
    assert read_film(path).result.verdict == api.list_cases()[0]["result"]
    api.restore(path)
    assert (path / "case.sqlite").read_bytes() == index


def test_no_kill_loses_a_case(case, tmp_path, monkeypatch):
    """After the kill no file is renamed, deleted or synced, as in a process that is dead."""
    code, archive, left = Case.open(case).signature.code, tmp_path / "archive", [0]

    def mortal(function):
        def call(*arguments, **options):
            if not any(str(each).endswith((".lock", ".holder")) for each in arguments):
                left[0] -= 1
                if left[0] < 0:
                    raise Killed
            return function(*arguments, **options)

        return call

    def is_killed(step, work):
        with monkeypatch.context() as patch:
            left[0] = step
            for name in ("replace", "unlink", "rmdir"):
                patch.setattr(os, name, mortal(getattr(os, name)))
            try:
                work()
            except Killed:
                return True
        return False

    def assert_whole():
        (entry,) = Catalogue(cases_folder(), worklist.read_entry).refresh()[0]
        found = Case.open(entry.archive or entry.path)
        assert found.signature.code == code and not find_damage(found)
        return entry

    for step in range(60):
        killed = is_killed(step, lambda: api.archive(case, archive))
        assert_whole()
        place = api.archive(case, archive)
        assert list(archive.iterdir()) == [place] and len(list(case.iterdir())) == 1
        killed |= is_killed(step, lambda: api.restore(case))
        if assert_whole().archive:
            api.restore(case)
        shutil.rmtree(archive)
        if not killed:
            break
    assert 8 < step < 59


def test_what_cannot_be_archived_safely_stays(case, tmp_path, monkeypatch):
    archive = tmp_path / "archive"
    with Review.open(case, "Reviewer A"), pytest.raises(UserError, match="being reviewed"):
        api.archive(case, archive)
    with pytest.raises(UserError, match="among the cases"):
        api.archive(case, cases_folder() / "old")
    with monkeypatch.context() as patch, pytest.raises(UserError, match="arrived changed"):
        patch.setattr(shutil, "copyfile", lambda _, target: Path(target).write_bytes(b"bad disk"))
        api.archive(case, archive)
    assert not find_damage(Case.open(case)) and not list_cases(archive)
    next((case / "fields").iterdir()).write_bytes(b"")
    with pytest.raises(UserError, match="damaged, and stays"):
        api.archive(case, archive)


def test_looking_at_cases_loads_no_array_library(case):
    program = """if True:
        import sys
        from smearscan.app.cli import build
        case = sys.argv[1]
        for words in (["summary", case], ["check", case], ["cases"], ["lis", "orders"]):
            build()(words, standalone_mode=False)
        sys.exit("numpy" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", program, case], timeout=120).returncode == 0


def test_a_command_finds_a_case_by_its_listed_name(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert case.name in run("cases")[1] and "is intact" in run("check", case.name)[1]
    (tmp_path / case.name).mkdir()
    assert "is not a case" in run("check", case.name)[2]
    assert "No result is sent" in run("lis", "status")[1]


def test_the_retention_rule_only_proposes(case):
    make_case(cases_folder() / "unsigned", fields=1)
    assert "no retention rule" in run("cases", "--due")[2]
    assert run("laboratory", "--retention-days", "30")[0] == 0
    assert json.loads(run("cases", "--due", "--json")[1]) == [] and "free" in run("cases")[1]
    long_ago = (datetime.now().astimezone() - timedelta(31)).isoformat()
    aged = [each._replace(signed=long_ago) for each in list_cases(cases_folder())]
    assert [each.path for each in due_cases(aged, 30)] == [case] and due_cases(aged, 0) == []


def test_the_catalogue_reads_only_what_another_computer_changed(case, monkeypatch):
    for name, value in {"LEAST_CASES": 2, "LEAST_CHANGES": 1, "TICK_S": 0}.items():
        monkeypatch.setattr(catalogue, name, value)
    folder, reads = cases_folder(), count()
    os.utime(case / "case.sqlite", (1e9, 1e9))
    copies = [shutil.copytree(case, folder / "2027" / name) for name in "abc"]

    def opened():
        """As a program that has just been started."""
        counted = Catalogue(folder, lambda path: (next(reads), worklist.read_entry(path))[1])
        before = next(reads)
        statuses = {each.path: each.status for each in counted.refresh()[0]}
        return statuses, next(reads) - before - 1

    assert opened()[1] == 4 and opened() == (dict.fromkeys([case, *copies], "signed"), 0)
    api.void(copies[0], "Wrong slide")
    shutil.rmtree(copies[1])
    assert opened() == ({case: "signed", copies[0]: "void", copies[2]: "signed"}, 1)
    file = folder / catalogue.FILE
    file.write_bytes(file.read_bytes().replace(b"PATIENT-42", b"PATIENT-43"))
    assert opened()[1] == 3


def test_no_search_by_id_waits_for_a_first_reading(case, tmp_path, monkeypatch):
    folder, read = cases_folder(), []
    names = ("z-archived", "y-mended", "x-other", "a-newest")
    archived, mended, other, newest = (shutil.copytree(case, folder / name) for name in names)
    api.correct(mended, "Mistyped", slide_id="S-2")
    api.correct(other, "Mistyped", slide_id="S-3")
    api.archive(archived, tmp_path / "archive")
    for age, path in enumerate([newest, other, mended, case, archived]):
        for file in path.iterdir():
            os.utime(file, (1e9 - age, 1e9 - age))
    monkeypatch.setattr(worklist, "FIRST_SLICE_S", -1)

    def with_slide(text):
        fresh = Catalogue(folder, lambda path: (read.append(path), worklist.read_entry(path))[1])
        return {each.path for each in worklist.entries_with("slide_id", text, [fresh])}

    assert with_slide(" s-2") == {mended} and read == [newest]
    assert with_slide("SLIDE-71") == {newest, case, archived}


@pytest.mark.parametrize("name", ["format-1-blood", "format-1-dna"])
def test_an_upgrade_lists_signed_cases_without_counting_them_again(name, monkeypatch):
    path = released(name, cases_folder())
    counted = worklist.read_entry(path)._replace(size_bytes=0)
    with monkeypatch.context() as earlier:
        earlier.setattr(summary_cache, "VERSION", "0.1.0")
        worklist.read_summary(path)
    monkeypatch.delattr(Case, "counts")
    assert worklist.read_entry(path)._replace(size_bytes=0) == counted


def test_a_slide_id_is_a_rescan_or_another_patients(case):
    def identity(options=None, **changes):
        ids = IDENTIFIERS.model_copy(update=changes)
        values = {"instrument": "demo", "protocol": "blood", "out": cases_folder() / "new"}
        return identity_of(ScanRequest(identifiers=ids, **values | (options or {})))

    same = identity(slide_id="slide-71")
    assert same.replaces.uuid == api.read_summary(case)["uuid"] and not same.conflict
    assert identity(accession="A later one").replaces is None
    assert identity({"replaces": case}, slide_id="Recut").replaces == same.replaces
    other = identity(patient_id="P-9")
    assert other.replaces is None and "PATIENT-42" in other.conflict and "P-9" in other.conflict
    with pytest.raises(SharedSlideId):
        identity({"unique_id": True}, patient_id="P-9")
    with pytest.raises(UserError, match="another patient"):
        identity({"replaces": case}, patient_id="P-9")
    api.void(case, "Wrong patient")
    assert not identity({"unique_id": True}, patient_id="P-9").conflict
