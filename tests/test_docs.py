import re
from pathlib import Path

import pytest
import typer

from smearscan.app import api
from smearscan.app.cli import build
from tests.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FOLDERS = r"app|benchmarks|configs|docs|drivers|pipelines|simulators|tests|training|\.ci"
OPTION = r"(?<![\w-])--[a-z][\w-]*"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(path):
    return path.read_text(encoding="utf-8")


def links(page):
    """The file and the anchor of each link or picture that stays within the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def code_on(page):
    """Each line of a code block, and each span in backticks."""
    fenced = re.findall(r"^```\w*\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)
    prose = re.sub(r"^```.*?^```", "", read(page), flags=re.DOTALL | re.MULTILINE)
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]
    indented = re.findall(r"^ {4,}(\S.*)", prose, re.MULTILINE)
    return [*"".join(fenced).splitlines(), *indented, *spans]


@pytest.fixture(scope="module")
def cli():
    return typer.main.get_command(build())


def subcommands(command):
    return getattr(command, "commands", {})


def options_of(command):
    return {"--help"}.union(*({*each.opts, *each.secondary_opts} for each in command.params))


def options_below(command):
    return options_of(command).union(*map(options_below, subcommands(command).values()))


def test_the_python_examples_run(tmp_path, home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    text, names = read(ROOT / "docs/developers/python.md"), {}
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
    assert run("reclassify", names["spots"], "--out", "spots-again")[0] == 0
    for kind in ("csv", "pdf", "geojson", "fcs", "hl7"):
        assert run("export", names["spots"], "--format", kind, "--out", f"spots.{kind}")[0] == 0


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_every_page_and_picture_is_reached_from_the_readme():
    reached = {ROOT / "README.md"}
    for _ in PAGES:
        reached |= {target for page in reached & set(PAGES) for target, _ in links(page)}
    assert {*PAGES, *(ROOT / "docs/images").iterdir()} - reached == set()


@each_page
def test_the_paths_exist(page):
    paths = re.findall(rf"(?<![\w./-])(?:{FOLDERS})/[\w./-]*", "\n".join(code_on(page)))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_pages_that_the_source_names_exist():
    sources = [path for kind in ("py", "cfg", "toml") for path in ROOT.glob(f"[a-z]*/**/*.{kind}")]
    ours = [path for path in sources if re.fullmatch(FOLDERS, path.relative_to(ROOT).parts[0])]
    named = {name for path in ours for name in re.findall(r"docs/[\w/-]+\.md", read(path))}
    assert [name for name in named if not (ROOT / name).exists()] == []


@each_page
def test_the_modules_to_run_exist(page):
    names = set(re.findall(r"python -m ([\w.]+)", "\n".join(code_on(page))))
    for name in names - {"pip", "pytest", "venv"}:
        path = ROOT / name.removeprefix("smearscan.").replace(".", "/")
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), name


@each_page
def test_the_commands_exist_and_take_the_options_shown(page, cli):
    for line in re.findall(r"(?:^|&& )smearscan ([^#\n]*)", "\n".join(code_on(page)), re.MULTILINE):
        command = cli
        for word in line.split():
            if not (subcommands(command) and re.fullmatch(r"[a-z][a-z-]*", word)):
                break
            assert word in subcommands(command), line
            command = subcommands(command)[word]
        assert set(re.findall(OPTION, line)) <= options_below(command), line


def test_every_option_shown_is_taken_by_a_command_or_a_script(cli):
    scripts = [
        path for folder in ("benchmarks", "training") for path in (ROOT / folder).rglob("*.py")
    ] + [ROOT / "tests" / "run.py"]
    known = options_below(cli) | set(re.findall(f'"({OPTION})"', "".join(map(read, scripts))))
    lines = (line for page in PAGES for line in code_on(page) if "pip install" not in line)
    shown = re.findall(OPTION, "\n".join(lines))
    assert set(shown) - known == set()


def test_the_command_line_page_lists_every_command(cli):
    text = read(ROOT / "docs/manual/command-line.md")
    assert [name for name in subcommands(cli) if f"`smearscan {name}" not in text] == []
