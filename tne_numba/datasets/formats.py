"""How each public data set's files become `Events` and labels. Ids are whole numbers."""

from __future__ import annotations

import re
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.io.frames import as_events

GEXF_EDGE = re.compile(rb'<edge id="\d+" source="(\d+)" target="(\d+)" weight="(\d+)"')


def edge_list(files, columns, unit="s", **options):
    names = columns.split(",")
    frame = pd.read_csv(
        files[0], header=None, usecols=range(len(names)), **{"sep": r"\s+", **options}
    )
    frame = frame[[i for i, n in enumerate(names) if n != "_"]]
    frame.columns = [n for n in names if n != "_"]
    return as_events(frame, time_unit=unit)


def label_list(files):
    frame = pd.read_csv(files[-1], header=None, sep=r"\s+")
    return pd.Series(frame[1].to_numpy(), index=frame[0].to_numpy())


def dblp_events(files: list[Path]) -> Events:
    """Each co-authorship once, with source < target; time counts the years from 0 to 26."""
    (source, target), time = _array(files[0]), _array(files[1])
    year = np.rint(time * 26).astype(np.int64)
    frame = pd.DataFrame({"source": source, "target": target, "time": year})
    return as_events(frame[source < target])


def dblp_labels(files: list[Path]) -> pd.Series:
    return pd.Series(_array(files[2]))


def _array(path: Path) -> np.ndarray:
    with np.load(path) as archive:
        return archive["arr_0"]


def dublin_events(files: list[Path]) -> Events:
    """A tar archive with one `t u v` file a day."""
    with tarfile.open(files[0]) as archive:
        days = [
            pd.read_csv(archive.extractfile(day), sep="\t", names=["time", "source", "target"])
            for day in archive
        ]
    return as_events(pd.concat(days), time_unit="s")


def hospital_labels(files: list[Path]) -> pd.Series:
    """Each contact names the roles of its two ends."""
    rows = pd.read_csv(files[0], sep="\t", header=None)
    roles = pd.concat([rows.set_index(1)[3], rows.set_index(2)[4]])
    return roles[~roles.index.duplicated()].sort_index()


def _stepped(steps: list[np.ndarray]) -> Events:
    frame = pd.DataFrame(np.concatenate(steps), columns=["source", "target", "weight"])
    frame["time"] = np.repeat(np.arange(len(steps)), [len(step) for step in steps])
    return replace(as_events(frame, directed=False), clock=Clock(steps=len(steps)))


def facebook_events(files: list[Path]) -> Events:
    """One GEXF file a month. The checksum fixes their layout, so no XML parser is needed."""
    return _stepped([np.array(GEXF_EDGE.findall(f.read_bytes())).astype(np.int64) for f in files])


def academic_events(files):
    steps = []
    for path in files:
        rows = [line.split() for line in path.read_text().splitlines()]
        flat = np.array([x for row in rows for x in row[1:]], dtype=float).reshape(-1, 2)
        source = np.repeat([int(row[0]) for row in rows], [len(row) // 2 for row in rows])
        step = np.column_stack([source, flat]).astype(np.int64)
        steps.append(step[step[:, 0] <= step[:, 1]])
    return _stepped(steps)
