"""Dates as people write them. pandas parses; this decides what is left open, or refuses."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timezone
from email.utils import parsedate_to_datetime

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tne_numba.errors import InputError
from tne_numba.graph.order import chunks
from tne_numba.io.cells import refuse, renumbered
from tne_numba.io.columns.hashing import BytesTable
from tne_numba.io.patterns import ORDERS

# A date: nanoseconds since 1970 in UTC, and the offset in minutes with which it was written.
DATE, NO_OFFSET = np.dtype([("utc", np.int64), ("offset", np.int16)]), -(2**15)
_ISO = re.compile(rb"(9999-99-99(?:[T ]99:99(?::99(?:\.9{1,9})?)?|$))(Z| UTC|([-+])99:?99)?")
_OFFSET = re.compile(r"\d:?\d\d(?:[.,]\d+)? ?(?:[AP]M )?(?:GMT|UTC)?([-+])([01]\d):?([0-5]\d)?\b")
_YEAR_FIRST = re.compile(r"\d{4}-\d\d?(-\d\d?(?!\d)|$)|\d{8}T")
_SLASHED = re.compile(r"^(\d{4})[./](\d\d?)[./](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(
    r"(?:[A-Za-z]{2,9}\.?,? )?(\d\d?)([-./]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(?:[-_:,T] ?| |$)(.*)"
)
_MAIL = re.compile(r"(\w{3}, *)?\d\d? \w{3} \d{2,4} \d\d?:\d\d(:\d\d)? +([-+]\d{4}|(?![AP]M)[A-Z])")
_HAS_YEAR = re.compile(
    r"(?=.*[A-Za-z]).*(?<![-+\d:])\d{4}|.*\d[- ][A-Za-z]{3,9}[- ]\d\d(?![\d:])|[A-Za-z]{3,9}-\d{4}"
)
_NAMED_ZONE = re.compile(r":\d\d(?:\.\d+)? *(?:[AP]M )?(?![AP]M|UTC|GMT)[A-Z]{3,5}\b")
_TO_SHAPE = str.maketrans("012345678", "9" * 9)
_NO_DATE = (
    "cannot read the time {} as a number or a date: mend it, "
    "or give the dates' pattern, as in --date-format '%d/%m/%Y %H:%M'"
)


def iso_dates(cells: np.ndarray) -> np.ndarray | None:
    """Fixed-width bytes as dates, if all are plain ISO 8601. NumPy parses those without objects.

    It is here for speed. `pd.to_datetime` takes 1.7 times as long, and 8 times with the offsets,
    which it does not return.
    """
    width = cells.itemsize
    letters = np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), width)
    digits = letters - np.uint8(ord("0"))
    shapes = (letters + (digits < 10) * (9 - digits)).view(cells.dtype).ravel()
    table, dates = BytesTable(), np.empty(len(cells), DATE)
    codes = table.codes(shapes)
    for code, shape in enumerate(table.keys):
        if not (found := _ISO.fullmatch(shape)):
            return None
        rows, end = slice(None) if len(table.keys) == 1 else codes == code, found.end(1)
        year = digits[rows, :4] @ np.array([1000, 100, 10, 1], np.int16)
        if year.min() < 1678 or year.max() > 2261:
            return None
        try:
            local = np.ascontiguousarray(letters[rows, :end]).view(f"S{end}").astype("M8[ns]")
        except ValueError:
            return None
        offset = np.int64(0)
        if found[3]:
            clock = digits[rows][:, [end + 1, end + 2, len(shape) - 2, len(shape) - 1]]
            offset = clock @ np.array([600, 60, 10, 1]) * (1 if found[3] == b"+" else -1)
        if np.abs(offset).max() >= 24 * 60:
            return None
        dates["utc"][rows] = local.ravel().view(np.int64) - offset * 60 * 10**9
        dates["offset"][rows] = offset if found[2] else NO_OFFSET
    return dates


def parse_dates(texts: np.ndarray, date_format: str | None) -> tuple[np.ndarray, str | None]:
    """The dates, and the order of day and month where that mattered.

    Texts of one shape, such as 99/99/9999, are parsed together.
    """
    pattern = None if date_format in ORDERS else date_format
    if not (pattern or "").startswith("%Y") and (dates := _as_iso(texts)) is not None:
        return dates, None
    if pattern:
        return date_array(_by_pattern(texts, pattern), texts), None
    codes, shapes = _shapes(texts)
    order, written = None, texts
    if any(_YEAR_LAST.fullmatch(shape) or _SLASHED.match(shape) for shape in shapes):
        texts, order = _year_first(texts, date_format)
        codes, shapes = _shapes(texts)
    dates = np.empty(len(texts), DATE)
    for code, rows in pd.Series(codes).groupby(codes).indices.items():
        with renumbered(rows.__getitem__):
            dates[rows] = date_array(_of_one_shape(texts[rows], shapes[code]), written[rows])
    return dates, order


def _as_iso(texts: np.ndarray) -> np.ndarray | None:
    if max(map(len, texts)) >= 40 or not all(map(str.isascii, texts)):
        return None
    parts = [iso_dates(texts[chunk].astype("S40")) for chunk in chunks(len(texts))]
    parsed = [part for part in parts if part is not None]
    return np.concatenate(parsed) if len(parsed) == len(parts) else None


def date_array(index: pd.DatetimeIndex, texts: np.ndarray | None = None) -> np.ndarray:
    """pandas' dates as a `DATE` array. Their offsets are those in `texts`, or else 0."""
    shown = index if texts is None else texts
    refuse(index.isna(), _NO_DATE, shown)
    utc = index if index.tz is None else index.tz_convert(None)
    outside = (utc < pd.Timestamp("1678")) | (utc >= pd.Timestamp("2262"))
    refuse(outside, "the date {} is not in the years 1678 to 2261", shown)
    dates = np.empty(len(index), DATE)
    dates["utc"], dates["offset"] = utc.as_unit("ns").asi8, NO_OFFSET if index.tz is None else 0
    if index.tz is not None and texts is not None:
        dates["offset"] = list(map(_offset, texts))
    return dates


