"""The report's tables and verdicts as Markdown, for the docs."""

from __future__ import annotations

from collections.abc import Iterable

from tne_numba.reproduce.report.blocks import Block, Claims, Entry, Plot, Table
from tne_numba.reproduce.report.compose import INTRODUCTION, TITLE, Report

_KEY = (
    "Scores are percentages: **96.1** ±0.4 (95.36) is a mean over seeds, its standard deviation "
    "and the published figure. Bold marks the best, and all within the noise of the best."
)


def to_markdown(report: Report) -> str:
    origin = f"`{report.command} --docs FILE` writes this page. Its plots are in `report.html`."
    parts = [f"# {TITLE}", INTRODUCTION, *report.warnings, origin, _KEY]
    for section in report.sections:
        parts += [f"## {section.title}", *map(_block, section.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, str):
        return block
    if isinstance(block, Plot):
        return ""
    parts = [_claims(block)] if isinstance(block, Claims) else [block.note, _table(block)]
    return "\n\n".join(filter(None, [f"### {block.title}", *parts]))


def _claims(block: Claims) -> str:
    rows = [
        ("" if place else claim.text, model and f"`{model}`", f"**{outcome}**", evidence)
        for claim in block.claims
        for place, (model, outcome, evidence) in enumerate(claim.verdicts)
    ]
    return _grid([("Claim", "Model", "Verdict", "Why"), ["---"] * 4, *rows])


def _table(table: Table) -> str:
    names = [f"{group}: {name}" if group else name for group, name in table.columns]
    rule = ["---", *["---" if table.words else "--:"] * len(names)]
    rows = [[row.label, *map(_entry, row.entries)] for row in table.rows]
    return _grid([["", *names], rule, *rows])


def _entry(entry: Entry) -> str:
    text = f"**{entry.text}**" if entry.best else entry.text
    return " ".join(filter(None, [text, entry.spread, entry.published and f"({entry.published})"]))


def _grid(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
