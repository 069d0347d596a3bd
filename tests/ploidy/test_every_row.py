"""Each row of a cytometer's table is read, or counted as left out, or named in an error."""

import json
import re
import shutil
from itertools import chain
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smearscan.app.io.tables.reader import read_table
from smearscan.app.studies.ploidy.cytometer_table import LAYOUT, read_dna_c, table_dna_c
from smearscan.configs.errors import UserError
from tests.cli import run
from tests.ploidy.cases import group
from tests.ploidy.test_importing import written

INDICES = np.append(np.random.default_rng(0).normal(1, 0.04, 39), 3.126).round(3)
SUM, MEAN = f"{INDICES.sum():.3f}", f"{INDICES.mean():.4f}"


def table(head="id,di", row="{n},{v}", above=(), below=(), **changed):
    """Forty nuclei on lines 2 to 41, the last one high. `line7="..."` replaces a line."""
    rows = [row.format(n=n, v=f"{v:.3f}") for n, v in enumerate(INDICES, 1)]
    for name, text in changed.items():
        at = int(name.removeprefix("line")) - 2
        rows[at] = text.format(row=rows[at], v=f"{INDICES[at]:.3f}")
    return "\n".join([head, *above, *rows, *below, ""])


def bare(**options):
    return table("di", "{v}", **options)


def noted(**options):
    return table("id,di,note", "{n},{v},", **options)


RIGHT = {
    "a note on two lines": (noted(line7='{row}"folded,\nsee below"'), []),
    "inches in a note": (noted(line7='{row}5" away', line9='{row}"odd" shape'), []),
    "a header on two lines": (table('id,"DNA\nindex"'), []),
    "a remark on the highest": (noted(line41="{row}max"), []),
    "a note left off": (noted(line7="6,{v}"), []),
    "no last line break": (table()[:-1], []),
    "a number left out of its place": (table(line7=",{v}"), []),
    "an area left out": (table("area,di", "5{n}.5,{v}", line7=",{v}"), []),
    "an operator called Max": (table("by,di", "Max,{v}"), []),
    "SD takes over": (table("by,di", "AB,{v}", line40="SD,{v}", line41="SD,{v}"), []),
    "one of a class of its own": (table("type,di", "normal,{v}", line41="abnormal,{v}"), []),
    "the highest after a gap": (bare(line41="n/a\n{row}"), [41]),
    "numbers under #": (table("#,di", line7="#,di\n{row}"), [7]),
    "a header on each page": (table(line7="id,di\n{row}"), [7]),
    "titles and comments": ("Slide,4711\n" + table(line7="# paused\n{row}"), [1, 8]),
    "gaps": (table(below=["41,", "42,n/a", "43,0"]), [42, 43, 44]),
    "an unlabelled total": (table(below=[f",{SUM}"]), [42]),
    "an unlabelled mean above": (table(above=[f",{MEAN}"]), [2]),
    "an unlabelled maximum": (table(below=[",3.126"]), [42]),
    "a subtotal": (table(line12=f",{INDICES[:10].sum():.3f}\n{{row}}"), [12]),
    "a numbered count": (table(below=["41,40"]), [42]),
    "German": (table(below=["Anzahl,40", f"Mittelwert,{MEAN}", "CV,3.2 %"]), [42, 43, 44]),
    "Finnish": (table(below=[f"Keskiarvo,{MEAN}"]), [42]),
    "Finnish below codes": (table(row="N{n},{v}", below=[f"Keskiarvo,{MEAN}"]), [42]),
    "French below names": (table("type,di", "normal,{v}", below=[f"Moyenne,{MEAN}"]), [42]),
    "a label to the right": (table("di,note", "{v},", below=["3.126,Max"]), [42]),
    "numbers to the right": (table("di,id", "{v},{n}", below=["3.126,"]), [42]),
    "bare subtotals": (
        bare(
            line22=f"{INDICES[:20].sum():.3f}\n20\n{{row}}",
            below=[f"{INDICES[20:].sum():.3f}", SUM],
        ),
        [22, 23, 44, 45],
    ),
    "a padded note": (noted(line7="{row}large\0\0"), []),
    "a bare sum": (bare(below=[SUM]), [42]),
    "a bare count above": (bare(above=["40"]), [2]),
    "a bare mean and count": (bare(below=[MEAN, "40"]), [42, 43]),
    "a bare exact mean": (bare(below=[f"{INDICES.mean():.12f}"]), [42]),
    "a bare maximum set apart": (bare(below=["", "3.126"]), [43]),
    "a value under its label": (bare(below=["Max", "3.126"]), [42, 43]),
}
WRONG = {
    "an open quote": (noted(line7='{row}"large'), "line 7: a quotation mark is not closed"),
    "closed lines later": (noted(line7='{row}"a', line30='{row}b"'), "line 7: .* to line 30"),
    "closed on the next line": (noted(line40='{row}"a', line41='{row}b"'), "line 40: a quot"),
    "ditto marks": (noted(line7='{row}"', line8='{row}"'), "line 7: a quot"),
    "quotes before the value": (table(line7='"{row}', line9='8",{v}'), "line 7: a quot"),
    "a quote in the header": (table('id,di,"note', line9='{row},a"'), "line 1: a quot"),
    "a quote in the title": ('"Slide 4\n' + table(), "line 1: a quot"),
    "a quote far from the end": (noted(line7='{row}"a', below=["9,1,"] * 30_000), "line 7"),
    "a row behind a #": (table(line41="# {row}"), "line 41: it holds values"),
    "the header sorted down": ("1,3.1\n" + table(), "line 1: this row holds values"),
    "an unlabelled last row": (table(below=[",4.0"]), "line 42: 4.0 may be a summary"),
    "an unlabelled first row": (table(above=[",4.0"]), "line 2: 4.0 may be"),
    "a row amid unbroken numbers": (table(line7=",4.0\n{row}"), "line 7: 4.0 may be"),
    "an unknown word": (table(below=["Raja,2.5"]), "line 42: .*'Raja'"),
    "a high row set apart": (bare(below=["", "4"]), "line 43: 4 may be"),
    "two cases": (table() + table(), "line 42: a second table"),
    "another table": (table(below=["", "bin,count", "1,20"]), "line 43: 'count'"),
    "a lost cell": (table("id,di,area", "{n},{v},50", line7="6,50"), "line 7: it has fewer"),
    "two rows on a line": (table(line7="{row}7,1.0"), "line 7 has more"),
    "cut within a value": (table()[:-3], "line 41: the file ends within"),
    "cut before a value": (table()[:-6], "line 41: the file ends within"),
    "cut within a number": (table()[:-8], "line 41: .*cut short"),
    "ending in zeros": (table() + "\0" * 99, "damaged at line 42"),
    "a decimal comma among commas": (noted(line41="40,3,126"), "line 41: 3,126 may be one"),
    "only a value in c": (table("di,c", "{v},", below=[",7"]), "line 42: it has 7 under c"),
}


