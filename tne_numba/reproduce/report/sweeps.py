"""A parameter sweep as curves, and the claims that papers make of a curve's shape."""

from __future__ import annotations

from collections.abc import Sequence

from tne_numba.reproduce.grid import setting
from tne_numba.reproduce.report.curves import Curve
from tne_numba.reproduce.report.judge import pooled
from tne_numba.reproduce.report.results import Measure, Results


def curve(
    results: Results, measure: Measure, method: str, parameter: str, values: Sequence[float]
) -> Curve:
    """The method's score at each value that has one."""
    found = {
        value: results.get(measure, method, setting(measure.experiment, method, parameter, value))
        for value in values
    }
    return {value: score for value, score in found.items() if score}


def mean_curve(
    results: Results,
    measures: Sequence[Measure],
    method: str,
    parameter: str,
    values: Sequence[float],
) -> Curve | None:
    """The mean of the measures' curves; None if any point is missing."""
    curves = [curve(results, measure, method, parameter, values) for measure in measures]
    if not curves or any(len(found) < len(values) for found in curves):
        return None
    return {value: pooled([found[value] for found in curves]) for value in values}


def value_range(found: Curve) -> float:
    """From a curve's lowest mean to its highest."""
    means = [score.mean for score in found.values()]
    return max(means) - min(means)
