from tests.cli import run


def test_the_oral_rule_is_the_one_that_cross_validation_supports(real_data):
    code, out, _ = run("evaluate", "ploidy", real_data / "dna-index-oral")
    assert code == 0
    assert "1 or more nuclei (and 0 % of all) at or above 5c" in out
    row = next(line for line in out.splitlines() if "median of" in line)
    sensitivity, specificity = (float(cell.split()[1]) for cell in row.split("|")[2:4])
    assert sensitivity >= 95
    assert specificity >= 98
