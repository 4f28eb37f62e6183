"""A file a snapshot: folders, and archives of files without times."""

from __future__ import annotations

from itertools import pairwise

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.columns.guess import Profile, ask, guess_roles, profiles
from tne_numba.io.columns.roles import Places
from tne_numba.io.files import File, blaming
from tne_numba.io.options import Reading
from tne_numba.io.records import stepped_events
from tne_numba.io.text.adjacency import adjacency_records, are_adjacency_lists
from tne_numba.io.text.sources import Source


def has_times(sources: list[Source], reading: Reading, is_folder: bool) -> bool:
    """Whether several files are events with times rather than a snapshot each.

    `--columns` decides. Without it a folder is snapshots, and an archive is if it has no times.
    """
    choice = reading.choice
    if choice.by_place or "time" in choice.by_name:
        return bool({"time", "date"} & {*choice.by_place, *choice.by_name})
    if is_folder:
        return all(source.suffix == ".parquet" for source in sources) and _timed(sources, reading)
    return not _are_adjacency(sources, reading) and _timed(sources, reading)


def read_snapshots(sources: list[Source], reading: Reading) -> Events:
    """A snapshot from each file, in the order given."""
    if _are_adjacency(sources, reading):
        return stepped_events([adjacency_records(s, reading.encoding) for s in sources], reading)
    files = [File(source, reading, needed=2) for source in sources]
    steps = []
    for file, places in zip(files, _roles(files), strict=True):
        steps.append(file.records({r: at for r, at in places.items() if r not in ("time", "date")}))
        steps[-1].notes.append("a snapshot a file")
        if "time" in places:
            steps[-1].notes.append("their own times are not used (name the files, not the folder)")
    return stepped_events(steps, reading)


def _are_adjacency(sources: list[Source], reading: Reading) -> bool:
    if reading.columns is not None or sources[0].suffix == ".parquet":
        return False
    return are_adjacency_lists(sources, reading.encoding)


def _timed(sources: list[Source], reading: Reading) -> bool:
    files = [File(source, reading, needed=2) for source in sources[:3]]
    return any("time" in places for places in _roles(files))


def _roles(files: list[File]) -> list[Places]:
    """Each file's roles. Files without a header are judged together."""
    bare = [file for file in files if file.is_bare and file.sample]
    for file in bare:
        if file.width != bare[0].width:
            raise InputError(
                f"{file.name} has {file.width} columns, and {bare[0].name} has {bare[0].width}"
            )
    shared = {"source": 0, "target": 1}
    if bare:
        with blaming(bare[0].name):
            shared = _bare_roles(bare)
    return [
        shared if file.is_bare or not file.sample else file.roles(timed=False) for file in files
    ]


def _bare_roles(files: list[File]) -> Places:
    width, ends = files[0].width, {"source": 0, "target": 1}
    if width < 2:
        raise InputError("an edge needs two columns, a source and a target")
    if width == 2:
        return ends
    samples = [file.sample[: max(20, 10_000 // len(files))] for file in files]
    columns = profiles([row for sample in samples for row in sample], width)
    if width > 3 or any(column.is_stamp for column in columns):
        return guess_roles(columns)
    for place in (2, 0):
        if _runs_on([profiles(sample, width)[place] for sample in samples]):
            if place == 0:
                ask(
                    "the first column may be a time",
                    {"source": 1, "target": 2},
                    ends | {"weight": 2},
                )
            return ends | {"time": 2}
    return ends | {"weight": 2} if columns[2].is_numeric else ends


def _runs_on(columns: list[Profile]) -> bool:
    """Whether each file's numbers start where the last one's stop, as times do."""
    numbers = [column.numbers for column in columns]
    if len(numbers) < 2 or not all(map(len, numbers)) or sum(map(len, numbers)) < 12:
        return False
    in_order = all(a.max() <= b.min() for a, b in pairwise(numbers))
    return in_order and bool(
        numbers[0].max() < numbers[-1].min() or numbers[0].min() < numbers[-1].min()
    )
