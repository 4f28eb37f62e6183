"""Vectors that another tool has made."""

from __future__ import annotations

import csv
import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.model import load
from tne_numba.errors import InputError, require
from tne_numba.graph.ids import NodeIndex, id_array, id_texts


class GivenVectors:
    """Finished vectors, from a frame or from a file that `read_vectors` opens.

    A frame has its ids in a column `node`, or else as its index. With a column `snapshot` too, a
    node's vector at a snapshot is its latest one by then.
    """

    def __init__(self, source: Any) -> None:
        table = source if isinstance(source, pd.DataFrame) else read_vectors(source)
        if "node" in table:
            table = table.set_index("node")
        self.by_snapshot = "snapshot" in table
        try:
            step = table["snapshot"] if self.by_snapshot else np.zeros(len(table))
            self._step = np.asarray(step, dtype=np.float64)
            with np.errstate(over="ignore"):
                self._values = table.drop(columns="snapshot", errors="ignore").to_numpy(np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"vectors must be an id and then numbers: {error}") from error
        if not self._values.size or not (np.abs(self._values) < 1e15).all():
            raise InputError("the vectors are empty, or have missing or infinite values")
        self._ids = id_array(table.index)
        repeated = pd.MultiIndex.from_arrays([self._step, id_texts(self._ids)]).duplicated()
        if repeated.any():
            raise InputError(f"node {self._ids[repeated].tolist()[0]!r} has more than one vector")

    def of(self, nodes: np.ndarray, snapshot: float = np.inf) -> np.ndarray:
        """A row for each of `nodes`; zeros where there is no vector."""
        row = NodeIndex(nodes).find(self._ids)
        vectors = np.zeros((len(nodes), self._values.shape[1]), dtype=np.float32)
        for step in np.unique(self._step[self._step <= snapshot]):
            chosen = (self._step == step) & (row >= 0)
            vectors[row[chosen]] = self._values[chosen]
        return vectors

    def check_nodes(self, nodes: np.ndarray) -> None:
        """Refuse vectors of some other network, and tell of nodes that have none."""
        missing = len(np.setdiff1d(np.arange(len(nodes)), NodeIndex(nodes).find(self._ids)))
        if missing == len(nodes):
            raise InputError("no vector belongs to a node of the network; are the ids the same?")
        if missing:
            logging.getLogger("tne_numba").warning(
                f"{missing:,} of {len(nodes):,} nodes have no vector, and get zeros"
            )

    def check_snapshots(self, needed: int, total: int) -> None:
        """Refuse vectors that were not made for this cut of the network."""
        last = int(self._step.max())
        if not self.by_snapshot or not needed - 1 <= last < total:
            held = f"end at snapshot {last}" if self.by_snapshot else "have no column 'snapshot'"
            raise InputError(f"the network has snapshots 0 to {total - 1}, but the vectors {held}")


def read_vectors(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The table in a .csv, .tsv or .parquet file with a header, word2vec text, or a saved model.

    The ids are in the column `node`, or else in the first one.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".npz":
        model = load(path)
        if not isinstance(model, EmbeddingModel):
            raise InputError(f"{os.fspath(path)} holds a model without vectors")
        return model.to_frame()
    if suffix == ".parquet":
        require("pyarrow", "parquet")
    try:
        table = pd.read_parquet(path) if suffix == ".parquet" else _read_text(path, suffix)
    except ValueError as error:
        raise InputError(f"cannot read vectors from {os.fspath(path)}: {error}") from error
    if "node" in table or not isinstance(table.index, pd.RangeIndex):
        return table
    return table.set_index(table.columns[0])


def _read_text(path: str | os.PathLike[str], suffix: str) -> pd.DataFrame:
    if suffix in (".csv", ".tsv"):
        separator = "," if suffix == ".csv" else "\t"
        names = pd.read_csv(path, sep=separator, nrows=0).columns
        if names[1:].str.fullmatch(r"-?\d*\.\d+(e[-+]?\d+)?", case=False).any():
            raise ValueError("its first line must be a header, such as node,dim_0,dim_1")
        ids = "node" if "node" in names else names[0]
        return pd.read_csv(path, sep=separator, dtype={ids: str}, keep_default_na=False)
    options = {"sep": r"\s+", "header": None, "keep_default_na": False, "quoting": csv.QUOTE_NONE}
    counts = pd.read_csv(path, nrows=1, **options).iloc[0].tolist()
    table = pd.read_csv(path, skiprows=1, dtype={0: str}, **options)
    if counts != [len(table), table.shape[1] - 1]:
        raise ValueError("word2vec text starts with the counts of its rows and dimensions")
    return table
