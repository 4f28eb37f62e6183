"""What the text of one cell looks like: a number, a date, a time of day."""

from __future__ import annotations

import re

ORDERS = ("dayfirst", "monthfirst")  # the values of --date-format that are no pattern
TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?(?i:[ap]m)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?")
# Digits with little else, a time of day, or a month's name with a number.
_TIME_LIKE = re.compile(
    r"[-+]?[.,]?\d[-+\d.,:/'_ \xa0\u202feTZ]*(?i:[ap]m|utc)?|.*\d:\d\d.*"
    r"|(?i:\W*(\w+\W+){0,2}(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+(\w+\W+)?\d+)"
)
# Three numbers or a month's name; not a network address or a telephone number.
_DATE = re.compile(
    r"(\d{4}[-./]\d\d?([-./]\d\d?)?|\d\d?([-./]) ?\d\d?\3 ?\d{2,4})([-_: T,].*)?"
    r"|\d{8}T.*|.*[A-Za-z]{2}.*\d.*"
)


def _number(point: str, comma: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{comma} '’\xa0\u202f][0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?=[{point}]?[0-9]){whole}(?:[{point}][0-9]*)?(?:[eE][-+]?[0-9]+)?")


NUMBER_STYLES = {".": _number(".", ","), ",": _number(",", ".")}  # by their decimal mark


def is_number(cell: str) -> bool:
    return any(style.fullmatch(cell) for style in NUMBER_STYLES.values())


def is_time_like(cell: str) -> bool:
    """Whether a cell looks like a number or a date, and so is no column's name."""
    return len(cell) < 80 and _TIME_LIKE.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return is_time_like(cell) and _DATE.fullmatch(cell) is not None