def read(path):
    found = read_table(path, LAYOUT)
    indices = table_dna_c(found) / 2
    return indices, list(found.cells.index), sorted(chain(*found.left_out.values()))


@pytest.mark.parametrize("kind", RIGHT)
def test_every_nucleus_is_read_and_the_other_rows_are_counted(tmp_path, kind):
    indices, _, left_out = read(written(tmp_path / "a.csv", RIGHT[kind][0]))
    assert indices.tolist() == INDICES.tolist()
    assert left_out == RIGHT[kind][1]


@pytest.mark.parametrize("kind", WRONG)
def test_a_row_in_doubt_is_named(tmp_path, kind):
    with pytest.raises(UserError, match=WRONG[kind][1]):
        read_dna_c(written(tmp_path / "a.csv", WRONG[kind][0]))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("open-quote", "line 317: a quotation mark"),
        ("unlabelled-last-row", "line 342: 4.0 may be a summary"),
        ("c-under-di", "name the column c"),
    ],
)
def test_tables_that_would_give_a_wrong_verdict_give_none(name, cause):
    path = Path(__file__).parent / "tables" / f"{name}.csv"
    code, out, err = run("ploidy", path, "--profile", "oral")
    assert (code, out) == (1, "")
    assert cause in " ".join(err.split())


def test_the_output_says_what_was_left_out(tmp_path):
    path = written(tmp_path / "a.csv", table(below=["41,", "42,", f",{SUM}"]))
    said = "Left out: 2 rows with no value (lines 42, 43).", "Left out: 1 row of summary (line 44)."
    assert all(each in run("ploidy", path, "--profile", "oral")[1] for each in said)
    (entry,) = json.loads(run("ploidy", path, "--profile", "oral", "--json")[1])
    assert tuple(entry["details"]["reasons"][-2:]) == said


