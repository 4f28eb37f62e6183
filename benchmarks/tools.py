"""Clocks, child processes and tables for the benchmarks."""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from tne_numba import datasets
from tne_numba.engine.memory import memory_limit

ROOT = Path(__file__).parents[1]
TNE = [sys.executable, "-m", "tne_numba"]
RELEASE = "ca78579"  # the commit of version 0.1.0


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall-clock time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def run_quietly(command: Sequence[object], **options: Any) -> str:
    """Run a command and return its standard output. If it fails, raise with its errors."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def in_child(function: Callable[..., Any], *args: Any, release: bool = False) -> tuple[Any, float]:
    """A function's JSON result from a fresh process, and that process's peak memory in MB.

    With `release`, that process imports version 0.1.0 in place of this tree's package.
    """
    code = (
        f"import json; from {function.__module__} import {function.__name__} as f; "
        f"from benchmarks.peer import peak_mb; print(json.dumps([f(*{args!r}), peak_mb()]))"
    )
    output = run_quietly([sys.executable, "-c", code], **where(release))
    result, peak = json.loads(output.splitlines()[-1])
    return result, peak


def where(release: bool = False, **variables: str) -> dict[str, Any]:
    """Where Python must run to import this tree's package or, with `release`, version 0.1.0."""
    folder = ROOT / ".venv-peers" / "0.1.0" if release else ROOT
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        archive = folder.parent / "0.1.0.tar"
        run_quietly(["git", "archive", "-o", archive, RELEASE, "tne_numba"], cwd=ROOT)
        shutil.unpack_archive(archive, folder)
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(ROOT)} | variables}


def plain_frame(name: str) -> pd.DataFrame:
    """A data set as a frame of source, target and time."""
    return datasets.load(name).events.to_frame()[["source", "target", "time"]]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def duration(time_taken: float) -> str:
    """Seconds, or milliseconds if there are few."""
    return f"{time_taken * 1000:.3g} ms" if time_taken < 0.1 else f"{time_taken:.3g} s"


def machine() -> str:
    """The hardware and the versions."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "pandas"))
    return (
        f"Measured on {joblib.cpu_count()} cores of {model[1] if model else platform.machine()} "
        f"with {memory_limit() / 2**30:.0f} GiB, Linux, Python {platform.python_version()}, "
        f"{versions}."
    )
