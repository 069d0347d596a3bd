import numpy as np
import pytest

from benchmarks.small_scans import request
from smearscan.app.acquire.scan import scan
from smearscan.app.case.review import Review
from smearscan.app.learning.stored_objects import stored_object
from smearscan.configs.dna import DnaImaging
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna import sorter
from smearscan.pipelines.dna.analysis import DnaAnalyser
from smearscan.pipelines.dna.bundles import BUNDLES
from smearscan.pipelines.dna.defocus import DefocusClassifier
from smearscan.pipelines.dna.learner import SORTING, DnaLearner, fit_correction
from smearscan.pipelines.dna.published.gold_standard import read_gold_standard
from smearscan.pipelines.model import adapted_model
from smearscan.pipelines.model_file import Origin, read_model, write_model
from smearscan.pipelines.registry import build_protocol, choose_recipe
from tests.cli import run

LEARNER = DnaLearner(BUNDLES.default, DnaImaging())


def wrong_calls(focus_classifier, gold):
    calls = [
        focus_classifier.classify(each.field, [each.patch])[0].blurred for each in gold.specimens
    ]
    return int(np.sum(calls != (gold.offsets_um > 0)))


def test_a_gold_standard_adapts_both_classifiers_for_another_slide(gold_files, tmp_path):
    model = tmp_path / "ours.model"
    code, out, err = run("train", gold_files[0], "--protocol", "dna", "--out", model)
    assert code == 0, err
    assert "held out" in out
    other = read_gold_standard(gold_files[1])
    adapted = adapted_model(BUNDLES, model)
    before, after = (
        wrong_calls(DefocusClassifier("default", each), other) for each in (None, adapted)
    )
    assert after <= 2 < before
    assert "published.features" in read_model(model).arrays
    assert "ours" in DnaAnalyser(DnaImaging(defocus="published"), adapted).identity()["name"]


def test_a_reviewers_corrections_change_the_calls(tmp_path):
    """This reviewer takes the smallest epithelial nuclei for leukocytes."""
    path = scan(request(tmp_path / "case", simulator={"Density": 12}, profile="oral"))
    with Review.open(path, "Reviewer A") as review:
        objects = review.objects
        small = objects.query("accepted and label == 'epithelial' and area_um2 < 52").index
        review.relabel(small, "leukocyte")
        review.mark_shown(objects.index)
        review.sign("Reviewer A", "inadequate")
    model = tmp_path / "ours.model"
    code, _, err = run("train", path, "--protocol", "dna", "--out", model)
    assert code == 0, err
    adapted = build_protocol(choose_recipe("dna"), model)
    large = objects.query("accepted and area_um2 > 65").index
    for ids, label in ((small, "leukocyte"), (large, "epithelial")):
        calls = [adapted.reclassify(*stored_object(review.case, key)).label for key in ids]
        assert calls.count(label) >= 0.8 * len(ids) >= 4


def test_healthy_slides_cannot_train_that_large_or_dense_nuclei_are_doublets():
    rng, overlap = np.random.default_rng(0), SORTING[1]
    vectors = np.abs(rng.normal(0, 0.01, (80, len(sorter.INPUTS))))
    sizes = [sorter.INPUTS.index(name) for name in ("area_um2", "mean_od")]
    vectors[40:, sizes] += 100, 1
    arrays = LEARNER.fit([overlap.example(row >= 40, each) for row, each in enumerate(vectors)])
    assert not arrays["sorter.weights"][:, sizes].any()


@pytest.mark.parametrize("seed", range(10))
def test_examples_that_only_confirm_its_calls_change_nothing(seed):
    """Among them are close calls, and one answer is rare."""
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(40, 20)).astype(np.float32)
    shipped = rng.uniform(0.1, 4, 40) * np.where(np.arange(40) < 6, 1, -1)
    assert not fit_correction(vectors, shipped, shipped > 0).any()


def test_a_correction_mends_the_calls_like_those_corrected_and_leaves_the_rest():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2200, 6)).astype(np.float32)
    vectors[:, 1] = angular = rng.random(2200) < 0.1
    shipped = 4 * vectors[:, 0] - 4
    weights = fit_correction(vectors[:200], shipped[:200], ((shipped > 0) & ~angular)[:200])
    before, after = shipped[200:] > 0, (shipped + vectors @ weights[:-1] + weights[-1])[200:] > 0
    angular = angular[200:]
    assert after[angular].sum() < before[angular].sum() / 2
    assert np.mean((after == before)[~angular]) > 0.97


@pytest.mark.parametrize(
    ("arrays", "sha256", "cause"),
    [
        ({"focus.correction": np.zeros(35)}, "0" * 64, "another network"),
        ({"focus.correction": np.zeros(3)}, BUNDLES.default.id.sha256, "damaged"),
        ({"published.columns": np.arange(4)}, BUNDLES.default.id.sha256, "damaged"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(tmp_path, arrays, sha256, cause):
    bundle = BUNDLES.default.id.model_copy(update={"sha256": sha256})
    write_model(path := tmp_path / "model", "dna", bundle, arrays, Origin())
    with pytest.raises(UserError, match=cause):
        DefocusClassifier("published", adapted_model(BUNDLES, path))
