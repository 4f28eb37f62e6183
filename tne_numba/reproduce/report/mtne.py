"""The report's part on MTNE: its Tables 1 and 3 to 6, and its Figure 4."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from tne_numba.evaluation.recommendation import TOPS
from tne_numba.evaluation.trial import HELD_OUT, PUBLISHED
from tne_numba.mtne.triads import TYPE_NAMES
from tne_numba.reproduce.grid import MAX_NODES, MTNE_SWEEPS, Scope
from tne_numba.reproduce.methods import (
    BIPARTITE,
    FORECASTER,
    MTNE_BASELINES,
    MTNE_VERSIONS,
    NO_TRIADS,
    RECOMMENDING_RULES,
    build,
    variant,
)
from tne_numba.reproduce.report.blocks import Block, Entry, Plot, Row, Section, Table
from tne_numba.reproduce.report.curves import sweep_plot
from tne_numba.reproduce.report.mtne_claims import MOBILE, mtne_claims
from tne_numba.reproduce.report.results import Measure, Results, published, recall_at
from tne_numba.reproduce.report.sweeps import curve
from tne_numba.reproduce.report.tables import METRICS, Columns, change_table, heading, score_table

ROWS = (*MTNE_BASELINES, *MTNE_VERSIONS)
_SIZES = {
    "nodes": "Nodes",
    "pairs": "Linked pairs",
    "events": "Events",
    "times": "Distinct times",
    "classes": "Classes",
}
_AXES = {"max_triads": "H, triads for each pair", "n_negatives": "K, negatives for each event"}


def mtne_section(results: Results, scope: Scope) -> Section:
    line = build("mtne", "LINE")
    introduction = (
        "Huang, Fang, Wang, Miao and Jin, “Motif-preserving temporal network embedding”, IJCAI "
        "2020. All methods have 64 dimensions. The paper ran its baselines untuned, with their "
        "authors' default settings, which may explain their low published figures. Ours have this "
        f"package's defaults: LINE's order is “{line.order}” here, and second in the paper. The "
        "paper takes its vectors after convergence, and so does `MTNE.paper()`. "
        "A dagger (†) marks a stand-in: digg is another network than the paper's Digg, and "
        "reality-call replaces its private Mobile. Published figures there are from the paper's "
        "own network, and show no more than the order of its methods."
    )
    blocks: list[Block] = [introduction, mtne_claims(results, scope), _sizes(results, scope)]
    blocks += [*_scores(results, scope), _sweeps(results, scope), _without_triads(results, scope)]
    return Section("MTNE", [*blocks, _attention(results, scope)])


def _sizes(results: Results, scope: Scope) -> Table:
    def size(name: str, metric: str) -> Entry:
        ours = results.facts("facts", name, "sizes").get(metric)
        theirs = published(Measure("facts", name, "sizes", "", metric), "")
        return Entry(f"{ours:,.0f}" if ours else "–", published=f"{theirs:,.0f}" if theirs else "")

    names = dict.fromkeys((*scope.labelled, *scope.linked))
    rows = [Row(heading(name), [size(name, metric) for metric in _SIZES]) for name in names]
    note = "Without self-loops. The paper counts each of school's events in both directions."
    return Table("Table 1: the networks", note, [("", name) for name in _SIZES.values()], rows)


def _scores(results: Results, scope: Scope) -> Iterator[Table]:
    def by_metric(datasets: Sequence[str], task: str, protocol: str = PUBLISHED) -> Columns:
        return {
            (heading(name), label): Measure("mtne", name, task, protocol, metric)
            for name, (metric, label) in product(datasets, METRICS.items())
        }

    def at(group: str, name: str, k: int) -> Columns:
        recall = recall_at(name, k)
        precision = recall._replace(metric=f"precision@{k}")
        return {(group, "Precision"): precision, (group, "Recall"): recall}

    yield score_table(
        results,
        "Table 3: node classification",
        "Five folds and macro averages; the paper names neither its split nor its averaging. "
        "The models saw all events and no labels.",
        by_metric(scope.labelled, "classification"),
        ROWS,
    )
    yield score_table(
        results,
        "Table 4: link prediction, as published",
        "Up to 10,000 edges against as many non-edges. The models saw these edges, so this is "
        "reconstruction.",
        by_metric(scope.linked, "links"),
        ROWS,
    )
    yield score_table(
        results,
        "Table 4 again, on later edges",
        "Fitted on the first 80% of the period, and scored on pairs of known nodes that are first "
        "linked after it. The models did not see these edges.",
        by_metric(scope.linked, "links", HELD_OUT),
        ROWS,
    )
    recommenders = (*ROWS, FORECASTER, *RECOMMENDING_RULES)
    yield score_table(
        results,
        "Table 5: recommending ten new partners",
        "Fitted on the first 80% of the period, and averaged over the nodes that gain a partner "
        f"after it (a sample of {MAX_NODES:,}, if more do). The models did not see these edges. "
        "`MTNE()` ranks by its intensity, and the rows above it by distance. The last three rows "
        "are our additions.",
        {key: m for name in scope.linked for key, m in at(heading(name), name, 10).items()},
        recommenders,
        digits=2,
    )
    for name in [MOBILE] if MOBILE in scope.linked else scope.linked[:1]:
        yield score_table(
            results,
            f"Table 6: shorter and longer lists, on {heading(name)}",
            "The protocol of Table 5.",
            {key: m for k in TOPS for key, m in at(f"Top {k}", name, k).items()},
            recommenders,
            digits=2,
        )


def _sweeps(results: Results, scope: Scope) -> Plot:
    def lines(name: str, parameter: str) -> dict:
        measure, values = Measure("mtne", name, "classification"), MTNE_SWEEPS[parameter]
        return {
            version: curve(results, measure, version, parameter, values)
            for version in MTNE_VERSIONS
        }

    panels = {
        name: {label: lines(name, parameter) for parameter, label in _AXES.items()}
        for name in scope.mtne_swept
    }
    note = (
        "Node classification. Bars are standard deviations. "
        "The paper sweeps all of dblp; to save time, “early” is the first eighth of its events. "
        "The paper's curves peak at H = 5 and rise slowly past K = 5."
    )
    return Plot(
        "mtne-sweeps", "Figure 4: triads and negatives", note, sweep_plot(panels, "Macro-F1")
    )


def _without_triads(results: Results, scope: Scope) -> Table:
    columns: Columns = {}
    for name in scope.labelled:
        columns["Classification F1", name] = Measure("mtne", name, "classification")
    for name in scope.linked:
        columns["Later links F1", name] = Measure("mtne", name, "links", HELD_OUT)
    for name in (*scope.linked, *(name for name in scope.more_linked if name in BIPARTITE)):
        columns["Recall at 10", name] = recall_at(name)
    changes = {"without triads": variant(*NO_TRIADS)}
    return change_table(results, "What the triads add", columns, MTNE_VERSIONS, changes)


def _attention(results: Results, scope: Scope) -> Table:
    rows = []
    for version, name in product(MTNE_VERSIONS, scope.linked):
        weights = results.facts("mtne", name, "attention", version)
        ratio = results.facts("mtne", name, "decay", version).get("ratio")
        if ratio:
            entries = [Entry(f"{weights[kind]:.3f}") for kind in TYPE_NAMES]
            rows.append(Row(f"{version} on {name}", [*entries, Entry(f"{ratio:.2f}")]))
    note = (
        "All nine weights start at 0.111. The published term can only lower the intensity, so "
        "training can switch triads off by moving weight away from the types that occur. The last "
        "column is the 90th percentile of the nodes' decays over the 10th; 1 means all are alike."
    )
    columns = [*(("Weight of each triad type", kind) for kind in TYPE_NAMES), ("Decay", "spread")]
    return Table("What the attention learns", note, columns, rows)
