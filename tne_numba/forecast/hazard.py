"""The chance of an event within a span, from a discrete-time hazard model.

Time after the last known event is cut into bins. σ(z_k) is the hazard of bin k: the chance of the
pair's next event in that bin, given none before it. Derived in docs/gradients/forecaster.md.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from tne_numba.forecast.loss import IGNORED
from tne_numba.forecast.mlp import N_OUTPUTS

_PRIOR = 25.0  # the precision of the offset's prior: it weighs like so many events


def bin_ends(step: float, longest: float) -> np.ndarray:
    """Where the bins end: at whole numbers of steps, in about even ratios up to `longest`."""
    most = max(longest / step, 1)
    return float(step) * np.unique(np.rint(np.geomspace(max(most / 3000, 1), most, N_OUTPUTS)))


def hazard_labels(wait: np.ndarray, observed: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """0 for each bin that a pair's `wait` outlasts, 1 for the bin in which it ends, then `IGNORED`.

    So are the bins that end later than the `observed` span: they are censored.
    """
    bins = np.arange(N_OUTPUTS)
    event, n_observed = _bin(wait, ends), np.searchsorted(ends, observed * (1 + 1e-9), "right")
    counted = (bins <= event[..., None]) & (bins < n_observed[..., None])
    return np.where(counted, bins == event[..., None], IGNORED).astype(np.int8)


def probability_within(z: np.ndarray, span: float, ends: np.ndarray) -> np.ndarray:
    """1 − Π_k (1 − σ(z_k))^share_k for each row of z, where share_k of bin k lies within the span.

    Beyond the last bin, each further doubling of the span adds what the last doubling added.
    """

    def shares(until: float) -> np.ndarray:
        return np.clip((until - np.r_[0, ends[:-1]]) / np.diff(ends, prepend=0), 0, 1)

    doublings = max(np.log2(span / ends[-1]), 0)
    share = shares(span) + doublings * (1 - shares(ends[-1] / 2))
    cumulative_hazard = (np.logaddexp(0, z[:, : len(ends)], dtype=np.float64) * share).sum(axis=1)
    return -np.expm1(-cumulative_hazard)


def logit_offset(z: np.ndarray, labels: np.ndarray) -> float:
    """What to add to the logits for as many events to be expected as were observed.

    A Gaussian prior keeps it near 0 where there are few.
    """
    logits, n_events = z[labels != IGNORED].astype(np.float64), np.count_nonzero(labels == 1)

    def gradient(offset: float) -> float:
        return expit(logits + offset).sum() - n_events + _PRIOR * offset

    bound = 1 + len(logits) / _PRIOR
    return brentq(gradient, -bound, bound, xtol=1e-6)


def _bin(wait: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A wait that equals an end, up to rounding, is in the bin that ends there."""
    return np.searchsorted(ends, wait * (1 - 1e-9))
