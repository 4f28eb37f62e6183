"""The two orders in which snapshots are trained: causal, and retrospective as published."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from tne_numba.bidne.growth import Growth, count_growth
from tne_numba.bidne.objective import Anchors, Shared, SnapshotObjective
from tne_numba.bidne.partitions import Partitions
from tne_numba.bidne.sampling import (
    SnapshotData,
    SnapshotGraph,
    memory_length,
    snapshot_data,
    snapshot_graph,
)
from tne_numba.bidne.settings import Settings
from tne_numba.engine.random import derive
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.trainer import Epoch, Trainer
from tne_numba.graph.snapshots import Snapshots

_COMMUNITIES, _SAMPLES, _VECTORS, _THETA, _EPOCHS = range(5)  # what each seed is for
_START_NORM = 0.3  # of a new node's random vector: short, so that its edges place it


class Trained(NamedTuple):
    """What is kept of one snapshot. Causal training can go on from any of these."""

    vectors: np.ndarray  # of its active nodes
    community: np.ndarray  # likewise
    losses: np.ndarray  # of each epoch
    theta: np.ndarray  # as it stood afterwards
    law: np.ndarray  # log φ, ω and ε, likewise


def auto_epochs(n_samples: int, new_share: float) -> int:
    """Many epochs for a small snapshot and few for a large one; twice that if all nodes are new."""
    return int((1 + new_share**2) * np.clip(16 * (3e5 / max(n_samples, 1)) ** 0.3, 5, 30))


class Training:
    """One run of `fit` or `partial_fit`.

    Args:
        done: The first snapshots, which are trained already and stay as they are.
        earlier: The growth law that they were trained with.
    """

    def __init__(
        self,
        graphs: Snapshots,
        partitions: Partitions,
        settings: Settings,
        trainer: Trainer,
        done: list[Trained],
        earlier: Growth | None,
    ) -> None:
        self.graphs, self.partitions, self.settings = graphs, partitions, settings
        self.trainer, self.done, self.earlier = trainer, list(done), earlier
        self.layout = settings.layout
        self._graphs: dict[int, Future[SnapshotGraph]] = {}

    def run(self) -> tuple[list[Trained], Growth]:
        """Train the remaining snapshots."""
        logarithmic = self.settings.growth_loss == "log"
        counting = self.trainer.submit(count_growth, self.graphs, logarithmic)
        prepared = self._snapshot_data(self._prepare(len(self.done)))
        theta = self.layout.random(1, self._seed(_THETA), 1.0)
        common = Shared(theta, counting.result())
        if self.done and self.earlier:
            kept = len(self.done) - 1
            common.theta = self.layout.widen(self.done[-1].theta[None])
            common.growth.law = self.done[-1].law
            common.growth.edges[:kept] = self.earlier.edges[:kept]
            common.growth.affinity[:kept] = self.earlier.affinity[:kept]
        (self._causal if self.settings.causal else self._retrospective)(prepared, common)
        return self.done, common.growth

    def _causal(self, prepared: Iterator[SnapshotData], common: Shared) -> None:
        """Each snapshot in turn starts from the vectors before it, and is never touched again."""
        graphs = self.graphs
        latest = self.layout.random(graphs.events.n_nodes, self._seed(_VECTORS), _START_NORM)
        for a, trained in enumerate(self.done):
            latest[graphs.active(a)] = self.layout.widen(trained.vectors)
        with self.trainer.progress(len(graphs) - len(self.done), "snapshots") as bar:
            for a, data in enumerate(prepared, len(self.done)):
                self._advance(a, data, latest, common)
                bar.update()

    def _advance(self, a: int, data: SnapshotData, latest: np.ndarray, common: Shared) -> None:
        """Train snapshot a from each node's `latest` vector, and bring those up to date."""
        vectors = zero_rows(len(data.nodes), latest.shape[1])
        latest.take(data.nodes, axis=0, out=vectors, mode="clip")
        active = self.graphs.active(a)
        returning = active[: np.searchsorted(active, self.graphs.n_seen[a - 1]) if a else 0]
        anchors = Anchors(latest, returning)
        objective = SnapshotObjective(data, vectors, anchors, common, a - 1, self.settings)
        trainer, seed = self.trainer, self._seed(_EPOCHS, a)
        losses = trainer.run_epochs(
            lambda epoch: objective.run_epoch(trainer, epoch, derive(seed, epoch.number)),
            self._n_epochs(data.schedule.n_samples, 1 - len(returning) / max(len(active), 1)),
            self.settings.learning_rate,
            progress=False,
        )
        objective.measure_growth()
        latest[active] = vectors[: len(active)]
        self._record(objective, losses)

    def _retrospective(self, prepared: Iterator[SnapshotData], common: Shared) -> None:
        """Each snapshot starts from random vectors, and each epoch goes through them all."""
        settings, objectives = self.settings, []
        for a, data in enumerate(prepared):
            vectors = self.layout.random(len(data.nodes), self._seed(_VECTORS, a), _START_NORM)
            free = Anchors(vectors, data.nodes[:0])
            objectives.append(SnapshotObjective(data, vectors, free, common, a, settings))
        curves: list[list[float]] = [[] for _ in objectives]

        def run_epoch(epoch: Epoch) -> float:
            for a, objective in enumerate(objectives):
                seed = derive(self._seed(_EPOCHS, a, epoch.number), 0)
                curves[a].append(objective.run_epoch(self.trainer, epoch, seed))
                objective.measure_growth()
            return sum(curve[-1] for curve in curves)

        n_epochs = self._n_epochs(max(each.data.schedule.n_samples for each in objectives), 1)
        self.trainer.run_epochs(run_epoch, n_epochs, settings.learning_rate)
        for objective, curve in zip(objectives, curves, strict=True):
            self._record(objective, np.array(curve))

    def _record(self, objective: SnapshotObjective, losses: np.ndarray) -> None:
        pairs, common = objective.data.pairs, objective.common
        vectors = self.layout.narrow(objective.vectors[: pairs.n_active])
        community, theta = (
            pairs.community[: pairs.n_active].copy(),
            self.layout.narrow(common.theta),
        )
        self.done.append(Trained(vectors, community, losses, theta[0], common.growth.law))

    def _n_epochs(self, n_samples: int, new_share: float) -> int:
        """An empty snapshot needs one epoch."""
        n_epochs = self.settings.n_epochs
        count = auto_epochs(n_samples, new_share) if isinstance(n_epochs, str) else n_epochs
        return count if n_samples else 1

    def _snapshot_data(self, upcoming: Future[SnapshotData]) -> Iterator[SnapshotData]:
        """The training data in order. The next one is prepared while each is trained."""
        for a in range(len(self.done) + 1, len(self.graphs)):
            data = upcoming.result()
            upcoming = self._prepare(a)
            yield data
        yield upcoming.result()

    def _prepare(self, a: int) -> Future[SnapshotData]:
        settings = self.settings
        first = max(a - memory_length(settings), 0)
        last = min(a + (not settings.causal), len(self.graphs) - 1)
        graphs = self._graphs = {
            b: self._graphs.get(b) or self.trainer.submit(self._graph, b)
            for b in range(first, last + 1)
        }

        def build() -> SnapshotData:
            past = [graphs[b].result() for b in range(a, first - 1, -1)]
            step = (graphs[last - 1].result(), graphs[last].result()) if last > first else None
            n_seen = int(self.graphs.n_seen[a])
            return snapshot_data(past, step, n_seen, settings, self._seed(_SAMPLES, a))

        return self.trainer.submit(build)

    def _graph(self, a: int) -> SnapshotGraph:
        nodes, graph = self.graphs.active(a), self.graphs.local(a)
        if a < len(self.done):
            community = self.done[a].community
        else:
            community = self.partitions.find(a, nodes, graph, self._seed(_COMMUNITIES, a))
        return snapshot_graph(nodes, graph, community)

    def _seed(self, *labels: int) -> int:
        return derive(self.trainer.seed, *labels)
