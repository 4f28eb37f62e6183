"""The kinds of claim that papers make, each decided from the results and their spread."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from tne_numba.reproduce.report.blocks import FAILS, HOLDS, UNTESTED, Verdict
from tne_numba.reproduce.report.results import Difference, Measure, Results, Score, difference

_NAMED = 4  # up to so many comparisons are spelled out


def points(size: float) -> str:
    """A difference in percentage points, with its sign."""
    return f"{round(100 * size, 1) + 0:+.1f}".replace("-", "−")


def decide(model: str, holds: bool, evidence: str, found: Iterable[Difference]) -> Verdict:
    """The verdict, unless the differences that it rests on have no known spread."""
    if any(math.isnan(gap.margin) for gap in found):
        return Verdict(model, UNTESTED, "With one seed, a difference cannot be told from noise.")
    return Verdict(model, HOLDS if holds else FAILS, evidence)


def missing(model: str) -> Verdict:
    return Verdict(model, UNTESTED, "This run lacks the results that it needs.")


def scores(
    results: Results, measure: Measure, rows: Iterable[str | tuple[str, str]]
) -> list[Score] | None:
    """The scores of all these methods, or (method, variant) pairs; None if any is missing."""
    found = [results.get(measure, *((row,) if isinstance(row, str) else row)) for row in rows]
    return None if None in found else [score for score in found if score]


def leads(
    results: Results, model: str, rivals: Sequence[str], measures: Sequence[Measure]
) -> dict[Measure, tuple[str, Difference]]:
    """Wherever all have a score: the best rival, and the model's lead over it."""
    found = {}
    for measure in measures:
        if row := scores(results, measure, [model, *rivals]):
            best, name = max(zip(row[1:], rivals, strict=True), key=lambda pair: pair[0].mean)
            found[measure] = name, difference(row[0], best)
    return found


def best(
    results: Results,
    model: str,
    rivals: Sequence[str],
    measures: Sequence[Measure],
    share: float = 1.0,
) -> Verdict:
    """Holds if the model is clearly ahead of every rival in that share of the measures."""
    found = leads(results, model, rivals, measures)
    if not found:
        return missing(model)
    gaps = [gap for _, gap in found.values()]
    evidence = f"Against the best rival: {tally(gaps, 'ahead', 'behind')}"
    if len(found) > _NAMED:
        evidence += f"; from {points(min(gaps).size)} to {points(max(gaps).size)} points."
    else:
        parts = (
            f"{_place(measure, measures)} {points(gap.size)} ({rival})"
            for measure, (rival, gap) in found.items()
        )
        evidence += f". In points: {', '.join(parts)}."
    return decide(model, _count(gaps, 1) >= share * len(gaps), evidence, gaps)


def helps(
    results: Results, model: str, without: str, measures: Sequence[Measure], what: str = "The term"
) -> Verdict:
    """Holds if the model is clearly better than its variant `without` in most measures."""
    pairs = [scores(results, measure, [model, (model, without)]) for measure in measures]
    gaps = [difference(*pair) for pair in pairs if pair]
    if not gaps:
        return missing(model)
    wins, losses, mean = _count(gaps, 1), _count(gaps, -1), fmean(gap.size for gap in gaps)
    holds = 2 * wins > len(gaps) and mean > 0
    noise = math.sqrt(sum(gap.margin**2 for gap in gaps)) / len(gaps)
    if holds:
        plainly = "helps"
    elif wins > losses and mean > noise:
        plainly = "helps only in places"
    elif losses > wins and mean < -noise:
        plainly = "does harm"
    else:
        plainly = "adds nothing on balance" if wins else "adds nothing"
    counted = tally(gaps, "better", "worse")
    evidence = f"{what} {plainly}: {counted}; {points(mean)} points on average."
    return decide(model, holds, evidence, gaps)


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
    return decide("", 2 * _count(gaps, 1) > len(gaps), evidence, gaps)


def pooled(found: Sequence[Score]) -> Score:
    """The mean of several scores, with its standard error."""
    error = math.sqrt(sum(score.error**2 for score in found)) / len(found)
    return Score(fmean(score.mean for score in found), math.nan, 1, error)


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
