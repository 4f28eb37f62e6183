"""The kinds of claim that papers make, each decided from the results and their spread."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from tne_numba.reproduce.report.blocks import CONTRADICTED, HOLDS, MIXED, TIE, UNTESTED, Verdict
from tne_numba.reproduce.report.results import Difference, Measure, Results, Score, difference

_NAMED = 4  # up to so many comparisons are spelled out


def points(size: float) -> str:
    """A difference in percentage points, with its sign."""
    return f"{round(100 * size, 1) + 0:+.1f}".replace("-", "−")


def decide(model: str, outcome: str, evidence: str, found: Iterable[Difference]) -> Verdict:
    """The verdict, unless the differences that it rests on come from one seed."""
    if any(math.isnan(gap.margin) for gap in found):
        return Verdict(model, UNTESTED, "With one seed, a difference cannot be told from noise.")
    return Verdict(model, outcome, evidence)


def clearly_positive(gaps: Sequence[Difference], share: float = 1.0) -> str:
    """The outcome of "this share of the differences is above 0".

    It is contradicted only if it would fail even with every tie counted for it.
    """
    if _count(gaps, 1) >= share * len(gaps):
        return HOLDS
    return TIE if len(gaps) - _count(gaps, -1) >= share * len(gaps) else CONTRADICTED


def never_negative(gaps: Iterable[Difference]) -> str:
    """The outcome of "none of the differences is below 0", which a tie bears out."""
    return CONTRADICTED if _count(gaps, -1) else HOLDS


def by_majority(gaps: Sequence[Difference]) -> str:
    """The outcome of "the differences are above 0 on the whole": what most of them say."""
    for sign, outcome in ((1, HOLDS), (0, TIE), (-1, CONTRADICTED)):
        if 2 * _count(gaps, sign) > len(gaps):
            return outcome
    return MIXED


def missing(model: str) -> Verdict:
    return Verdict(model, UNTESTED, "This run lacks the results that it needs.")


def scores(
    results: Results, measure: Measure, rows: Iterable[str | tuple[str, str]]
) -> list[Score] | None:
    """The scores of all these methods, or (method, variant) pairs; None if any is missing."""
    found = [results.get(measure, *((row,) if isinstance(row, str) else row)) for row in rows]
    return None if None in found else [score for score in found if score]


def leads(
    results: Results, model: str, baselines: Sequence[str], measures: Sequence[Measure]
) -> dict[Measure, tuple[str, Difference]]:
    """Wherever all have a score: the best baseline, and the model's lead over it."""
    found = {}
    for measure in measures:
        if row := scores(results, measure, [model, *baselines]):
            best, name = max(zip(row[1:], baselines, strict=True), key=lambda pair: pair[0].mean)
            found[measure] = name, difference(row[0], best)
    return found


def best(
    results: Results,
    model: str,
    baselines: Sequence[str],
    measures: Sequence[Measure],
    share: float = 1.0,
) -> Verdict:
    """Holds if the model is clearly ahead of every baseline in that share of the measures."""
    found = leads(results, model, baselines, measures)
    if not found:
        return missing(model)
    gaps = [gap for _, gap in found.values()]
    evidence = f"Against the best baseline: {tally(gaps, 'ahead', 'behind')}"
    if len(found) > _NAMED:
        evidence += f"; from {points(min(gaps).size)} to {points(max(gaps).size)} points."
    else:
        parts = (
            f"{_place(measure, measures)} {points(gap.size)} ({baseline})"
            for measure, (baseline, gap) in found.items()
        )
        evidence += f". In points: {', '.join(parts)}."
    return decide(model, clearly_positive(gaps, share), evidence, gaps)


def helps(results: Results, model: str, without: str, measures: Sequence[Measure]) -> Verdict:
    """Holds if the model is clearly better than its variant `without` in most measures."""
    pairs = {m: pair for m in measures if (pair := scores(results, m, [model, (model, without)]))}
    gaps = [difference(*pair) for pair in pairs.values()]
    if not gaps:
        return missing(model)
    evidence = f"With it: {tally(gaps, 'better', 'worse')}; {_sizes(gaps, list(pairs))}."
    return decide(model, by_majority(gaps), evidence, gaps)


def group_leads(
    results: Results, group: Sequence[str], others: Sequence[str], measures: Sequence[Measure]
) -> Verdict:
    """Holds if the group's mean is clearly above the others' mean in most measures."""
    gaps = []
    for measure in measures:
        first, second = scores(results, measure, group), scores(results, measure, others)
        if first and second:
            gaps.append(difference(pooled(first), pooled(second)))
    if not gaps:
        return missing("")
    mean = points(fmean(gap.size for gap in gaps))
    evidence = f"Mean against mean: {tally(gaps, 'ahead', 'behind')}; {mean} points on average."
    return decide("", by_majority(gaps), evidence, gaps)


def pooled(found: Sequence[Score]) -> Score:
    """The mean of several scores, with its standard error."""
    error = math.sqrt(sum(score.error**2 for score in found)) / len(found)
    return Score(fmean(score.mean for score in found), math.nan, 1, error)


def _sizes(gaps: Sequence[Difference], measures: Sequence[Measure]) -> str:
    if len(gaps) > _NAMED:
        mean, low, high = (points(pick([gap.size for gap in gaps])) for pick in (fmean, min, max))
        return f"{mean} points on average, from {low} to {high}"
    named = zip(measures, gaps, strict=True)
    return "in points, " + ", ".join(f"{_place(m, measures)} {points(g.size)}" for m, g in named)


def tally(gaps: Sequence[Difference], up: str, down: str) -> str:
    """As in "ahead in 2, within the noise in 1, behind in 1 of 4"."""
    words = {1: up, 0: "within the noise", -1: down}
    parts = [f"{word} in {count}" for sign, word in words.items() if (count := _count(gaps, sign))]
    return f"{', '.join(parts)} of {len(gaps)}"


def _count(gaps: Iterable[Difference], sign: int) -> int:
    return sum(gap.sign == sign for gap in gaps)


def _place(measure: Measure, measures: Sequence[Measure]) -> str:
    """The words that tell a measure from the others."""
    parts = [own for own, *all_ in zip(measure, *measures, strict=True) if len(set(all_)) > 1]
    return " ".join(parts) or measure.dataset
