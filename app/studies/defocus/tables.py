"""The published method's two tables, from gold standards of several slides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smearscan.app.io.markdown import markdown
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.defocus import DefocusClassifier
from smearscan.pipelines.dna.published.defocus import NeighbourClassifier, Tuned, tune
from smearscan.pipelines.dna.published.defocus_features import FEATURES, measure_grids
from smearscan.pipelines.dna.published.gold_standard import GoldStandard
from smearscan.pipelines.field import Floats
from smearscan.pipelines.statistics import exact_interval

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class DefocusTables:
    """The arrays have one entry a specimen."""

    slides: int
    simulated: bool
    tuned: list[Tuned]
    offsets_um: Floats
    as_published: Flags
    published_rejects: Flags
    default_rejects: Flags

    @property
    def text(self) -> str:
        kind = "simulated slides" if self.simulated else "slides"
        parts = (
            f"Grid search, by leave-one-object-out 1-NN ({self.slides} {kind})",
            self._grid_search(),
            "10-NN on the four features, leaving one slide out, at the published offsets",
            self._confusion(),
            "Nuclei rejected as defocused, by distance from focus",
            self._by_offset(),
        )
        return "\n\n".join(parts)

    def _grid_search(self) -> str:
        rows = [
            (
                feature.title,
                ", ".join(map("{} = {:g}".format, feature.parameters, tuned.setting)),
                f"{100 * tuned.rate:.2f} %",
            )
            for feature, tuned in zip(FEATURES, self.tuned, strict=True)
        ]
        return markdown(("feature", "best setting", "1-NN rate"), rows)

    def _confusion(self) -> str:
        truth = self.offsets_um[self.as_published] > 0
        calls = self.published_rejects[self.as_published]
        rows = [
            (name, np.sum(calls[truth == blurred]), np.sum(~calls[truth == blurred]))
            for name, blurred in (("defocused", True), ("focused", False))
        ]
        table = markdown(("truth", "called defocused", "called focused"), rows)
        right = int(np.sum(calls == truth))
        low, high = exact_interval(right, len(truth))
        rate = (
            f"{100 * right / len(truth):.2f} % (95 % interval {100 * low:.2f} to {100 * high:.2f})"
        )
        return f"{table}\n\nCorrect: {rate}"

    def _by_offset(self) -> str:
        offsets_um, rows = np.rint(self.offsets_um), []
        for offset_um in np.unique(offsets_um):
            here = offsets_um == offset_um
            both = self.published_rejects, self.default_rejects
            shares = (f"{100 * calls[here].mean():.1f} %" for calls in both)
            rows.append((f"{offset_um:g}", here.sum(), *shares))
        return markdown(("µm", "nuclei", "published", "default"), rows)


def score(slides: Sequence[GoldStandard]) -> DefocusTables:
    """Each slide is called by a classifier that was tuned and fitted on the others alone."""
    if len(slides) < 2:
        raise UserError("Leaving one slide out takes gold standards of two slides or more.")
    focus_classifier = DefocusClassifier("default")
    specimens = [specimen for slide in slides for specimen in slide.specimens]
    numbers = np.repeat(np.arange(len(slides)), [len(slide.specimens) for slide in slides])
    offsets_um = np.concatenate([slide.offsets_um for slide in slides])
    far = np.array([specimen.as_published for specimen in specimens])
    grids = np.array([measure_grids(each.field, each.patch) for each in specimens])
    published = np.empty(len(specimens), bool)
    for left_out in (numbers == number for number in range(len(slides))):
        others = far & ~left_out
        classifier = NeighbourClassifier.fit(grids[others], offsets_um[others])
        published[left_out] = classifier.rejects(grids[left_out])
    default = np.array(
        [focus_classifier.classify(each.field, [each.patch])[0].blurred for each in specimens]
    )
    simulated = any(slide.simulated for slide in slides)
    tuned = tune(grids[far], offsets_um[far])
    return DefocusTables(len(slides), simulated, tuned, offsets_um, far, published, default)
