import gzip
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from smearscan.app.exports import export
from smearscan.app.io.tables import reader
from smearscan.app.studies.ploidy.cytometer_table import ploidy, read_dna_c
from smearscan.configs.errors import UserError
from tests.cli import run
from tests.ploidy.cases import group
from tests.store.cases import make_case, sign

EXPECTED = [2.04, 1.96, 5.5]
SAME = {
    "clean": "dna_index\n1.02\n0.98\n2.75\n",
    "c": "id,c\na,2.04\nb,1.96\nc,5.5",
    "decimal commas alone": "DNA Index\r\n1,02\r\n0,98\r\n2,75\r\n",
    "semicolons": "sep=;\nNr.;Fläche µm²;DI\n1;1.250,5;1,02\n2;50;0,98\n;;\n3;99;2,75\n",
    "title and total": "Slide 4\n\nid\tDNA-index\n1\t1.02\n2\t.98\n3\t2.75\nTotal\t4.75\n",
    "quoted": '"note","dna_index"\n"a, b\nc","1.02"\n"","9.8e-1"\n"d"," 2.75 "\n',
    "gaps": "# export\rdna_index\r1.02\rn/a\r\r0.98\rdna_index\r2.75\r",
    "pasted": "```csv\ndna_index\n1.02\n0.98\xa0\n2.75\n```\n",
    "full-width": "ＤＮＡ index,備考\n１．０２,正常な核です\n0.98,\n2.75,大きい核です\n",  # noqa: RUF001
    "our export": "accepted,label,dna_c\ntrue,epithelial,2.04\nTRUE,epithelial,1.96\n"
    "false,epithelial,6\ntrue,leukocyte,2\ntrue,epithelial,5.5\n",
}


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def column(dna_c):
    return "\n".join(["c", *map(str, dna_c)])


@pytest.mark.parametrize("kind", SAME)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_tables_as_people_save_them(tmp_path, kind, encoding):
    path = written(tmp_path / "Prøve 1.CSV", SAME[kind].encode(encoding))
    assert read_dna_c(path) == pytest.approx(EXPECTED)


def test_a_gzipped_table_in_a_windows_code_page(tmp_path):
    path = written(tmp_path / "a.csv.gz", gzip.compress(SAME["semicolons"].encode("cp1252")))
    assert read_dna_c(path) == pytest.approx(EXPECTED)


def test_a_workbook_is_searched_for_its_one_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Nuclei")
    for row in (["Case 7"], [], [None, "DNA index"], [None, 1.02], [None, "0,98"], [None, 2.75]):
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert read_dna_c(path) == pytest.approx(EXPECTED)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(UserError, match="sheets Nuclei, Nuclei Copy"):
        read_dna_c(path)


@given(st.lists(st.floats(0.7, 100), min_size=1), st.sampled_from(";\t|"), st.sampled_from(".,"))
def test_any_values_come_back_exactly(tmp_path_factory, values, separator, mark):
    rows = [
        ("id", "dna_index"),
        *((str(n), repr(v).replace(".", mark)) for n, v in enumerate(values)),
    ]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    written(path, "\n".join(map(separator.join, rows)))
    assert read_dna_c(path).tolist() == [2 * value for value in values]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("area\n50\n", "no header row with the column dna_index or dna_c"),
        ("dna_index\n", "no values"),
        ("dna_index\n1\nabout 2\n", "line 3: 'about 2' is not a number"),
        ("dna_index\n1\n-1\n", "line 3: -1 cannot be"),
        ("dna_index\n1\ninf\n", "line 3: inf cannot be"),
        ("id,dna_index\n1,1,02\n", "line 2 has more values"),
        ("di,DI\n1,2\n", "two columns"),
        ("c\n1.0\n1.02\n", "name the column dna_index"),
        (gzip.compress(b"c\n" + b"2\n" * 999, mtime=0)[:-9], "Cannot read"),
        (b"PK\x03\x04 cut short", "Cannot read"),
        (bytes(range(256)), "no header row"),
    ],
)
def test_a_faulty_table_gets_its_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read_dna_c(written(tmp_path / "a.csv", content))


