"""The epoch driver: threads, the falling rate, progress, and the check for divergence."""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any

import numpy as np
from tqdm import tqdm

from tne_numba.engine.random import derive
from tne_numba.engine.schedule import Batch, Epoch, Schedule
from tne_numba.engine.workers import Workers
from tne_numba.errors import TrainingError


class Objective:
    """What a model gives the engine: one SGD step on a batch.

    Attributes:
        shared: The float64 parameters that belong to no node. Each part of the nodes carries a
            copy; a block starts from the mean of its two parts' copies and hands its result to
            both. After an epoch this is the mean of all copies.
    """

    shared = np.empty(0)

    def step(self, batch: Batch, rate: float, shared: np.ndarray) -> float:
        """Move the batch's nodes and `shared` down the gradient; return the summed loss.

        Runs on any thread. It must neither read nor write a row that another block may write.
        """
        raise NotImplementedError

    def settle(self, workers: Workers) -> None:
        """Do what had to wait for the epoch's end. No step runs meanwhile."""


class Trainer(Workers):
    """Runs objectives on its threads, with a progress bar if `verbose`. A context manager."""

    def __init__(self, seed: int = 0, n_jobs: int | None = 1, verbose: bool = False) -> None:
        super().__init__(n_jobs)
        self.seed, self.verbose = seed, verbose

    def progress(self, total: int, unit: str = "samples") -> Any:
        """A tqdm bar on standard error, silent unless `verbose`."""
        return tqdm(
            total=total,
            desc="training",
            unit=f" {unit}",
            unit_scale=total > 9999,
            disable=not self.verbose,
            delay=0.5,
        )

    def train(
        self,
        objective: Objective,
        schedule: Schedule,
        n_epochs: int,
        rate: float,
        *,
        final_rate: float = 0.0,
        batch_size: int = 8192,
        seed: int | None = None,
        progress: Any = None,
    ) -> np.ndarray:
        """Run SGD with the rate falling linearly; return each epoch's mean loss a sample.

        A model that calls this many times gives each call its own `seed`, and may pass one
        `progress` bar of samples to them all.
        """
        seed = self.seed if seed is None else seed
        bar = self.progress(n_epochs * schedule.n_samples) if progress is None else progress
        rates = np.linspace(rate, final_rate, n_epochs + 1)
        losses = np.zeros(n_epochs)
        try:
            upcoming = self.submit(Epoch, schedule, derive(seed, 0))
            for number in range(n_epochs):
                run = _EpochRun(self, objective, upcoming.result(), *rates[number : number + 2])
                blocks = run.start(batch_size, bar)
                if number + 1 < n_epochs:  # queued last, to fill the threads' idle end
                    upcoming = self.submit(Epoch, schedule, derive(seed, number + 1))
                losses[number] = run.finish(blocks) / max(schedule.n_samples, 1)
                objective.settle(self)
                ensure_finite(losses[number], objective.shared)
        finally:
            if progress is None:
                bar.close()
        return losses


class _EpochRun:
    """An epoch's blocks. Each waits only for the last blocks that used its two parts."""

    def __init__(
        self, workers: Workers, objective: Objective, epoch: Epoch, rate: float, final_rate: float
    ) -> None:
        self.workers, self.objective, self.epoch = workers, objective, epoch
        self.rate = float(rate)
        self.slope = float(final_rate - rate) / max(epoch.schedule.n_samples, 1)
        self.copies = [objective.shared] * epoch.schedule.n_parts

    def start(self, batch_size: int, bar: Any) -> list[Future[float]]:
        latest: dict[int, Future[float]] = {}
        tasks = []
        for block, parts in enumerate(self.epoch.schedule.blocks):
            before = [latest[part] for part in parts if part in latest]
            tasks.append(self.workers.submit(self._block, block, before, batch_size, bar))
            latest.update(dict.fromkeys(parts, tasks[-1]))
        return tasks

    def finish(self, tasks: list[Future[float]]) -> float:
        tasks[-1].result()  # sleep through the epoch: waking for each block would take a core
        loss = sum(task.result() for task in tasks)
        self.objective.shared = np.mean(self.copies, axis=0)
        return loss

    def _block(self, block: int, before: list[Future[float]], batch_size: int, bar: Any) -> float:
        stretches = self.epoch.batches(block, batch_size)
        for task in before:
            task.result()
        first, second = self.epoch.schedule.blocks[block]
        shared = (self.copies[first] + self.copies[second]) / 2
        loss = 0.0
        for start, stop in stretches:
            if self.workers.stopping.is_set():
                break
            batch = self.epoch.batch(block, start, stop)
            loss += self.objective.step(batch, self.rate + self.slope * start, shared)
            with bar.get_lock():
                bar.update(stop - start)
        self.copies[first] = self.copies[second] = shared
        return loss


def ensure_finite(*values: Any) -> None:
    """Raise unless every number in `values` is finite."""
    if not all(np.isfinite(value).all() for value in values):
        raise TrainingError("training diverged to non-finite numbers: lower learning_rate")
