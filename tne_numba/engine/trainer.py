"""The epoch loop: learning-rate decay, threads, progress, convergence and divergence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from tne_numba.engine.random import derive
from tne_numba.engine.schedule import Batch, Partition, Schedule
from tne_numba.engine.workers import Workers
from tne_numba.errors import TrainingError

_MIN_EPOCHS = 20  # before the loss curve is long enough to judge
_MAX_PREFETCHED = 2 * 10**7  # samples; past that, a second partition costs too much memory


class Objective:
    """What a model gives the engine: one SGD step on a batch.

    Attributes:
        shared: The float64 parameters that belong to no node. Each part of the nodes carries a
            copy; a block starts from the mean of its two parts' copies and gives its result to
            both. After an epoch this is the mean of all copies.
    """

    shared = np.empty(0)

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        """Move the batch's nodes and `shared` down the gradient; return the summed loss.

        Runs on any thread. It must neither read nor write a row that another block may write.
        """
        raise NotImplementedError

    def end_epoch(self, workers: Workers) -> None:
        """Do what had to wait for the epoch's end, such as deferred updates. No step runs."""


class Epoch(NamedTuple):
    """An epoch's number, and the learning rates at its start and its end."""

    number: int
    first_rate: float
    last_rate: float


class Trainer(Workers):
    """Trains objectives on its threads, with a progress bar if `verbose`. A context manager."""

    def __init__(self, seed: int = 0, n_jobs: int | None = 1, verbose: bool = False) -> None:
        super().__init__(n_jobs)
        self.seed, self.verbose = seed, verbose

    def progress(self, steps: int, unit: str) -> Any:
        """A tqdm bar over that many steps on standard error, silent unless `verbose`."""
        silent = not self.verbose
        return tqdm(range(steps), desc="training", unit=f" {unit}", disable=silent, delay=0.5)

    def run_epochs(
        self,
        run_epoch: Callable[[Epoch], float],
        n_epochs: int,
        learning_rate: float,
        *,
        final_learning_rate: float = 0.0,
        tol: float | None = None,
        progress: bool = True,
    ) -> np.ndarray:
        """The epoch loop of every model. `run_epoch` trains one epoch and returns its mean loss.

        The learning rate decays linearly to `final_learning_rate`. With `tol`, training stops
        before `n_epochs` once the loss has `converged`. Returns the loss of each epoch.
        """
        rates = np.linspace(learning_rate, final_learning_rate, n_epochs + 1).tolist()
        losses: list[float] = []
        for number in self.progress(n_epochs, "epochs") if progress else range(n_epochs):
            losses.append(run_epoch(Epoch(number, rates[number], rates[number + 1])))
            ensure_finite(losses[-1])
            if tol is not None and converged(losses, tol):
                break
        return np.array(losses, dtype=np.float64)

    def train(
        self,
        objective: Objective,
        schedule: Schedule,
        n_epochs: int,
        learning_rate: float,
        *,
        batch_size: int = 8192,
        seed: int | None = None,
        **options: Any,
    ) -> np.ndarray:
        """SGD on one objective and one schedule: `run_epochs`, whose `options` it takes.

        A model that calls this many times gives each call its own `seed`.
        """
        seed = self.seed if seed is None else seed
        upcoming: list[Future[Partition]] = []

        def partition_for(number: int) -> Partition:
            return Partition(schedule, derive(seed, number))

        def run_epoch(epoch: Epoch) -> float:
            partition = upcoming.pop().result() if upcoming else partition_for(epoch.number)
            blocks = SgdPass(self, objective, partition, epoch, batch_size)
            if epoch.number + 1 < n_epochs and schedule.n_samples <= _MAX_PREFETCHED:
                # Queued last, to fill the threads' idle end.
                upcoming.append(self.submit(partition_for, epoch.number + 1))
            return blocks.finish() / max(schedule.n_samples, 1)

        return self.run_epochs(run_epoch, n_epochs, learning_rate, **options)

    def sgd_pass(
        self, objective: Objective, partition: Partition, epoch: Epoch, batch_size: int = 8192
    ) -> float:
        """One pass over the samples, then `end_epoch`; returns the summed loss.

        For a `run_epoch` that has several objectives, or draws new samples each time.
        """
        return SgdPass(self, objective, partition, epoch, batch_size).finish()


class SgdPass:
    """The blocks of one pass, queued. Each waits only for the last blocks that used its parts."""

    def __init__(
        self,
        workers: Workers,
        objective: Objective,
        partition: Partition,
        epoch: Epoch,
        batch_size: int,
    ) -> None:
        schedule = partition.schedule
        self.workers, self.objective, self.partition = workers, objective, partition
        self.first_rate, self.batch_size = epoch.first_rate, batch_size
        self.rate_per_sample = (epoch.last_rate - epoch.first_rate) / max(schedule.n_samples, 1)
        self.copies = [objective.shared] * schedule.n_parts
        self.tasks: list[Future[float]] = []
        latest: dict[int, Future[float]] = {}
        for block, parts in enumerate(schedule.blocks):
            before = [latest[part] for part in parts if part in latest]
            self.tasks.append(workers.submit(self._run, block, before))
            latest.update(dict.fromkeys(parts, self.tasks[-1]))

    def finish(self) -> float:
        """Wait for the blocks, call `end_epoch`, and return the summed loss."""
        self.tasks[-1].result()  # sleep through the pass: waking for each block would take a core
        loss = sum(task.result() for task in self.tasks)
        self.objective.shared = np.mean(self.copies, axis=0)
        self.objective.end_epoch(self.workers)
        ensure_finite(self.objective.shared)
        return loss

    def _run(self, block: int, before: list[Future[float]]) -> float:
        ranges = self.partition.batches(block, self.batch_size)
        for task in before:
            task.result()
        first, second = self.partition.schedule.blocks[block]
        shared = (self.copies[first] + self.copies[second]) / 2
        loss = 0.0
        for start, stop in ranges:
            if self.workers.stopping.is_set():
                break
            batch = self.partition.batch(block, start, stop)
            learning_rate = self.first_rate + self.rate_per_sample * start
            loss += self.objective.step(batch, learning_rate, shared)
        self.copies[first] = self.copies[second] = shared
        return loss


def converged(losses: Sequence[float] | np.ndarray, tol: float) -> bool:
    """Whether the last quarter of the epochs brought less than `tol` of the loss's whole fall.

    Quarters are compared by their means, so sampling noise does not end training. Nor does the
    plateau at a start near zero, since the loss must first have fallen by a hundredth.
    """
    if len(losses) < _MIN_EPOCHS:
        return False
    quarter = len(losses) // 4
    before, last = np.mean(losses[-2 * quarter : -quarter]), np.mean(losses[-quarter:])
    fall = losses[0] - last
    return bool(fall > 0.01 * abs(losses[0]) and before - last < tol * fall)


def ensure_finite(*values: Any) -> None:
    """Raise unless every number in `values` is finite."""
    if not all(np.isfinite(value).all() for value in values):
        raise TrainingError("training diverged to non-finite numbers: lower learning_rate")
