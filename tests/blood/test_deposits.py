"""Precipitated stain is dark and granular, as a basophil is."""

from smearscan.configs.geometry import Region
from smearscan.pipelines.field import Field
from smearscan.simulators.imaging import photograph
from smearscan.simulators.slides import make_slide
from tests.blood.smears import OPTICS, PIXEL_UM, protocol

AROUND = OPTICS.model_copy(update={"width": 320, "height": 320})


def findings_at(label, seed):
    """What is found at each of a healthy film's larger objects with this label."""
    slide = make_slide("healthy", seed, off_surface=0)
    items = slide.objects(Region.between(19_500, 7_000, 20_500, 13_000))
    for item in [each for each in items if each.label == label and each.diameter_um > 9]:
        shot = photograph(slide, item.x_um, item.y_um, AROUND, 0.0)
        found = protocol().analyse(Field(shot.pixels, PIXEL_UM)).findings
        yield [each for each in found if max(abs(each.x_px - 160), abs(each.y_px - 160)) < 50]


def test_deposits_of_stain_are_seldom_counted_as_basophils():
    found = [each for seed in (71, 72, 73) for at in findings_at("deposit", seed) for each in at]
    assert len(found) >= 28
    assert sum(each.accepted for each in found) <= 2
