"""The whole report, before it is given a format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from tne_numba.reproduce.grid import Scope
from tne_numba.reproduce.report.bidne import bidne_section
from tne_numba.reproduce.report.blocks import (
    Block,
    Claim,
    Claims,
    Entry,
    Plot,
    Row,
    Section,
    Table,
)
from tne_numba.reproduce.report.convergence import convergence_section
from tne_numba.reproduce.report.forecasts import forecast_section
from tne_numba.reproduce.report.goals import goals_section
from tne_numba.reproduce.report.mtne import mtne_section
from tne_numba.reproduce.report.partners import partners_section
from tne_numba.reproduce.report.record import record_section
from tne_numba.reproduce.report.results import Results

TITLE = "MTNE and Bi-DNE, reproduced"
INTRODUCTION = (
    "Both papers' experiments, run again with their baselines on public data. Each model is "
    "judged twice: `paper()` has the published objective and settings, and the plain model has "
    "this package's defaults. Every verdict is computed from the tables below it. A claim holds, "
    "or is contradicted, only by differences beyond the spread between seeds; otherwise it is a "
    "tie within the noise."
)


@dataclass(frozen=True)
class Report:
    """`command` makes this report; `warnings` are what a reader must know before all else."""

    command: str
    warnings: list[str]
    sections: list[Section]
    failures: list[tuple[str, str]]

    def plots(self) -> list[Plot]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Plot)]

    def verdict_table(self) -> pd.DataFrame:
        """A row for each verdict: section, claim, model, verdict, evidence."""
        rows = [
            (section.title, claim.text, *verdict)
            for section in self.sections
            for claim in _claims(section)
            for verdict in claim.verdicts
        ]
        return pd.DataFrame(rows, columns=["section", "claim", "model", "verdict", "evidence"])


def compose(
    results: Results,
    scope: Scope,
    failures: list[tuple[str, str]],
    on_cluster: bool = False,
    n_stale: int = 0,
) -> Report:
    """`failures` are the cells that failed, each with its error's message."""
    parts = (mtne_section, bidne_section, convergence_section, partners_section, forecast_section)
    sections = [part(results, scope) for part in parts]
    overview: list[Block] = []
    warnings, command = [], "tne reproduce"
    if scope.judged:
        overview += map(_overview, sections[:2])
        sections.append(goals_section(results, scope))
    else:
        command += f" --{scope.name}"
        warnings.append(
            f"This is a {scope.name} run on small networks. It shows that every method works, "
            "and gives no verdicts."
        )
        sections = [_without_claims(section) for section in sections]
    if failures:
        warnings.append(
            f"{len(failures)} cell(s) failed, and are missing from tables and verdicts."
        )
        rows = [Row(cell, [Entry(message)]) for cell, message in failures]
        note = "`failures.txt` has the details. A rerun tries only these."
        overview.append(Table("Failed cells", note, [("", "Error")], rows, words=True))
    sections = [
        *([Section("In short", overview)] if overview else []),
        *sections,
        record_section(results, scope, on_cluster, n_stale),
    ]
    command += f" --repeats {scope.repeats}" if scope.repeats else ""
    return Report(command, warnings, sections, failures)


def _claims(section: Section) -> Iterator[Claim]:
    return (claim for b in section.blocks if isinstance(b, Claims) for claim in b.claims)


def _without_claims(section: Section) -> Section:
    return section._replace(blocks=[b for b in section.blocks if not isinstance(b, Claims)])


def _overview(paper: Section) -> Table:
    """A paper's verdicts at a glance. One that is about neither version stands under the first."""
    rows = [
        Row(claim.text, [Entry(outcome) for outcome in (*outcomes, "")[:2]])
        for claim in _claims(paper)
        if (outcomes := [verdict.outcome for verdict in claim.verdicts])
    ]
    columns = [("", "As published"), ("", "With our defaults")]
    return Table(f"{paper.title} at a glance", "", columns, rows, words=True)
