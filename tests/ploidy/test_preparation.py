"""A DNA report states the preparation, the calibration and the glare, and claims no more."""

import pytest

from smearscan.app import api
from smearscan.app.case.review import Review
from smearscan.app.exports import export
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.method import describe_method
from tests.cli import run
from tests.pdf import text_of
from tests.ploidy.cases import healthy
from tests.store.cases import make_case, sign


def test_the_report_prints_what_was_stated_unless_it_is_anonymous(tmp_path):
    case = make_case(tmp_path / "case", "dna", fields=2)
    assert run("preparation", case, "--specimen", "Brush, #Ward_7", "--stain", "Thionin")[0] == 0
    stated = api.state_preparation(case, hydrolysis=" 5 N HCl,\n60 min ", stain="")
    assert (stated["hydrolysis"], stated["stain"]) == ("5 N HCl, 60 min", "")
    with pytest.raises(UserError, match="Choose one of specimen"):
        api.state_preparation(case, colour="red")
    named, anonymous = (
        text_of(
            export(
                sign(case) if not hide else case, "pdf", tmp_path / f"{hide}.pdf", anonymize=hide
            )
        )
        for hide in (False, True)
    )
    said = "Brush, #Ward_7", "5 N HCl, 60 min", "Reference cells alone", "Corrective factor"
    assert all(each in named for each in said) and "Malignancy" not in named
    assert "Ward" not in anonymous and "Glare" in anonymous
    with pytest.raises(UserError, match="signed and locked"):
        api.state_preparation(case, stain="Another")


def test_too_few_nuclei_cannot_be_signed_as_normal(tmp_path):
    with Review.open(make_case(tmp_path / "case", "dna", fields=16), "Reviewer A") as review:
        review.set_profile("oral")
        review.mark_shown(review.unseen())
        with pytest.raises(UserError, match=r"cannot be normal\. The check 'Nuclei'"):
            review.sign("Reviewer A", "Diploid", result="normal")


def test_the_calibration_and_the_glare_are_told_as_they_were():
    calibration = {"measured": {"flat": "", "glare": ""}, "glare": 0.021}
    known = {each.key: each.text for each in describe_method(healthy(), calibration)}
    assert "flat field. Not measured: dark field, linearity" in known["calibration"]
    assert known["glare"] == "Corrected for 2.1 %, as measured on the instrument."
    assert describe_method(healthy(), {})[0].text.startswith("None")


@pytest.mark.parametrize(("nonlinearity", "faulted"), [(0.004, False), (0.053, True)])
def test_a_failed_measurement_of_linearity_does_not_vouch_for_the_camera(nonlinearity, faulted):
    calibration = {"measured": {"linearity": ""}, "nonlinearity": nonlinearity}
    assert ("NOT linear: it is 5.3 %" in describe_method(healthy(), calibration)[0].text) == faulted
