"""What Bi-DNE's paper claims, and whether our results bear it out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from tne_numba.evaluation.snapshots import TASKS
from tne_numba.evaluation.trial import HELD_OUT
from tne_numba.reproduce.grid import ABLATIONS, BIDNE_SWEEPS, Scope
from tne_numba.reproduce.methods import (
    BIDNE_BASELINES,
    BIDNE_DYNAMIC,
    BIDNE_STATIC,
    BIDNE_VERSIONS,
    CLOSURE_RULES,
    GROWTH_RULE,
    variant,
)
from tne_numba.reproduce.report import judge
from tne_numba.reproduce.report.blocks import UNTESTED, Claim, Claims, Verdict
from tne_numba.reproduce.report.curves import Curve
from tne_numba.reproduce.report.results import Difference, Measure, Results, difference
from tne_numba.reproduce.report.sweeps import curve, mean_curve, value_range
from tne_numba.reproduce.report.tables import percent

PAPER = BIDNE_VERSIONS[0]
# From the paper's text: its share of wins, its smallest gain, and how far F1 moves in two sweeps.
WINS, GAIN, MOVES = 12 / 16, 0.328, {"beta_triad": 0.013, "beta_growth": 0.088}
NOT_RUN = (
    "AGA, GDM, TFIP, DGCN, DynamiSE, ERM-ME and DINE need text, attributes, signs or a "
    "deep-learning framework, and are not run."
)


def bidne_claims(results: Results, scope: Scope) -> Claims:
    cells = [Measure("bidne", *place) for place in product(scope.stepped, TASKS)]
    changed = [measure for measure in cells if measure.task.startswith("changed")]
    forecasts = [Measure("bidne", name, "prediction", HELD_OUT) for name in scope.stepped]
    swept = [Measure("bidne", *place) for place in product(scope.bidne_swept, TASKS)]

    def of_both(text: str, verdict: Callable[[str], Verdict]) -> Claim:
        return Claim(text, [verdict(version) for version in BIDNE_VERSIONS])

    def best(text: str, measures: Sequence[Measure]) -> Claim:
        return of_both(
            text, lambda version: judge.best(results, version, BIDNE_BASELINES, measures, WINS)
        )

    def helps(text: str, part: str) -> Claim:
        without = variant(*ABLATIONS[part])
        return of_both(text, lambda version: judge.helps(results, version, without, cells))

    def shape(text: str, parameter: str, verdict: Callable[[Curve], Verdict]) -> Claim:
        found = mean_curve(results, swept, PAPER, parameter, BIDNE_SWEEPS[parameter])
        return Claim(text, [verdict(found) if found else judge.missing(PAPER)])

    timing = "Those are times of the authors' code, which is not published. Ours are below."
    claims = [
        best("Bi-DNE is best in 12 of 16 cells", cells),
        best("It leads as often when the next snapshot is held out (our test)", forecasts),
        of_both(
            "It gains 33% to 56% on changed links",
            lambda version: _gains(results, version, changed),
        ),
        helps("Triadic closure helps", "closure"),
        helps("The growth law helps", "growth"),
        of_both(
            "The closure term tells which open triads close better than Adamic-Adar (our test)",
            lambda version: _closure(results, version, scope.stepped),
        ),
        of_both(
            "The growth law forecasts new edges better than “the same as last time” (our test)",
            lambda version: _growth(results, version, scope.stepped),
        ),
        helps("Communities help: the chosen α beats 0.5", "communities"),
        Claim(
            "Dynamic methods beat static ones",
            [judge.group_leads(results, (*BIDNE_DYNAMIC, PAPER), BIDNE_STATIC, cells)],
        ),
        shape("F1 rises from γ = 0 to 1, then levels off", "gamma", _levels_off),
        shape("F1 rises from 24 to 96 dimensions", "n_components", _rises),
        Claim("F1 hardly moves with β0 and β1", [_robust(results, swept)]),
        Claim("It beats seven further methods", [Verdict("", UNTESTED, NOT_RUN)]),
        Claim("A round takes 740 s, and DynamicTriad's 702 s", [Verdict("", UNTESTED, timing)]),
    ]
    return Claims("Bi-DNE's claims", claims)


def _gains(results: Results, version: str, measures: Sequence[Measure]) -> Verdict:
    """No relative gain over the best baseline is clearly below the paper's smallest."""
    found = judge.leads(results, version, BIDNE_BASELINES, measures)
    if not found:
        return judge.missing(version)
    gains, surplus = [], []
    for measure, (baseline, lead) in found.items():
        score = results.get(measure, baseline)
        assert score is not None
        gains.append(lead.size / max(score.mean, 1e-9))
        surplus.append(lead._replace(size=lead.size - GAIN * score.mean))
    low, high = judge.points(min(gains)), judge.points(max(gains))
    evidence = f"Relative to the best baseline, F1 is {low}% to {high}% in {len(gains)} cells."
    return judge.decide(version, judge.never_negative(surplus), evidence, surplus)


