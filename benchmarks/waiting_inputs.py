"""What `benchmarks.waiting` works on, written straight into the store.

The cases repeat a few simulated fields. A folder of cases holds hard links to one small case.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import film
from benchmarks.store import CROWDED, repeated, scanned
from smearscan.app import api
from smearscan.app.accounts.store import Accounts
from smearscan.app.acquire.jobs import CropsJob
from smearscan.app.case import catalogue, files, rows, summary_cache
from smearscan.app.case.reader import Case
from smearscan.app.case.repacking import pack_again
from smearscan.app.case.worklist import read_entry, read_summary
from smearscan.app.case.writer import CaseWriter
from smearscan.pipelines.field import Finding
from smearscan.pipelines.protocol import Protocol

SIGNER, PASSWORD = "Reviewer A", "a long password"
RELEASED = Path(__file__).parents[1] / "tests" / "cases" / "format-1-blood"


@dataclass(frozen=True)
class Place:
    kept: Path
    """For what is slow to make, and is only read."""
    scratch: Path
    """An empty folder, for one trial."""
    data: Path


Maker = Callable[[Place, int], Any]


def _kept(make: Callable[[Place, int, Path], object]) -> Maker:
    @wraps(make)
    def made_once(place: Place, size: int) -> Path:
        path = place.kept / f"{make.__name__}-{size}"
        if not path.exists():
            make(place, size, draft := place.scratch / path.name)
            draft.rename(path)
        return path

    return made_once


def _copy(case: Path, to: Path) -> Path:
    def copy_file(source: str, target: str) -> None:
        (os.link if source.endswith(".zip") else shutil.copy)(source, target)

    return shutil.copytree(case, to, copy_function=copy_file)


@_kept
def _dna_fields(place: Place, size: int, out: Path) -> None:
    scanned(out, "dna", size, CROWDED)


@_kept
def _blood_fields(place: Place, size: int, out: Path) -> None:
    film.scanned(out, film.shots("leukaemic", 1, np.linspace(5000, 15_000, size)), rbc=film.RBC)


@_kept
def _nuclei(place: Place, size: int, out: Path) -> None:
    repeated(Case.open(_dna_fields(place, 12)), out, size)


@_kept
def _leukocytes(place: Place, size: int, out: Path) -> None:
    repeated(Case.open(_blood_fields(place, 4)), out, size)


def dna_case(place: Place, nuclei: int) -> Path:
    return _copy(_nuclei(place, nuclei), place.scratch / "cases" / "case")


def blood_case(place: Place, leukocytes: int) -> Path:
    return _copy(_leukocytes(place, leukocytes), place.scratch / "cases" / "case")


def sign(case: Path) -> None:
    with api.open_review(case, SIGNER) as review:
        review.mark_shown(review.unseen())
        api.sign(review, SIGNER, "As counted.", result="abnormal")


@_kept
def _signed_nuclei(place: Place, size: int, out: Path) -> None:
    sign(_copy(_nuclei(place, size), out))


@_kept
def _signed_leukocytes(place: Place, size: int, out: Path) -> None:
    with api.open_review(_copy(_leukocytes(place, size), out), SIGNER) as review:
        review.mark_shown(review.objects.index)
    sign(out)


def signed_dna_case(place: Place, nuclei: int) -> Path:
    return _copy(_signed_nuclei(place, nuclei), place.scratch / "cases" / "case")


def signed_blood_case(place: Place, leukocytes: int) -> Path:
    return _copy(_signed_leukocytes(place, leukocytes), place.scratch / "cases" / "case")


def training_case(place: Place, leukocytes: int) -> Path:
    """A repeated cell is learnt once, so it repeats enough fields for two classes."""
    case = repeated(Case.open(_blood_fields(place, 12)), place.scratch / "cases/case", leukocytes)
    with api.open_review(case, SIGNER) as review:
        review.mark_shown(review.objects.index)
    sign(case)
    return case


def first_calls(place: Place, leukocytes: int) -> tuple[Protocol[Any], dict[int, Finding]]:
    """Each embedding is moved a little, as a picture that is given twice counts once."""
    case, random = Case.open(_leukocytes(place, leukocytes)), np.random.default_rng(0)
    with case.reading() as db:
        cells = rows.read_embedded(db)
    return case.protocol(), {
        key: replace(cell, embedding=cell.embedding * random.normal(1, 0.05, cell.embedding.shape))
        for key, cell in cells.items()
    }


def uncounted_case(place: Place, nuclei: int) -> Path:
    ((case := dna_case(place, nuclei)) / files.SUMMARY).unlink()
    return case


def uncounted_blood_case(place: Place, leukocytes: int) -> Path:
    ((case := blood_case(place, leukocytes)) / files.SUMMARY).unlink()
    return case


def format_1_case(place: Place, nuclei: int) -> Path:
    """Its index lacks what format 2 added."""
    case = uncounted_case(place, nuclei)
    with closing(sqlite3.connect(case / files.INDEX)) as db:
        db.executescript(
            """ALTER TABLE objects DROP COLUMN subtype; ALTER TABLE objects DROP COLUMN embedding;
            DROP TABLE assessments; DROP TABLE cell_tables; PRAGMA user_version = 1"""
        )
    return case


def interrupted_case(place: Place, nuclei: int) -> Path:
    """It lacks no field, so a resume only takes it up and ends it."""
    job = CropsJob(case=_nuclei(place, nuclei))
    with CaseWriter(case := dna_case(place, nuclei)) as writer:
        writer.extend(writer.info.model_copy(update={"source": job.source, "job": job.document()}))
    return case


def running_case(place: Place, nuclei: int) -> Case:
    """Summed up once, and one field longer since."""
    with CaseWriter(interrupted_case(place, nuclei)) as writer:
        (case := writer.case).result_so_far()
        packed = pack_again(case, 1, list(case.findings_in(1).values()))
        record = packed.record.model_copy(update={"key": "further"})
        writer.add_field(replace(packed, record=record), range(len(packed.findings)))
    return case


@_kept
def _released_cases(place: Place, size: int, out: Path) -> None:
    """Signed under release 0.1.0, and with the counts that it cached."""
    original = shutil.copytree(RELEASED, place.scratch / "original")
    with patch.object(summary_cache, "VERSION", "0.1.0"):
        read_summary(original)
    os.utime(original / files.INDEX, (1e9, 1e9))
    for number in range(size):
        (case := out / f"2027-01-01_{number:06d}_0000").mkdir(parents=True)
        for name in (files.INDEX, files.SUMMARY):
            os.link(original / name, case / name)


def upgraded_folder(place: Place, cases: int) -> Path:
    ((folder := _released_cases(place, cases)) / catalogue.FILE).unlink(missing_ok=True)
    return folder


def catalogued_folder(place: Place, cases: int) -> Path:
    folder, like = upgraded_folder(place, cases), read_entry(_copy(RELEASED, place.scratch / "one"))

    def made_up(path: Path) -> Any:
        number = int(path.name.split("_")[1])
        ids = {"slide_id": f"S-{number}", "patient_id": f"P-{number % 9000}"}
        words = " ".join([path.name, *ids.values(), like.words]).casefold()
        return like._replace(**ids, words=words, rank=like.rank - number)

    catalogue.Catalogue(folder, made_up).refresh()
    return folder


def ploidy_table(place: Place, nuclei: int) -> Path:
    random = np.random.default_rng(0)
    index = random.choice([1, 1.5, 2, 3], nuclei, p=[0.7, 0.24, 0.03, 0.03])
    index *= random.normal(1, 0.03, nuclei)
    table = pd.DataFrame({"area_um2": 56 * index, "iod": 17 * index, "dna_index": index})
    table.round(4).to_csv(path := place.scratch / "nuclei.csv", index=False)
    return path


def labelled_cells(place: Place, cells: int) -> Path:
    """Real ones, in a folder for each label."""
    source, folder = place.data / "cells-barcelona", place.scratch / "cells"
    for row in pd.read_csv(source / "labels.csv").sample(cells, random_state=0).itertuples():
        (folder / row.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(source / "images" / row.image, folder / row.label)
    return folder


def order_list(place: Place, orders: int) -> Path:
    lines = (f"S-{n},A-{n},P-{n},1961-03-14,blood\n" for n in range(orders))
    (path := place.scratch / "orders.csv").write_text(
        "".join(["slide id,accession,patient id,birth date,test\n", *lines])
    )
    return path


@_kept
def open_orders(place: Place, size: int, out: Path) -> None:
    out.mkdir()
    api.load_orders(order_list(place, size), out)


@_kept
def accounts(place: Place, size: int, out: Path) -> None:
    out.mkdir()
    first = (held := Accounts.of(out, out)).create_first(SIGNER, PASSWORD)
    with patch("smearscan.app.accounts.passwords.hash_password", return_value="none"):
        for number in range(1, size):
            held.add(first, f"Technician {number}", ["technician"], PASSWORD)


def camera(place: Place, pixels: int) -> str:
    """The demo's for `dna` has 1360×1024, and that for `blood` nine times as many."""
    return f"--protocol {'dna' if pixels < 10**7 else 'blood'} --set Simulator.Clock=virtual"
