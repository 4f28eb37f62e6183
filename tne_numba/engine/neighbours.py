"""Nearest neighbours among vectors: by brute force, or through an inverted file (IVF).

The IVF index groups the candidates into k-means cells, and a query scans only its nearest cells.
How many is measured on a sample of the queries, so the recall holds on any data.

It is written here because that is faster: for all of 200,000 MTNE vectors, at a recall
of 97% on one thread, Faiss 1.16 took 1.8 times as long with IVF and 4.8 times with HNSW.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.engine.adjacency import Adjacency, adjacency, position
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.simd import SIMD_WIDTH, load, smallest, store
from tne_numba.engine.topk import Ranking, empty_ranking, offer
from tne_numba.engine.workers import Workers

_EXACT_PAIRS = 10**9  # of a query and a candidate: up to so many, brute force takes about a second
_MIN_QUERIES = 4000  # fewer do not repay the building of an index
_RECALL = 0.97  # on the sample, which leaves a margin above the promised 0.95
_N_SAMPLE = 400
_PAIRS_A_CALL = 10**8  # so that Ctrl-C is prompt
_TILES_IN_CACHE = 32


class Cells(NamedTuple):
    """Candidates in tiles of 16, transposed so that one SIMD load reads a dimension of a tile."""

    bounds: np.ndarray  # cell c is the tiles bounds[c]:bounds[c + 1]
    ids: np.ndarray  # int32 (tiles, 16); −1 pads a cell's last tile
    tiles: np.ndarray  # row t · n_components + j is dimension j of tile t


class NeighbourIndex:
    """Finds the rows of `vectors` nearest to queries, among `candidates`. Exact until `cluster`."""

    def __init__(self, vectors: np.ndarray, candidates: np.ndarray | None = None) -> None:
        self.vectors = vectors
        self.candidates = np.arange(len(vectors)) if candidates is None else candidates
        self.cells = _tiled(vectors, self.candidates, np.array([len(self.candidates)]))
        self.centroids: NeighbourIndex | None = None
        self.n_probes = 1

    def cluster(
        self, rows: np.ndarray, k: int, excluded: sparse.csr_array, workers: Workers
    ) -> None:
        """Become an IVF index, if that pays for searching from these rows of `vectors`."""
        if len(rows) < _MIN_QUERIES or len(rows) * len(self.candidates) <= _EXACT_PAIRS:
            return
        rng = np.random.default_rng(0)
        sample = rng.choice(len(rows), _N_SAMPLE, replace=False)
        queries = self.vectors[rows[sample]]
        truth = self.search(queries, k, workers, excluded[sample])[0]
        n_cells = round(2 * math.sqrt(len(self.candidates)))
        training = rng.permutation(self.candidates)[: 24 * n_cells]
        centroids = _k_means(self.vectors[training], n_cells, workers)
        cell = centroids.search(self.vectors, 1, workers, rows=self.candidates)[0].ravel()

        place = np.argsort(centroids.search(queries, n_cells, workers)[0], axis=1)
        which, true = np.nonzero(truth >= 0)[0], truth[truth >= 0]
        needed = place[which, cell[np.searchsorted(self.candidates, true)]] + 1
        n_probes = math.ceil(np.quantile(needed, _RECALL)) if len(needed) else n_cells
        if n_probes < n_cells / 2:
            by_cell = self.candidates[np.argsort(cell, kind="stable")]
            self.cells = _tiled(self.vectors, by_cell, np.bincount(cell, minlength=n_cells))
            self.centroids, self.n_probes = centroids, n_probes

    def search(
        self,
        queries: np.ndarray,
        k: int,
        workers: Workers,
        excluded: sparse.csr_array | None = None,
        rows: np.ndarray | None = None,
    ) -> Ranking:
        """The k nearest candidates of each query, or of `queries[rows]`, with scores −distance².

        Row i of `excluded` lists, in order, the candidates that query i is not given.
        """
        rows = np.arange(len(queries)) if rows is None else rows
        left_out = (
            sparse.csr_array((len(rows), len(self.vectors))) if excluded is None else excluded
        )
        best, scores = empty_ranking(len(rows), k)
        n_cells = len(self.cells.bounds) - 1

        def search_range(start: int, stop: int) -> None:
            points = np.ascontiguousarray(queries[rows[start:stop]], np.float32)
            probes = np.zeros(len(points), np.int32)
            if self.centroids:
                probes = self.centroids.search(points, self.n_probes, Workers())[0].ravel()
            by_cell = np.argsort(probes.astype(np.uint16), kind="stable") // self.n_probes
            bounds = np.cumsum([0, *np.bincount(probes, minlength=n_cells)])
            found = adjacency(left_out[start:stop]), best[start:stop], scores[start:stop]
            _scan(points, by_cell, bounds, self.cells, *found, zero_rows(1, SIMD_WIDTH))

        scanned = 1 + len(self.candidates) * self.n_probes // n_cells
        workers.ranges(search_range, len(rows), grain=np.clip(_PAIRS_A_CALL // scanned, 16, 2048))
        return best, scores


def _tiled(vectors: np.ndarray, by_cell: np.ndarray, sizes: np.ndarray) -> Cells:
    bounds = np.cumsum([0, *-(-sizes // SIMD_WIDTH)])
    padding = SIMD_WIDTH * bounds[:-1] - (np.cumsum(sizes) - sizes)
    ids = np.full((bounds[-1], SIMD_WIDTH), -1, dtype=np.int32)
    ids.ravel()[np.arange(len(by_cell)) + padding.repeat(sizes)] = by_cell
    tiles = zero_rows(len(ids) * vectors.shape[1], SIMD_WIDTH)
    by_tile = tiles.reshape(len(ids), vectors.shape[1], SIMD_WIDTH).transpose(0, 2, 1)
    for start in range(0, len(ids), 4096):
        by_tile[start : start + 4096] = vectors[ids[start : start + 4096]]
    by_tile[ids < 0] = np.inf
    return Cells(bounds, ids, tiles)


def _k_means(points: np.ndarray, n_cells: int, workers: Workers) -> NeighbourIndex:
    """Lloyd's algorithm. scikit-learn's centroids would depend on the number of threads."""
    centroids = points[:n_cells].copy()
    for _ in range(5):
        cell = NeighbourIndex(centroids).search(points, 1, workers)[0].ravel()
        sizes = np.bincount(cell, minlength=n_cells)
        mean = sparse.csr_array((1 / sizes[cell], (cell, np.arange(len(points)))), dtype=np.float32)
        filled = np.flatnonzero(sizes)
        centroids[filled] = (mean @ points)[filled]
    return NeighbourIndex(centroids)


@kernel
def _scan(
    queries: np.ndarray,
    by_cell: np.ndarray,
    bounds: np.ndarray,
    cells: Cells,
    excluded: Adjacency,
    best: np.ndarray,
    scores: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Compare each cell c with the queries `by_cell[bounds[c]:bounds[c + 1]]`, four at a time."""
    n_components = queries.shape[1]
    for c in range(len(bounds) - 1):
        last = bounds[c + 1] - 1
        for first_tile in range(cells.bounds[c], cells.bounds[c + 1], _TILES_IN_CACHE):
            for q in range(bounds[c], bounds[c + 1], 4):
                i0, i1 = by_cell[q], by_cell[min(q + 1, last)]
                i2, i3 = by_cell[min(q + 2, last)], by_cell[min(q + 3, last)]
                for t in range(first_tile, min(first_tile + _TILES_IN_CACHE, cells.bounds[c + 1])):
                    d0 = d1 = d2 = d3 = 0 * load(scratch, 0, 0)
                    for j in range(np.uint64(n_components)):
                        v = load(cells.tiles, np.uint64(t * n_components) + j, 0)
                        g0, g1 = queries[i0, j] - v, queries[i1, j] - v
                        g2, g3 = queries[i2, j] - v, queries[i3, j] - v
                        d0, d1, d2, d3 = d0 + g0 * g0, d1 + g1 * g1, d2 + g2 * g2, d3 + g3 * g3
                    for k in range(min(4, last + 1 - q)):
                        d = d0 if k == 0 else d1 if k == 1 else d2 if k == 2 else d3
                        if -smallest(d) > scores[by_cell[q + k], -1]:
                            store(scratch, 0, 0, d)
                            _offer_tile(by_cell[q + k], t, cells, excluded, best, scores, scratch)


@inline
def _offer_tile(
    i: int,
    t: int,
    cells: Cells,
    excluded: Adjacency,
    best: np.ndarray,
    scores: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Offer query i the candidates of tile t, and set `distances` back to zero."""
    for j in range(SIMD_WIDTH):
        score, distances[0, j] = -distances[0, j], 0
        if score > scores[i, -1] and position(excluded, i, cells.ids[t, j]) < 0:
            offer(best, scores, i, cells.ids[t, j], score)
