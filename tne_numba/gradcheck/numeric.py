"""Numeric gradients, to hold hand-derived ones against. See docs/gradients/first-spring.md."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tne_numba.base.params import POSITIVE
from tne_numba.errors import InputError

STEP_SIZE = 1e-5  # near ∛ε, where the h² of curvature meets the ε/h of float64's rounding
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class GradientCheck:
    """Two gradients side by side. True if they agree; prints as a verdict.

    Attributes:
        analytic: The gradient that was derived.
        numeric: The gradient by central differences.
        tolerance: The largest `error` that passes.
        doubt: Why the numeric gradient may be the wrong one, if there is a reason.
    """

    analytic: np.ndarray
    numeric: np.ndarray
    tolerance: float = TOLERANCE
    doubt: str = ""

    @property
    def error(self) -> float:
        """The largest gap between the two, over their largest entry."""
        return relative_error(self.analytic, self.numeric)

    @property
    def worst(self) -> tuple[int, ...]:
        """The index of the largest gap."""
        gap = np.abs(self.analytic - self.numeric)
        return tuple(map(int, np.unravel_index(gap.argmax(), gap.shape)))

    @property
    def hint(self) -> str:
        """What the pattern of the gaps suggests; empty if the check passed."""
        if self:
            return ""
        if not np.isfinite([self.analytic, self.numeric]).all():
            return "The function or its gradient is not finite here."
        return self.doubt or self._pattern()

    def _pattern(self) -> str:
        margin = self.tolerance * np.abs(self.numeric).max()
        wrong = np.abs(self.analytic - self.numeric) > margin
        analytic, numeric = self.analytic[wrong], self.numeric[wrong]
        where = f"Off in {wrong.sum()} of {wrong.size} coordinates"
        if not analytic.any():
            return f"{where}, left at zero: is a term missing?"
        factor = analytic @ numeric / (numeric @ numeric) if numeric.any() else 0.0
        if np.abs(analytic - factor * numeric).max() > 10 * margin * abs(factor):
            return f"{where}, by no common factor: is a term missing, or one of several wrong?"
        if np.isclose(factor, -1):
            return f"{where}, with the sign flipped."
        return f"{where}, at {factor:.4g} times the right value."

    def __bool__(self) -> bool:
        return self.error <= self.tolerance

    def __repr__(self) -> str:
        if self:
            return f"ok: relative error {self.error:.1e}"
        at = self.worst
        place = f", worst at {list(at)}" if at else ""
        return (
            f"MISMATCH: relative error {self.error:.1e}{place}: "
            f"analytic {self.analytic[at]:.6g}, numeric {self.numeric[at]:.6g}\n{self.hint}"
        )


def check_gradient(
    function: Callable[[np.ndarray], Any],
    gradient: Callable[[np.ndarray], ArrayLike] | ArrayLike,
    point: ArrayLike,
    *,
    step_size: float = STEP_SIZE,
    tolerance: float = TOLERANCE,
) -> GradientCheck:
    """Compare a hand-derived gradient with central differences, in float64.

    Args:
        function: Takes an array shaped like `point` and returns one number.
        gradient: Takes the same array and returns ∂function/∂array; or that result itself.
        point: Where to compare. A random point hides fewer mistakes than zeros or ones.
        step_size: The h of (f(x + h) − f(x − h)) / 2h.
        tolerance: The largest relative error that passes.

    Returns:
        A result to print or `assert`, with `error`, `worst` (an index) and `hint`.

    Examples:
        >>> bool(check_gradient(lambda x: (x**3).sum(), lambda x: 3 * x**2, [1, 2]))
        True
        >>> check_gradient(lambda x: (x**2).sum(), lambda x: x, [1, 2])
        MISMATCH: relative error 5.0e-01, worst at [1]: analytic 2, numeric 4
        Off in 2 of 2 coordinates, at 0.5 times the right value.
    """
    POSITIVE.check("step_size", step_size)
    POSITIVE.check("tolerance", tolerance)
    x = _numbers(point, "point")
    if not x.size or not np.isfinite(x).all():
        raise InputError("point must hold at least one number, and only finite ones")

    def value(at: np.ndarray) -> float:
        result = _numbers(function(at), "what function returns")
        if result.size != 1:
            raise InputError(f"function must return one number, not shape {result.shape}: sum it")
        return result.item()

    analytic = _numbers(gradient(x.copy()) if callable(gradient) else gradient, "the gradient")
    if analytic.shape != x.shape:
        raise InputError(f"the gradient has shape {analytic.shape}, but point has {x.shape}")
    check = GradientCheck(analytic, central_differences(value, x, step_size), tolerance)
    return check if check else replace(check, doubt=_doubt(value, x, step_size, check))


def central_differences(
    function: Callable[[np.ndarray], float], point: np.ndarray, step_size: float = STEP_SIZE
) -> np.ndarray:
    """(f(x + h) − f(x − h)) / 2h along each coordinate of `point`."""
    gradient = np.empty(point.shape)
    for at in np.ndindex(point.shape):
        up, down = (function(_moved(point, at, h)) for h in (step_size, -step_size))
        gradient[at] = (up - down) / (2 * step_size)
    return gradient


def relative_error(analytic: np.ndarray, numeric: np.ndarray) -> float:
    """The largest gap between two gradients, over their largest entry. NaN if either has one."""
    scale = np.abs([analytic, numeric]).max()
    with np.errstate(invalid="ignore"):
        return 0.0 if scale == 0 else float(np.abs(analytic - numeric).max() / scale)


def _doubt(
    function: Callable[[np.ndarray], float], point: np.ndarray, h: float, check: GradientCheck
) -> str:
    """Whether the differences at the worst coordinate are too unsure to blame the gradient."""
    at = check.worst
    gap = abs(check.analytic[at] - check.numeric[at])
    f = [function(_moved(point, at, k * h)) for k in range(-2, 3)]
    if gap < 4 * np.finfo(float).eps * abs(f[2]) / h:
        return "The gap is within rounding: try a larger step_size, or a point that is less flat."
    # Third differences all but vanish on a smooth curve, however it bends.
    if gap < 4 * np.abs(np.diff(f, 3)).max() / h:
        return (
            "The differences are unsteady here, so the gradient may be right: look for a kink, "
            "float32 or randomness in the function, or try another point or step_size."
        )
    return ""


def _moved(point: np.ndarray, at: tuple[int, ...], h: float) -> np.ndarray:
    moved = point.astype(np.float64)
    moved[at] += h
    return moved


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(values).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be real numbers, not {values!r:.60}") from error
