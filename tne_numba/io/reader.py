"""Files to `Events`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.account import counted
from tne_numba.io.columns.guess import ask
from tne_numba.io.columns.roles import Columns, Places
from tne_numba.io.files import File, blaming
from tne_numba.io.folders import has_times, read_snapshots
from tne_numba.io.options import Reading
from tne_numba.io.records import Records, join_records, timed_events
from tne_numba.io.text.sources import Source, find_sources


def read_events(
    paths: Any,
    *,
    columns: Columns = None,
    encoding: str | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    time_unit: str | None = None,
    date_format: str | None = None,
    values: Iterable[str] = (),
) -> Events:
    """Read who interacted with whom, and when. What the data leave open is refused, not guessed.

    Args:
        paths: One or several of: a delimited or Parquet file, perhaps compressed or in an
            archive; "-" for standard input; an open file; a folder with a file a snapshot.
        columns: Roles in file order ("source,target,_,time"), or by the header's names
            ("source=from,time=sent", or a dictionary). By default the header or the data tell.
        encoding: The text's encoding; UTF-8 by default.
        directed: By default events are directed, and snapshots are unless they are symmetric.
        bipartite: Keep sources and targets apart even where they share an id. By default, if
            the header names users and items.
        time_unit: "D", "h", "m", "s", "ms", "us" or "ns", for times that are bare numbers.
        date_format: "dayfirst", "monthfirst" or a `strptime` pattern.

    Returns:
        `Events` whose ids are the file's text, exactly. Their `notes` say how it was read.

    Examples:
        >>> from io import StringIO
        >>> read_events(StringIO("ana bo 1\\nbo cy 2\\n"))
        <Events: 2 among 3 nodes>
    """
    reading = Reading(columns, encoding, directed, bipartite, time_unit, date_format, tuple(values))
    paths = _path_list(paths)
    groups = [find_sources(path, encoding) for path in paths]
    stepped = [
        (_is_folder(path) or len(group) > 1) and not has_times(group, reading, _is_folder(path))
        for path, group in zip(paths, groups, strict=True)
    ]
    sources = [source for group in groups for source in group]
    if all(stepped):
        return read_snapshots(sources, reading)
    if any(stepped):
        raise InputError(f"{paths[stepped.index(True)]} holds snapshots, and the rest events")
    return timed_events(_timed_records(sources, reading), reading, from_text=True)


def _is_folder(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isdir(os.path.expanduser(path))


def _path_list(paths: Any) -> list[Any]:
    is_one = isinstance(paths, str) or hasattr(paths, "read") or hasattr(paths, "shape")
    paths = list(paths) if isinstance(paths, Iterable) and not is_one else [paths]
    if not paths:
        raise InputError("there are no files to read")
    seen = set()
    for path in paths:
        if isinstance(path, str | os.PathLike):
            if os.path.realpath(path) in seen:
                raise InputError(f"{path} is given twice, and its events would count double")
            seen.add(os.path.realpath(path))
    return paths


def _timed_records(sources: list[Source], reading: Reading) -> Records:
    parts, empty = [], 0
    guessed: dict[int, Places] = {}
    for source in sources:
        file = File(source, reading)
        if not file.sample:
            empty += 1
            continue
        places = file.roles()
        if file.is_bare and guessed.setdefault(file.width, places) != places:
            with blaming(file.name):
                ask("its columns look unlike the earlier files'", guessed[file.width], places)
        parts.append(file.records(places))
    if not parts:
        raise InputError(f"{sources[0].name} holds no events" + ", nor do the others" * (empty > 1))
    records = join_records(parts)
    if len(sources) > 1:
        records.notes.insert(0, counted(len(sources), "file") + f", {empty} empty" * bool(empty))
    return records
