"""What Bi-DNE's paper claims, and whether our results bear it out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from tne_numba.evaluation.snapshots import TASKS
from tne_numba.evaluation.trial import HELD_OUT
from tne_numba.reproduce.grid import ABLATIONS, BIDNE_SWEEPS, Scope
from tne_numba.reproduce.methods import (
    BIDNE_DYNAMIC,
    BIDNE_FACES,
    BIDNE_RIVALS,
    BIDNE_STATIC,
    variant,
)
from tne_numba.reproduce.report import judge
from tne_numba.reproduce.report.blocks import UNTESTED, Claim, Claims, Verdict
from tne_numba.reproduce.report.curves import Curve
from tne_numba.reproduce.report.results import Measure, Results, difference
from tne_numba.reproduce.report.sweeps import curve, mean_curve, reach
from tne_numba.reproduce.report.tables import percent

PAPER = BIDNE_FACES[0]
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
        return Claim(text, [verdict(face) for face in BIDNE_FACES])

    def best(text: str, measures: Sequence[Measure]) -> Claim:
        return of_both(text, lambda face: judge.best(results, face, BIDNE_RIVALS, measures, WINS))

    def helps(text: str, part: str, what: str) -> Claim:
        without = variant(*ABLATIONS[part])
        return of_both(text, lambda face: judge.helps(results, face, without, cells, what))

    def shape(text: str, parameter: str, verdict: Callable[[Curve], Verdict]) -> Claim:
        found = mean_curve(results, swept, PAPER, parameter, BIDNE_SWEEPS[parameter])
        return Claim(text, [verdict(found) if found else judge.missing(PAPER)])

    timing = "Those are times of the authors' code, which is not published. Ours are below."
    claims = [
        best("Bi-DNE is best in 12 of 16 cells", cells),
        best("It leads as often when the next snapshot is held out (our test)", forecasts),
        of_both(
            "It gains 33% to 56% on changed links", lambda face: _gains(results, face, changed)
        ),
        helps("Triadic closure helps", "closure", "The closure term"),
        helps("The growth law helps", "growth", "The growth term"),
        helps("Communities help: the chosen α beats 0.5", "communities", "Weighting by community"),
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


def _gains(results: Results, face: str, measures: Sequence[Measure]) -> Verdict:
    """No relative gain over the best baseline is clearly below the paper's smallest."""
    found = judge.leads(results, face, BIDNE_RIVALS, measures)
    if not found:
        return judge.missing(face)
    gains, holds = [], True
    for measure, (rival, lead) in found.items():
        score = results.get(measure, rival)
        assert score is not None
        gains.append(lead.size / max(score.mean, 1e-9))
        holds &= lead.size + lead.margin >= GAIN * score.mean
    low, high = judge.points(min(gains)), judge.points(max(gains))
    evidence = f"Relative to the best baseline, F1 is {low}% to {high}% in {len(gains)} cells."
    return judge.decide(face, holds, evidence, [lead for _, lead in found.values()])


def _levels_off(found: Curve) -> Verdict:
    """A clear rise to 1, and after it less than half as much movement."""
    rise = difference(found[1], found[0])
    rest = reach({value: score for value, score in found.items() if value >= 1})
    evidence = (
        f"Mean F1 moves {judge.points(rise.size)} points from 0 to 1, "
        f"and within {percent(rest)} after that."
    )
    return judge.decide(PAPER, rise.sign > 0 and rest < rise.size / 2, evidence, [rise])


def _rises(found: Curve) -> Verdict:
    rise = difference(found[96], found[24])
    evidence = f"Mean F1 moves {judge.points(rise.size)} points; noise is {percent(rise.margin)}."
    return judge.decide(PAPER, rise.sign > 0, evidence, [rise])


def _robust(results: Results, measures: Sequence[Measure]) -> Verdict:
    """No curve moves clearly further than the paper's widest."""
    gaps, parts, holds = [], [], True
    for symbol, (parameter, limit) in zip(("β0", "β1"), MOVES.items(), strict=True):
        values = BIDNE_SWEEPS[parameter]
        curves = [curve(results, measure, PAPER, parameter, values) for measure in measures]
        if not curves or any(len(found) < len(values) for found in curves):
            return judge.missing(PAPER)
        widest = sorted(max(curves, key=reach).values(), key=lambda score: score.mean)
        gaps.append(difference(widest[-1], widest[0]))
        holds &= gaps[-1].size - gaps[-1].margin <= limit
        parts.append(f"{percent(gaps[-1].size)} points with {symbol} (paper: {percent(limit)})")
    return judge.decide(PAPER, holds, f"F1 moves by up to {' and '.join(parts)}.", gaps)
