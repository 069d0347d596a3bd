"""How DNA cytometry is reported, unless the tissue's profile says otherwise."""

import re

from smearscan.configs.reporting import Headline, Interpretation, Phrase, Reporting

PHRASES: dict[Interpretation, tuple[str, ...]] = {
    "normal": ("No DNA aneuploidy was found.",),
    "abnormal": (
        "DNA aneuploidy: an abnormal stemline. Histology is advised.",
        "DNA aneuploidy: single nuclei with an abnormally high DNA content. Histology is advised.",
        "Equivocal DNA distribution. Please repeat the sample.",
    ),
    "inadequate": ("The specimen cannot be assessed. Please repeat the sample.",),
}


class DnaReporting(Reporting):
    provisional_is_normal = False  # It may be a pure tumour.

    normal: Headline = "Normal DNA distribution"
    abnormal: Headline = "Abnormal DNA distribution"
    critical: Headline = "Critical result"
    inadequate: Headline = "Inadequate specimen"
    phrases: dict[Interpretation, tuple[Phrase, ...]] = PHRASES

    def name_and_kind(self, key: str, title: str) -> tuple[str, str, bool]:
        if not re.fullmatch(r"(stemline|peak)_\d+", key):
            return super().name_and_kind(key, title)
        kind = title.split()[0].lower()
        return key.replace("_", " ").capitalize(), kind, kind == "aneuploid"
