"""Kill real scans and analyses at random moments, resume them, and see whether anything is lost.

Half of the kills come at any time. The others come within a few milliseconds of the start of a
write, where a kill by the clock alone would seldom land. The slides and the camera are simulated.
A case with a fault is kept, beside the unbroken run's, in a folder that the table names.
"""

import argparse
import multiprocessing
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import cv2
import imagecodecs
import numpy as np
from scipy.spatial import KDTree

from benchmarks import small_scans
from benchmarks.tables import print_table
from smearscan.app.acquire.files import analyze
from smearscan.app.acquire.request import AnalyzeRequest, ScanRequest
from smearscan.app.acquire.resume import resume
from smearscan.app.acquire.scan import scan
from smearscan.app.case import files
from smearscan.app.case.archive_note import read_archive_note
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.engine.events import Event, FieldStored
from smearscan.app.exports import export
from smearscan.app.laboratory.archive import archive_case, restore_case
from smearscan.configs.durable import PARTIAL
from smearscan.configs.errors import UserError

Request = ScanRequest | AnalyzeRequest
WRITING, FIELD, REFUSED = range(3)
SAME_PLACE_UM, NEARBY_UM = 2.0, 5.0
LONGEST_RUN_S = 120
MOST_CASES_A_KILL = 20
WARM = [
    *("scipy.spatial", "onnxruntime", "smearscan.simulators.devices"),
    "benchmarks.kills",
    *(f"smearscan.pipelines.{name}.protocol" for name in ("blood", "dna")),
]
"""What the process that every run is forked from has already imported."""


@dataclass
class KillTally:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


class Disk:
    """A file system in a file. A copy of that file lacks whatever was not synced."""

    def __init__(self, folder: Path) -> None:
        self.root, self._image = folder / "mounted", folder / "disk.img"

    @contextmanager
    def mounted(self) -> Iterator[None]:
        self.root.mkdir()
        _shell("mkfs.ext4", "-q", self._image, "400M")
        self._mount()
        try:
            (unsynced := self.root / "unsynced").write_text("lost")
            self.cut_power()
            if unsynced.exists() and unsynced.read_text() == "lost":
                raise RuntimeError("This system's power cuts lose nothing, so they prove nothing.")
            yield
        finally:
            _shell("umount", self.root)

    def cut_power(self) -> None:
        written = self._image.with_suffix(".cut")
        _shell("cp", "--sparse=always", self._image, written)
        _shell("umount", self.root)
        written.replace(self._image)
        self._mount()

    def _mount(self) -> None:
        # These turn off everything by which ext4 makes up for a program's missing syncs.
        _shell(
            "mount", "-o", "loop,data=writeback,noauto_da_alloc,commit=600", self._image, self.root
        )


def _shell(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL)


def _work(request: Request, pipe: Connection) -> None:
    def watch(name: str, arguments: tuple[Any, ...]) -> None:
        if name in ("os.remove", "os.rename") and str(arguments[0]).endswith(PARTIAL):
            pipe.send((WRITING, ""))

    def listen(event: Event) -> None:
        if isinstance(event, FieldStored):
            pipe.send((FIELD, event.record.key))

    sys.addaudithook(watch)
    try:
        if (request.out / files.INDEX).exists():
            resume(request.out, listen)
        elif isinstance(request, ScanRequest):
            scan(request, listen)
        else:
            analyze(request, listen)
    except UserError as error:
        pipe.send((REFUSED, str(error)))


def _messages(pipe: Connection) -> Iterator[tuple[int, str]]:
    """What a run sends until it ends."""
    deadline = time.monotonic() + LONGEST_RUN_S
    with suppress(EOFError, BrokenPipeError):
        while (left_s := deadline - time.monotonic()) > 0 and pipe.poll(left_s):
            yield pipe.recv()
        raise TimeoutError(f"A run did not end in {LONGEST_RUN_S} s.")


