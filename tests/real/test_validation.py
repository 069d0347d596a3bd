from tests.cli import run
from tests.learning.conftest import analyze


def test_the_shipped_model_is_not_scored_on_its_public_cells(real_data, tmp_path):
    folder = real_data / "cells-munich"
    case = analyze(folder / "images" / "BAS_0009.jpg", tmp_path / "case", "--pixel-size", 0.071)
    (tmp_path / "labels.csv").write_text("image,label\nBAS_0009.jpg,basophil\n")
    assert "was trained on" in run("evaluate", case, "--labels", tmp_path / "labels.csv")[2]
