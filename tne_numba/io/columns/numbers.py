"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 and 1 234,5."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from tne_numba.graph.clock import whole_if_exact
from tne_numba.io.columns.cells import refuse

_GAPS = r" '’\xa0\u202f"

PADDED = re.compile(r"[1-9]\d{0,2}\.\d\d0")  # beside 950, 69.300 is hardly 69.3


def _style(point: str, comma: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{comma}{_GAPS}][0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?=[{point}]?[0-9]){whole}(?:[{point}][0-9]*)?(?:[eE][-+]?[0-9]+)?")


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}


def is_number(text: str) -> bool:
    """Whether the text is a number with either decimal mark."""
    return any(style.fullmatch(text) for style in _STYLES.values())


def parse_numbers(texts: np.ndarray, what: str) -> np.ndarray:
    """int64 or float64 numbers. One decimal mark must fit them all, and be the only one to."""
    fits = {
        point: np.array([style.fullmatch(text) is not None for text in texts], dtype=bool)
        for point, style in _STYLES.items()
    }
    point = max(fits, key=lambda point: fits[point].sum())
    refuse(~fits[point], f"the {what} {{}} is not a number like the others", texts)
    if fits[","].all():
        bare = any(map(str.isdigit, texts))
        refuse(
            [
                point == "." and bool("," in text or (bare and PADDED.fullmatch(text)))
                for text in texts
            ],
            f"the mark in the {what} {{}} may stand for decimals or thousands: "
            "write the numbers with a decimal point and no separators",
            texts,
        )
    marks = dict.fromkeys(map(ord, ".,' ’\xa0\u202f"), "") | {ord(point): ".", ord("−"): "-"}
    plain = [re.sub(r"(?<=\d)\.0*$", "", text.translate(marks)) for text in texts]
    if all(re.fullmatch(r"[-+]?\d{1,30}", text) for text in plain):
        whole = list(map(int, plain))
        if what == "time":
            refuse([abs(n) >= 2**63 for n in whole], "the time {} does not fit 64 bits", texts)
            return np.array(whole, dtype=np.int64)
    return whole_if_exact(np.array(list(map(float, plain))))


def as_texts(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A column as codes into its distinct cells, as text without spaces around it."""
    codes, distinct = pd.factorize(column.to_numpy(object))
    return codes, np.array([str(cell).strip() for cell in distinct], dtype=object)
