"""The report's part on recommending new partners: MTNE and the forecaster on every network."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import geometric_mean

from tne_numba.reproduce.grid import MAX_NODES, Scope
from tne_numba.reproduce.methods import FORECASTER, MTNE_VERSIONS, RECOMMENDING_RULES, TUNED_RULES
from tne_numba.reproduce.report import judge
from tne_numba.reproduce.report.blocks import Claim, Claims, Section, Verdict
from tne_numba.reproduce.report.results import Measure, Results, recall_at
from tne_numba.reproduce.report.tables import table_by_dataset

MODELS = (MTNE_VERSIONS[1], FORECASTER)
ALL_RULES = (*RECOMMENDING_RULES, *TUNED_RULES[1:])


def partners_section(results: Results, scope: Scope) -> Section:
    measures = recalls(scope)
    note = (
        f"The protocol of MTNE's Table 5, on up to {MAX_NODES:,} nodes. Activity counts a node's "
        "events in the last tenth of the history. In a bipartite network, three-step paths × "
        "popularity stand in for Adamic-Adar. The two “best” rules take the variant and window "
        "that do best on the last fifth of the training period; popularity is distinct recent "
        "partners."
    )
    claims = [
        Claim(text, [_never_worse(results, model, rules, measures) for model in MODELS])
        for text, rules in (
            ("It never recommends worse than Adamic-Adar or activity", RECOMMENDING_RULES),
            ("It never recommends worse than the best of all four rules", ALL_RULES),
        )
    ]
    table = table_by_dataset(results, "Recall at 10", note, {"": measures}, (*ALL_RULES, *MODELS))
    return Section("New partners", [Claims("Our claims on new partners", claims), table])


def recalls(scope: Scope) -> list[Measure]:
    """Recall at 10 on every network."""
    return [recall_at(name) for name in (*scope.linked, *scope.more_linked)]


def ratios(
    results: Results, model: str, rules: Sequence[str], measures: Sequence[Measure]
) -> dict[str, float]:
    """For each data set, the model's score over that of the best of the rules."""
    rows = {m.dataset: judge.scores(results, m, [model, *rules]) for m in measures}
    means = {name: (row[0].mean, max(row[1:]).mean) for name, row in rows.items() if row}
    return {name: max(ours, 1e-9) / theirs for name, (ours, theirs) in means.items() if theirs}


def _never_worse(
    results: Results, model: str, rules: Sequence[str], measures: Sequence[Measure]
) -> Verdict:
    found = ratios(results, model, rules, measures)
    if not found:
        return judge.missing(model)
    gaps = [gap for _, gap in judge.leads(results, model, rules, measures).values()]
    lowest = min(found, key=found.__getitem__)
    evidence = (
        f"Against the best rule: {judge.tally(gaps, 'ahead', 'behind')}; "
        f"{geometric_mean(found.values()):.2f} times its recall in the geometric mean, and at "
        f"least {found[lowest]:.2f} times ({lowest})."
    )
    return judge.decide(model, judge.never_negative(gaps), evidence, gaps)
