"""The tables of Bodzas, Kodytek and Zidek, on other cells and beside their figures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, median_abs_deviation
from sklearn.model_selection import train_test_split

from smearscan.app.io.markdown import markdown
from smearscan.configs.errors import UserError
from smearscan.pipelines.blood.published.classifiers import BlastClassifier
from smearscan.pipelines.blood.published.features import FEATURES
from smearscan.pipelines.blood.published.fit import (
    FOLDS,
    PAPER_EPOCHS,
    cross_validated,
    fit_published,
)
from smearscan.pipelines.field import Image
from smearscan.pipelines.statistics import share_text

LOOKALIKES = ("lymphocyte", "monocyte")
PAPER_KERNELS = {
    "linear": ("linear", "88.38 %"),
    "poly": ("polynomial", "98.34 %"),
    "rbf": ("Gaussian, or RBF", "95.02 %, 97.51 %"),
}
PAPER_RATES = {
    "published-svm": ("96.72 %", "98.25 %", "95.31 %"),
    "published-network": ("97.52 %", "100 %", "95.31 %"),
}
RATES = ("accuracy", "sensitivity", "specificity")


@dataclass(frozen=True)
class PublishedTables:
    cells: pd.DataFrame
    held_out: pd.DataFrame
    arrays: dict[str, Image]
    """Both classifiers, fitted on the cells that are not held out."""

    @classmethod
    def fit(cls, cells: pd.DataFrame, epochs: int | None = None) -> "PublishedTables":
        features, blasts = _split(cells)
        if min(blasts.sum(), (~blasts).sum()) < FOLDS:
            raise UserError(
                f"There are {blasts.sum()} blasts and {(~blasts).sum()} normal leukocytes, "
                f"and the tables need {FOLDS} of each. Add cells."
            )
        rows = np.arange(len(cells))
        seen, unseen = train_test_split(rows, test_size=0.5, stratify=blasts, random_state=0)
        arrays = fit_published(features[seen], blasts[seen], epochs or PAPER_EPOCHS)
        return cls(cells, cells.iloc[unseen], arrays)

    @property
    def text(self) -> str:
        _, blasts = _split(self.cells)
        parts = [
            f"Features of {(~blasts).sum()} normal leukocytes and {blasts.sum()} blasts: "
            "median (MAD), and two-sided Mann-Whitney p",
            self._features(),
            f"SVM kernels, by {FOLDS}-fold cross-validation, with 95 % intervals",
            self._kernels(),
            "Fitted on one half and scored on the other",
            self._classifiers(),
        ]
        if _with_lookalikes(self.held_out)["label"].isin(LOOKALIKES).any():
            parts += ["The same, blast against lymphocyte or monocyte", self._lookalikes()]
        return "\n\n".join(parts)

    def _features(self) -> str:
        features, blasts = _split(self.cells)
        alike = self.cells["label"].isin(LOOKALIKES).to_numpy()
        rows = [
            (
                name,
                *(_spread(values[group]) for group in (~blasts, blasts)),
                _p_value(values[~blasts], values[blasts]),
                _spread(values[alike]),
                _p_value(values[alike], values[blasts]),
            )
            for name, values in zip(FEATURES, features.T, strict=True)
        ]
        return markdown(("feature", "normal", "blast", "p", "lymphocyte or monocyte", "p"), rows)

    def _kernels(self) -> str:
        features, blasts = _split(self.cells)
        rows = [
            (title, *_rates(cross_validated(kernel, features, blasts), blasts), paper)
            for kernel, (title, paper) in PAPER_KERNELS.items()
        ]
        return markdown(("kernel", *RATES, "paper's accuracy"), rows)

    def _classifiers(self) -> str:
        rows = []
        for name, paper in PAPER_RATES.items():
            rows += [(name, *self._score(name, self.held_out)), ("  in the paper", *paper)]
        return markdown(("classifier", *RATES), rows)

    def _lookalikes(self) -> str:
        hard = _with_lookalikes(self.held_out)
        return markdown(("classifier", *RATES), [(n, *self._score(n, hard)) for n in PAPER_RATES])

    def _score(self, name: str, cells: pd.DataFrame) -> list[str]:
        features, blasts = _split(cells)
        scores = BlastClassifier(name, self.arrays).blast_probability(features)
        return _rates(scores >= 0.5, blasts)


def _split(cells: pd.DataFrame) -> tuple[Image, Image]:
    return cells[list(FEATURES)].to_numpy(float), (cells["label"] == "blast").to_numpy(bool)


def _with_lookalikes(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[cells["label"].isin((*LOOKALIKES, "blast"))]


def _rates(called: Image, blasts: Image) -> list[str]:
    right = called == blasts
    return [share_text(int(r.sum()), len(r)) for r in (right, right[blasts], right[~blasts])]


def _spread(values: Image) -> str:
    return f"{np.median(values):.3g} ({median_abs_deviation(values):.2g})" if len(values) else ""


def _p_value(normal: Image, blasts: Image) -> str:
    return f"{mannwhitneyu(normal, blasts).pvalue:.1g}" if len(normal) else ""
