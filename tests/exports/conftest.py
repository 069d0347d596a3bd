import pytest

from smearscan.app.case.records import Identifiers
from smearscan.app.case.review import Review
from smearscan.app.exports import FORMATS, export
from tests.store.cases import make_case, sign

AWKWARD = Identifiers(slide_id="=1+1;@SUM(A1)", patient_id="P|1^2&3~Müller/", accession="A/27")


@pytest.fixture
def exported(tmp_path_factory):
    """Export a case into a new folder."""

    def write(case, format, **options):
        out = tmp_path_factory.mktemp("out") / f"slide{FORMATS[format].suffix}"
        return export(case, format, out, **options)

    return write


@pytest.fixture(scope="session")
def blood(tmp_path_factory):
    """Signed, with 119 accepted cells, the first of them relabelled as a blast."""
    path = make_case(tmp_path_factory.mktemp("blood"), identifiers=AWKWARD)
    with Review.open(path, "Reviewer A") as review:
        review.relabel([1], "blast")
        review.reject([2])
        review.set_grade("Anisocytosis", "1+")
    return sign(path, "O'Neil^Reviewer", "Blasts | see \\ note", "First\r\nOBX|9|TX|forged\x0b\x1c")


@pytest.fixture(scope="session")
def dna(tmp_path_factory):
    """Unsigned, with 120 accepted nuclei."""
    return make_case(tmp_path_factory.mktemp("dna"), "dna")
