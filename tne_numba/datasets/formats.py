"""From a public data set's checked files to `Events` and labels."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.datasets.download import fetch
from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.io.frames import as_events
from tne_numba.io.labels import read_labels
from tne_numba.io.options import Options
from tne_numba.io.reader import read_events
from tne_numba.io.snapshots import read_snapshots
from tne_numba.io.tables.sources import find_sources

GEXF_EDGE = re.compile(rb'<edge id="\d+" source="(\d+)" target="(\d+)" weight="(\d+)"')


def edge_list(columns: str, **options: Any) -> Callable[[list[Path]], Events]:
    """A reader of the first file, whose columns have these roles. `options` go to `read_events`."""
    options = {"time_unit": "s", "bipartite": False, **options}
    return lambda files: read_events(files[0], columns=columns, **options)


def labelled_bitcoin_events(files: list[Path]) -> Events:
    """SLADE's events, from the rated user to the rater, with its labels and SNAP's ratings.

    SLADE renumbered the users and dropped the ratings. Its rows are SNAP's in the order of
    NumPy's generic quicksort by time, which is checked here: the ids must map one to one.
    """
    frame = pd.read_csv(files[0])
    rated = pd.read_csv(fetch("bitcoin-alpha")[0], names=["i", "u", "rating", "time"])
    rated = rated.iloc[np.argsort(rated["time"].to_numpy(object), kind="quicksort")]
    ours, theirs = (table[["u", "i"]].to_numpy().ravel() for table in (frame, rated))
    if not np.array_equal(pd.factorize(ours)[0], pd.factorize(theirs)[0]):
        raise InputError("cannot match bitcoin-alpha's ratings to the labelled events")
    frame = frame.assign(rating=rated["rating"].to_numpy(), ts=frame["ts"].astype(np.int64))
    return as_events(frame, time_unit="s", values=["rating", "label"])


def label_list(files: list[Path]) -> pd.Series:
    """The last file's first two columns."""
    return read_labels(files[-1], columns="node,label")


def hospital_labels(files: list[Path]) -> pd.Series:
    """Each contact names the roles of its two ends."""
    ends = ("_,node,_,label", "_,_,node,_,label")
    first, second = (read_labels(files[0], columns=columns) for columns in ends)
    return first.combine_first(second)


def dblp_events(files: list[Path]) -> Events:
    """Each co-authorship once, undirected; time counts the years from 0 to 26."""
    (source, target), time = _array(files[0]), _array(files[1])
    year = np.rint(time * 26).astype(np.int64)
    frame = pd.DataFrame({"source": source, "target": target, "time": year})
    return as_events(frame[source < target], directed=False)


def dblp_labels(files: list[Path]) -> pd.Series:
    """An area for each of the nodes 0, 1, 2, …"""
    return pd.Series(_array(files[2]))


def facebook_events(files: list[Path]) -> Events:
    """One GEXF file a month. The checksum fixes their layout, so no XML parser is needed."""
    months = [np.array(GEXF_EDGE.findall(path.read_bytes())).astype(np.int64) for path in files]
    frame = pd.DataFrame(np.concatenate(months), columns=["source", "target", "weight"])
    frame["time"] = np.repeat(np.arange(len(months)), [len(month) for month in months])
    return replace(as_events(frame, directed=False), clock=Clock(steps=len(months)))


def academic_events(files: list[Path]) -> Events:
    """Adjacency lists, a file a year. Whatever else lies in their folder is not read."""
    return read_snapshots([year for path in files for year in find_sources(path)], Options())


def _array(path: Path) -> np.ndarray:
    with np.load(path) as archive:
        return archive["arr_0"]
