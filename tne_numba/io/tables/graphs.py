"""SciPy matrices and NetworkX graphs as tables. NetworkX is never imported."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.errors import InputError
from tne_numba.io.tables.table import FrameTable, Table


def is_graph(item: Any) -> bool:
    """Whether this behaves as a NetworkX graph."""
    return hasattr(item, "is_multigraph") and hasattr(item, "edges")


def is_matrix(item: Any) -> bool:
    return sparse.issparse(item) or (isinstance(item, np.ndarray) and item.ndim == 2)


def matrix_table(matrix: Any, what: str, name: str = "", first_id: int = 0) -> Table:
    """A row for each entry. The ids are row and column numbers: two sides, unless it is square."""
    if not is_matrix(matrix) or matrix.dtype.kind not in "iufb":
        raise InputError(f"{what} is not a matrix of real numbers")
    entries = sparse.csr_array(matrix.astype(np.float64), copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    entries = entries.tocoo()
    ends = {"source": entries.row + first_id, "target": entries.col + first_id}
    table = _edge_table(pd.DataFrame(ends | {"weight": entries.data}), f"{what}, edge", name)
    table.declared = None if matrix.shape[0] == matrix.shape[1] else "bip"
    return table


def graph_table(graph: Any, what: str = "edge") -> Table:
    """A row for each edge: its ends, then its attributes. An edge without a weight has 1."""
    edges = list(graph.edges(data=True))
    columns = {"source": [edge[0] for edge in edges], "target": [edge[1] for edge in edges]}
    for name in dict.fromkeys(name for edge in edges for name in edge[2]):
        absent = 1 if name == "weight" else None
        columns.setdefault(name, [edge[2].get(name, absent) for edge in edges])
    arrays = {name: np.fromiter(cells, object, len(cells)) for name, cells in columns.items()}
    table = _edge_table(pd.DataFrame(arrays).infer_objects(), what)
    table.declared = "asym" if graph.is_directed() else "sym"
    return table


def _edge_table(frame: pd.DataFrame, what: str, name: str = "") -> Table:
    return FrameTable(frame, name, lambda i: f"{what} ({frame.iat[i, 0]}, {frame.iat[i, 1]})")
