"""Tables of scores: a row for each method, with the published figure beside ours."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from tne_numba.reproduce.methods import OURS, RULES
from tne_numba.reproduce.report.blocks import Entry, Row, Table
from tne_numba.reproduce.report.judge import points
from tne_numba.reproduce.report.results import (
    ROUNDING,
    STAND_INS,
    Measure,
    Results,
    Score,
    difference,
    published,
)

Columns = dict[tuple[str, str], Measure]
METRICS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def score_table(
    results: Results,
    title: str,
    note: str,
    columns: Columns,
    methods: Sequence[str],
    digits: int = 1,
) -> Table:
    """Percentages. The best of a column's trained methods is marked, with all that tie with it."""
    trained = [method for method in methods if method not in RULES]
    by_column = [
        _column(results, measure, methods, trained, digits) for measure in columns.values()
    ]
    rows = [
        Row(method, list(entries), _kind(method))
        for method, *entries in zip(methods, *by_column, strict=True)
    ]
    return Table(title, note, list(columns), rows)


def table_by_dataset(
    results: Results,
    title: str,
    note: str,
    groups: dict[str, list[Measure]],
    methods: Sequence[str],
    labels: Sequence[str] = (),
) -> Table:
    """A row for each data set, and in each group of columns a column for each method."""
    rows = []
    for place, measures in enumerate(zip(*groups.values(), strict=True)):
        entries = [e for m in measures for e in _column(results, m, methods, methods, 1)]
        label = labels[place] if labels else measures[0].dataset
        rows.append(Row(label, [e._replace(published="") for e in entries]))
    return Table(title, note, list(product(groups, methods)), rows)


def change_table(
    results: Results, title: str, columns: Columns, methods: Sequence[str], changes: dict[str, str]
) -> Table:
    """Each method's score, and below it how far each variant, by its label, is from that."""

    def change(measure: Measure, method: str, variant: str) -> Entry:
        return change_entry(results.get(measure, method, variant), results.get(measure, method))

    rows = []
    for method in methods:
        rows.append(Row(method, [entry(results.get(m, method)) for m in columns.values()], "ours"))
        for label, variant in changes.items():
            rows.append(Row(label, [change(m, method, variant) for m in columns.values()]))
    note = "Changes are in points; those in bold are beyond the noise. Below 0, the part helped."
    return Table(title, note, list(columns), rows)


def change_entry(changed: Score | None, usual: Score | None) -> Entry:
    """A change in points, marked if it is beyond the noise."""
    if changed is None or usual is None:
        return Entry()
    gap = difference(changed, usual)
    return Entry(points(gap.size), best=gap.sign != 0)


def entry(score: Score | None, digits: int = 1) -> Entry:
    """A score in percent, with its standard deviation over the seeds."""
    if score is None:
        return Entry()
    spread = f"±{percent(score.std, digits)}" if score.std > ROUNDING else ""
    return Entry(percent(score.mean, digits), spread)


def percent(share: float | None, digits: int = 1) -> str:
    return "" if share is None else f"{100 * share:.{digits}f}"


def heading(dataset: str) -> str:
    """A data set's name, with a dagger if it stands in for one of the paper's."""
    return f"{dataset} †" if dataset in STAND_INS else dataset


def _column(
    results: Results,
    measure: Measure,
    methods: Sequence[str],
    baselines: Sequence[str],
    digits: int,
) -> list[Entry]:
    found = {method: score for method in baselines if (score := results.get(measure, method))}
    best: list[str] = []
    if len(found) > 1:
        choose = min if measure.metric.endswith("error") else max
        top = choose(found.values(), key=lambda score: score.mean)
        gaps = {method: difference(top, score) for method, score in found.items()}
        best = [name for name, gap in gaps.items() if not gap.size or abs(gap.size) <= gap.margin]
    return [
        entry(results.get(measure, method), digits)._replace(
            published=percent(published(measure, method), 2), best=method in best
        )
        for method in methods
    ]


def _kind(method: str) -> str:
    return "reference" if method in RULES else "ours" if method in OURS else ""
