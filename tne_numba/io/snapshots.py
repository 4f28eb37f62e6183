"""A file a snapshot: folders, and archives of files without times."""

from __future__ import annotations

from itertools import pairwise

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.build import build_events
from tne_numba.io.cells import in_file
from tne_numba.io.columns.guess import ENOUGH_ROWS, ask, guess_roles
from tne_numba.io.columns.roles import assign_roles
from tne_numba.io.options import ENDS, Options
from tne_numba.io.tables.adjacency import adjacency_table, are_adjacency_lists
from tne_numba.io.tables.formats import open_table
from tne_numba.io.tables.profile import Profile, profiles
from tne_numba.io.tables.sources import Source
from tne_numba.io.tables.table import Places, Table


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
    tables = [open_table(source, options.is_header, needed=2) for source in sources[:3]]
    is_one_table = sources[0].format == ".parquet" or (len(tables) == 1 and tables[0].konect)
    if is_folder and not is_one_table:
        return True
    return not any("time" in table.places for table in _assign_roles(tables, options))


def read_snapshots(sources: list[Source], options: Options) -> Events:
    """A snapshot from each file, in the order given."""
    if _are_adjacency(sources, options):
        tables = [assign_roles(adjacency_table(source), Options(), ENDS) for source in sources]
        notes = ["adjacency lists, less nodes without an edge"]
        return build_events(tables, options, notes, snapshots=True)
    tables = [open_table(source, options.is_header, needed=2) for source in sources]
    notes = ["a snapshot a file"]
    for table in _assign_roles(tables, options):
        if "time" in table.places:
            notes.append("their own times are not used (name the files, not the folder)")
        table.places = {r: at for r, at in table.places.items() if r not in ("time", "date")}
    return build_events(tables, options, notes, snapshots=True)


def _are_adjacency(sources: list[Source], options: Options) -> bool:
    if options.choice or options.earlier.chosen or sources[0].format in (".parquet", ".mtx"):
        return False
    return are_adjacency_lists(sources)


def _assign_roles(tables: list[Table], options: Options) -> list[Table]:
    """Tables without a header or chosen roles are judged together, and the others each alone."""
    chosen = options.choice or options.earlier.chosen or options.values
    bare = [table for table in tables if not (table.is_empty or table.names or chosen)]
    for table in bare:
        if table.width != bare[0].width:
            widths = f"{table.width} columns, and {bare[0].name} has {bare[0].width}"
            raise InputError(f"{table.name} has {widths}")
    with in_file(bare[0].name if bare else ""):
        shared = _bare_roles(bare) if bare else {}
    for table in tables:
        if table.names or chosen:
            assign_roles(table, options, ENDS)
        else:
            table.places = shared
    return tables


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
