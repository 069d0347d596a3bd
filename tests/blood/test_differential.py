import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from benchmarks.differential import stopping_rule
from smearscan.configs.blood import LEUKOCYTES, UNCOUNTED
from smearscan.configs.errors import UserError
from smearscan.pipelines.blood.differential import CellCount
from smearscan.pipelines.registry import build_protocol, choose_recipe
from tests.blood.smears import objects, protocol


def result_of(**counts):
    return protocol().assess(objects(**counts)).result


def figure(result, key):
    return next(each for each in result.figures if each.key == key)


def test_a_fifth_of_200_cells_has_the_textbook_interval():
    blasts = figure(result_of(neutrophil=160, blast=40), "blast")
    assert (blasts.value, blasts.interval_text) == (20, "14.7 to 26.2")


def test_erythroblasts_smudge_cells_and_platelets_stay_out_of_the_denominator():
    result = result_of(neutrophil=120, lymphocyte=80, erythroblast=10, smudge=300, platelet=7)
    values = [figure(result, key).value for key in ("neutrophil", "erythroblast", "smudge")]
    assert values == [60, 5, 150]


@given(share=st.floats(0.001, 0.999), total=st.sampled_from([100, 200]))
def test_intervals_hold_the_true_share_at_least_95_times_in_100(share, total):
    counts = np.arange(total + 1)
    tallies = (CellCount({"blast": count, "neutrophil": total - count}) for count in counts)
    low, high = np.transpose([tally.interval("blast") for tally in tallies])
    assert binom.pmf(counts, total, share) @ ((low <= 100 * share) & (100 * share <= high)) >= 0.95


@pytest.mark.parametrize(
    ("counts", "verdict", "reason"),
    [
        ({"neutrophil": 130, "lymphocyte": 70}, "negative", "No blast"),
        ({"neutrophil": 130, "lymphocyte": 69, "blast": 1}, "atypical", "Blasts: 1 of 200"),
        ({"neutrophil": 130, "lymphocyte": 30, "blast": 40}, "suspicious", "acute leukaemia"),
        ({"neutrophil": 60, "lymphocyte": 140}, "atypical", "lymphocytosis"),
        ({"neutrophil": 30}, "inadequate", "Too few leukocytes"),
        ({}, "inadequate", "Too few leukocytes"),
        ({"neutrophil": 30, "blast": 1}, "atypical", "Too few leukocytes"),
        ({"neutrophil": 5, "blast": 25}, "suspicious", "acute leukaemia"),
    ],
)
def test_verdicts(counts, verdict, reason):
    result = result_of(**counts)
    assert result.verdict == verdict
    assert reason in " ".join(result.reasons)


def test_a_slide_of_mostly_blurred_cells_is_inadequate():
    table = objects(neutrophil=200, lymphocyte=200)
    table.loc[::2, ["accepted", "reject_reason"]] = False, "defocused"
    assert protocol().assess(table).result.verdict == "inadequate"


@pytest.mark.parametrize(
    ("cells", "blasts", "enough"),
    [
        (199, 0, False),
        (200, 0, True),
        (200, 40, False),
        (200, 9, False),
        (200, 100, True),
        (500, 100, True),
    ],
)
def test_the_count_goes_on_while_blasts_are_near_a_threshold(cells, blasts, enough):
    assert protocol().enough(objects(neutrophil=cells - blasts, blast=blasts, smudge=9)) is enough


def test_stopping_early_does_not_spoil_the_interval_at_a_threshold():
    held, _ = stopping_rule(percent=20, runs=300)
    assert held >= 0.92 * 300


@given(
    st.dictionaries(st.sampled_from((*LEUKOCYTES, *UNCOUNTED, "platelet")), st.integers(0, 9)),
    st.integers(0, 999),
)
def test_each_object_is_in_one_gallery_and_every_possible_blast_must_be_seen(counts, seed):
    table = objects(**counts)
    unsure, possible, rejected = np.random.default_rng(seed).random((3, len(table))) < 0.3
    table = table.assign(unsure=unsure, possible_blast=1.0 * possible, accepted=~rejected)
    assessment = protocol().assess(table)
    assert sorted(np.concatenate([each.ids for each in assessment.galleries])) == list(table.index)
    assert set(table.index[possible | (table["label"] == "blast")]) <= set(assessment.deciding)


def test_blurred_cells_and_those_mostly_in_view_are_imaged_again():
    table = objects(neutrophil=5).assign(
        reject_reason=["", "defocused", "cut", "cut", "artefact"], edge_share=[0, 0, 1.0, 2.5, 0]
    )
    assert [retake.object_id for retake in protocol().retakes(table)] == [2, 3]
    assert protocol().retakes(objects()) == []


def test_a_laboratory_sets_its_own_flags_and_is_told_of_a_wrong_one(tmp_path):
    path = tmp_path / "ours.toml"
    head = 'title = "Ours"\nwanted_leukocytes = 50\nfewest_leukocytes = 20\nmost_leukocytes = 50\n'
    path.write_text(head + 'flags = [{ label = "monocyte", at_least = 10, text = "Look" }]')
    ours = build_protocol(choose_recipe("blood", str(path)))
    assert ours.assess(objects(neutrophil=45, monocyte=5)).result.reasons[0].startswith("Look")
    path.write_text(head + 'flags = [{ label = "monocyte", text = "Look" }]')
    with pytest.raises(UserError, match="at_least or below"):
        choose_recipe("blood", str(path))


def test_a_flag_on_an_unknown_label_is_refused(tmp_path):
    head = 'title = "Ours"\nwanted_leukocytes = 50\nfewest_leukocytes = 50\nmost_leukocytes = 50\n'
    (path := tmp_path / "ours.toml").write_text(
        head + 'flags = [{ label = "blasts", at_least = 1, text = "Blasts" }]'
    )
    with pytest.raises(UserError, match=r"should be one of neutrophil, .*, not 'blasts'"):
        choose_recipe("blood", str(path))