def run(request: Request, writes: int = 0, then_s: float | None = None) -> tuple[bool, set[str]]:
    """Whether it was killed, `then_s` after so many steps of writing, and the fields reported."""
    context: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(WARM)
    pipe, childs_end = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(request, childs_end))
    child.start()
    childs_end.close()
    heard, killed, messages = [], False, _messages(pipe)
    try:
        for message in messages if writes else ():
            heard.append(message)
            if sum(kind == WRITING for kind, _ in heard) == writes:
                break
        if then_s is not None:
            time.sleep(then_s)
            killed = child.is_alive()
            child.kill()
        heard += messages
        child.join(LONGEST_RUN_S)
    finally:
        child.kill()
        child.join()
    if refusals := [text for kind, text in heard if kind == REFUSED]:
        raise UserError(refusals[0])
    if child.exitcode == 1:
        raise UserError("The run crashed.")
    return killed and child.exitcode != 0, {key for kind, key in heard if kind == FIELD}


def kill_and_resume(request: Request, kills: int, seed: int, disk: Disk | None = None) -> KillTally:
    """Run `request` again and again, killing each run, until there have been this many kills."""
    tally, chance = KillTally(), random.Random(seed)
    whole = request.model_copy(update={"out": request.out.with_name(f"{request.out.name}-whole")})
    run(whole, 1, 0)  # The first run also starts the process that the others are forked from.
    shutil.rmtree(whole.out, ignore_errors=True)
    begun = time.monotonic()
    run(whole)
    usual_s = time.monotonic() - begun
    for _ in range(MOST_CASES_A_KILL * kills):
        reported: set[str] = set()
        for _ in range(kills + 1):
            aimed = chance.randint(1, 12), chance.expovariate(1 / 0.002)
            moment = chance.choice([aimed, (0, chance.uniform(0, 0.7 * usual_s))])
            killed, keys = run(request, *moment) if tally.counts["kills"] < kills else run(request)
            reported |= keys
            if disk:
                disk.cut_power()
            if killed:
                tally.counts["kills"] += 1
                tally.counts["mid-write"] += _is_mid_write(request.out)
            tally.faults += _with_evidence(_losses(request.out, reported), request.out, whole.out)
            if not killed:
                break
        tally.counts.update(cases=1, fields=len(reported))
        found = list(differences(Case.open(request.out), Case.open(whole.out)))
        tally.faults += _with_evidence(found, request.out, whole.out)
        shutil.rmtree(request.out)
        if tally.counts["kills"] == kills:
            return tally
    raise RuntimeError("The runs end before they can be killed.")


def _with_evidence(faults: list[str], *cases: Path) -> list[str]:
    if not faults:
        return []
    folder = Path(mkdtemp(prefix="smearscan-kills-"))
    for case in filter(Path.exists, cases):
        shutil.copytree(case, folder / case.name)
    return [*faults, f"See {folder}."]


def _is_mid_write(path: Path) -> bool:
    return any(path.glob("*-journal")) or any(path.rglob(f"*{PARTIAL}"))


def _losses(path: Path, reported: set[str]) -> list[str]:
    """A copy is looked at, so that the resume meets the case just as the kill left it."""
    if not path.exists():
        return [f"{key} was reported, and there is no case." for key in reported]
    with TemporaryDirectory() as folder:
        case = Case.open(shutil.copytree(path, Path(folder, "case")))
        held = {record.key for record in case.fields().values()}
        for object_id in case.objects().index[-5:]:
            case.crop(object_id)
        return find_damage(case) + [f"{key} was reported, then lost." for key in reported - held]


def differences(case: Case, whole: Case) -> Iterator[str]:
    """Against a run that was never killed. A scan's frames differ by noise, and files' do not."""
    keys = [
        sorted(record.key for record in each.fields().values() if record.kind == "field")
        for each in (case, whole)
    ]
    if keys[0] != keys[1] or not case.complete:
        yield "A field is missing or doubled."
    if case.info.source == "files" and not case.objects().equals(whole.objects()):
        yield "The objects differ."
    if case.info.source == "scan":
        if KDTree(_places(case, "accepted")).query_pairs(SAME_PLACE_UM):
            yield "An object is counted twice."
        wanted_um = _places(whole, "accepted")
        apart_um, _ = KDTree(_places(case, "field > 0")).query(wanted_um)
        for x_um, y_um in wanted_um[apart_um > NEARBY_UM]:
            if not _is_outlined(case, x_um, y_um):
                yield f"The object at {x_um:.0f}, {y_um:.0f} µm is missing."