def test_a_table_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_MEGABYTES", 1)
    with pytest.raises(UserError, match="over 1 MB"):
        read_dna_c(written(tmp_path / "a.gz", gzip.compress(b"c\n" + b"2\n" * 2**20)))


def test_the_command_gives_each_file_its_result_and_a_plot(tmp_path):
    normal = group(5000, 2, cv=0.08)["true_c"]
    contents = {"negative": normal, "suspicious": [*normal, 7], "inadequate": normal[:200]}
    files = [written(tmp_path / f"{name} $1$.csv", column(c)) for name, c in contents.items()]
    plot = tmp_path / "plot.png"
    code, out, _ = run("ploidy", *files, "--profile", "oral", "--json", "--plot", plot)
    assert code == 0
    found = [(each["file"], each["result"]) for each in json.loads(out)]
    assert found == list(zip(map(str, files), contents, strict=True))
    assert not any(each["details"]["provisional"] for each in json.loads(out))
    assert np.asarray(Image.open(plot)).std() > 10
    assert "exists" in run("ploidy", files[0], "--profile", "oral", "--plot", plot)[2]


def test_one_bad_file_is_named_and_the_others_are_still_read(tmp_path):
    good = written(tmp_path / "good.csv", SAME["clean"])
    code, out, err = run("ploidy", tmp_path / "gone.csv", good, "--profile", "Oral")
    assert code == 1
    assert "good.csv: suspicious" in out
    assert "gone.csv" in err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("nr;di\n1;1,0\n2;1,1\n3;0,9\nKerne;4\n", "line 5: 4 may be a summary.*'Kerne'"),
        ("accepted;c\nWAHR;2\nFALSCH;6\n", "line 2: accepted is 'WAHR'"),
        ("ploidy\n" + "1.0\n" * 40 + "1.9\n" * 300 + "3.8\n" * 9, "name the column dna_index"),
    ],
)
def test_what_would_change_the_verdict_is_never_guessed(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read_dna_c(written(tmp_path / "a.csv", content))


def test_rejects_and_statistics_are_no_nuclei(tmp_path):
    rows = "1,2.04,yes", "2,1.96,1", "3,6,0", "4,6,No", "5,5.5,TRUE", "Maximum,6,", "Checked by A,,"
    path = written(tmp_path / "a.csv", "\n".join(["id,c,accepted", *rows]))
    assert read_dna_c(path) == pytest.approx(EXPECTED)


def test_a_plot_replaces_no_file_of_another_name(tmp_path):
    table, earlier = written(tmp_path / "a.csv", SAME["clean"]), written(tmp_path / "p.png", "mine")
    assert ".png" in run("ploidy", table, "--profile", "oral", "--plot", tmp_path / "p")[2]
    assert earlier.read_text() == "mine"
    assert run("ploidy", table, "--profile", "oral", "--plot", tmp_path / "new" / "p.SVG")[0] == 0
    assert "Oral mucosa" in (tmp_path / "new" / "p.SVG").read_text(encoding="utf-8")


def test_our_export_of_an_inadequate_case_is_never_read_as_negative(tmp_path):
    rows = "".join(f"{dna_c},false\n" for dna_c in group(5000, 2)["true_c"])
    for text, verdict in ((rows, "inadequate"), (rows.replace("false", "true"), "negative")):
        path = written(tmp_path / "case.csv", "dna_c,adequate\n" + text)
        assert ploidy(path, "oral").verdict == verdict


def test_a_negative_that_may_be_a_pure_tumour_is_plain_nowhere_until_it_is_seen(tmp_path):
    case = make_case(tmp_path / "cases" / "case", "dna", fields=16)

    def shown(name):
        message = export(case, "hl7", tmp_path / f"{name}.hl7").read_bytes().decode()
        observation = message.partition("|result^")[2].split("|")
        table = export(case, "csv", tmp_path / f"{name}.csv")
        listed = (
            run("cases", "--cases", case.parent)[1],
            run("ploidy", table, "--profile", "cervical")[1],
        )
        assert "only their looks can rule out a pure tumour" in message
        return observation[2], observation[5], *("negative (provisional)" in x for x in listed)

    assert shown("before") == ("negative (provisional)", "", True, True)
    sign(case)
    assert shown("after") == ("negative", "N", False, False)
