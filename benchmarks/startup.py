"""How long the command takes to begin, against importing the libraries that it stands on."""

from __future__ import annotations

import os
import sys
import tempfile

from benchmarks.tools import ROOT, TNE, duration, run_quietly, seconds, table

IMPORTS = [sys.executable, "-c", "import numba, pandas, scipy.sparse, sklearn.base"]


def run() -> str:
    imports = seconds(lambda: run_quietly(IMPORTS), 5)
    times = {"The imports": imports, "`tne --help`": seconds(lambda: run_quietly([*TNE, "-h"]), 5)}
    for command in ("embed", "embed --model bidne", "recommend"):
        words = [*TNE, *command.split(), ROOT / "data" / "messages.csv"]
        with tempfile.TemporaryDirectory() as cache:
            env = {**os.environ, "NUMBA_CACHE_DIR": cache}
            for label, repeats in (("first run", 1), ("later runs", 3)):
                taken = seconds(lambda w=words, e=env: run_quietly(w, env=e), repeats)
                times[f"`tne {command}`, {label}"] = taken
    rows = [(name, duration(time), f"{time / imports:.2f}") for name, time in times.items()]
    return table(["", "Time", "× the imports"], rows)
