"""Hierarchical Bayes on a grid: each node's value, shrunk towards the network's.

    a node's value            ~ Normal(the network's centre, spread)
    its value in one period   ~ Normal(the node's value, drift)

Only a share of the nodes show their value at all. The drift keeps a difference that does not last
from looking certain. It is the most probable one under an exponential prior; centre, spread and
share are integrated out.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from tne_numba.engine.workers import Workers

_DRIFTS = (0.1, 1, 2, 3, 4.5)  # standard deviations, in steps of the likelihood's grid
_SPREADS = (0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4)  # likewise
_SHARES = np.array([0, 0.1, 0.5, 0.9])
_REFINE = 4  # points of the posterior's grid to a step
_PRIOR_NODES = 1000  # the prior is fitted on at most so many


class Posterior(NamedTuple):
    """By node, in steps of the likelihood's grid."""

    mean: np.ndarray
    low: np.ndarray  # the 95% credible interval
    high: np.ndarray
    evidence: np.ndarray  # from 0 to 1: the share of the prior's variance that its data removed
    centre: float  # the mean of a node without data


class Prior(NamedTuple):
    """A mixture of normal densities on the grid."""

    log_evidence: float  # the marginal likelihood
    density: np.ndarray  # a row for each component
    share: np.ndarray  # of nodes whose data depend on their value
    weight: np.ndarray


def shrink(log_ratio: np.ndarray, node: np.ndarray, n_nodes: int, workers: Workers) -> Posterior:
    """The posterior from a row for each period, sorted by `node`.

    A row is the log likelihood of each value 0, 1, 2, …, less that of showing no value.
    """
    steps = np.arange(log_ratio.shape[1])
    grid = np.arange(steps[-1] * _REFINE + 1) / _REFINE
    interpolate = np.maximum(0, 1 - np.abs(steps[:, None] - grid))

    def by_node(nodes: np.ndarray, periods: np.ndarray | slice, drift: float) -> np.ndarray:
        rows = log_ratio[periods]
        top = rows.max(axis=1, keepdims=True)
        blurred = np.log(np.exp(rows - top) @ _normal(steps, steps, drift).T + 1e-300) + top
        totals = np.zeros((len(nodes), len(steps)))
        np.add.at(totals, nodes.searchsorted(node[periods]), blurred)
        return totals @ interpolate

    some = np.unique(node)
    some = some[:: len(some) // _PRIOR_NODES + 1]
    periods = np.isin(node, some)
    priors = {drift: _fit_prior(by_node(some, periods, drift), grid) for drift in _DRIFTS}
    drift = max(_DRIFTS, key=lambda drift: priors[drift].log_evidence - 2 * drift)
    _, density, share, weight = priors[drift]
    centre = weight @ density @ grid
    prior_variance = weight @ density @ (grid - centre) ** 2

    def summarise(start: int, stop: int) -> np.ndarray:
        periods = slice(*node.searchsorted([start, stop]))
        ratio, one = _rescaled(by_node(np.arange(start, stop), periods, drift))
        mix = weight / (share * (ratio @ density.T) + (1 - share) * one)
        posterior = ratio * (mix * share @ density) + one * (mix * (1 - share) @ density)
        mean, below = posterior @ grid, posterior.cumsum(axis=1)
        low, high = (grid[(below < level).sum(axis=1)] for level in (0.025, 0.975))
        margin, variance = 0.5 / _REFINE, posterior @ grid**2 - mean**2
        evidence = np.maximum(0, 1 - variance / prior_variance).round(6)
        ends = np.minimum(low - margin, mean), np.maximum(high + margin, mean)
        return np.array([mean, *ends, evidence])

    mean, low, high, evidence = np.hstack(workers.ranges(summarise, n_nodes))
    return Posterior(mean, low, high, evidence, float(centre))


def _fit_prior(log_ratio: np.ndarray, grid: np.ndarray) -> Prior:
    """Weigh each centre, spread and share by how well it explains the nodes; keep the plausible."""
    density = np.vstack([_normal(grid[::2], grid, spread) for spread in _SPREADS])
    ratio, one = _rescaled(log_ratio)
    marginal = ratio @ density.T
    fits = np.array([np.log(s * marginal + (1 - s) * one).sum(axis=0) for s in _SHARES])
    weight = softmax(fits)
    share, kept = np.nonzero(weight > 1e-6)
    log_evidence = logsumexp(fits) + log_ratio.max(axis=1, initial=0).sum()
    weight = weight[share, kept]
    return Prior(log_evidence, density[kept], _SHARES[share], weight / weight.sum())


def _normal(centres: np.ndarray, grid: np.ndarray, deviation: float) -> np.ndarray:
    """A normal distribution on the grid for each centre."""
    return softmax(-0.5 * ((grid - centres[:, None]) / deviation) ** 2, axis=1)


def _rescaled(log_ratio: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood ratios, and 1, each divided by a number for each node that avoids overflow."""
    shift = log_ratio.max(axis=1, keepdims=True, initial=0)
    return np.exp(log_ratio - shift), np.exp(-shift) + 1e-200
