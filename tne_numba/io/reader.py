"""Files to `Events`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.build import build_events
from tne_numba.io.columns.earlier import reading_of
from tne_numba.io.columns.roles import assign_roles
from tne_numba.io.options import Columns, Options
from tne_numba.io.snapshots import are_snapshots, read_snapshots
from tne_numba.io.summary import counted
from tne_numba.io.tables.formats import open_table
from tne_numba.io.tables.sources import Source, find_sources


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
    stray_times: str | None = None,
    like: Events | None = None,
) -> Events:
    """Read who interacted with whom, and when. What the data leave open is refused, not guessed.

    Args:
        paths: One or several of: a delimited, Parquet, Excel or JSON Lines file, perhaps
            compressed or in an archive; "-" for standard input; an open file; a folder with a
            file a snapshot.
        columns: Roles in file order ("source,target,_,time"), or by the header's names
            ("source=from,time=sent", or a dictionary). By default the header or the data tell.
        encoding: The text's encoding; UTF-8 by default.
        directed: By default events are directed unless each pair's ids are sorted, and
            snapshots are unless they are symmetric.
        bipartite: Keep sources and targets apart even where they share an id. By default, if
            the header names two kinds of node, such as users and items.
        time_unit: "D", "h", "m", "s", "ms", "us" or "ns", for times that are bare numbers.
        date_format: "dayfirst", "monthfirst" or a `strptime` pattern.
        values: The names of numeric columns to keep with the events, such as a rating.
        stray_times: "drop" or "keep" times that lie far from all others. By default they are
            refused.
        like: Earlier events, such as a model's `events_`. The files are read as those were.

    Returns:
        `Events` whose ids are the file's text, exactly. Their `notes` say how it was read.

    Examples:
        >>> from io import StringIO
        >>> read_events(StringIO("ana bo 1\\nbo cy 2\\n"))
        <Events: 2 among 3 nodes>
    """
    options = Options(
        columns, encoding, directed, bipartite, time_unit, date_format, values, stray_times, like
    )
    paths = _path_list(paths)
    groups = [find_sources(path, options.encoding) for path in paths]
    stepped = [
        are_snapshots(group, options, _is_folder(path))
        for path, group in zip(paths, groups, strict=True)
    ]
    sources = [source for group in groups for source in group]
    if all(stepped):
        return read_snapshots(sources, options)
    if any(stepped):
        raise InputError(f"{paths[stepped.index(True)]} holds snapshots, and the rest events")
    return _read_timed(sources, options)


def _read_timed(sources: list[Source], options: Options) -> Events:
    tables = []
    for source in sources:
        if source.format == ".mtx" and not options.choice:
            raise InputError(f"{source.name} has no times: give a folder of matrices as snapshots")
        tables.append(assign_roles(open_table(source, options.is_header), options))
        if not options.earlier.places:  # the first table's reading serves the later ones
            options.earlier = reading_of(tables[-1])
    empty = sum(table.is_empty for table in tables)
    note = counted(len(sources), "file") + (f", {empty} empty" if empty else "")
    return build_events(tables, options, [note] if len(sources) > 1 else [])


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
