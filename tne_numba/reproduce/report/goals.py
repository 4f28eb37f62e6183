"""The report's part on this package's own goals for its defaults."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from tne_numba.evaluation.trial import HELD_OUT, IN_SAMPLE, PUBLISHED
from tne_numba.reproduce.grid import NO_TRIADS, Scope
from tne_numba.reproduce.methods import (
    BIDNE_VERSIONS,
    FORECASTER,
    MTNE_VERSIONS,
    RECOMMENDING_RULES,
    variant,
)
from tne_numba.reproduce.report import judge, partners
from tne_numba.reproduce.report.blocks import Entry, Row, Section, Table
from tne_numba.reproduce.report.forecasts import ranking
from tne_numba.reproduce.report.results import (
    Measure,
    Results,
    Score,
    difference,
    exactly,
    recall_at,
)
from tne_numba.reproduce.report.tables import entry, percent, table_by_dataset

MTNE, BIDNE = MTNE_VERSIONS[1], BIDNE_VERSIONS[1]
CLASSIFICATION = {"dblp": 0.68, "school": 0.96}
# F1 of reconstruction and of forecast.
SNAPSHOTS = {"academic": (0.985, 0.915), "ia-facebook": (0.99, 0.86), "ia-retweet-pol": (0.98, 0.8)}
RANKING = {"wikipedia": 0.845, "uci": 0.68, "enron": 0.64}
RECALL_RATIOS = {MTNE: 1.2, FORECASTER: 1.5}  # over the better of Adamic-Adar and activity
BIPARTITE_RECALL = 1.1 * 0.253  # a tenth above three-step paths × popularity, on wikipedia
TRIAD_RATIO = 1.15  # on dblp


def goals_section(results: Results, scope: Scope) -> Section:
    labelled = [Measure("mtne", name, "classification") for name in scope.labelled]
    labelled += [Measure("labels", name, "classification") for name in scope.more_labelled]
    classes = table_by_dataset(
        results,
        "Node classification on every labelled network",
        "Macro-F1 over five folds. With some hundred nodes, one node is worth about a point.",
        {"Macro-F1": labelled},
        ("DeepWalk", MTNE),
    )
    note = (
        f"MTNE's goal on networks other than {' and '.join(CLASSIFICATION)} is DeepWalk's figure. "
        "Bi-DNE's prediction is a forecast of the last snapshot. Ratios of recall are over the "
        "better of Adamic-Adar and activity."
    )
    rows = [*_scores(results, scope, labelled), *_ratios(results, scope)]
    goals = Table("Goals", note, [("", "Result"), ("", "Goal"), ("", "Outcome")], rows)
    introduction = "One set of defaults serves every network. These are its goals and results."
    return Section("Our defaults", [introduction, classes, goals])


def _scores(results: Results, scope: Scope, labelled: Sequence[Measure]) -> Iterator[Row]:
    def row(method: str, measure: Measure, goal: Score | None) -> Iterator[Row]:
        if goal and (score := results.get(measure, method)):
            gap = difference(score, goal)
            outcome = (
                "met" if gap.size >= 0 else "missed" if gap.sign else "short, within the noise"
            )
            entries = [entry(score), Entry(percent(goal.mean)), Entry(outcome, best=gap.size >= 0)]
            yield Row(f"{method}: {measure.task} {measure.metric} on {measure.dataset}", entries)

    for measure in labelled:
        goal = CLASSIFICATION.get(measure.dataset)
        yield from row(MTNE, measure, exactly(goal) if goal else results.get(measure, "DeepWalk"))
    for name, (present, ahead) in SNAPSHOTS.items():
        protocol = IN_SAMPLE if name in scope.more_stepped else PUBLISHED
        yield from row(BIDNE, Measure("bidne", name, "reconstruction", protocol), exactly(present))
        yield from row(BIDNE, Measure("bidne", name, "prediction", HELD_OUT), exactly(ahead))
    for name, mrr in RANKING.items():
        yield from row(FORECASTER, ranking(name), exactly(mrr))
    for model in partners.MODELS:
        yield from row(model, recall_at("wikipedia"), exactly(BIPARTITE_RECALL))


def _ratios(results: Results, scope: Scope) -> Iterator[Row]:
    def row(label: str, ratio: float, goal: float) -> Row:
        outcome = Entry("met" if ratio >= goal else "missed", best=ratio >= goal)
        return Row(label, [Entry(f"{ratio:.2f}×"), Entry(f"{goal:.2f}×"), outcome])

    for model, goal in RECALL_RATIOS.items():
        if found := partners.ratios(results, model, RECOMMENDING_RULES, partners.recalls(scope)):
            label = f"{model}: recall@10, geometric mean of {len(found)} networks"
            yield row(label, geometric_mean(found.values()), goal)
    if pair := judge.scores(results, recall_at("dblp"), [MTNE, (MTNE, variant(*NO_TRIADS))]):
        label = f"{MTNE}: recall@10 on dblp, over that without triads"
        yield row(label, pair[0].mean / pair[1].mean, TRIAD_RATIO)
