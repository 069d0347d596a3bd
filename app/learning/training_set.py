"""Examples from signed cases, from folders of cells, and from a protocol's own files."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from smearscan.app.case.reader import Case
from smearscan.app.case.stored_model import shares_bundle
from smearscan.app.case.worklist import list_cases
from smearscan.app.io.images.discovery import SUFFIXES, find_images
from smearscan.app.io.images.reader import naming, read_image
from smearscan.app.learning.labels import Vocabulary, counted, with_call
from smearscan.app.learning.stored_objects import (
    cases_in,
    stored_fingerprint,
    stored_object,
    with_valid_images,
)
from smearscan.configs.errors import UserError
from smearscan.configs.protocol import ProtocolSettings
from smearscan.pipelines.field import Field, Finding
from smearscan.pipelines.learner import Example, fingerprint
from smearscan.pipelines.protocol import Protocol


@dataclass(frozen=True)
class LabelledExample:
    example: Example
    patient: str
    slide: str
    """Examples of one patient are held out together, or at least those of one slide."""
    fingerprint: str


Loader = Callable[[Protocol[Any]], list[LabelledExample]]
"""Reads one object or file, and gives its examples as the protocol's bundle embeds them."""


class TrainingSet:
    """Checks every source when it is added. The slow reading is left to the `loaders`."""

    def __init__(self, protocol: str, settings: ProtocolSettings, pixel_um: float | None) -> None:
        self._protocol, self._pixel_um = protocol, pixel_um
        self._vocabulary = Vocabulary(settings)
        self.loaders: list[Loader] = []
        self.notes: list[str] = []
        self.sources = 0
        self.simulated = False
        self.loose_cells = False
        """Some cells came without a case, so their neighbours on the slide may be trained on."""

    def add(self, path: Path) -> None:
        if not path.exists():
            raise UserError(f"{path} does not exist. Check the path.")
        if path.is_file():
            self.loaders.append(partial(self._read_file, path))
            self.sources += 1
        elif list_cases(path):
            self._add_cases(path, cases_in([path]))
        else:
            self.loaders += self._folder(path)
            self.sources += 1

    def _add_cases(self, path: Path, cases: Sequence[Case]) -> None:
        ours = [case for case in cases if case.info.recipe.protocol == self._protocol]
        signed = [case for case in ours if case.status == "signed"]
        if not signed:
            raise UserError(
                f"{path} is not a signed {self._protocol} case, and holds none. "
                "Only signed cases are learnt from: review and sign it first."
            )
        if len(signed) < len(ours):
            self.notes.append(f"Left out: {counted(len(ours) - len(signed), 'unsigned case')}.")
        for case in with_valid_images(signed, self.notes):
            objects = case.objects().drop(case.guesses())
            shown = objects.loc[objects["shown"], ["label", "subtype", "reject_reason"]]
            slide = str(case.path.resolve())
            read = partial(_read_stored, case, (case.info.identifiers.patient_id or slide, slide))
            self.loaders += [partial(read, *row) for row in shown.itertuples()]
            self.sources += 1
            self.simulated |= case.info.simulated

    def _folder(self, folder: Path) -> Iterator[Loader]:
        for file in find_images([folder]):
            name, *rest = file.relative_to(folder.absolute()).parts
            if not rest:
                raise UserError(
                    f"{file} lies in no label's subfolder. Sort the images of {folder} into "
                    f"subfolders named {', '.join(self._vocabulary.labels)}."
                )
            self.loose_cells |= len(rest) == 1
            group = f"{folder}/{rest[0]}" if len(rest) > 1 else str(file)
            call = self._vocabulary.read_call(name, str(folder / name))
            yield partial(self._read_image, file, group, call)

    def _read_image(
        self, file: Path, group: str, call: tuple[str, str], protocol: Protocol[Any]
    ) -> list[LabelledExample]:
        picture = read_image(file)
        with naming(file):
            pixel_um = self._pixel_um or picture.pixel_um
            if pixel_um is None:
                raise UserError("it states no pixel size. Give --pixel-size in µm")
            crop = Field(picture.pixels, pixel_um, picture.white_level, single_cell=True)
            protocol.check_images(pixel_um, colour=crop.pixels.ndim == 3)
            finding = protocol.learner().outline(crop) or protocol.analyse(crop).findings[0]
        mark = fingerprint(crop, finding)
        return _examples(protocol, crop, with_call(finding, *call), (group, group), mark)

    def _read_file(self, path: Path, protocol: Protocol[Any]) -> list[LabelledExample]:
        if path.suffix.lower() in SUFFIXES:
            raise UserError(f"{path} is one image. Give a folder with one subfolder a label.")
        self.simulated |= protocol.learner().simulated(path)
        return [
            LabelledExample(
                example,
                patient=f"{path}/{group}",
                slide=f"{path}/{group}",
                fingerprint=hashlib.sha256(example.vector.data).hexdigest()[:16],
            )
            for group, example in protocol.learner().read(path)
        ]


def _read_stored(
    case: Case,
    origin: tuple[str, str],
    object_id: int,
    label: str,
    subtype: str,
    reason: str,
    protocol: Protocol[Any],
) -> list[LabelledExample]:
    stored = stored_object(case, object_id)
    if stored is None:
        return []
    (crop, finding), mark = stored, stored_fingerprint(case, object_id, *stored)
    if not shares_bundle(case, protocol):
        finding = protocol.remeasure(crop, finding)
    finding = with_call(with_call(finding, label, subtype), reason or label, subtype)
    return _examples(protocol, crop, finding, origin, mark)


def _examples(
    protocol: Protocol[Any], crop: Field, finding: Finding, origin: tuple[str, str], mark: str
) -> list[LabelledExample]:
    """`origin` names the patient and the slide, and `mark` is the fingerprint."""
    examples = protocol.learner().examples(crop, finding)
    return [LabelledExample(example, *origin, mark) for example in examples]
