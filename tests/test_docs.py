import re
from pathlib import Path

import pytest

from smearscan.app import api
from tests.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_python_examples_run(tmp_path, home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    text, names = (ROOT / "docs/python.md").read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"```(python|toml)\n(.*?)```", text, re.DOTALL):
        if file := re.match(r"# (\S+\.\w+)\n", code):
            path = (home if language == "toml" else tmp_path) / file[1]
            path.parent.mkdir(exist_ok=True)
            path.write_text(code, encoding="utf-8")
        else:
            exec(code, names)
    first = names["measured"].iloc[0]
    assert names["summary"]["fields"] == 3
    assert names["nucleus"].features["iod"] == pytest.approx(first["iod"], rel=0.1)
    assert api.read_summary(names["spots"])["accepted"] > 0
    for kind in ("csv", "pdf", "geojson", "fcs", "hl7"):
        assert run("export", names["spots"], "--format", kind, "--out", f"spots.{kind}")[0] == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
