"""The two orders in which snapshots are trained: causal, and retrospective as published."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.bidne.growth import Growth, count_growth
from tne_numba.bidne.objective import Previous, Shared, SnapshotObjective
from tne_numba.bidne.partitions import Finder
from tne_numba.bidne.sampling import SnapshotData, training_data
from tne_numba.bidne.settings import Settings
from tne_numba.engine.convergence import run_to_convergence
from tne_numba.engine.random import derive, random_rows
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.trainer import Epoch, Trainer
from tne_numba.engine.workers import Workers
from tne_numba.graph.snapshots import Snapshots
from tne_numba.io.disk_array import DiskArray

_SAMPLES, _VECTORS, _THETA, _EPOCHS = range(1, 5)  # what each seed is for
_START_NORM = 0.3  # of a new node's random vector: short, so that its edges place it
_MIN_THREADED_EVENTS = 2000  # a snapshot with fewer is trained sooner than a thread wakes
_MAX_EPOCH_PAIRS = 400_000  # short passes are grouped into epochs of up to this many pairs
_DECAY_LENGTH = 2.0  # see `run_to_convergence`
# Beyond the first size, the vectors of snapshots of the second size wait in temporary files.
_MAX_HELD_BYTES, _MIN_FILE_BYTES = 2**28, 2**25


class Trained(NamedTuple):
    """What is kept of one snapshot. Causal training can go on from any of these."""

    vectors: Any  # of its active nodes: an array, or a `DiskArray`
    community: np.ndarray  # likewise
    losses: np.ndarray  # of each epoch
    theta: np.ndarray  # as it stood afterwards
    law: np.ndarray  # log φ, ω and ε, likewise


def plan_epochs(data: SnapshotData, new_share: float, settings: Settings) -> tuple[int, int]:
    """The number of epochs, and how many times an epoch takes each pair.

    "auto" makes many passes over a small snapshot and few over a large one, and twice as many if
    all nodes are new. Short passes are grouped into epochs, since each epoch has a fixed cost.
    """
    if not isinstance(settings.n_epochs, str) or not data.n_edges:
        return int(settings.n_epochs) if data.n_edges else 1, 1
    size = len(data.parts[0].source)
    passes = (1 + new_share**2) * min(max(11 * (1.5e5 / size) ** 0.3, 3), 18)
    repeats = max(min(_MAX_EPOCH_PAIRS // size, int(passes // 4)), 1)
    return round(passes / repeats), repeats


def memory_needed(graphs: Snapshots, settings: Settings) -> int:
    """About how many bytes training takes at its peak, beyond the events."""
    n_nodes, row_bytes = graphs.events.n_nodes, 4 * settings.n_components
    sizes = np.diff(graphs.stretches).ravel()
    stored = np.minimum(2 * sizes, n_nodes) * row_bytes
    if not settings.causal:  # every snapshot's data and vectors are held throughout
        return int(2 * stored.sum() + 80 * sizes.sum() + n_nodes * row_bytes)
    held = max(stored[stored < _MIN_FILE_BYTES].sum(), min(stored.sum(), _MAX_HELD_BYTES))
    # The latest vectors, the rows in training and their copy; this and the next snapshot's data.
    return int(held + 3 * n_nodes * row_bytes + 220 * sizes.max() + 2 * sizes.sum())


class Training:
    """One run of `fit` or `partial_fit`.

    Args:
        done: The first snapshots, which are trained already and stay as they are.
        communities: Finds those of the snapshots after them.

    Attributes:
        converged: Whether the rule on the loss ended training; None if the epochs were fixed.
    """

    def __init__(
        self,
        graphs: Snapshots,
        done: list[Trained],
        communities: Finder,
        settings: Settings,
        trainer: Trainer,
    ) -> None:
        self.graphs, self.done, self.settings, self.trainer = graphs, list(done), settings, trainer
        self.converged: bool | None = None

        def labels(a: int, graph: sparse.csr_array) -> np.ndarray:
            return done[a].community if a < len(done) else communities(a, graph)

        self._data = training_data(graphs, labels, len(done), settings, self._seed(_SAMPLES))

    def run(self, earlier: Growth | None) -> tuple[list[Trained], Growth]:
        """Train the remaining snapshots. `earlier` is the growth law that the others had."""
        counting = self.trainer.submit(
            count_growth, self.graphs, self.settings.growth_loss == "log"
        )
        prepared = self._prepared(next(self._data, None))
        shared = Shared(self._random(1, 1.0, _THETA), counting.result())
        if self.done and earlier:
            kept = len(self.done) - 1
            shared.theta = self.settings.split(self.done[-1].theta[None])
            shared.growth.law = self.done[-1].law
            shared.growth.edges[:kept] = earlier.edges[:kept]
            shared.growth.affinity[:kept] = earlier.affinity[:kept]
        (self._causal if self.settings.causal else self._retrospective)(prepared, shared)
        return self.done, shared.growth

    def _causal(self, prepared: Iterator[SnapshotData], shared: Shared) -> None:
        """Each snapshot in turn starts from the vectors before it, and is never touched again."""
        graphs = self.graphs
        latest = self._random(graphs.events.n_nodes, _START_NORM, _VECTORS)
        for a, trained in enumerate(self.done):
            for part, rows in zip(
                latest, self.settings.split(np.asarray(trained.vectors)), strict=True
            ):
                part[graphs.active(a)] = rows
        for _ in self.trainer.progress(len(graphs) - len(self.done), "snapshots"):
            self._advance(len(self.done), next(prepared), latest, shared)

    def _advance(
        self, a: int, data: SnapshotData, latest: list[np.ndarray], shared: Shared
    ) -> None:
        """Train snapshot a from each node's `latest` vector, and bring those up to date."""
        parts = [zero_rows(len(data.nodes), part.shape[1]) for part in latest]
        for part, rows in zip(latest, parts, strict=True):
            part.take(data.nodes, axis=0, out=rows, mode="clip")
        active = self.graphs.active(a)
        returning = active[: np.searchsorted(active, self.graphs.n_seen[a - 1]) if a else 0]
        new_share = 1 - len(returning) / max(len(active), 1)
        n_epochs, repeats = plan_epochs(data, new_share, self.settings)
        previous = Previous(latest, returning)
        objective = SnapshotObjective(data, parts, previous, shared, a - 1, repeats, self.settings)
        objective.measure_growth()
        shared.growth.learn()
        objective.growth_backward()
        workers, seed = self._workers(a), self._seed(_EPOCHS, a)
        losses = self.trainer.run_epochs(
            lambda epoch: objective.run_epoch(workers, epoch, seed),
            n_epochs,
            self.settings.learning_rate,
            progress=False,
        )
        objective.measure_growth()
        shared.growth.learn()
        for part, rows in zip(latest, parts, strict=True):
            part[active] = rows[: len(active)]
        self._record(objective, losses)

    def _retrospective(self, prepared: Iterator[SnapshotData], shared: Shared) -> None:
        """Each snapshot starts from random vectors, and each epoch goes through them all."""
        settings, objectives = self.settings, []
        for a, data in enumerate(prepared):
            parts = self._random(len(data.nodes), _START_NORM, _VECTORS, a)
            free = Previous(parts, data.nodes[:0])
            objectives.append(SnapshotObjective(data, parts, free, shared, a, 1, settings))
        curves: list[list[float]] = [[] for _ in objectives]

        def run_epoch(epoch: Epoch) -> float:
            for objective in objectives:
                objective.measure_growth()
            shared.growth.learn()
            for a, objective in enumerate(objectives):
                objective.growth_backward()
                seed = self._seed(_EPOCHS, a)
                curves[a].append(objective.run_epoch(self._workers(a), epoch, seed))
            return sum(curve[-1] for curve in curves)

        if isinstance(settings.n_epochs, str):
            _, self.converged = run_to_convergence(
                self.trainer, run_epoch, settings.learning_rate, _DECAY_LENGTH
            )
        else:
            self.trainer.run_epochs(run_epoch, settings.n_epochs, settings.learning_rate)
        for objective, curve in zip(objectives, curves, strict=True):
            self._record(objective, np.array(curve))

    def _record(self, objective: SnapshotObjective, losses: np.ndarray) -> None:
        community, shared, join = objective.data.community, objective.shared, self.settings.join
        vectors, (theta,) = join(objective.parts, len(community)), join(shared.theta, 1)
        self.done.append(
            Trained(self._stored(vectors), community, losses, theta, shared.growth.law)
        )

    def _stored(self, vectors: np.ndarray) -> np.ndarray | DiskArray:
        if vectors.nbytes < _MIN_FILE_BYTES:
            return vectors
        n_rows = len(vectors) + sum(len(each.vectors) for each in self.done)
        return DiskArray(vectors) if n_rows * vectors[0].nbytes > _MAX_HELD_BYTES else vectors

    def _prepared(self, data: SnapshotData | None) -> Iterator[SnapshotData]:
        """The training data in order. Each is prepared while the one before it is trained."""
        for a in range(len(self.done), len(self.graphs)):
            upcoming = self._workers(a).submit(next, self._data, None)
            assert data is not None
            yield data
            data = upcoming.result()

    def _workers(self, a: int) -> Workers:
        first, last = self.graphs.stretches[a]
        return self.trainer if last - first >= _MIN_THREADED_EVENTS else Workers()

    def _random(self, n_rows: int, norm: float, *labels: int) -> list[np.ndarray]:
        """The parts of random vectors with about that norm."""
        whole = self.settings.n_components
        return [
            random_rows(n_rows, width, self._seed(*labels, k), norm * (width / whole) ** 0.5)
            for k, width in enumerate(self.settings.widths)
        ]

    def _seed(self, *labels: int) -> int:
        return derive(self.trainer.seed, *labels)
