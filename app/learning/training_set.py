"""Examples from signed cases, from folders of cells, and from a protocol's own files."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from smearscan.app.case.reader import Case
from smearscan.app.case.worklist import list_cases
from smearscan.app.io.images.discovery import SUFFIXES, find_images
from smearscan.app.io.images.reader import naming, read_image
from smearscan.app.learning.labels import Vocabulary, with_call
from smearscan.app.learning.stored_objects import cases_in, stored_object
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Field, Finding
from smearscan.pipelines.learner import Example, fingerprint
from smearscan.pipelines.protocol import Protocol


@dataclass(frozen=True)
class LabelledExample:
    example: Example
    group: str
    """Lessons of one group, such as one patient's, are held out together."""
    fingerprint: str


Reading = Callable[[], list[LabelledExample]]


@dataclass
class Sources:
    """Checks every source at once, and leaves the slow reading of each object for later."""

    name: str
    protocol: Protocol[Any]
    pixel_um: float | None
    readings: list[Reading] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    count: int = 0
    simulated: bool = False
    loose_cells: bool = False
    """Some cells came without a case, so their neighbours on the slide may be trained on."""

    def __post_init__(self) -> None:
        self.learner = self.protocol.learner()

    def add(self, path: Path) -> None:
        if not path.exists():
            raise UserError(f"{path} does not exist. Check the path.")
        if path.is_file():
            self.readings.append(partial(self._read_file, path))
            self.count += 1
        elif list_cases(path):
            self._add_cases(path, cases_in([path]))
        else:
            self.readings += self._folder(path)
            self.count += 1

    def _add_cases(self, path: Path, cases: Sequence[Case]) -> None:
        ours = [case for case in cases if case.info.recipe.protocol == self.name]
        signed = [case for case in ours if case.status == "signed"]
        if not signed:
            raise UserError(
                f"{path} is not a signed {self.name} case, and holds none. "
                "Only signed cases are learnt from: review and sign it first."
            )
        if len(signed) < len(ours):
            self.notes.append(f"{len(ours) - len(signed)} unsigned cases were left out.")
        for case in signed:
            objects = case.objects()
            shown = objects.loc[objects["shown"], ["label", "reject_reason"]]
            group = case.info.identifiers.patient_id or str(case.path.resolve())
            self.readings += [
                partial(self._read_stored, case, group, *row) for row in shown.itertuples()
            ]
            self.count += 1
            self.simulated |= case.info.simulated

    def _folder(self, folder: Path) -> Iterator[Reading]:
        vocabulary = Vocabulary(self.protocol.settings)
        for file in find_images([folder]):
            name, *rest = file.relative_to(folder.absolute()).parts
            if not rest:
                raise UserError(
                    f"{file} lies in no label's subfolder. Sort the images of {folder} into "
                    f"subfolders named {', '.join(vocabulary.labels)}."
                )
            self.loose_cells |= len(rest) == 1
            group = f"{folder}/{rest[0]}" if len(rest) > 1 else str(file)
            yield partial(self._read_image, file, group, vocabulary.read(name, str(folder / name)))

    def _read_stored(
        self, case: Case, group: str, object_id: int, label: str, reason: str
    ) -> list[LabelledExample]:
        stored = stored_object(case, object_id)
        if stored is None:
            return []
        crop, finding = stored
        return self._lessons(crop, with_call(replace(finding, label=label), reason or label), group)

    def _read_image(self, file: Path, group: str, call: str) -> list[LabelledExample]:
        picture = read_image(file)
        with naming(file):
            pixel_um = self.pixel_um or picture.pixel_um
            if pixel_um is None:
                raise UserError("it states no pixel size. Give --pixel-size in µm")
            crop = Field(picture.pixels, pixel_um, picture.white_level, single_cell=True)
            self.protocol.check_images(pixel_um, colour=crop.pixels.ndim == 3)
            finding = self.learner.outline(crop) or self.protocol.analyse(crop).findings[0]
        return self._lessons(crop, with_call(finding, call), group)

    def _read_file(self, path: Path) -> list[LabelledExample]:
        if path.suffix.lower() in SUFFIXES:
            raise UserError(f"{path} is one image. Give a folder with one subfolder a label.")
        self.simulated |= self.learner.simulated(path)
        return [
            LabelledExample(
                example, f"{path}/{group}", hashlib.sha256(example.vector.data).hexdigest()[:16]
            )
            for group, example in self.learner.read(path)
        ]

    def _lessons(self, crop: Field, finding: Finding, group: str) -> list[LabelledExample]:
        mark = fingerprint(crop, finding)
        return [
            LabelledExample(example, group, mark)
            for example in self.learner.describe(crop, finding)
        ]
