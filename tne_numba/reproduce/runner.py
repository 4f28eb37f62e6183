"""Running cells on this machine's cores or on a Dask cluster, and keeping each as it ends."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import joblib
from tqdm import tqdm

from tne_numba.errors import InputError, require
from tne_numba.evaluation.trial import Result
from tne_numba.io.atomic import replacing
from tne_numba.reproduce.cell import Cell, Outcome, run_cell

log = logging.getLogger("tne_numba")
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_NOTICE_SECONDS = 30  # between lines of progress, where there is no terminal for a bar


def run_cells(
    cells: list[Cell],
    folder: Path,
    n_jobs: int = -1,
    scheduler: str | None = None,
    verbose: bool = False,
) -> list[Outcome]:
    """Each cell's outcome. Cells already in `folder` are not run again; failed ones are."""
    folder.mkdir(parents=True, exist_ok=True)
    keys = [cell.key for cell in cells]
    outcomes = {key: found for key in keys if (found := _read(folder, key))}
    waiting = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in outcomes}
    log.info("%d cells to run, %d kept from an earlier run", len(waiting), len(outcomes))
    if waiting:
        with _backend(n_jobs, scheduler) as deaths:
            for outcome in _shown(_survive(_ordered(waiting), deaths), waiting, verbose):
                outcomes[outcome.key] = outcome
                if outcome.error:
                    log.warning("failed: %s: %s", waiting[outcome.key], last_line(outcome.error))
                else:
                    with replacing(folder / f"{outcome.key}.json") as file:
                        file.write(json.dumps(outcome.results).encode())
    return [outcomes[key] for key in keys]


def last_line(error: str) -> str:
    """The message at the end of a traceback."""
    return error.strip().splitlines()[-1]


def _read(folder: Path, key: str) -> Outcome | None:
    with suppress(OSError, ValueError, TypeError):  # a missing or damaged cell is run anew
        rows = json.loads((folder / f"{key}.json").read_bytes())
        return Outcome(key, [Result(*row) for row in rows])
    return None


def _ordered(cells: dict[str, Cell]) -> dict[str, Cell]:
    """Longest first, so that no worker is left alone at the end.

    Ahead of all goes the shortest cell of each estimator: no two workers then compile the same
    kernels, and a broken method shows at once.
    """
    longest = sorted(cells, key=lambda key: -cells[key].cost)
    shortest = {type(cells[key].model): key for key in longest}
    return {key: cells[key] for key in (*shortest.values(), *longest)}


@contextmanager
def _backend(n_jobs: int, scheduler: str | None) -> Iterator[type[Exception]]:
    """Point joblib at the workers, and give the error by which it tells that one has died."""
    if scheduler is None:
        with joblib.parallel_config("loky", n_jobs=n_jobs, inner_max_num_threads=1):
            yield BrokenExecutor
        return
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(scheduler)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        if not client.nthreads():
            log.warning("waiting for a worker to join %s", scheduler)
            client.wait_for_workers(1)
        with joblib.parallel_config("dask", n_jobs=max(2, sum(client.nthreads().values()))):
            yield distributed.KilledWorker


def _survive(cells: dict[str, Cell], deaths: type[Exception]) -> Iterator[Outcome]:
    """Run all cells. When a worker dies, those that were under way are tried one at a time."""
    waiting = dict(cells)
    while waiting:
        try:
            for outcome in _parallel(dict(waiting)):
                del waiting[outcome.key]
                yield outcome
        except deaths:
            log.warning("a worker died; trying its cells one at a time")
            for key in list(waiting)[: joblib.effective_n_jobs(None)]:
                try:
                    yield from _parallel({key: waiting.pop(key)})
                except deaths:
                    yield Outcome(key, [], "it killed its worker, perhaps for lack of memory")


def _parallel(cells: dict[str, Cell]) -> Iterator[Outcome]:
    jobs = (joblib.delayed(run_cell)(cell, key) for key, cell in cells.items())
    return joblib.Parallel(batch_size=1, return_as="generator_unordered")(jobs)


def _shown(outcomes: Iterator[Outcome], cells: dict[str, Cell], verbose: bool) -> Iterator[Outcome]:
    """Pass the outcomes on, and show the share of the expected work that is done."""
    shares = {key: cell.cost + 0.1 for key, cell in cells.items()}
    total, done, noticed = sum(shares.values()), 0.0, time.monotonic()
    hidden = None if verbose else True  # None: shown on a terminal
    with tqdm(desc="reproducing", total=total + 1e-6, bar_format=_BAR, disable=hidden) as bar:
        for count, outcome in enumerate(outcomes, 1):
            yield outcome
            done += shares[outcome.key]
            bar.set_postfix_str(f"{count}/{len(cells)} {cells[outcome.key]}", refresh=False)
            bar.update(shares[outcome.key])
            if verbose and bar.disable and time.monotonic() > noticed + _NOTICE_SECONDS:
                log.info(
                    "%d of %d cells, %.0f%% of the work", count, len(cells), 100 * done / total
                )
                noticed = time.monotonic()