def _closure(results: Results, version: str, datasets: Sequence[str]) -> Verdict:
    """Against the better of the two references. `paper()` answers with the published term alone."""
    gaps = {}
    for name in datasets:
        measure = Measure("bidne", name, "closure", HELD_OUT, "auc")
        ours, rules = (
            results.get(_own(measure, version), version),
            judge.scores(results, measure, CLOSURE_RULES),
        )
        if ours and rules:
            gaps[name] = difference(ours, max(rules))
    return _on_most_networks(version, gaps, "ROC AUC against the better Adamic-Adar")


def _growth(results: Results, version: str, datasets: Sequence[str]) -> Verdict:
    gaps = {}
    for name in datasets:
        measure = Measure("bidne", name, "growth", HELD_OUT, "relative_error")
        ours, rule = results.get(_own(measure, version), version), results.get(measure, GROWTH_RULE)
        if ours and rule:
            gaps[name] = difference(rule, ours)
    return _on_most_networks(version, gaps, "Relative error saved")


def _own(measure: Measure, version: str) -> Measure:
    return measure._replace(metric=f"raw_{measure.metric}") if version == PAPER else measure


def _on_most_networks(version: str, gaps: dict[str, Difference], what: str) -> Verdict:
    if not gaps:
        return judge.missing(version)
    sizes = ", ".join(f"{name} {judge.points(gap.size)}" for name, gap in gaps.items())
    found = list(gaps.values())
    return judge.decide(version, judge.by_majority(found), f"{what}, in points: {sizes}.", found)


def _levels_off(found: Curve) -> Verdict:
    """A clear rise to 1, and after it less than half as much movement."""
    rise = difference(found[1], found[0])
    rest = value_range({value: score for value, score in found.items() if value >= 1})
    evidence = (
        f"Mean F1 moves {judge.points(rise.size)} points from 0 to 1, "
        f"and within {percent(rest)} after that."
    )
    outcome = judge.clearly_positive([rise, rise._replace(size=rise.size / 2 - rest)])
    return judge.decide(PAPER, outcome, evidence, [rise])


def _rises(found: Curve) -> Verdict:
    rise = difference(found[96], found[24])
    evidence = f"Mean F1 moves {judge.points(rise.size)} points; noise is {percent(rise.margin)}."
    return judge.decide(PAPER, judge.clearly_positive([rise]), evidence, [rise])


def _robust(results: Results, measures: Sequence[Measure]) -> Verdict:
    """No curve moves clearly further than the paper's widest."""
    spare, parts = [], []
    for symbol, (parameter, limit) in zip(("β0", "β1"), MOVES.items(), strict=True):
        values = BIDNE_SWEEPS[parameter]
        curves = [curve(results, measure, PAPER, parameter, values) for measure in measures]
        if not curves or any(len(found) < len(values) for found in curves):
            return judge.missing(PAPER)
        widest = sorted(max(curves, key=value_range).values(), key=lambda score: score.mean)
        gap = difference(widest[-1], widest[0])
        spare.append(gap._replace(size=limit - gap.size))
        parts.append(f"{percent(gap.size)} points with {symbol} (paper: {percent(limit)})")
    evidence = f"F1 moves by up to {' and '.join(parts)}."
    return judge.decide(PAPER, judge.never_negative(spare), evidence, spare)
