"""Running cells on this machine's cores or on a Dask cluster, and keeping each as it ends."""

from __future__ import annotations

import json
import logging
import time
import traceback
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from tne_numba.errors import InputError, require
from tne_numba.evaluation.trial import Result
from tne_numba.io.atomic import replacing
from tne_numba.reproduce.cell import Cell, Outcome, run_cell

log = logging.getLogger("tne_numba")
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_KILLED = "it killed its worker, perhaps for lack of memory"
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
        ordered = _ordered(waiting)
        ending = _locally(ordered, n_jobs) if scheduler is None else _on_dask(ordered, scheduler)
        with closing(ending):
            for outcome in _shown(ending, waiting, verbose):
                outcomes[outcome.key] = outcome
                _keep(outcome, waiting[outcome.key], folder)
    return [outcomes[key] for key in keys]


def last_line(error: str) -> str:
    """The message at the end of a traceback."""
    return error.strip().splitlines()[-1]


def _keep(outcome: Outcome, cell: Cell, folder: Path) -> None:
    if outcome.error:
        log.warning("failed: %s: %s", cell, last_line(outcome.error))
        return
    with replacing(folder / f"{outcome.key}.json") as file:
        file.write(json.dumps(outcome.results).encode())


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


def _locally(cells: dict[str, Cell], n_jobs: int) -> Generator[Outcome, None, None]:
    """Run through joblib. When a process dies, the cells under way are tried one at a time."""

    def parallel(chosen: dict[str, Cell]) -> Iterator[Outcome]:
        jobs = (joblib.delayed(run_cell)(cell, key) for key, cell in chosen.items())
        return joblib.Parallel(n_jobs, batch_size=1, return_as="generator_unordered")(jobs)

    waiting = dict(cells)
    while waiting:
        try:
            for outcome in parallel(dict(waiting)):
                del waiting[outcome.key]
                yield outcome
        except BrokenExecutor:
            log.warning("a worker died; trying its cells one at a time")
            for key in list(waiting)[: joblib.effective_n_jobs(n_jobs)]:
                try:
                    yield from parallel({key: waiting.pop(key)})
                except BrokenExecutor:
                    yield Outcome(key, [], _KILLED)


def _on_dask(cells: dict[str, Cell], address: str) -> Generator[Outcome, None, None]:
    """Run on a cluster, whose scheduler hands a dead worker's cells to others a few times."""
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            log.warning("waiting for a worker to join %s", address)
        suspects = []  # Dask blames all that a dead worker held, so each is tried again alone
        for outcome in _submit(client, cells):
            if outcome.error == _KILLED:
                suspects.append(outcome.key)
            else:
                yield outcome
        for key in suspects:
            yield from _submit(client, {key: cells[key]})


def _submit(client: Any, cells: dict[str, Cell]) -> Iterator[Outcome]:
    distributed = require("distributed", "dask")
    keys = {
        client.submit(run_cell, cell, key, priority=-place, pure=False): key
        for place, (key, cell) in enumerate(cells.items())
    }
    for future in distributed.as_completed(keys, loop=client.loop):
        try:
            yield future.result()
        except distributed.KilledWorker:
            yield Outcome(keys[future], [], _KILLED)
        except Exception:  # the worker lacks the package, say, or the scheduler is gone
            yield Outcome(keys[future], [], traceback.format_exc())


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
