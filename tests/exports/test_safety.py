"""What holds for every format."""

import errno
import os
import shutil

import pytest

from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.case.review import Review
from smearscan.app.case.writer import CaseWriter
from smearscan.app.exports import FORMATS, export
from smearscan.configs.errors import UserError
from smearscan.configs.settings import SHIPPED
from tests.cli import run
from tests.pdf import text_of
from tests.store.cases import case_info, cell, record, sign, store

STITCHED = ("ome-tiff", "ome-zarr", "dicom")


def contents(path):
    return {part: part.read_bytes() for part in (path, *path.rglob("*")) if part.is_file()}


@pytest.fixture(scope="module")
def personal(tmp_path_factory):
    """A case with a name wherever one can be put."""
    path = tmp_path_factory.mktemp("Zelda")
    profile = tmp_path_factory.mktemp("profiles") / "Zelda.toml"
    shutil.copy(SHIPPED / "profiles/blood/100-cells.toml", profile)
    identifiers = Identifiers(slide_id="Zelda-1", patient_id="Zelda-2", accession="Zelda-3")
    facts = {"instrument": "Zelda", "model": {"name": "Zelda"}, "job": {"file": "Zelda"}}
    with CaseWriter.create(path, case_info(identifiers=identifiers, **facts)) as writer:
        store(writer, record("Zelda.png", sheet="Zelda.png"), [cell(50, 50)])
        writer.add_problem("Zelda.jpg", "Zelda.jpg is cut short.")
        writer.finish("Zelda")
    with Review.open(sign(path, "Zelda", "Zelda", "Zelda"), "Zelda") as review:
        review.amend("Zelda")
        review.set_profile(str(profile))
    return sign(path, "Zelda", "Zelda", "Zelda")


@pytest.mark.parametrize("format", FORMATS)
def test_anonymize_leaves_out_every_name_and_what_links_to_the_case(personal, exported, format):
    def readable(**options):
        path = exported(personal, format, **options)
        return b"".join(contents(path).values()) + (
            text_of(path).encode() if format == "pdf" else b""
        )

    case, text = Case.open(personal), readable(anonymize=True)
    assert b"Zelda" in readable()
    uuid = case.meta("uuid")
    for secret in ("Zelda", case.signature.code, uuid, str(int(uuid.replace("-", ""), 16))):
        assert secret.encode() not in text


@pytest.mark.parametrize("format", FORMATS)
def test_a_case_with_nothing_in_it_is_exported_or_refused_clearly(tmp_path, exported, format):
    with CaseWriter.create(tmp_path, case_info("dna")) as writer:
        if format in STITCHED:
            with pytest.raises(UserError, match="nothing to stitch"):
                exported(tmp_path, format)
            store(writer, record("a"), [])
    assert all(contents(exported(tmp_path, format)).values())


@pytest.mark.parametrize("format", ["csv", "ome-zarr"])
def test_nothing_is_overwritten_unasked_or_by_half(dna, blood, tmp_path, monkeypatch, format):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    out = tmp_path / "new" / "é out"
    words = ["--format", format, "--out", out]
    assert run("export", dna, *words) == (0, f"{out}\n", "")
    first = contents(tmp_path)
    status, _, err = run("export", blood, *words)
    assert status == 1 and "--overwrite" in err
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        status, _, err = run("export", blood, *words, "--overwrite")
    assert status == 1 and "No space left" in err
    assert contents(tmp_path) == first
    assert run("export", blood, *words, "--overwrite")[0] == 0
    assert contents(tmp_path) != first and list(out.parent.iterdir()) == [out]


def test_overwrite_spares_a_case_and_a_folder_of_other_files(dna, tmp_path):
    case = shutil.copytree(dna, tmp_path / "case")
    (tmp_path / "mine" / "1").mkdir(parents=True)
    before = contents(tmp_path)
    for format, out, refusal in (
        ("csv", case / "case.sqlite", "part of a case"),
        ("csv", case / "fields" / "000001.zip", "part of a case"),
        ("csv", tmp_path / "mine", "is a file"),
        ("dicom", case, "no such export"),
        ("ome-zarr", tmp_path / "mine", "no such export"),
        ("xls", tmp_path / "new", "Choose one of csv"),
    ):
        with pytest.raises(UserError, match=refusal):
            export(case, format, out, overwrite=True)
    assert contents(tmp_path) == before
