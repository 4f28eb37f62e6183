"""How long the command takes to begin, against importing the libraries that it stands on."""

from __future__ import annotations

import sys
import tempfile
from functools import partial

from benchmarks.tools import ROOT, TNE, duration, run_quietly, seconds, table, where

IMPORTS = [sys.executable, "-c", "import numba, pandas, scipy.sparse, sklearn.base"]


def runs(command: str, release: bool) -> tuple[float, float]:
    """Seconds of a first run, which compiles its kernels, and of a later one."""
    words = [*TNE, *command.split(), ROOT / "data" / "messages.csv"]
    with tempfile.TemporaryDirectory() as cache:
        call = partial(run_quietly, words, **where(release, NUMBA_CACHE_DIR=cache))
        return seconds(call), seconds(call)


def best(command: str, release: bool) -> list[float]:
    """The shorter of two such tries."""
    return list(map(min, runs(command, release), runs(command, release)))


def run() -> str:
    imports = seconds(lambda: run_quietly(IMPORTS), 5)
    asking = seconds(lambda: run_quietly([*TNE, "-h"]), 5)
    rows = [
        ("The imports", duration(imports), "1.00", ""),
        ("`tne --help`", duration(asking), f"{asking / imports:.2f}", ""),
    ]
    for command in ("embed", "embed --model bidne", "recommend"):
        both = ("first run", "later runs"), best(command, False), best(command, True)
        for label, now, before in zip(*both, strict=True):
            ratios = (f"{time / imports:.2f}" for time in (now, before))
            rows.append((f"`tne {command}`, {label}", duration(now), *ratios))
    return table(["", "Time", "× the imports", "0.1.0: × the imports"], rows)
