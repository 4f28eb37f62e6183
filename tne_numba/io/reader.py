"""Files to `Events`."""

from __future__ import annotations

from typing import Any

import pandas as pd

from tne_numba.graph.events import Events
from tne_numba.io.frames import as_events


def read_events(
    paths: Any, *, directed: bool | None = None, time_unit: str | None = None, **options: Any
) -> Events:
    """Read files of source, target, time."""
    frames = []
    for path in paths if isinstance(paths, list | tuple) else [paths]:
        frame = pd.read_csv(path, sep=r"[,\s]+", engine="python", header=None, dtype=str)
        frames.append(frame.iloc[int(frame.iat[0, 0] == "source") :, :3])
    frame = pd.concat(frames).set_axis(["source", "target", "time"], axis=1)
    frame["time"] = pd.to_numeric(frame["time"])
    return as_events(frame, directed=directed, time_unit=time_unit)