def _offset(text: str) -> int:
    found = _OFFSET.search(text, max(0, text.find(":") - 2))
    return int(found[1] + "1") * (60 * int(found[2]) + int(found[3] or 0)) if found else 0


def _shapes(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text's code among the distinct shapes, in which every digit is 9."""
    shapes = "\n".join(texts).translate(_TO_SHAPE).split("\n")
    if len(shapes) != len(texts) or max(map(len, shapes)) > 100:
        refuse(["\n" in text or len(text) > 100 for text in texts], _NO_DATE, texts)
    return pd.factorize(np.array(shapes, dtype=object))


def _by_pattern(texts: np.ndarray, pattern: str) -> pd.DatetimeIndex:
    try:
        dates = _parsed(texts, pattern, zoned="%z" in pattern.lower())
    except (ValueError, re.error) as error:
        raise InputError(f"date_format {pattern!r} is not a valid pattern: {error}") from error
    unfit = dates.isna() | np.isin(texts, ["now", "today"])
    refuse(unfit, f"the time {{}} does not fit --date-format {pattern!r}", texts)
    return dates


def _parsed(texts: np.ndarray, pattern: str, zoned: bool) -> pd.DatetimeIndex:
    first, *rest = (
        pd.to_datetime(texts[chunk], format=pattern, utc=zoned, errors="coerce", cache=False)
        for chunk in chunks(len(texts))  # pandas does not look for Ctrl-C
    )
    return first.append(rest)


def _of_one_shape(texts: np.ndarray, shape: str) -> pd.DatetimeIndex:
    """Dates of one shape, with NaT for what is no date."""
    if _MAIL.match(shape):
        return _mail_dates(texts)
    if _NAMED_ZONE.search(shape.partition("(")[0]):
        refuse([True], "the zone in {} names several offsets: write it as in +01:00", texts)
    if re.search(r"(GMT|UTC)[-+]|\(|,999", shape):  # dateutil would read GMT+1 as −01:00
        tidy = re.compile(r"(GMT|UTC)(?=[-+])| *\(.*\)$")
        texts = np.array(
            [re.sub(r"(?<=:\d\d),(?=\d)", ".", tidy.sub("", t)) for t in texts], object
        )
    is_open = re.match("9999-99-99[-+]", shape)  # an offset, or a time of day
    if is_open or not (_YEAR_FIRST.match(shape) or _HAS_YEAR.match(shape)):
        refuse([True], _NO_DATE, texts)
    try:
        zoned = pd.Timestamp(texts[0]).tz is not None
    except (ValueError, OverflowError):
        return pd.DatetimeIndex([pd.NaT] * len(texts))
    if _YEAR_FIRST.match(shape):
        dates = _parsed(texts, "ISO8601", zoned)
        if not dates.hasnans:
            return dates
        # The looser parsers would take 2024-13-01 for the 13th of January.
        days = np.array([re.split("[ T,_]", text)[0] for text in texts], dtype=object)
        if (dates := _parsed(days, "ISO8601", False)).hasnans:
            return dates
    pattern = guess_datetime_format(texts[0])
    if pattern and not (dates := _parsed(texts, pattern, zoned)).hasnans:
        return dates
    return _parsed(texts, "mixed", zoned)


def _mail_dates(texts: np.ndarray) -> pd.DatetimeIndex:
    dates: list[object] = [None] * len(texts)
    for row, text in enumerate(texts):
        with suppress(ValueError, OverflowError):
            date = parsedate_to_datetime(text.replace(" -0000", " +0000"))
            dates[row] = date.astimezone(timezone.utc) if date.tzinfo else None
    return pd.to_datetime(dates, utc=True, errors="coerce")


def _year_first(texts: np.ndarray, order: str | None) -> tuple[np.ndarray, str | None]:
    """The texts with 02/03/2024 and 2024/03/02 rewritten as 2024-03-02, and their order."""
    found = list(map(_YEAR_LAST.fullmatch, texts))
    rows = np.flatnonzero([match is not None for match in found])
    rewritten = np.array(
        [m or _SLASHED.sub(r"\1-\2-\3", t) for m, t in zip(found, texts, strict=True)], object
    )
    if not len(rows):
        return rewritten, None
    parts = [match.groups() for match in found if match]
    first, second, year = (np.array([int(part[i]) for part in parts]) for i in (0, 2, 3))
    if order is None:
        with renumbered(rows.__getitem__):
            order = _find_order(first, second, year, all(p[1] == "." for p in parts), texts[rows])
    day, month = (first, second) if order == "dayfirst" else (second, first)
    year += np.select([year < 69, year < 100], [2000, 1900])
    numbers = zip(year.tolist(), month.tolist(), day.tolist(), parts, strict=True)
    rewritten[rows] = [f"{y:04}-{m:02}-{d:02} {part[4]}".strip() for y, m, d, part in numbers]
    return rewritten, order


def _find_order(
    first: np.ndarray, second: np.ndarray, year: np.ndarray, dotted: bool, texts: np.ndarray
) -> str | None:
    """Whether the day or the month comes first, where a number over 12 or a custom settles it."""
    if year.max() <= 31 and second.max() <= 12 and np.ptp(first) < np.ptp(year):
        message = "the year in {} may come first or last: give --date-format, as in '%y/%m/%d'"
        refuse([True], message, texts)
    if first.max() > 12:
        refuse(second > 12, "the date {} has the month first, and others the day", texts)
        return "dayfirst"
    if second.max() > 12:
        return "monthfirst"
    if not dotted and (first == second).all():
        return None
    refuse(
        (first != second) & (not dotted),  # nobody writes month.day.year
        "the date {} may have the day or the month first: "
        "give --date-format dayfirst or --date-format monthfirst",
        texts,
    )
    return "dayfirst"
