"""The report's part on Bi-DNE: its main table, ablations, sweeps and plot of changing edges."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from tne_numba.evaluation.snapshots import TASKS
from tne_numba.evaluation.trial import HELD_OUT, PUBLISHED
from tne_numba.reproduce.grid import ABLATIONS, BIDNE_SWEEPS, Scope
from tne_numba.reproduce.methods import (
    BIDNE_BASELINES,
    BIDNE_VERSIONS,
    CLOSURE_RULES,
    GROWTH_RULE,
    LOOK_UP,
    variant,
)
from tne_numba.reproduce.report.bidne_claims import PAPER, bidne_claims
from tne_numba.reproduce.report.blocks import Block, Plot, Section, Table
from tne_numba.reproduce.report.curves import change_plot, sweep_plot
from tne_numba.reproduce.report.results import Measure, Results
from tne_numba.reproduce.report.sweeps import curve
from tne_numba.reproduce.report.tables import Columns, change_table, score_table

ROWS = (*BIDNE_BASELINES, *BIDNE_VERSIONS, LOOK_UP)
_LINKS, _CHANGED, _AHEAD = TASKS[:2], TASKS[2:], TASKS[1::2]
_NAMES = dict(
    zip(
        TASKS,
        (
            "Link reconstruction",
            "Link prediction",
            "Changed-link reconstruction",
            "Changed-link prediction",
        ),
        strict=True,
    )
)
_AXES = {
    "alpha": "α",
    "gamma": "γ",
    "n_components": "dimensions",
    "beta_triad": "β0",
    "beta_growth": "β1",
}


def bidne_section(results: Results, scope: Scope) -> Section:
    introduction = (
        "Complex & Intelligent Systems, 2024, doi:10.1007/s40747-024-01352-z. The paper's F1 "
        "tables are missing from our copy of its text, so its claims are tested and no figure "
        "stands beside ours. Snapshots are equal spans: 24 of ia-facebook, 10 of "
        "ia-contacts-dublin, 6 of ia-retweet-pol and, by our choice, 7 of fb-messages. The "
        "baselines have the paper's 48 dimensions. Static ones embed each snapshot alone, with "
        "the paper's walks: length 8, window 5, p = 0.15 and q = 4."
    )
    blocks: list[Block] = [introduction, bidne_claims(results, scope), *_scores(results, scope)]
    blocks += [
        *_ablations(results, scope),
        *_terms(results, scope),
        _sweeps(results, scope),
        _changes(results, scope),
    ]
    return Section("Bi-DNE", blocks)


def _columns(datasets: Sequence[str], tasks: Sequence[str], protocol: str = PUBLISHED) -> Columns:
    return {
        (_NAMES[task], name): Measure("bidne", name, task, protocol)
        for task, name in product(tasks, datasets)
    }


def _scores(results: Results, scope: Scope) -> Iterator[Table]:
    yield score_table(
        results,
        "Main table: links, as published",
        "F1 on up to 20,000 edges of all snapshots, against as many non-edges. DynamicTriad and "
        "`BiDNE.paper()` are trained on the snapshots that they “predict”. Nodes that have yet to "
        "appear have zero vectors, and a classifier can use that where most edges are new nodes'.",
        _columns(scope.stepped, _LINKS),
        ROWS,
    )
    yield score_table(
        results,
        "Main table: changed links, as published",
        "F1 of telling edges that appear from edges that vanish, which is DynamicTriad's "
        "definition; the paper gives none. Looking the pair up in the snapshot solves both tasks, "
        "so they measure reconstruction and no foresight.",
        _columns(scope.stepped, _CHANGED),
        ROWS,
    )
    yield score_table(
        results,
        "The same predictions as true forecasts",
        "F1 on the last snapshot, among the nodes seen before it. No model saw that snapshot. "
        "For changed links, each class also has pairs that do not change, so that both have "
        "equally many edges of the snapshot before, and remembering it scores at chance. "
        "A dash means that too few of its edges are between known nodes.",
        _columns(scope.stepped, _AHEAD, HELD_OUT),
        ROWS,
    )


def _ablations(results: Results, scope: Scope) -> Iterator[Table]:
    changes = {f"without {part}": variant(*change) for part, change in ABLATIONS.items()}
    for title, columns in (
        ("links, as published", _columns(scope.stepped, _LINKS)),
        ("changed links, as published", _columns(scope.stepped, _CHANGED)),
        ("true forecasts", _columns(scope.bidne_swept, _AHEAD, HELD_OUT)),
    ):
        yield change_table(results, f"Ablations: {title}", columns, BIDNE_VERSIONS, changes)


def _terms(results: Results, scope: Scope) -> Iterator[Table]:
    def table(title: str, note: str, task: str, metric: str, rules: Sequence[str]) -> Table:
        own = {("", name): Measure("bidne", name, task, HELD_OUT, metric) for name in scope.stepped}
        raw = {key: measure._replace(metric=f"raw_{metric}") for key, measure in own.items()}
        found = score_table(results, title, note, own, (*rules, *BIDNE_VERSIONS))
        alone = score_table(results, title, note, raw, BIDNE_VERSIONS).rows
        rows = [*found.rows, *(row._replace(label=f"{row.label}, the term alone") for row in alone)]
        plain = [
            row._replace(entries=[e._replace(best=False) for e in row.entries]) for row in rows
        ]
        return found._replace(rows=plain)

    held_out = (
        "Each of the last three snapshots is forecast by a fit to those before it. “The term "
        "alone” is the published formula; the other rows recalibrate it on earlier steps. The "
        "verdicts take the term alone for `BiDNE.paper()`, and the usual answer for `BiDNE()`."
    )
    note = f"ROC AUC among unlinked pairs with a common neighbour; 50 is chance. {held_out}"
    yield table("Which open triads close", note, "closure", "auc", CLOSURE_RULES)
    note = "The absolute error as a share of the true number, on the same steps. Lower is better."
    yield table("How many new edges come", note, "growth", "relative_error", [GROWTH_RULE])


def _sweeps(results: Results, scope: Scope) -> Plot:
    def lines(name: str, parameter: str) -> dict:
        values = BIDNE_SWEEPS[parameter]
        return {
            label: curve(results, Measure("bidne", name, task), PAPER, parameter, values)
            for task, label in _NAMES.items()
        }

    panels = {
        name: {label: lines(name, parameter) for parameter, label in _AXES.items()}
        for name in scope.bidne_swept
    }
    note = "`BiDNE.paper()` on the four tasks as published. Bars are standard deviations."
    return Plot("bidne-sweeps", "The five sweeps", note, sweep_plot(panels, "F1"))


def _changes(results: Results, scope: Scope) -> Plot:
    changes = {
        name: tuple(
            list(results.facts("facts", name, side).values()) for side in ("gained", "lost")
        )
        for name in scope.stepped
    }
    note = "Pairs linked in a snapshot and not in the one before, and the other way round."
    return Plot("edge-changes", "Edges gained and lost at each step", note, change_plot(changes))
