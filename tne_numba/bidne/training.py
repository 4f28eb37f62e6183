"""The two orders in which snapshots are trained: causal, and retrospective as published."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from tne_numba.bidne.growth import Growth, count_growth
from tne_numba.bidne.objective import Anchors, Shared, SnapshotObjective
from tne_numba.bidne.partitions import Partitions
from tne_numba.bidne.scene import Layer, Scene, build_scene, layer, memory_length
from tne_numba.bidne.settings import Settings
from tne_numba.engine.random import derive
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.trainer import Trainer
from tne_numba.graph.snapshots import Snapshots

_COMMUNITIES, _SCENE, _VECTORS, _THETA, _EPOCHS = range(5)  # what each seed is for
_START_LENGTH = 0.3  # of a new node's random vector: short, so that its edges place it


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
        self.bands = settings.bands
        self._layers: dict[int, Future[Layer]] = {}

    def run(self) -> tuple[list[Trained], Growth]:
        """Train the remaining snapshots."""
        logarithmic = self.settings.growth_loss == "log"
        counting = self.trainer.submit(count_growth, self.graphs, logarithmic)
        scenes = self._scenes(self._prepare(len(self.done)))
        theta = self.bands.random(1, self._seed(_THETA), 1.0)
        common = Shared(theta, counting.result())
        if self.done and self.earlier:
            kept = len(self.done) - 1
            common.theta = self.bands.widen(self.done[-1].theta[None])
            common.growth.law = self.done[-1].law
            common.growth.edges[:kept] = self.earlier.edges[:kept]
            common.growth.affinity[:kept] = self.earlier.affinity[:kept]
        (self._causal if self.settings.causal else self._retrospective)(scenes, common)
        return self.done, common.growth

    def _causal(self, scenes: Iterator[Scene], common: Shared) -> None:
        """Each snapshot in turn starts from the vectors before it, and is never touched again."""
        graphs = self.graphs
        latest = self.bands.random(graphs.events.n_nodes, self._seed(_VECTORS), _START_LENGTH)
        for a, trained in enumerate(self.done):
            latest[graphs.active(a)] = self.bands.widen(trained.vectors)
        with self.trainer.progress(len(graphs) - len(self.done), "snapshots") as bar:
            for a, scene in enumerate(scenes, len(self.done)):
                self._advance(a, scene, latest, common)
                bar.update()

    def _advance(self, a: int, scene: Scene, latest: np.ndarray, common: Shared) -> None:
        """Train snapshot a from each node's `latest` vector, and bring those up to date."""
        vectors = zero_rows(len(scene.nodes), latest.shape[1])
        latest.take(scene.nodes, axis=0, out=vectors, mode="clip")
        active = self.graphs.active(a)
        returning = active[: np.searchsorted(active, self.graphs.n_seen[a - 1]) if a else 0]
        anchors = Anchors(latest, returning)
        objective = SnapshotObjective(scene, vectors, anchors, common, a - 1, self.settings)
        rates = self._rates(scene.schedule.n_samples, 1 - len(returning) / max(len(active), 1))
        losses = objective.run(self.trainer, rates, self._seed(_EPOCHS, a))
        latest[active] = vectors[: len(active)]
        self._record(objective, losses)

    def _retrospective(self, scenes: Iterator[Scene], common: Shared) -> None:
        """Each snapshot starts from random vectors, and each epoch goes through them all."""
        settings, objectives = self.settings, []
        for a, scene in enumerate(scenes):
            vectors = self.bands.random(len(scene.nodes), self._seed(_VECTORS, a), _START_LENGTH)
            free = Anchors(vectors, scene.nodes[:0])
            objectives.append(SnapshotObjective(scene, vectors, free, common, a, settings))
        rates = self._rates(max(each.scene.schedule.n_samples for each in objectives), 1)
        losses = np.zeros((len(objectives), len(rates) - 1))
        with self.trainer.progress(losses.shape[1], "epochs") as bar:
            for epoch in range(losses.shape[1]):
                for a, objective in enumerate(objectives):
                    seed, ends = self._seed(_EPOCHS, a, epoch), rates[epoch : epoch + 2]
                    losses[a, epoch : epoch + 1] = objective.run(self.trainer, ends, seed)
                bar.update()
        for objective, curve in zip(objectives, losses, strict=True):
            self._record(objective, curve)

    def _record(self, objective: SnapshotObjective, losses: np.ndarray) -> None:
        pairs, common = objective.scene.pairs, objective.common
        vectors = self.bands.narrow(objective.vectors[: pairs.n_moving])
        community, theta = pairs.community[: pairs.n_moving].copy(), self.bands.narrow(common.theta)
        self.done.append(Trained(vectors, community, losses, theta[0], common.growth.law))

    def _rates(self, n_samples: int, new_share: float) -> np.ndarray:
        """The rate at each epoch's start, and the final 0. An empty snapshot needs one epoch."""
        n_epochs = self.settings.n_epochs
        count = auto_epochs(n_samples, new_share) if isinstance(n_epochs, str) else n_epochs
        return np.linspace(self.settings.learning_rate, 0, (count if n_samples else 1) + 1)

    def _scenes(self, upcoming: Future[Scene]) -> Iterator[Scene]:
        """The scenes in order. The next one is prepared while each is trained."""
        for a in range(len(self.done) + 1, len(self.graphs)):
            scene = upcoming.result()
            upcoming = self._prepare(a)
            yield scene
        yield upcoming.result()

    def _prepare(self, a: int) -> Future[Scene]:
        settings = self.settings
        first = max(a - memory_length(settings), 0)
        last = min(a + (not settings.causal), len(self.graphs) - 1)
        layers = self._layers = {
            b: self._layers.get(b) or self.trainer.submit(self._layer, b)
            for b in range(first, last + 1)
        }

        def build() -> Scene:
            past = [layers[b].result() for b in range(a, first - 1, -1)]
            step = (layers[last - 1].result(), layers[last].result()) if last > first else None
            n_seen = int(self.graphs.n_seen[a])
            return build_scene(past, step, n_seen, settings, self._seed(_SCENE, a))

        return self.trainer.submit(build)

    def _layer(self, a: int) -> Layer:
        nodes, graph = self.graphs.active(a), self.graphs.local(a)
        if a < len(self.done):
            community = self.done[a].community
        else:
            community = self.partitions.find(a, nodes, graph, self._seed(_COMMUNITIES, a))
        return layer(nodes, graph, community)

    def _seed(self, *labels: int) -> int:
        return derive(self.trainer.seed, *labels)
