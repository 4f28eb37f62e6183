"""Running cells on this machine's cores or on a Dask cluster, and keeping each as it ends."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from pathlib import Path

import joblib
from tqdm import tqdm

from tne_numba.cluster import map_chunks
from tne_numba.errors import InputError, TneError
from tne_numba.evaluation.trial import Result
from tne_numba.io.atomic import replacing
from tne_numba.reproduce.cell import Cell, Outcome, run_cell
from tne_numba.reproduce.grid import MIN_SEEDS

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
    keep_stale: bool = False,
) -> list[Outcome]:
    """Each cell's outcome. Cells already in `folder` are not run again; failed ones are.

    So are those that other code computed, unless `keep_stale` is set.
    """
    folder.mkdir(parents=True, exist_ok=True)
    keys = [cell.key for cell in cells]
    outcomes = {
        key: found
        for key, cell in zip(keys, cells, strict=True)
        if (found := _read(folder / cell.file_name)) and (keep_stale or found.key == key)
    }
    waiting = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in outcomes}
    log.info("%d cells to run, %d kept from an earlier run", len(waiting), len(outcomes))
    if waiting:
        ending = _surviving(_ordered(waiting), n_jobs, scheduler)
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
    with replacing(folder / cell.file_name) as file:
        file.write(json.dumps([outcome.key, outcome.results]).encode())


def _read(path: Path) -> Outcome | None:
    with suppress(OSError, ValueError, TypeError):  # a missing or damaged cell is run anew
        key, rows = json.loads(path.read_bytes())
        return Outcome(key, [Result(*row) for row in rows])
    return None


def _ordered(cells: dict[str, Cell]) -> dict[str, Cell]:
    """Longest first, so that no worker is left alone at the end.

    Ahead of all goes the shortest cell of each estimator: no two workers then compile the same
    kernels, and a broken method shows at once. Seeds that no verdict needs come last, so a run
    that is stopped among them can be reported with fewer seeds.
    """
    longest = sorted(cells, key=lambda key: -cells[key].cost)
    shortest = {type(cells[key].model): key for key in longest if cells[key].seed < MIN_SEEDS}
    order = sorted([*shortest.values(), *longest], key=lambda key: cells[key].seed >= MIN_SEEDS)
    return {key: cells[key] for key in order}


def _surviving(
    cells: dict[str, Cell], n_jobs: int, scheduler: str | None
) -> Generator[Outcome, None, None]:
    """The outcomes. When a worker dies, the cells under suspicion are tried one at a time."""

    def run(chosen: dict[str, Cell]) -> Iterator[Outcome]:
        if scheduler is not None:
            return map_chunks(_run_chunk, None, chosen.items(), scheduler)
        jobs = (joblib.delayed(run_cell)(cell, key) for key, cell in chosen.items())
        return joblib.Parallel(n_jobs, batch_size=1, return_as="generator_unordered")(jobs)

    waiting = dict(cells)
    n_suspects = joblib.effective_n_jobs(n_jobs) if scheduler is None else 1
    while waiting:
        try:
            for outcome in run(dict(waiting)):
                del waiting[outcome.key]
                yield outcome
        except InputError:  # no scheduler answers
            raise
        except (BrokenExecutor, TneError):
            log.warning("a worker died; trying its cells one at a time")
            for key in list(waiting)[:n_suspects]:
                try:
                    yield from run({key: waiting.pop(key)})
                except (BrokenExecutor, TneError):
                    yield Outcome(key, [], _KILLED)


def _run_chunk(shared: None, chunk: tuple[str, Cell]) -> Outcome:
    key, cell = chunk
    return run_cell(cell, key)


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
