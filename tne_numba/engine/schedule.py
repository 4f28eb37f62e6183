"""Cutting an epoch into blocks that share no node, so that threads never race.

Nodes are partitioned into parts, anew each epoch. A block holds the samples between two parts and
draws its negatives from them, so it writes no row outside. (Gemulla et al. 2011.)
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tne_numba.engine.alias import alias_table, draw
from tne_numba.engine.jit import kernel
from tne_numba.engine.random import bits, shuffle, uniform

# A number of parts, and the nodes and samples that it takes to keep its blocks worth a call.
_SIZES = ((1, 0, 0), (4, 48, 4e3), (8, 2e3, 2e5), (16, 2e4, 1e6), (32, 1e5, 3e6), (64, 5e5, 2e7))
_PAIRS_A_CALL = 2**23  # so that Ctrl-C is prompt


class Batch(NamedTuple):
    """The samples of one kernel call. The call may write the rows of all nodes named here."""

    pair: np.ndarray  # int32: each sample's position in the schedule's `source` and `target`
    source: np.ndarray  # int32
    target: np.ndarray  # int32
    flipped: np.ndarray  # bool: source and target are the pair's target and source
    negatives: np.ndarray  # int32 (samples, K); -1 where the draw hit one of the pair's own ends
    seed: int  # for any further draws


def count_parts(n_nodes: int, n_samples: int) -> int:
    """How many parts suit a network. P parts keep P/2 threads busy."""
    return max(
        parts for parts, nodes, samples in _SIZES if n_nodes >= nodes and n_samples >= samples
    )


def round_robin(n_parts: int) -> list[tuple[int, int]]:
    """Every pair of parts once, each part with itself too, in rounds that share no part."""
    last = n_parts - 1
    blocks = [(part, part) for part in range(n_parts)]
    for turn in range(last):
        blocks.append((turn, last))
        blocks += [((turn + k) % last, (turn - k) % last) for k in range(1, n_parts // 2)]
    return blocks


class Schedule:
    """The pairs that a model trains on, and how their negatives are drawn.

    Args:
        source: Rows of each pair's first end.
        target: Rows of each pair's second end.
        n_nodes: The number of rows.
        n_negatives: Negatives a sample.
        noise: Each node's weight in negative sampling; by default its number of pairs to the 0.75.
        both_ways: Whether each pair gives two samples, one from each end.
        repeats: How many times a pass takes each sample.
        n_parts: The number of parts, 1 or even; by default `count_parts` chooses it.
    """

    def __init__(
        self,
        source: np.ndarray,
        target: np.ndarray,
        n_nodes: int,
        n_negatives: int,
        *,
        noise: np.ndarray | None = None,
        both_ways: bool = True,
        repeats: int = 1,
        n_parts: int | None = None,
    ) -> None:
        self.source = np.require(source, np.int32, ["C", "W"])
        self.target = np.require(target, np.int32, ["C", "W"])
        self.n_negatives = n_negatives
        self.ways = 2 if both_ways else 1
        self.repeats, self.n_samples = repeats, self.ways * len(source) * repeats
        degree = np.bincount(source, minlength=n_nodes) + np.bincount(target, minlength=n_nodes)
        self.degree = degree
        self.noise = degree**0.75 if noise is None else noise
        self.n_parts = n_parts or count_parts(int(np.count_nonzero(degree)), self.n_samples)
        self.blocks = round_robin(self.n_parts)
        self.busiest_first = np.argsort(-degree, kind="stable").astype(np.int32)


class Partition:
    """One random partition of the nodes, with the samples grouped by block."""

    def __init__(self, schedule: Schedule, seed: int) -> None:
        self.schedule, self.seed = schedule, seed
        n_parts = schedule.n_parts
        order = schedule.busiest_first.copy()
        part = np.empty(len(order), dtype=np.uint8)
        _assign_parts(order, n_parts, seed, part)
        members = [order[p::n_parts] for p in range(n_parts)]
        nodes = np.concatenate(members)
        self.part_bounds = np.cumsum([0, *map(len, members)])
        self.part_mass = np.bincount(part, schedule.noise, n_parts)
        self.table = alias_table(schedule.noise[nodes], nodes, self.part_bounds)

        block_of = np.empty((n_parts, n_parts), dtype=np.int32)
        first, second = np.transpose(schedule.blocks)
        block_of[first, second] = block_of[second, first] = np.arange(len(first))
        self.samples = np.empty(schedule.n_samples // schedule.repeats, dtype=np.int32)
        pairs = schedule.source, schedule.target, schedule.ways, part, block_of
        cursor = np.zeros(len(first), dtype=np.int64)
        starts = range(0, len(schedule.source), _PAIRS_A_CALL)
        for start in starts:
            _group(start, *pairs, cursor, self.samples[:0])
        self.bounds = np.concatenate([[0], np.cumsum(cursor)])
        cursor = self.bounds[:-1].copy()
        for start in starts:
            _group(start, *pairs, cursor, self.samples)
        if schedule.repeats > 1:
            self.samples = np.repeat(self.samples, schedule.repeats)
            self.bounds *= schedule.repeats

    def batches(self, block: int, batch_size: int) -> list[tuple[int, int]]:
        """Shuffle a block's samples and cut them into even ranges of at most `batch_size`."""
        start, stop = self.bounds[block : block + 2].tolist()
        _shuffle(self.samples, start, stop, self.seed)
        count = -(-(stop - start) // batch_size)
        cuts = [start + (stop - start) * k // max(count, 1) for k in range(count + 1)]
        return list(pairwise(cuts))

    def batch(self, block: int, start: int, stop: int) -> Batch:
        """One of those ranges, with its negatives."""
        schedule, size = self.schedule, stop - start
        pair, source, target = np.empty((3, size), dtype=np.int32)
        negatives = np.empty((size, schedule.n_negatives), dtype=np.int32)
        batch = Batch(pair, source, target, np.empty(size, bool), negatives, self.seed ^ start)
        _fill(
            batch,
            self.samples[start:stop],
            schedule.source,
            schedule.target,
            self.table,
            self.part_bounds,
            self.part_mass,
            *schedule.blocks[block],
        )
        return batch


@kernel
def _assign_parts(order: np.ndarray, n_parts: int, seed: int, part: np.ndarray) -> None:
    """Give each part one of every `n_parts` nodes of like degree, so that blocks come out even."""
    for start in range(0, len(order), n_parts):
        stop = min(start + n_parts, len(order))
        shuffle(order, start, stop, bits(seed, 0))
        for i in range(start, stop):
            part[order[i]] = i - start


@kernel
def _group(
    start: int,
    source: np.ndarray,
    target: np.ndarray,
    ways: int,
    part: np.ndarray,
    block_of: np.ndarray,
    cursor: np.ndarray,
    samples: np.ndarray,
) -> None:
    """A counting sort of the samples by block; with no `samples`, it only counts.

    Sample 2e is pair e, and 2e + 1 its reverse.
    """
    for e in range(start, min(start + _PAIRS_A_CALL, len(source))):
        block = block_of[part[source[e]], part[target[e]]]
        if len(samples):
            samples[cursor[block] + ways - 1] = 2 * e + 1
            samples[cursor[block]] = 2 * e
        cursor[block] += ways


@kernel
def _shuffle(samples: np.ndarray, start: int, stop: int, seed: int) -> None:
    shuffle(samples, start, stop, seed)


@kernel
def _fill(
    batch: Batch,
    samples: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    table: np.ndarray,
    bounds: np.ndarray,
    mass: np.ndarray,
    first: int,
    second: int,
) -> None:
    """Short loops let the cache misses overlap. Random choices use arithmetic, not branches."""
    for i in range(len(samples)):
        pair = np.uint32(samples[i] >> 1)
        batch.pair[i], batch.flipped[i] = pair, samples[i] & 1
        batch.source[i], batch.target[i] = source[pair], target[pair]
    for i in range(len(samples)):
        x, y, flipped = batch.source[i], batch.target[i], samples[i] & 1
        batch.source[i], batch.target[i] = x + flipped * (y - x), y + flipped * (x - y)
    negatives, n_negatives = batch.negatives, batch.negatives.shape[1]
    side_seed, node_seed = bits(batch.seed, 0), bits(batch.seed, 1)
    both = mass[first] + mass[second]
    for i in range(len(samples)):
        part = second + (first - second) * (uniform(side_seed, i) * both < mass[first])
        start, stop = bounds[part], bounds[part + 1]
        for k in range(n_negatives):
            negatives[i, k] = draw(table, start, stop, node_seed, i * n_negatives + k)
    for i in range(len(samples)):
        x, y = batch.source[i], batch.target[i]
        for k in range(n_negatives):
            negatives[i, k] |= -int((negatives[i, k] == x) | (negatives[i, k] == y) | (both == 0))