def _is_outlined(case: Case, x_um: float, y_um: float) -> bool:
    """Noise can join a nucleus to a neighbour, and the pair's centre may lie far from it."""
    outlines_um = (
        np.column_stack(record.to_um(*finding.outline_px.T)) - (x_um, y_um)
        for field_id, record in case.fields().items()
        for finding in case.findings_in(field_id).values()
    )
    return any(cv2.pointPolygonTest(each.astype("f4"), (0, 0), False) > 0 for each in outlines_um)


def _places(case: Case, condition: str) -> np.ndarray:
    return case.objects().query(condition)[["x_um", "y_um"]].to_numpy()


def analysis_of(scanned: Case, folder: Path, out: Path) -> AnalyzeRequest:
    """A request to analyse a case's fields, saved as image files."""
    folder.mkdir()
    for field_id in scanned.fields():
        image = imagecodecs.tiff_encode(scanned.field_image(field_id))
        (folder / f"{field_id}.tif").write_bytes(image)
    protocol, pixel_um = scanned.info.recipe.protocol, scanned.field(1).pixel_um
    return AnalyzeRequest(protocol=protocol, out=out, paths=(folder,), pixel_um=pixel_um)


def cut_after_each_step(path: Path, disk: Disk) -> Iterator[str]:
    """Review, sign, export, archive and restore a case, with a power cut as each step returns."""

    def after_cut(step: str, place: Path, read: Callable[[], object]) -> Iterator[str]:
        before = read()
        disk.cut_power()
        if read() != before or find_damage(Case.open(place)):
            yield f"{step} was lost."

    with Review.open(path, "Reviewer A") as review:
        review.reject(review.objects.index[:1])
        review.mark_shown(review.unseen())
    yield from after_cut("An edit", path, lambda: Case.open(path).log())
    with Review.open(path, "Reviewer A") as review:
        review.sign("Reviewer A", "Too few cells.")
    yield from after_cut("A signature", path, lambda: Case.open(path).log())
    report = export(path, "pdf", path.with_suffix(".pdf"))
    yield from after_cut("A report", path, lambda: report.exists() and report.read_bytes())
    archived = archive_case(path, disk.root / "archive")
    yield from after_cut("An archived case", archived, lambda: read_archive_note(path))
    restore_case(path)
    yield from after_cut("A restored case", path, lambda: Case.open(path).log())


def _rows(folder: Path, kills: int, seed: int, disk: Disk | None) -> Iterator[list[object]]:
    root = disk.root if disk else folder
    for protocol, share in (("dna", 0.35), ("blood", 0.15)):
        request: Request = small_scans.request(root / protocol, protocol, fields=12)
        for command in ("scan", "analyze"):
            if command == "analyze":
                scanned = Case.open(root / f"{protocol}-whole")
                request = analysis_of(
                    scanned, folder / f"{protocol}-files", root / f"{protocol}-read"
                )
            tally = kill_and_resume(request, max(1, round(kills * share)), seed, disk)
            counts = [tally.counts[name] for name in ("kills", "mid-write", "cases", "fields")]
            yield [f"`{command}`, {protocol}", *counts, " ".join(tally.faults) or "none"]
        if disk:
            faults = " ".join(cut_after_each_step(root / f"{protocol}-whole", disk))
            yield [f"review to restore, {protocol}", "", "", 1, "", faults or "none"]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--power-cut", action="store_true", help="Also lose what was not synced (Linux, as root)."
    )
    options = parser.parse_args(argv)
    with TemporaryDirectory() as folder:
        disk = Disk(Path(folder)) if options.power_cut else None
        with disk.mounted() if disk else nullcontext():
            print_table(
                ["run", "kills", "of them in mid-write", "cases", "fields reported", "faults"],
                _rows(Path(folder), options.kills, options.seed, disk),
            )


if __name__ == "__main__":
    main()
