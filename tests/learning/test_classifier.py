from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.classifier import CellClassifier
from smearscan.pipelines.blood.head import shipped_head
from smearscan.pipelines.blood.learner import TASK, BloodLearner
from smearscan.pipelines.field import Field
from smearscan.pipelines.learner import Example
from smearscan.pipelines.model import Model
from smearscan.pipelines.registry import build_protocol, choose_recipe
from training.blood.simulated import simulated_cells
from training.datasets.labelled import centre_of

BUNDLE = BUNDLES.default
LABELS = BUNDLE.manifest.labels
BLAST = LABELS.index("blast")


def call(field):
    return CellClassifier(Model(BUNDLE)).classify(field, centre_of(field)[None])[0]


@pytest.fixture(scope="module")
def cells():
    return list(simulated_cells(range(300, 302)))


def test_the_network_is_small_and_gives_the_protocols_labels():
    labels = build_protocol(choose_recipe("blood")).settings.labels
    assert tuple(label.name for label in labels) == LABELS
    assert sum(BUNDLE.part(role).stat().st_size for role in ("classifier", "head")) < 25e6


def test_simulated_cells_are_called_right_and_every_blast_is_shown(cells):
    calls = [(label, call(field)) for label, field in cells]
    assert {label for label, _ in calls} == set(LABELS)
    assert np.mean([label == found.label for label, found in calls]) >= 0.95
    assert all(found.possible_blast for label, found in calls if label == "blast")


@given(number=st.integers(0, 40), gains=st.tuples(*[st.floats(0.4, 1)] * 3))
@settings(max_examples=10)
def test_lamp_colour_and_bit_depth_do_not_matter(cells, number, gains):
    field = cells[number][1]
    deep = (field.pixels * np.array(gains) * 16).astype(np.uint16)
    plain, tinted = call(field), call(replace(field, pixels=deep, white_level=4095))
    assert tinted.label == plain.label
    assert tinted.confidence == pytest.approx(plain.confidence, abs=0.1)


def test_what_is_no_cell_is_unidentified():
    stripes = np.full((300, 300, 3), 220, np.uint8)
    stripes[:, np.arange(300) % 40 < 12] = (40, 140, 60)
    noise = np.random.default_rng(0).integers(0, 255, (30, 30, 3), np.uint8)
    for pixels in (stripes, noise.repeat(10, 0).repeat(10, 1), np.zeros_like(stripes)):
        assert call(Field(pixels, 0.1, single_cell=True)).unsure


@given(seed=st.integers(0, 1000))
@settings(max_examples=3)
def test_a_laboratory_without_blasts_cannot_train_them_away(seed):
    """Even when half of what it calls lymphocytes are blasts."""
    head, learner = shipped_head(BUNDLE), BloodLearner(BUNDLE)
    blasts = [
        Example(TASK, "blast", vector) for vector in head.exemplars[head.exemplar_labels == BLAST]
    ]
    rows = np.flatnonzero(np.isin(head.exemplar_labels, (BLAST, LABELS.index("lymphocyte"))))
    vectors = head.exemplars[np.random.default_rng(seed).choice(rows, 40)]
    arrays = learner.fit([Example(TASK, "lymphocyte", vector) for vector in vectors])
    before, after = (learner.predict(each, blasts).count("blast") for each in (None, arrays))
    assert after >= before > 0.7 * len(blasts)


def test_stain_deposits_are_not_counted_as_cells():
    protocol = build_protocol(choose_recipe("blood"))
    deposits = [field for _, field in simulated_cells(range(310, 316), 4, ["deposit"])]
    fields = [replace(field, single_cell=False) for field in deposits]
    found = [each for field in fields for each in protocol.analyse(field).findings]
    middle_px = len(fields[0].pixels) / 2
    central = [f for f in found if np.hypot(f.x_px - middle_px, f.y_px - middle_px) < middle_px / 2]
    assert len(deposits) >= 10
    assert not [each for each in central if each.accepted]
