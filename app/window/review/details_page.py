"""A case's summary as a page of rich text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from smearscan.app.case.absolute_counts import WORDS
from smearscan.app.case.text import facts, finding, sections, verdict_text
from smearscan.app.window import theme
from smearscan.app.window.wording import display_name
from smearscan.pipelines.result import Check, read_result

FLAGS = {*WORDS.values(), "abnormal", "critical"}
STYLE = f"""
h2 {{ font-size: large; margin-top: 4px; margin-bottom: 2px; }}
h3 {{ font-size: medium; color: {theme.ACCEPTED}; margin-top: 8px; margin-bottom: 4px; }}
p {{ margin-top: 2px; margin-bottom: 2px; }}
td.cell {{ padding: 3px 14px 3px 0; border-bottom: 1px solid {theme.RAISED}; }}
td.half {{ padding: 12px 20px 0 0; }}
.quiet {{ color: {theme.QUIET}; }}
.failed {{ color: {theme.REJECTED}; font-weight: bold; }}
"""


def details_page(summary: dict[str, Any]) -> str:
    """The findings across the top. Below, the figures, and beside them the case and its checks."""
    result = read_result(summary["details"])
    colour = theme.verdict_colour(result.verdict, result.urgent)
    head = [_paragraphs(found, "h2") if (found := finding(summary)) else ""]
    head.append(f'<h2 style="color: {colour}">Automated result: {plain(verdict_text(result))}</h2>')
    head += [f"<p>{plain(reason)}</p>" for reason in result.reasons]
    parts = {title: rows for title, rows in sections(summary) if rows and title != "Quality"}
    left = [_section(title, map(_row, rows)) for title, rows in parts.items()]
    checks = sorted(result.checks, key=lambda check: check.passed)
    right = [_section("Quality", map(_check, checks)), _section("Case", map(_row, facts(summary)))]
    columns = "".join(f'<td class="half" width="50%">{"".join(x)}</td>' for x in (left, right))
    return f'{"".join(head)}<table width="99%" cellspacing="0"><tr>{columns}</tr></table>'


def plain(words: str) -> str:
    """Anyone's text, as markup that shows just that."""
    return escape(words).replace("\n", "<br>")


def _paragraphs(lines: list[str], first_tag: str) -> str:
    rest = "".join(f"<p>{plain(line)}</p>" for line in lines[1:])
    return f"<{first_tag}>{plain(lines[0])}</{first_tag}>{rest}<br>"


def _section(title: str, rows: Iterable[str]) -> str:
    body = "".join(f"<tr>{each}</tr>" for each in rows)
    table = f'<table width="100%" cellspacing="0">{body}</table>'
    return f"<h3>{plain(title)}</h3>{table}<br>" if body else ""


def _row(cells: Sequence[str]) -> str:
    """The second cell is the value, and the others tell of it."""
    styles = ["" if place == 1 or len(cells) == 1 else "quiet" for place in range(len(cells))]
    if len(cells) > 2 and cells[-1].lower() in FLAGS:
        styles[-1] = "failed"
    return "".join(map(_cell, cells, styles))


def _check(check: Check) -> str:
    status = _cell(display_name(check.status), "quiet" if check.passed else "failed")
    return status + _cell(check.title, "quiet") + _cell(check.full_text)


def _cell(words: str, style: str = "") -> str:
    return f'<td class="cell"><span class="{style}">{plain(words)}</span></td>'
