"""DynamicTriad's adjacency lists: a line is `node neighbour weight neighbour weight …`."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.io.columns.ids import TextCoder
from tne_numba.io.columns.numbers import is_number
from tne_numba.io.records import Records
from tne_numba.io.text.sources import Source


def are_adjacency_lists(sources: list[Source], encoding: str | None) -> bool:
    """Whether the files' lines have an odd number of words, not all the same, and weights."""
    lengths = set()
    for source in sources[:: max(1, len(sources) // 8)]:
        with source.text(encoding) as file:
            for words in map(str.split, file.readlines(1 << 14)):
                if not words or words[0] in ("#", "%"):
                    continue
                if len(words) % 2 == 0 or "," in words[0] or ";" in words[0]:
                    return False
                if not all(map(is_number, words[2::2])):
                    return False
                lengths.add(len(words))
    return len(lengths) > 1


def adjacency_records(source: Source, encoding: str | None) -> Records:
    """A row for each neighbour of each node."""
    sources: list[str] = []
    rest: list[str] = []
    lines: list[int] = []
    with source.text(encoding) as file:
        for line, words in enumerate(map(str.split, file), 1):
            if len(words) < 2 or words[0] in ("#", "%"):
                continue
            if len(words) % 2 == 0:
                raise InputError(f"{source.name}, line {line}: a neighbour has no weight")
            sources += words[:1] * (len(words) // 2)
            lines += [line] * (len(words) // 2)
            rest += words[1:]
    coder = TextCoder()
    ends = coder.finish(np.split(coder.codes(np.array(sources + rest[::2], dtype=object)), 2))
    return Records(
        {"source": ends[0], "target": ends[1]},
        {"weight": pd.Series(rest[1::2], dtype=object)},
        {},
        lambda row: f"{source.name}, line {lines[row]}",
        ["adjacency lists, of which nodes without an edge are left out"],
    )
