"""A whole run: check, fetch, compute, write."""

from __future__ import annotations

import logging
from pathlib import Path

import pandas as pd

from tne_numba import datasets
from tne_numba.base.params import SHARED_RULES, whole
from tne_numba.errors import InputError, require
from tne_numba.evaluation.trial import Result
from tne_numba.io.atomic import StrPath, replacing
from tne_numba.io.export import check_output, write_table
from tne_numba.reproduce.cell import EARLY, GENERATED, Cell, Outcome
from tne_numba.reproduce.grid import FULL, Scope, cells
from tne_numba.reproduce.report.compose import Report, compose
from tne_numba.reproduce.report.html import to_html
from tne_numba.reproduce.report.markdown import to_markdown
from tne_numba.reproduce.report.results import Results
from tne_numba.reproduce.runner import last_line, run_cells

log = logging.getLogger("tne_numba")
_PLACE = ("experiment", "dataset", "method", "variant", "seed")


def reproduce(
    out: StrPath = "results",
    scope: Scope = FULL,
    *,
    docs: StrPath | None = None,
    scheduler: str | None = None,
    n_jobs: int = -1,
    keep_stale: bool = False,
    verbose: bool = False,
) -> Report:
    """Run the cells of `scope` that `out` does not hold yet, and write the report there.

    Args:
        out: The folder for report.html, the CSV tables, figures/ and the finished cells/.
        scope: `FULL`, `QUICK`, or a `Scope` of your own.
        docs: Where to write the tables and verdicts as Markdown too, unless a cell fails.
        scheduler: The address of a Dask scheduler, whose workers then run the cells.
        n_jobs: Without one, how many cells run at once; -1 is one a core.
        keep_stale: Keep the finished cells even if the code has changed since.
        verbose: Show progress.
    """
    require("matplotlib", "reproduce")
    if scheduler is not None:
        require("distributed", "dask")
    SHARED_RULES["n_jobs"].check("n_jobs", n_jobs)
    if scope.repeats is not None:
        whole(1, 1000).check("repeats", scope.repeats)
    out, grid = Path(out), cells(scope)
    if out.is_file():
        raise InputError(f"cannot write into {out}: it is a file")
    check_output(docs)
    for name in sorted({cell.dataset.removesuffix(EARLY) for cell in grid} - {GENERATED}):
        datasets.fetch(name)
    (out / "figures").mkdir(parents=True, exist_ok=True)
    check_output(out / "report.html")

    outcomes = run_cells(grid, out / "cells", n_jobs, scheduler, verbose, keep_stale)
    done = list(zip(grid, outcomes, strict=True))
    failed = [(cell, outcome.error) for cell, outcome in done if outcome.error]
    figures = _figures(done)
    _write_figures(figures, out)
    _write_failures(failed, out / "failures.txt")

    results = Results(figures)
    write_table(results.beside_published(), out / "summary.csv")
    failures = [(str(cell), last_line(error)) for cell, error in failed]
    n_stale = sum(cell.key != outcome.key for cell, outcome in done)
    report = compose(results, scope, failures, scheduler is not None, n_stale)
    write_table(report.verdict_table(), out / "verdicts.csv")
    for plot in report.plots():
        _write(out / "figures" / f"{plot.name}.png", plot.png)
    _write(out / "report.html", to_html(report).encode())
    if docs is not None and not failed:
        _write(Path(docs), to_markdown(report).encode())
    return report


def _figures(done: list[tuple[Cell, Outcome]]) -> pd.DataFrame:
    rows = [
        (*(getattr(cell, name) for name in _PLACE), *result)
        for cell, outcome in done
        for result in outcome.results
    ]
    return pd.DataFrame(rows, columns=[*_PLACE, *Result._fields]).astype(
        {"value": float, "negatives": "Int64"}
    )


def _write_figures(figures: pd.DataFrame, out: Path) -> None:
    times, losses = (figures[figures["task"] == task] for task in ("time", "loss"))
    write_table(figures.drop(times.index).drop(losses.index), out / "results.csv")
    seconds = times.pivot(index=list(_PLACE), columns="metric", values="value")
    write_table(seconds.reset_index().rename_axis(columns=None), out / "times.csv")
    losses = losses[[*_PLACE, "metric", "value"]].set_axis([*_PLACE, "epoch", "loss"], axis=1)
    write_table(losses, out / "losses.csv")


def _write_failures(failed: list[tuple[Cell, str]], path: Path) -> None:
    if failed:
        _write(path, "\n".join(f"{cell}\n{error}" for cell, error in failed).encode())
    else:
        path.unlink(missing_ok=True)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
