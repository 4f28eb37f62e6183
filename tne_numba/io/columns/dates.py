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
from tne_numba.io.columns.cells import among_rows, refuse

ORDERS = ("dayfirst", "monthfirst")
YEAR_FIRST = re.compile(r"\d{4}-\d\d?(-\d\d?(?!\d)|$)|\d{8}T")
_SLASHED = re.compile(r"^(\d{4})[./](\d\d?)[./](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(
    r"(?:[A-Za-z]{2,9}\.?,? )?(\d\d?)([-./]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d),?(.*)"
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


def parse_dates(texts: np.ndarray, date_format: str | None) -> tuple[pd.DatetimeIndex, str]:
    """The dates, and a note if the order of day and month was inferred.

    Texts of one shape, such as 99/99/9999, are parsed together.
    """
    if date_format not in (None, *ORDERS):
        return _by_pattern(texts, str(date_format)), ""
    codes, shapes = _shapes(texts)
    note, written = "", texts
    if any(_YEAR_LAST.fullmatch(shape) or _SLASHED.match(shape) for shape in shapes):
        texts, note = _year_first(texts, date_format)
        codes, shapes = _shapes(texts)
    moments = np.empty(len(texts), dtype="datetime64[ns]")
    zoned = np.empty(len(texts), dtype=bool)
    for code, rows in pd.Series(codes).groupby(codes).indices.items():
        with among_rows(rows):
            dates = _of_one_shape(texts[rows], shapes[code])
            moments[rows], zoned[rows] = _in_range(dates, written[rows]), dates.tz is not None
    which = "has no time zone, and others have" if zoned[0] else "has a time zone, and others none"
    refuse(zoned != zoned[0], f"the date {{}} {which}: give all an offset, or none", written)
    dates = pd.DatetimeIndex(moments)
    return dates.tz_localize("UTC").tz_convert(_one_offset(texts)) if zoned[0] else dates, note


def _shapes(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text's code among the distinct shapes, in which every digit is 9."""
    shapes = "\n".join(texts).translate(_TO_SHAPE).split("\n")
    if len(shapes) != len(texts) or max(map(len, shapes)) > 100:
        refuse(["\n" in text or len(text) > 100 for text in texts], _NO_DATE, texts)
    return pd.factorize(np.array(shapes, dtype=object))


def _in_range(dates: pd.DatetimeIndex, texts: np.ndarray) -> np.ndarray:
    """The dates as nanoseconds in UTC."""
    refuse(dates.isna(), _NO_DATE, texts)
    dates = dates if dates.tz is None else dates.tz_convert(None)
    outside = (dates < pd.Timestamp("1678")) | (dates >= pd.Timestamp("2262"))
    refuse(outside, "the date {} is not in the years 1678 to 2261", texts)
    return dates.as_unit("ns").to_numpy()


def _by_pattern(texts: np.ndarray, pattern: str) -> pd.DatetimeIndex:
    try:
        dates = _parsed(texts, pattern, zoned="%z" in pattern.lower())
    except (ValueError, re.error) as error:
        raise InputError(f"date_format {pattern!r} is not a valid pattern: {error}") from error
    unfit = dates.isna() | np.isin(texts, ["now", "today"])
    refuse(unfit, f"the time {{}} does not fit --date-format {pattern!r}", texts)
    _in_range(dates, texts)
    return dates


def _parsed(texts: np.ndarray, pattern: str, zoned: bool) -> pd.DatetimeIndex:
    return pd.to_datetime(texts, format=pattern, utc=zoned, errors="coerce", cache=False)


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
    if not (YEAR_FIRST.match(shape) or _HAS_YEAR.match(shape)):
        refuse([True], _NO_DATE, texts)
    try:
        zoned = pd.Timestamp(texts[0]).tz is not None
    except (ValueError, OverflowError):
        return pd.DatetimeIndex([pd.NaT] * len(texts))
    if YEAR_FIRST.match(shape):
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


def _one_offset(texts: np.ndarray) -> timezone:
    """The offset that all the dates share, so that months start where their writer's do; or UTC."""
    found = re.search(r"([-+])([01]\d):?([0-5]\d)$", texts[0])
    if not found or not all(text.endswith(found[0]) for text in texts):
        return timezone.utc
    minutes = int(found[2]) * 60 + int(found[3])
    return timezone(pd.Timedelta(minutes=minutes if found[1] == "+" else -minutes))


def _year_first(texts: np.ndarray, order: str | None) -> tuple[np.ndarray, str]:
    """The texts with 02/03/2024 and 2024/03/02 rewritten as 2024-03-02."""
    found = list(map(_YEAR_LAST.fullmatch, texts))
    rows = np.flatnonzero([match is not None for match in found])
    rewritten = np.array(
        [m or _SLASHED.sub(r"\1-\2-\3", t) for m, t in zip(found, texts, strict=True)], object
    )
    if not len(rows):
        return rewritten, ""
    parts = [match.groups() for match in found if match]
    first, second, year = (np.array([int(part[i]) for part in parts]) for i in (0, 2, 3))
    note = ""
    if order is None:
        with among_rows(rows):
            order = _find_order(first, second, year, all(p[1] == "." for p in parts), texts[rows])
        note = f"dates read {order.removesuffix('first')} first"
    day, month = (first, second) if order == "dayfirst" else (second, first)
    year += np.select([year < 69, year < 100], [2000, 1900])
    numbers = zip(year.tolist(), month.tolist(), day.tolist(), parts, strict=True)
    rewritten[rows] = [f"{y:04}-{m:02}-{d:02}{part[4]}" for y, m, d, part in numbers]
    return rewritten, note


def _find_order(
    first: np.ndarray, second: np.ndarray, year: np.ndarray, dotted: bool, texts: np.ndarray
) -> str:
    """Whether the day or the month comes first, where a number over 12 or a custom settles it."""
    if year.max() <= 31 and second.max() <= 12 and np.ptp(first) < np.ptp(year):
        message = "the year in {} may come first or last: give --date-format, as in '%y/%m/%d'"
        refuse([True], message, texts)
    if first.max() > 12:
        refuse(second > 12, "the date {} has the month first, and others the day", texts)
        return "dayfirst"
    if second.max() > 12:
        return "monthfirst"
    refuse(
        (first != second) & (not dotted),  # nobody writes month.day.year
        "the date {} may have the day or the month first: "
        "give --date-format dayfirst or --date-format monthfirst",
        texts,
    )
    return "dayfirst"
