"""The report's part on the forecaster: full ranking, DyGLib's benchmark and the back-tests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from tne_numba.evaluation.trial import HELD_OUT, PUBLISHED
from tne_numba.reproduce.grid import (
    HISTORICAL_TRAINING,
    STREAMED_EVENTS,
    Scope,
    backtest_experiment,
)
from tne_numba.reproduce.methods import FORECASTER, STREAMING_RULES, TUNED_RULES, variant
from tne_numba.reproduce.report import judge
from tne_numba.reproduce.report.blocks import (
    Block,
    Claim,
    Claims,
    Entry,
    Plot,
    Row,
    Section,
    Table,
    Verdict,
)
from tne_numba.reproduce.report.curves import calibration_plot
from tne_numba.reproduce.report.results import (
    Measure,
    Results,
    difference,
    exactly,
    published,
    published_methods,
)
from tne_numba.reproduce.report.tables import Columns, entry, percent, score_table, table_by_dataset

NEGATIVES = ("random", "historical", "inductive")
HISTORICAL = variant(*HISTORICAL_TRAINING)
CALIBRATION_ERRORS = {
    "Nodes active in the period before": "calibration_error",
    "Nodes active in the period itself": "calibration_error_active",
}
_ROWS = (*STREAMING_RULES, FORECASTER)


def forecast_section(results: Results, scope: Scope) -> Section:
    introduction = (
        "`Forecaster()` is this package's own model, and is in neither paper. In both benchmarks "
        "it is fitted on the first 70% of the events, and scored on the last 15% with its weights "
        "fixed and all strictly earlier events as history."
    )
    ranked = list(map(ranking, scope.benchmarks))
    random = [precision(name, "random") for name in (*scope.benchmarks, *scope.streamed)]
    old = [precision(*place) for place in product(scope.benchmarks, NEGATIVES[1:])]
    claims = [
        Claim("It beats every published full-ranking MRR", [_beats_published(results, ranked)]),
        Claim(
            "It beats every published AP with random negatives", [_beats_published(results, random)]
        ),
        Claim(
            "It beats every published AP with historical and inductive negatives",
            [_beats_published(results, old), _beats_published(results, old, HISTORICAL)],
        ),
        Claim(
            "It beats recency and EdgeBank in full ranking and with random negatives",
            [judge.best(results, FORECASTER, STREAMING_RULES, [*ranked, *random])],
        ),
    ]
    blocks: list[Block] = [introduction, Claims("Our claims on forecasts", claims)]
    blocks += [_full_ranking(results, ranked), *_dyglib(results, scope)]
    if scope.backtested:
        blocks.append(_backtests(results, scope))
    if scope.calibrated:
        blocks += _calibration(results, scope)
    return Section("Forecasts", blocks)


def ranking(dataset: str) -> Measure:
    """The MRR of full ranking."""
    return Measure("ranking", dataset, "ranking", HELD_OUT, "mrr")


def precision(dataset: str, negatives: str) -> Measure:
    """The average precision against one kind of negatives."""
    protocol = HELD_OUT if negatives == "random" else PUBLISHED
    return Measure("streaming", dataset, "streaming", protocol, f"ap_{negatives}")


def backtested(dataset: str, period: str, metric: str) -> Measure:
    """A figure of a back-test."""
    return Measure(backtest_experiment(period), dataset, "backtest", HELD_OUT, metric)


def best_published(measure: Measure) -> tuple[float, str]:
    """The highest published figure and its method; 0 if there is none."""
    return max((published(measure, name) or 0, name) for name in published_methods(measure.task))


def _full_ranking(results: Results, measures: Sequence[Measure]) -> Table:
    columns = {(m.dataset, f"MRR, {results.negatives(m) or 0:,} negatives"): m for m in measures}
    note = (
        "TGB's protocol (Huang et al. 2023): each test event's target is ranked among all targets. "
        "EdgeBank's history grows after each batch of 200, as published, and checks our protocol. "
        "Published figures use either kind of history, which is worth 9 points to recency. They "
        "are quoted from papers and repositories that cite the leaderboard; ClockRace's is "
        "self-reported, after 35 minutes on one CPU thread."
    )
    return _beside_published(results, "Full ranking", note, columns)


def _dyglib(results: Results, scope: Scope) -> Iterator[Table]:
    kinds = {**{kind: kind for kind in NEGATIVES}, "new_node": "new nodes"}
    columns = {
        (name, label): precision(name, kind)
        for name, (kind, label) in product(scope.benchmarks, kinds.items())
    }
    note = (
        "Average precision against one negative an event (Yu et al. 2023), with DyGLib's own tenth "
        "of the nodes hidden from training. “New nodes” has random negatives, and only the events "
        "with a node that training lacked. The first rows are as the TPNet and DyG-Mamba papers "
        "give them, on wikipedia and for inductive negatives only the best; later papers claim "
        "more. Those models were trained on random negatives only. Ours also trains on "
        "historical ones, and the last row is set to tell events from those alone, which favours "
        "it in the historical and inductive columns. Historical and inductive negatives "
        "are all pairs seen before, so a model that learns this scores well even on noise. "
        "EdgeBank, with its best memory for each figure, checks our protocol."
    )
    table = _beside_published(results, "DyGLib's benchmark", note, columns)
    entries = [entry(results.get(m, FORECASTER, HISTORICAL), 2) for m in columns.values()]
    yield table._replace(rows=[*table.rows, Row(f"Forecaster({HISTORICAL})", entries, "ours")])
    if scope.streamed:
        note = (
            f"The same protocol, on at most about {STREAMED_EVENTS:,} events in evenly spaced "
            "batches."
        )
        groups = {
            f"AP, {kind}": [precision(name, kind) for name in scope.streamed]
            for kind in NEGATIVES[:2]
        }
        groups["MRR, 20 negatives"] = [m._replace(metric="mrr") for m in groups["AP, random"]]
        yield table_by_dataset(results, "Other networks", note, groups, _ROWS)


def _beside_published(results: Results, title: str, note: str, columns: Columns) -> Table:
    table = score_table(results, title, note, columns, _ROWS, digits=2)
    quoted = [
        Row(name, [Entry("", published=percent(published(m, name), 2)) for m in columns.values()])
        for name in dict.fromkeys(n for m in columns.values() for n in published_methods(m.task))
        if name not in _ROWS
    ]
    known = [row for row in quoted if any(found.published for found in row.entries)]
    return table._replace(rows=[*known, *table.rows])


def _backtests(results: Results, scope: Scope) -> Table:
    note = (
        "Fitted on the first 85% of the events. Then, period by period, the nodes that are active "
        "in the next period get ten partners, and the period is observed; up to 30 periods are "
        "scored. The rules' variants and windows are chosen on the 15% of the events before."
    )
    groups = {
        label: [backtested(*place, metric) for place in scope.backtested]
        for label, metric in (("All partners", "recall@10"), ("New partners", "new_recall@10"))
    }
    labels = [", ".join(place) for place in scope.backtested]
    rows = (*TUNED_RULES, FORECASTER)
    return table_by_dataset(results, "Back-tests: recall at 10", note, groups, rows, labels)


def _calibration(results: Results, scope: Scope) -> list[Block]:
    note = (
        "The mean gap in points between `predict_proba` and the share of pairs that had an event, "
        "by decile, over the top-ten lists. The second column's nodes are chosen with hindsight, "
        "so they are asked with `given_active=True`; without it, the probabilities are too low."
    )
    columns = CALIBRATION_ERRORS
    rows = [
        Row(
            ", ".join(place),
            [entry(results.get(backtested(*place, m), FORECASTER)) for m in columns.values()],
        )
        for place in scope.calibrated
    ]
    panels: dict[str, dict[str, tuple[list[float], ...]]] = {}
    periods = dict.fromkeys(period for _, period in scope.calibrated)
    for name, period in product(dict(scope.calibrated), periods):
        experiment, axes = backtest_experiment(period), ("predicted previous", "observed previous")
        found = (results.facts(experiment, name, axis, FORECASTER) for axis in axes)
        panels.setdefault(name, {})[period] = tuple(list(shares.values()) for shares in found)
    caption = "The lists of the nodes that were active in the period before. A point is a decile."
    return [
        Table("Back-tests: calibration", note, [("", name) for name in columns], rows),
        Plot("calibration", "Predicted and observed", caption, calibration_plot(panels)),
    ]


def _beats_published(results: Results, measures: Sequence[Measure], change: str = "") -> Verdict:
    model, gaps, parts = f"Forecaster({change})", [], []
    for measure in measures:
        (top, name), ours = best_published(measure), results.get(measure, FORECASTER, change)
        if top and ours is None:
            return judge.missing(model)
        if top and ours:
            gaps.append(difference(ours, exactly(top)))
            place = f"{measure.dataset} {measure.metric.partition('_')[2]}".strip()
            parts.append(f"{place} {judge.points(gaps[-1].size)} ({name})")
    if not gaps:
        return judge.missing(model)
    evidence = (
        f"{judge.tally(gaps, 'ahead', 'behind').capitalize()}. In points: {', '.join(parts)}."
    )
    return judge.decide(model, judge.clearly_positive(gaps), evidence, gaps)