def test_hidden_rows_are_read_and_a_merged_value_counts_once(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "DI"], [1, 1.02], [2, None], [3, 2.75]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.row_dimensions[4].hidden = True
    book.save(tmp_path / "a.xlsx")
    indices, _, left_out = read(tmp_path / "a.xlsx")
    assert (indices.tolist(), left_out) == ([1.02, 2.75], [3])


def contents(head, *groups):
    values = np.concatenate([group(count, centre, 0.04)["true_c"] for count, centre in groups])
    return "\n".join([head, *map(str, values)])


@pytest.mark.parametrize(
    ("head", "groups", "cause"),
    [
        ("di", [(400, 2), (12, 4)], "name the column c"),
        ("di", [(60, 2), (300, 3.2)], "name the column c"),
        ("c", [(8, 1), (400, 2)], "name the column dna_index"),
        ("di", [(400, 100)], "not percentages"),
        ("di", [(8, 1), (400, 2), (20, 4)], None),
        ("di", [(400, 1.55), (20, 3.1)], None),
        ("c", [(400, 4)], None),
    ],
)
def test_normal_nuclei_show_the_unit(tmp_path, head, groups, cause):
    path = written(tmp_path / "a.csv", contents(head, *groups))
    if cause:
        with pytest.raises(UserError, match=cause):
            read_dna_c(path)
    else:
        assert len(read_dna_c(path)) == sum(count for count, _ in groups)


def test_a_column_of_c_proves_the_indices_of_a_pure_tumour(tmp_path):
    dna_c = group(400, 4)["true_c"]
    path = written(tmp_path / "a.csv", "di,c\n" + "".join(f"{c / 2},{c}\n" for c in dna_c))
    assert read_dna_c(path).tolist() == dna_c.tolist()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from([table(), bare(), noted(), table("note,di", "x{n},{v}")]),
    st.lists(
        st.tuples(
            st.integers(1, 40), st.integers(0, 12), st.sampled_from([*'""",#; x', '""', ',"'])
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_no_stray_character_loses_a_row_unsaid(tmp_path_factory, text, strays):
    lines = text.splitlines()
    for line, place, stray in strays:
        lines[line] = lines[line][:place] + stray + lines[line][place:]
    path = written(tmp_path_factory.getbasetemp() / "stray.csv", "\n".join([*lines, ""]))
    touched = {line + 1 for line, _, _ in strays}
    try:
        indices, kept, left_out = read(path)
    except UserError as error:
        assert int(re.search(r"line (\d+)", str(error))[1]) in touched
    else:
        assert sorted(kept + left_out) == list(range(2, 42))
        assert touched.issuperset(left_out)
        assert all(
            v == INDICES[n - 2] for n, v in zip(kept, indices, strict=True) if n not in touched
        )


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([table(), bare(), noted()]), st.integers(1, 100))
def test_a_file_cut_within_a_line_never_gives_another_value(tmp_path_factory, text, lost):
    path = written(tmp_path_factory.getbasetemp() / "cut.csv", text[:-lost])
    last = text[:-lost].count("\n") + 1
    try:
        indices, _, _ = read(path)
    except UserError as error:
        assert f"line {last}" in str(error)
    else:
        assert indices.tolist() == INDICES[: len(indices)].tolist()
        assert len(indices) == len(text[:-lost].splitlines()) - 1


def test_our_own_export_gives_the_nuclei_of_its_case(tmp_path):
    case = shutil.copytree(Path(__file__).parents[1] / "cases" / "format-1-dna", tmp_path / "case")
    assert run("export", case, "--format", "csv", "--out", tmp_path / "a.csv")[0] == 0
    rows = pd.read_csv(tmp_path / "a.csv")
    nuclei = rows["accepted"] & (rows["label"] != "leukocyte") & rows["dna_c"].notna()
    indices, _, left_out = read(tmp_path / "a.csv")
    assert 2 * indices == pytest.approx(rows["dna_c"][nuclei].to_numpy())
    assert left_out == (rows.index[~nuclei] + 2).tolist()
