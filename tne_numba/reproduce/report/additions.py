"""The report's parts beyond the two papers: the forecaster, and this package's own goals."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from statistics import geometric_mean

from tne_numba.evaluation.trial import HELD_OUT
from tne_numba.reproduce.cell import DYGLIB_SETS, STREAMED_EVENTS
from tne_numba.reproduce.grid import Scope
from tne_numba.reproduce.methods import (
    BIDNE_FACES,
    FORECASTER,
    MTNE_FACES,
    RECOMMENDING_RULES,
    STREAMING_RULES,
)
from tne_numba.reproduce.report import judge
from tne_numba.reproduce.report.blocks import (
    Block,
    Claim,
    Claims,
    Entry,
    Row,
    Section,
    Table,
    Verdict,
)
from tne_numba.reproduce.report.results import (
    Measure,
    Results,
    Score,
    difference,
    published,
    published_methods,
    recall_at,
)
from tne_numba.reproduce.report.tables import entry, percent, score_table, turned_table

_METRICS = {"ap_random": "AP, random", "ap_historical": "AP, historical", "mrr": "MRR"}
_STREAMERS = (*STREAMING_RULES, FORECASTER)
# What the defaults aim for: MTNE's macro-F1, and Bi-DNE's F1 of reconstruction and of forecast.
MTNE_GOALS = {"dblp": 0.68, "school": 0.96}
BIDNE_GOALS = {
    "academic": (0.985, 0.915),
    "ia-facebook": (0.99, 0.86),
    "ia-retweet-pol": (0.98, 0.8),
}


def forecast_section(results: Results, scope: Scope) -> Section:
    introduction = (
        "`Forecaster()` is this package's own model, and is in neither paper. It is scored by "
        "DyGLib's protocol (Yu et al. 2023): fitted on the first 70% of the events with a tenth "
        "of the nodes hidden, and scored on the last 15% with its weights fixed. AP is average "
        "precision against one negative an event; MRR ranks each event among 20 random targets."
    )
    known = [name for name in scope.streamed if name in DYGLIB_SETS]
    others = [name for name in scope.streamed if name not in DYGLIB_SETS]
    recommended = [*scope.linked, *scope.more_linked]
    claims = [
        Claim(
            "It beats every published row of DyGLib's benchmark", [_beats_published(results, known)]
        ),
        Claim(
            "It beats recency and EdgeBank on each network",
            [judge.best(results, FORECASTER, STREAMING_RULES, _precisions(scope.streamed))],
        ),
        Claim(
            "It never recommends worse than Adamic-Adar or activity",
            [_recommends(results, recommended)],
        ),
    ]
    blocks: list[Block] = [introduction, Claims("Our claims", claims), _dyglib(results, known)]
    if others:
        note = (
            f"The same protocol, on at most about {STREAMED_EVENTS:,} events in evenly spaced "
            "batches. ia-facebook and academic come as snapshots, and are not streamed."
        )
        groups = {label: [_streaming(name, m) for name in others] for m, label in _METRICS.items()}
        blocks.append(turned_table(results, "The other networks", note, groups, _STREAMERS))
    groups = {"Recall at 10": [recall_at(name) for name in recommended]}
    note, rows = "The protocol of MTNE's Table 5.", (*RECOMMENDING_RULES, FORECASTER)
    return Section(
        "Forecasts", [*blocks, turned_table(results, "New partners", note, groups, rows)]
    )


def defaults_section(results: Results, scope: Scope) -> Section:
    labelled = [
        Measure("mtne", n, "classification") for n in (*scope.labelled, *scope.more_labelled)
    ]
    classes = turned_table(
        results,
        "Node classification on every labelled network",
        "Macro-F1 over five folds. With some hundred nodes, one node is worth about a point.",
        {"Macro-F1": labelled},
        ("DeepWalk", MTNE_FACES[1]),
    )
    introduction = "One set of defaults serves every network. These are its goals and results."
    return Section("Our defaults", [introduction, classes, _goals(results, labelled)])


def _streaming(dataset: str, metric: str) -> Measure:
    return Measure("streaming", dataset, "streaming", HELD_OUT, metric)


def _precisions(datasets: Sequence[str]) -> list[Measure]:
    return [_streaming(*place) for place in product(datasets, ("ap_random", "ap_historical"))]


def _dyglib(results: Results, datasets: Sequence[str]) -> Table:
    columns = {
        (name, label): _streaming(name, metric)
        for name, (metric, label) in product(datasets, _METRICS.items())
    }
    note = (
        "The first rows are as the TPNet and DyG-Mamba papers give them; later papers claim more. "
        "Those models were trained on random negatives only, while ours also trains on historical "
        "ones, which favours it in that column. EdgeBank, with its best memory for each figure, "
        "checks our protocol against the published row."
    )
    table = score_table(results, "DyGLib's benchmark", note, columns, _STREAMERS, digits=2)
    quoted = [
        Row(name, [Entry("", published=percent(published(m, name), 2)) for m in columns.values()])
        for name in published_methods("streaming")
        if name not in _STREAMERS
    ]
    return table._replace(rows=[*quoted, *table.rows])


def _beats_published(results: Results, datasets: Sequence[str]) -> Verdict:
    gaps, parts = [], []
    for measure in _precisions(datasets):
        ours = results.get(measure, FORECASTER)
        if ours is None:
            return judge.missing(FORECASTER)
        top, name = max(
            (published(measure, name) or 0, name) for name in published_methods("streaming")
        )
        gaps.append(difference(ours, Score(top, 0, 1, 0)))
        kind = measure.metric.removeprefix("ap_")
        parts.append(f"{measure.dataset} {kind} {judge.points(gaps[-1].size)} ({name})")
    if not gaps:
        return judge.missing(FORECASTER)
    evidence = (
        f"{judge.tally(gaps, 'Ahead', 'behind')}. In points: {', '.join(parts)}. "
        "Unlike those models, it also trains on historical negatives."
    )
    return judge.decide(FORECASTER, all(gap.sign > 0 for gap in gaps), evidence, gaps)


def _recommends(results: Results, datasets: Sequence[str]) -> Verdict:
    found = judge.leads(results, FORECASTER, RECOMMENDING_RULES, list(map(recall_at, datasets)))
    pairs = [judge.scores(results, m, [FORECASTER, rule]) for m, (rule, _) in found.items()]
    ratios = [pair[0].mean / pair[1].mean for pair in pairs if pair and pair[0].mean * pair[1].mean]
    if not ratios:
        return judge.missing(FORECASTER)
    gaps = [gap for _, gap in found.values()]
    evidence = (
        f"Against the better rule: {judge.tally(gaps, 'ahead', 'behind')}; "
        f"{geometric_mean(ratios):.2f} times its recall in the geometric mean."
    )
    return judge.decide(FORECASTER, all(gap.sign >= 0 for gap in gaps), evidence, gaps)


def _goals(results: Results, labelled: Sequence[Measure]) -> Table:
    rows = []
    for measure in labelled:
        rival, goal = results.get(measure, "DeepWalk"), MTNE_GOALS.get(measure.dataset)
        rows += _goal(results, measure, MTNE_FACES[1], Score(goal, 0, 1, 0) if goal else rival)
    for name, goals in BIDNE_GOALS.items():
        for task, goal in zip(("reconstruction", "prediction"), goals, strict=True):
            measure = Measure("bidne", name, task, HELD_OUT)
            rows += _goal(results, measure, BIDNE_FACES[1], Score(goal, 0, 1, 0))
    note = (
        f"MTNE's goal on networks other than {' and '.join(MTNE_GOALS)} is DeepWalk's figure. "
        "Bi-DNE is fitted on all snapshots but the last: reconstruction pools those, and "
        "prediction is a forecast of the last alone."
    )
    return Table("Goals", note, [("", "F1"), ("", "Goal"), ("", "Outcome")], rows)


def _goal(results: Results, measure: Measure, method: str, goal: Score | None) -> list[Row]:
    score = results.get(measure, method)
    if score is None or goal is None:
        return []
    gap = difference(score, goal)
    outcome = "met" if gap.size >= 0 else "missed" if gap.sign else "short, within the noise"
    entries = [entry(score), Entry(percent(goal.mean)), Entry(outcome, best=gap.size >= 0)]
    return [Row(f"{method}: {measure.task} on {measure.dataset}", entries)]
