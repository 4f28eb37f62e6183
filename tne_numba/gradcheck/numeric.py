"""Numeric gradients, to hold hand-derived ones against."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np


def central_differences(
    function: Callable[[np.ndarray], float], point: np.ndarray, step_size: float = 1e-5
) -> np.ndarray:
    """(f(x + h) − f(x − h)) / 2h along each coordinate of `point`."""
    gradient = np.empty(point.shape)
    for coordinate in np.ndindex(point.shape):
        up, down = point.astype(np.float64), point.astype(np.float64)
        up[coordinate] += step_size
        down[coordinate] -= step_size
        gradient[coordinate] = (function(up) - function(down)) / (2 * step_size)
    return gradient


def relative_error(analytic: np.ndarray, numeric: np.ndarray) -> float:
    """The largest gap between two gradients, over their largest entry."""
    scale = max(np.abs(analytic).max(), np.abs(numeric).max())
    return 0.0 if scale == 0 else float(np.abs(analytic - numeric).max() / scale)
