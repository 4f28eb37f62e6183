"""Stable scalar functions for kernels. Each keeps its argument's precision."""

from __future__ import annotations

import math
from typing import cast

import numpy as np

from tne_numba.engine.jit import inline

# A Python literal would promote float32 to float64; these promote nothing.
ZERO, HALF, ONE, TWO, _EXP_LIMIT = cast(list[float], np.array([0, 0.5, 1, 2, 60], np.float32))


@inline
def sigmoid(x: float) -> float:
    """σ(x) = 1 / (1 + e^−x), with the exponent held where nothing overflows or goes subnormal."""
    return ONE / (ONE + math.exp(-clip(x, _EXP_LIMIT)))


@inline
def softplus(x: float) -> float:
    """log(1 + e^x) = −log σ(−x), exact for large |x|."""
    return max(x, ZERO) + math.log1p(math.exp(-abs(x)))


@inline
def clip(x: float, limit: float) -> float:
    """x held within ±limit. NaN stays NaN."""
    return limit if x > limit else -limit if x < -limit else x
