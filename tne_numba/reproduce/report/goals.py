"""The report's part on this package's own goals for its defaults."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from statistics import geometric_mean

from tne_numba.evaluation.trial import HELD_OUT, IN_SAMPLE, PUBLISHED
from tne_numba.reproduce.grid import Scope
from tne_numba.reproduce.methods import (
    BIDNE_VERSIONS,
    FORECASTER,
    MTNE_VERSIONS,
    NO_TRIADS,
    RECOMMENDING_RULES,
    variant,
)
from tne_numba.reproduce.report import forecasts, judge, partners
from tne_numba.reproduce.report.blocks import Block, Entry, Row, Section, Table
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
RATIO_NETWORKS = ("school", "digg", "reality-call", "dblp", "fb-messages")
BIPARTITE_RECALL = 1.1 * 0.253  # a tenth above three-step paths × popularity, on wikipedia
TRIAD_RATIO = 1.15  # on dblp
CALIBRATION_ERROR = 0.05


def goals_section(results: Results, scope: Scope) -> Section:
    labelled = [Measure("mtne", name, "classification") for name in scope.labelled]
    labelled += [Measure("labels", name, "classification") for name in scope.more_labelled]
    blocks: list[Block] = [
        "One set of defaults serves every network. These are its goals and results.",
        table_by_dataset(
            results,
            "Node classification on every labelled network",
            "Macro-F1 over five folds. With some hundred nodes, one node is worth about a point.",
            {"": labelled},
            ("DeepWalk", MTNE),
        ),
        _table(
            "Goals for vectors",
            f"MTNE's goal on networks other than {' and '.join(CLASSIFICATION)} is DeepWalk's "
            "figure. Bi-DNE's forecast is of the last snapshot, which it did not see.",
            _vectors(results, scope, labelled),
        ),
        _table(
            "Goals for new partners",
            "Recall at 10. “Simple rules” are Adamic-Adar and activity, and “all rules” add the "
            "two that are tuned; a ratio is over the best of them on each network. The first "
            f"geometric mean is over {', '.join(RATIO_NETWORKS)}, and the second over every "
            "network.",
            _partners(results, scope),
        ),
        _table(
            "Goals for forecasts",
            "The goal for AP is the best published figure. That for calibration is an upper limit, "
            "and the result is the worst network's.",
            _forecasts(results, scope),
        ),
    ]
    return Section("Our defaults", blocks)


def _table(title: str, note: str, rows: Iterable[Row | None]) -> Table:
    columns = [("", "Result"), ("", "Goal"), ("", "Outcome")]
    return Table(title, note, columns, [row for row in rows if row])


def _vectors(results: Results, scope: Scope, labelled: Sequence[Measure]) -> Iterator[Row | None]:
    for measure in labelled:
        fixed = CLASSIFICATION.get(measure.dataset)
        goal = exactly(fixed) if fixed else results.get(measure, "DeepWalk")
        yield _score(f"{MTNE}: macro-F1 on {measure.dataset}", results.get(measure, MTNE), goal)
    for name, (present, ahead) in SNAPSHOTS.items():
        protocol = IN_SAMPLE if name in scope.more_stepped else PUBLISHED
        for label, measure, f1 in (
            ("reconstruction", Measure("bidne", name, "reconstruction", protocol), present),
            ("forecast", Measure("bidne", name, "prediction", HELD_OUT), ahead),
        ):
            yield _score(f"{BIDNE}: {label} F1 on {name}", results.get(measure, BIDNE), exactly(f1))


def _partners(results: Results, scope: Scope) -> Iterator[Row | None]:
    measures = partners.recalls(scope)
    for model, goal in RECALL_RATIOS.items():
        for chosen in (list(map(recall_at, RATIO_NETWORKS)), measures):
            if found := partners.ratios(results, model, RECOMMENDING_RULES, chosen):
                label = f"{model} over simple rules: geometric mean of {len(found)} networks"
                yield _ratio(label, geometric_mean(found.values()), goal)
        kind, rules = (
            ("simple", RECOMMENDING_RULES) if model == MTNE else ("all", partners.ALL_RULES)
        )
        if found := partners.ratios(results, model, rules, measures):
            lowest = min(found, key=found.__getitem__)
            yield _ratio(f"{model} over {kind} rules: at least ({lowest})", found[lowest], 1)
        score = results.get(recall_at("wikipedia"), model)
        yield _score(f"{model} on wikipedia", score, exactly(BIPARTITE_RECALL))
    if pair := judge.scores(results, recall_at("dblp"), [MTNE, (MTNE, variant(*NO_TRIADS))]):
        label = f"{MTNE} on dblp, over itself without triads"
        yield _ratio(label, pair[0].mean / pair[1].mean, TRIAD_RATIO)


def _forecasts(results: Results, scope: Scope) -> Iterator[Row | None]:
    for name, mrr in RANKING.items():
        score = results.get(forecasts.ranking(name), FORECASTER)
        yield _score(f"Full-ranking MRR on {name}", score, exactly(mrr))
    for negatives, name in product(forecasts.NEGATIVES, scope.benchmarks):
        measure, label = (
            forecasts.precision(name, negatives),
            f"AP on {name}, {negatives} negatives",
        )
        best = exactly(forecasts.best_published(measure)[0])
        yield _score(label, results.get(measure, FORECASTER), best, digits=2)
        if negatives != "random":
            score = results.get(measure, FORECASTER, forecasts.HISTORICAL)
            yield _score(f"The same with {forecasts.HISTORICAL}", score, best, digits=2)
    periods = dict.fromkeys(period for _, period in scope.calibrated)
    for (nodes, metric), period in product(forecasts.CALIBRATION_ERRORS.items(), periods):
        errors = {
            name: score
            for name, own in scope.calibrated
            if own == period
            and (score := results.get(forecasts.backtested(name, period, metric), FORECASTER))
        }
        if errors:
            worst = max(errors, key=errors.__getitem__)
            label = f"Calibration error within {period}, {nodes.lower()}: at most ({worst})"
            yield _score(label, errors[worst], exactly(CALIBRATION_ERROR), at_most=True)


def _score(
    label: str, score: Score | None, goal: Score | None, digits: int = 1, at_most: bool = False
) -> Row | None:
    if score is None or goal is None:
        return None
    gap = difference(goal, score) if at_most else difference(score, goal)
    outcome = "met" if gap.size >= 0 else "missed" if gap.sign else "missed, within the noise"
    figures = [entry(score, digits), Entry(percent(goal.mean, digits))]
    return Row(label, [*figures, Entry(outcome, best=gap.size >= 0)])


def _ratio(label: str, ratio: float, goal: float) -> Row:
    outcome = Entry("met" if ratio >= goal else "missed", best=ratio >= goal)
    return Row(label, [Entry(f"{ratio:.3f}×"), Entry(f"{goal:g}×"), outcome])
