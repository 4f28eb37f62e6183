"""DynamicTriad's adjacency lists: a line is `node neighbour weight neighbour weight …`."""

from __future__ import annotations

import pandas as pd

from tne_numba.errors import InputError
from tne_numba.io.patterns import is_number
from tne_numba.io.tables.sources import Source
from tne_numba.io.tables.table import FrameTable, Table


def are_adjacency_lists(sources: list[Source]) -> bool:
    """Whether the files' lines have an odd number of words, not all the same, and weights."""
    lengths = set()
    for source in sources[:: max(1, len(sources) // 8)]:
        with source.text() as file:
            for words in map(str.split, file.readlines(1 << 14)):
                if not words or words[0] in ("#", "%"):
                    continue
                if len(words) % 2 == 0 or "," in words[0] or ";" in words[0]:
                    return False
                if not all(map(is_number, words[2::2])):
                    return False
                lengths.add(len(words))
    return len(lengths) > 1


def adjacency_table(source: Source) -> Table:
    """A row for each neighbour of each node."""
    sources: list[str] = []
    rest: list[str] = []
    lines: list[int] = []
    with source.text() as file:
        for line, words in enumerate(map(str.split, file), 1):
            if len(words) < 2 or words[0] in ("#", "%"):
                continue
            if len(words) % 2 == 0:
                raise InputError(f"{source.name}, line {line}: a neighbour has no weight")
            sources += words[:1] * (len(words) // 2)
            lines += [line] * (len(words) // 2)
            rest += words[1:]
    frame = pd.DataFrame(
        {"source": sources, "target": rest[::2], "weight": rest[1::2]}, dtype=object
    )
    return FrameTable(frame, source.name, lambda row: f"{source.name}, line {lines[row]}")
