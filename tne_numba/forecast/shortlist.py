"""Who is worth scoring for a node, in a network too large to score everyone."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.forecast.past import MET
from tne_numba.forecast.timelines import SIZE, START, Timelines

_WIDTH = 256  # a node passes its mass to so many of its latest partners
_FRONTIER = 64  # and so many of the heaviest nodes of a step take the next


def nearby(
    book: Timelines, rows: np.ndarray, n_nodes: int, n_steps: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` likeliest ends of random walks of each length up to `n_steps` from each row.

    Returns:
        The position in `rows`, and the node. The cost is bounded whatever the degrees.
    """
    mass = np.zeros(n_nodes)
    reached, weight = np.empty(_WIDTH * _WIDTH, np.int32), np.empty(_WIDTH * _WIDTH)
    found = []
    for row in rows:
        frontier, held, ends = np.array([row], np.int32), np.ones(1), []
        for step in range(n_steps):
            size = _spread(book, frontier, held, mass, reached, weight)
            heaviest = np.argsort(-weight[:size], kind="stable")[:count]
            ends.append(reached[heaviest])
            heaviest = heaviest[: _FRONTIER if step else _WIDTH]
            frontier, held = reached[heaviest], weight[heaviest]
        found.append(np.concatenate(ends))
    owner = np.repeat(np.arange(len(rows)), [len(ends) for ends in found])
    return owner, np.concatenate([reached[:0], *found])


@kernel
def _spread(
    book: Timelines,
    frontier: np.ndarray,
    held: np.ndarray,
    mass: np.ndarray,
    reached: np.ndarray,
    weight: np.ndarray,
) -> int:
    """One step. List the nodes reached, with their weights; return how many. `mass` stays zero."""
    size = 0
    for i in range(len(frontier)):
        line = 3 * frontier[i] + MET
        n_partners = book.lines[line, SIZE]
        stop = book.lines[line, START] + n_partners
        for entry in range(stop - min(n_partners, _WIDTH), stop):
            node = book.label[entry]
            if mass[node] == 0:
                reached[size] = node
                size += 1
            mass[node] += held[i] / n_partners
    for i in range(size):
        weight[i] = mass[reached[i]]
        mass[reached[i]] = 0
    return size


def busiest(book: Timelines, pool: np.ndarray, time: np.number, count: int) -> np.ndarray:
    """The `count` nodes of `pool` that have lately gained the most partners."""
    lines = book.lines[3 * pool + MET]
    met = lines[:, SIZE] > 0
    last = (lines[:, START] + lines[:, SIZE] - 1)[met]
    heat = np.zeros(len(pool))
    for scale in (-3, -2, -1):
        heat[met] += (
            book.excitation[last, scale]
            * np.exp(-book.rates[scale] * (time - book.time[last]))
            * book.rates[scale] ** 0.5
        )
    return pool[np.argpartition(-heat, count)[:count]]
