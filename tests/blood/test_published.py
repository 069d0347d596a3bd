from itertools import product

import cv2
import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler

from benchmarks.matching import match
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.published.classifiers import BlastClassifier, part_role
from smearscan.pipelines.blood.published.features import FEATURES
from smearscan.pipelines.blood.published.fit import fit_published, support_vector_machine
from smearscan.pipelines.blood.segmentation import FINDERS, outline_cells
from smearscan.pipelines.field import Field
from tests.blood.smears import PIXEL_UM, centres, protocol, smear
from tests.cli import run

CLASSIFIERS = ("published-svm", "published-network")


def test_the_published_finder_finds_most_cells():
    field, cells = smear()
    whole = [cell for cell in cells if cell.whole]
    found = [cell.centre_px for cell in outline_cells(field, "published")[0]]
    assert len(match(found, centres(whole), 6 / PIXEL_UM)) >= 0.8 * len(whole)


def test_the_published_finder_splits_a_clump_and_drops_specks_and_deposits():
    pixels = np.full((400, 600, 3), 220, np.uint8)
    purple, black = (90, 40, 160), (5, 2, 30)
    for x, radius, colour in (
        (100, 45, purple),
        (182, 45, purple),
        (320, 12, purple),
        (480, 50, black),
    ):
        cv2.circle(pixels, (x, 200), radius, colour, -1)
    cells, _ = outline_cells(Field(pixels, PIXEL_UM), "published")
    assert sorted(cell.centre_px[0] for cell in cells) == pytest.approx([100, 182], abs=8)


def test_the_stored_classifiers_are_those_that_were_fitted():
    features = np.random.default_rng(0).normal(size=(60, 16))
    blasts = np.arange(60) % 2 == 0
    features[blasts] += 3
    arrays = fit_published(features, blasts, epochs=1300)
    svm, network = (BlastClassifier(n, arrays).blast_probability(features) for n in CLASSIFIERS)
    scaled = MinMaxScaler().fit_transform(features)
    margins = support_vector_machine().fit(scaled, blasts).decision_function(scaled)
    np.testing.assert_allclose(svm, 1 / (1 + np.exp(-margins)), atol=1e-9)
    assert network[blasts].min() > network[~blasts].max()
    assert [arrays[f"weights{n}"].shape for n in range(3)] == [(16, 400), (400, 200), (200, 2)]


@pytest.mark.parametrize("finder", FINDERS)
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_published_classifier_decides_what_is_a_blast(name, finder):
    chosen, published = (
        protocol(classifier=name, finder=finder),
        BlastClassifier(name, BUNDLES.default.arrays(part_role(finder))),
    )
    findings = chosen.analyse(smear()[0]).findings
    leukocytes = [f for f in findings if f.label not in ("smudge", "platelet", "erythroblast")]
    scores = published.blast_probability(
        np.array([[f.features[n] for n in FEATURES] for f in leukocytes])
    )
    assert [each.label == "blast" for each in leukocytes] == list(scores >= 0.5)
    assert chosen.model_identity() != protocol().model_identity()


def test_evaluate_prints_the_papers_tables(tmp_path):
    (tmp_path / "images").mkdir()
    rows = ["image,label"]
    for slide, seed in product(("leukaemic", "mixed"), range(3)):
        field, cells = smear(slide, seed)
        for cell in (each for each in cells if each.whole):
            crop = cv2.getRectSubPix(field.pixels, (200, 200), (cell.x_px, cell.y_px))
            cv2.imwrite(str(tmp_path / "images" / f"{len(rows)}.png"), crop[..., ::-1])
            rows.append(f"{len(rows)}.png,{cell.item.label}")
    command = "evaluate", "published-blood", tmp_path, "--pixel-size", PIXEL_UM, "--epochs", 13
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    code, out, err = run(*command)
    assert code == 0, err
    assert all(text in out for text in (*FEATURES, "polynomial", "96.72 %", "97.52 %"))
    assert f"and {sum(row.endswith(',blast') for row in rows)} blasts" in out
    (tmp_path / "labels.csv").write_text("\n".join(rows[:6]))
    code, _, err = run(*command)
    assert code == 1
    assert "need 10 of each" in err
