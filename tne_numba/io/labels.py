"""Files of node labels."""

from __future__ import annotations

from typing import Any

import pandas as pd


def read_labels(path: Any, *, columns: str | None = None, encoding: str | None = None) -> pd.Series:
    """Each node's label, by id."""
    frame = pd.read_csv(path, sep=r"[,\s]+", engine="python", header=None, dtype=str)
    return frame.set_index(0)[1].rename("label").rename_axis("node")
