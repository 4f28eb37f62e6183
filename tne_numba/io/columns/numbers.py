"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 and 1 234,5."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.graph.clock import whole_if_exact
from tne_numba.io.cells import refuse, renumbered
from tne_numba.io.patterns import NUMBER_STYLES

_LIGHTEST, _HEAVIEST = 1e-30, 1e30  # so that a float32 holds the weights, and their sums
_NO_VALUE = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"]
_PADDED = re.compile(r"[1-9]\d{0,2}\.\d\d0")  # beside 950, 69.300 is hardly 69.3


def parse_numbers(texts: np.ndarray, what: str) -> np.ndarray:
    """int64 or float64 numbers. One decimal mark must fit them all, and be the only one to."""
    fits = {
        point: np.array([style.fullmatch(text) is not None for text in texts], dtype=bool)
        for point, style in NUMBER_STYLES.items()
    }
    point = max(fits, key=lambda point: fits[point].sum())
    refuse(~fits[point], f"the {what} {{}} is not a number like the others", texts)
    if point == "." and fits[","].all():
        has_whole = any(map(str.isdigit, texts))
        refuse(
            ["," in text or bool(has_whole and _PADDED.fullmatch(text)) for text in texts],
            f"the mark in the {what} {{}} may stand for decimals or thousands: "
            "write the numbers with a decimal point and no separators",
            texts,
        )
    marks = dict.fromkeys(map(ord, ".,' ’\xa0\u202f"), "") | {ord(point): ".", ord("−"): "-"}
    plain = [re.sub(r"(?<=\d)\.0*$", "", text.translate(marks)) for text in texts]
    if what == "time" and all(re.fullmatch(r"[-+]?\d{1,30}", text) for text in plain):
        whole = list(map(int, plain))
        refuse([abs(n) >= 2**63 for n in whole], "the time {} does not fit 64 bits", texts)
        return np.array(whole, dtype=np.int64)
    return whole_if_exact(np.array(list(map(float, plain))))


def parse_parts(
    parts: list[Any],
    from_typed: Callable[[Any], np.ndarray | None],
    from_text: Callable[[np.ndarray], np.ndarray],
) -> list[np.ndarray]:
    """The consecutive parts of a column, parsed. Those that `from_typed` declines are text.

    The distinct texts of all parts are parsed together, so one decimal mark or one order of day
    and month serves the whole column. A missing cell is "".
    """
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    parsed: list[Any] = []
    for start, part in zip(starts, parts, strict=False):
        with renumbered(start.__add__):
            parsed.append(from_typed(part))
    if left := [number for number, part in enumerate(parsed) if part is None]:
        cells = np.concatenate([np.asarray(parts[number], dtype=object) for number in left])
        cells[pd.isna(cells)] = ""
        codes, distinct = pd.factorize(cells)
        rows = np.concatenate([np.arange(starts[number], starts[number + 1]) for number in left])
        with renumbered(lambda code: rows[(codes == code).argmax()]):
            values = from_text(np.array([str(cell).strip() for cell in distinct], dtype=object))
        for number in left:
            parsed[number], codes = values[codes[: len(parts[number])]], codes[len(parts[number]) :]
    return parsed


def read_values(parts: list[Any], name: str) -> np.ndarray:
    """A column as float32 numbers of any sign, with NaN for a missing one."""

    def fitted(numbers: np.ndarray) -> np.ndarray:
        sizes = np.abs(numbers)
        outside = (sizes > _HEAVIEST) | ((sizes < _LIGHTEST) & (sizes > 0) & (name == "weight"))
        refuse(outside, f"the {name} {{}} is not between {_LIGHTEST} and {_HEAVIEST}", numbers)
        return numbers.astype(np.float32)

    def from_typed(part: Any) -> np.ndarray | None:
        if part.dtype.kind not in "iufb":
            return None
        return fitted(pd.Series(part, copy=False).to_numpy(np.float64, na_value=np.nan))

    def from_text(texts: np.ndarray) -> np.ndarray:
        numbers, filled = np.full(len(texts), np.nan), np.flatnonzero(~np.isin(texts, _NO_VALUE))
        with renumbered(filled.__getitem__):
            numbers[filled] = parse_numbers(texts[filled], name)
        return fitted(numbers)

    return np.concatenate(parse_parts(parts, from_typed, from_text))


def read_weights(parts: list[Any], is_removal: np.ndarray | None) -> np.ndarray:
    """float32 weights: 0 for a row to drop. A missing or negative one has no meaning here."""
    weight = read_values(parts, "weight")
    leave_out = "leave the weights out with --columns (_ in their place, or weight=_)"
    refuse(np.isnan(weight), f"the weight is missing: fill it in, or {leave_out}")
    refuse(
        weight < 0 if is_removal is None else (weight < 0) & ~is_removal,
        "the weight {} is negative: drop the rows that remove an edge; "
        f"or, for ratings, {leave_out} or keep them with --values",
        weight,
    )
    return weight
