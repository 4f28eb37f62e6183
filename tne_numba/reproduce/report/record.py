"""The report's last part: time for each method, seeds, versions, hardware and credit."""

from __future__ import annotations

import platform
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import joblib

from tne_numba import __version__, datasets
from tne_numba.reproduce import methods
from tne_numba.reproduce.fingerprint import LIBRARIES
from tne_numba.reproduce.grid import MIN_SEEDS, Scope
from tne_numba.reproduce.report.blocks import Block, Entry, Row, Section, Table
from tne_numba.reproduce.report.results import Measure, Results


def record_section(results: Results, scope: Scope, on_cluster: bool, n_stale: int) -> Section:
    blocks: list[Block] = [_times(results, scope), _seeds(scope)]
    return Section("Time and record", [*blocks, _settings(on_cluster, n_stale), _credit(results)])


def _times(results: Results, scope: Scope) -> Table:
    columns = {
        **{("MTNE's tasks", name): ("mtne", name) for name in scope.linked},
        **{("Bi-DNE's tasks", name): ("bidne", name) for name in scope.stepped},
    }

    def cell(place: tuple[str, str], method: str) -> Entry:
        score = results.get(Measure(*place, "time", "", "seconds"), method)
        return (
            Entry(f"{score.mean:.{1 if score.mean >= 1 else 2}f}", f"×{score.seeds}")
            if score
            else Entry("")
        )

    rows = [
        Row(method, [cell(place, method) for place in columns.values()], kind)
        for kind, names in (
            ("", methods.MTNE_BASELINES),
            ("ours", methods.MTNE_VERSIONS + methods.BIDNE_VERSIONS),
        )
        for method in names
    ]
    note = (
        "CPU seconds on one thread for one fit to the whole network, without compilation; "
        "after ×, the number of seeds. All methods are this package's own implementations."
    )
    return Table("Time for each method", note, list(columns), rows)


def _seeds(scope: Scope) -> str:
    if scope.repeats:
        seeds = f"Seeds count from 0, and every cell has {scope.repeats}."
    else:
        seeds = (
            f"Seeds count from 0. A cell has {scope.seeds}, or {MIN_SEEDS} if it is slow; the "
            "smallest labelled networks, where a seed matters most, have ten, and a rule that "
            "draws no samples has one. `summary.csv` gives each figure's count. Both papers use "
            "ten, and so does `--repeats 10`."
        )
    walks, grarep = (methods.build("mtne", name) for name in ("DeepWalk", "GraRep"))
    return (
        f"{seeds} A seed refits the model and redraws the samples and folds. One fit serves all "
        f"tasks that may share it. In MTNE's tables walks have length {walks.walk_length}, their "
        f"number suits the network's size, and GraRep keeps the {grarep.max_entries} largest "
        "entries of each row. A difference is clear when it exceeds two standard errors and a "
        "tenth of a point; a figure takes the typical spread of its column where "
        "that is larger than its own."
    )


def _settings(on_cluster: bool, n_stale: int) -> Table:
    facts = {
        "tne-numba": __version__,
        "Python": platform.python_version(),
        "Libraries": ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
        "Machine": f"{_processor()}, {joblib.cpu_count()} cores, {platform.system()}",
    }
    note = "The cells ran on a Dask cluster; this machine wrote the report." if on_cluster else ""
    if n_stale:
        note += f" {n_stale:,} cells were kept from before the last change to the code."
    rows = [Row(name, [Entry(fact)]) for name, fact in facts.items()]
    return Table("Versions and hardware", note.strip(), [("", "This run")], rows, words=True)


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _credit(results: Results) -> Table:
    table = datasets.describe()
    table = table[table.index.isin(results.summary["dataset"])]
    rows = [
        Row(str(name), [Entry(row["about"]), Entry(row["citation"]), Entry(row["licence"])])
        for name, row in table.iterrows()
    ]
    columns = [("", "What it is"), ("", "Credit"), ("", "Licence")]
    return Table("Data", "", columns, rows, words=True)
