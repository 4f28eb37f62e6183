"""A file a snapshot: folders, and archives of files without times."""

from __future__ import annotations

from itertools import pairwise

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.build import snapshot_events
from tne_numba.io.cells import in_file
from tne_numba.io.columns.guess import ENOUGH_ROWS, Profile, ask, guess_roles, profiles
from tne_numba.io.columns.roles import Places, find_roles
from tne_numba.io.options import Options
from tne_numba.io.tables.adjacency import adjacency_table, are_adjacency_lists
from tne_numba.io.tables.sources import Source
from tne_numba.io.tables.table import Table


def are_snapshots(sources: list[Source], options: Options, is_folder: bool) -> bool:
    """Whether the files at one path are a snapshot each, and not events with times.

    Earlier events or `--columns` decide. Else a folder of text is, and an archive without times.
    """
    choice = options.choice
    if len(sources) == 1 and not is_folder:
        return False
    if options.like is not None and options.like.clock.steps is None:
        return False
    if choice.by_place or "time" in choice.by_name:
        return not {"time", "date"} & {*choice.by_place, *choice.by_name}
    if _are_adjacency(sources, options):
        return True
    tables = [options.open(source, needed=2) for source in sources[:3]]
    if is_folder and not (
        sources[0].format == ".parquet" or (len(tables) == 1 and tables[0].konect)
    ):
        return True
    return not any("time" in places for places in _roles(tables, options))


def read_snapshots(sources: list[Source], options: Options) -> Events:
    """A snapshot from each file, in the order given."""
    if _are_adjacency(sources, options):
        places = {"source": 0, "target": 1, "weight": 2}
        lists = [(adjacency_table(source, options.encoding), places) for source in sources]
        return snapshot_events(lists, options, ["adjacency lists, less nodes without an edge"])
    tables = [options.open(source, needed=2) for source in sources]
    roles, notes = _roles(tables, options), ["a snapshot a file"]
    if any("time" in places for places in roles):
        notes.append("their own times are not used (name the files, not the folder)")
    untimed = [{r: at for r, at in places.items() if r not in ("time", "date")} for places in roles]
    return snapshot_events(list(zip(tables, untimed, strict=True)), options, notes)


def _are_adjacency(sources: list[Source], options: Options) -> bool:
    if options.columns is not None or sources[0].format in (".parquet", ".mtx"):
        return False
    return not options.earlier.chosen and are_adjacency_lists(sources, options.encoding)


def _roles(tables: list[Table], options: Options) -> list[Places]:
    """Each table's roles. Tables without a header or chosen roles are judged together."""
    chosen = options.columns is not None or options.earlier.chosen or options.values
    bare = [table for table in tables if not table.is_empty and table.names is None and not chosen]
    shared: Places = {}
    if bare:
        for table in bare:
            if table.width != bare[0].width:
                widths = f"{table.width} columns, and {bare[0].name} has {bare[0].width}"
                raise InputError(f"{table.name} has {widths}")
        with in_file(bare[0].name):
            shared = _bare_roles(bare)
    return [
        find_roles(table, options.choice, options.earlier, tuple(options.values), timed=False)
        if not table.is_empty and (table.names is not None or chosen)
        else shared
        for table in tables
    ]


def _bare_roles(tables: list[Table]) -> Places:
    width, ends = tables[0].width, {"source": 0, "target": 1}
    if width < 2:
        raise InputError("an edge needs two columns, a source and a target")
    if width == 2:
        return ends
    samples = [table.sample() for table in tables]
    samples = [rows[:: len(rows) * len(tables) // 10_000 + 1] for rows in samples]
    columns = profiles([row for sample in samples for row in sample], width)
    if width > 3 or any(column.is_stamp for column in columns):
        return guess_roles(columns, bool(tables[0].konect))
    by_file = [profiles(sample, width) for sample in samples]
    if _rises([file[2] for file in by_file]):
        return ends | {"time": 2}
    if _rises([file[0] for file in by_file]):
        ask("the first column may be a time", {"source": 1, "target": 2}, ends | {"weight": 2})
    return ends | {"weight": 2} if columns[2].is_numeric else ends


def _rises(columns: list[Profile]) -> bool:
    """Whether each file's numbers start where the last one's stop, as times do."""
    numbers = [column.numbers for column in columns]
    if len(numbers) < 2 or not all(map(len, numbers)) or sum(map(len, numbers)) < ENOUGH_ROWS:
        return False
    in_order = all(a.max() <= b.min() for a, b in pairwise(numbers))
    return in_order and bool(numbers[0].min() < numbers[-1].max())
