"""SciPy matrices and NetworkX graphs as rows. NetworkX is never imported."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.errors import InputError
from tne_numba.io.columns.ids import Coded, code_series, unite
from tne_numba.io.records import Records


def is_graph(item: Any) -> bool:
    """Whether this behaves as a NetworkX graph."""
    return hasattr(item, "is_multigraph") and hasattr(item, "edges")


def matrix_steps(matrices: Sequence[Any]) -> tuple[list[Records], bool]:
    """A table for each matrix, with rows and columns as ids, and whether all are square."""
    entries = []
    for step, matrix in enumerate(matrices):
        if getattr(matrix, "ndim", 0) != 2 or matrix.dtype.kind not in "iufb":
            raise InputError(f"snapshot {step} is not a matrix of real numbers")
        entry = sparse.csr_array(matrix.astype(np.float64), copy=True)
        entry.sum_duplicates()
        entry.eliminate_zeros()
        entries.append(entry.tocoo())
    ids = np.arange(max(max(entry.shape) for entry in entries))
    steps = [
        Records(
            {"source": Coded(entry.row, ids), "target": Coded(entry.col, ids)},
            {"weight": pd.Series(entry.data)},
            {},
            _place(step, entry.row, entry.col),
        )
        for step, entry in enumerate(entries)
    ]
    return steps, all(entry.shape[0] == entry.shape[1] for entry in entries)


def graph_steps(graphs: Sequence[Any]) -> list[Records]:
    """A table for each graph. An edge without a weight has 1."""
    if len({graph.is_directed() for graph in graphs}) > 1:
        raise InputError("some of the graphs are directed and some are not")
    steps = []
    for step, graph in enumerate(graphs):
        edges = list(graph.edges(data="weight", default=1))
        source, target, weight = (_series([edge[i] for edge in edges]) for i in range(3))
        ends = unite([code_series(source), code_series(target)])
        ids = {"source": ends[0], "target": ends[1]}
        steps.append(Records(ids, {"weight": weight}, {}, _place(step, source, target)))
    return steps


def graph_frame(graph: Any) -> pd.DataFrame:
    """A row for each edge: its ends, then its attributes. An edge without a weight has 1."""
    edges = list(graph.edges(data=True))
    names = list(dict.fromkeys(name for edge in edges for name in edge[2]))
    columns = {"source": [edge[0] for edge in edges], "target": [edge[1] for edge in edges]}
    for name in names:
        absent = 1 if name == "weight" else None
        columns.setdefault(name, [edge[2].get(name, absent) for edge in edges])
    if edges and not set(names) - {"weight"}:
        raise InputError(
            "the graph's edges have no 'time': add one, or give a list of graphs, one a snapshot"
        )
    frame = pd.DataFrame({name: _series(cells) for name, cells in columns.items()})
    return frame.set_axis([f"({edge[0]}, {edge[1]})" for edge in edges])


def _series(cells: list[Any]) -> pd.Series:
    return pd.Series(np.fromiter(cells, dtype=object, count=len(cells))).infer_objects()


def _place(step: int, source: Any, target: Any) -> Callable[[int], str]:
    return lambda row: f"snapshot {step}, edge ({source[row]}, {target[row]})"
