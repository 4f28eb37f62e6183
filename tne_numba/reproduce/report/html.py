"""The report as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import re
from html import escape
from itertools import groupby
from pathlib import Path

from tne_numba.reproduce.report.blocks import (
    CONTRADICTED,
    HOLDS,
    MIXED,
    TIE,
    UNTESTED,
    Block,
    Claims,
    Entry,
    Plot,
    Section,
    Table,
    Verdict,
)
from tne_numba.reproduce.report.compose import INTRODUCTION, TITLE, Report

_CLASSES = {HOLDS: "holds", CONTRADICTED: "fails", TIE: "tie", MIXED: "tie", UNTESTED: "untested"}
_KEY = (
    '<p class="key">Scores are percentages: <b>96.1</b><span class="spread">±0.4</span> is a mean '
    "over seeds with its standard deviation, in bold if it is the best or within the noise of the "
    'best. Below it, <span class="published">95.36</span> is the published figure.</p>'
)


def to_html(report: Report) -> str:
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    links = "".join(f'<a href="#{_slug(s.title)}">{_text(s.title)}</a>' for s in report.sections)
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{TITLE}</title>\n<style>\n{style}</style>\n</head>\n<body>",
            f"<nav>{links}</nav>\n<main>\n<h1>{TITLE}</h1>",
            f'<p class="lead">{_text(INTRODUCTION)}</p>',
            *(f'<p class="warning">{_text(warning)}</p>' for warning in report.warnings),
            _KEY,
            *map(_section, report.sections),
            f"<footer>Written by <code>{escape(report.command)}</code>.</footer>",
            "</main>\n</body>\n</html>\n",
        ]
    )


def _text(text: str) -> str:
    return re.sub(r"`([^`]*)`", r"<code>\1</code>", escape(text))


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())


def _section(section: Section) -> str:
    blocks = "\n".join(map(_block, section.blocks))
    title = _text(section.title)
    return f'<section id="{_slug(section.title)}">\n<h2>{title}</h2>\n{blocks}\n</section>'


def _block(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{_text(block)}</p>"
    heading = f"<h3>{_text(block.title)}</h3>"
    if isinstance(block, Claims):
        return heading + _claims(block)
    note = f'<p class="note">{_text(block.note)}</p>' if block.note else ""
    return heading + note + (_image(block) if isinstance(block, Plot) else _table(block))


def _image(plot: Plot) -> str:
    data = base64.b64encode(plot.png).decode()
    return f'<img alt="{escape(plot.title)}" src="data:image/png;base64,{data}">'


def _claims(block: Claims) -> str:
    items = (
        f"<dt>{_text(claim.text)}</dt><dd>{''.join(map(_verdict, claim.verdicts))}</dd>"
        for claim in block.claims
    )
    return '<dl class="claims">' + "\n".join(items) + "</dl>"


def _verdict(verdict: Verdict) -> str:
    model = f"<code>{escape(verdict.model)}</code> " if verdict.model else ""
    return f"<div>{_badge(verdict.outcome)}<span>{model}{_text(verdict.evidence)}</span></div>"


def _table(table: Table) -> str:
    groups = [(name, len(list(run))) for name, run in groupby(g for g, _ in table.columns)]
    # A rule runs down the left of each group's first column.
    starts = [' class="first"' if not i else "" for _, size in groups for i in range(size)]
    lines = [f'<div class="scroll"><table class="{"words" if table.words else "figures"}"><thead>']
    if any(name for name, _ in groups):
        spans = (f'<th class="group" colspan="{n}">{_text(name)}</th>' for name, n in groups)
        lines.append(f"<tr><td></td>{''.join(spans)}</tr>")
    names = (f"<th{s}>{_text(c[1])}</th>" for s, c in zip(starts, table.columns, strict=True))
    lines.append(f"<tr><td></td>{''.join(names)}</tr></thead><tbody>")
    for row in table.rows:
        cells = (f"<td{s}>{_entry(e)}</td>" for s, e in zip(starts, row.entries, strict=True))
        label = f'<th scope="row">{_text(row.label)}</th>'
        lines.append(f'<tr class="{row.kind}">{label}{"".join(cells)}</tr>')
    return "\n".join([*lines, "</tbody></table></div>"])


def _badge(outcome: str) -> str:
    return f'<span class="badge {_CLASSES[outcome]}">{outcome}</span>'


def _entry(entry: Entry) -> str:
    if entry.text in _CLASSES:
        return _badge(entry.text)
    text = f"<b>{escape(entry.text)}</b>" if entry.best else escape(entry.text)
    spread = f'<span class="spread">{escape(entry.spread)}</span>' if entry.text else ""
    published = f'<span class="published">{entry.published}</span>' if entry.published else ""
    return text + spread + published
