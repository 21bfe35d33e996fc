"""Every way to read one cell of metadata as a number or a moment.

A cell cannot say whether `03/04/2025` is in March, so it yields each reading under a name, and
`fields.py` chooses among them for the whole column.
"""

import datetime
import functools
import math
import re
from typing import Any, NamedTuple

# For each kind, the ways to write it. A cell that reads alike in all has the kind's own name.
WAYS = {
    "number": ("decimal-point", "decimal-comma"),
    "moment": ("day-first", "month-first", "year-first"),
}

_CURRENCY = r"(?:[A-Z]{0,2}[$¢£¥￥฿₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr\.?|zł|[円元원])"
_AMOUNT = re.compile(
    rf"([-+]?)\s?(?:{_CURRENCY}\s?)?([-+]?)([0-9.,][0-9.,' ]*?)([eE][-+]?[0-9]+)?"
    rf"(?:\s?(?:%|{_CURRENCY}))?"
)
_SIGNS = str.maketrans("\u2212\u2019\xa0\u202f\u2009", "-'   ")
_SIGNS |= {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # full-width digits and signs
_WHOLE = r"([0-9]*|[1-9][0-9]{{0,2}}(?:[{0}' ][0-9]{{2,3}})*[{0}' ][0-9]{{3}})"
_DECIMALS = {
    "decimal-point": re.compile(_WHOLE.format(",") + r"(?:\.([0-9]*))?"),
    "decimal-comma": re.compile(_WHOLE.format(".") + r"(?:,([0-9]*))?"),
}
_YEAR_FIRST = re.compile(
    r"([0-9]{4})[-/.年년] ?([0-9]{1,2})(?:[-/.月월] ?([0-9]{1,2})[日일.]?|[月월])?"
)
_COMPACT = re.compile(r"(19[0-9]{2}|20[0-9]{2})([01][0-9])([0-3][0-9])(?![0-9])")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})(?![0-9.])")
_MONTH = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_HAS_TIME = re.compile(r"(?i)[0-9]:[0-9]|[0-9] ?[ap]m\b|[0-9]T[0-9]")
# dateutil takes GMT+2 for two hours behind, as POSIX does and no export means.
_ZONE_NAME = re.compile(r"\b(?:GMT|UTC)(?=[-+][0-9])| \([A-Za-z ]+\)$")
_ZONES = {"CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_UNKNOWN_ZONE = datetime.timezone(datetime.timedelta(0), "unknown")
_EPOCH, _TICK = datetime.datetime(1970, 1, 1), datetime.timedelta(microseconds=1)
_DAY = datetime.timedelta(days=1) / _TICK
_LONGEST = 80


class Moment(NamedTuple):
    """A time, a day or a month, in microseconds since 1970.

    Attributes:
        clock: Its start, as written.
        utc: Its start in UTC: `clock` if it has no zone, and NaN if its zone is unknown.
        length: 1 for a time.
    """

    clock: float
    utc: float
    length: float
    has_zone: bool


def numbers(value: Any) -> dict[str, float]:
    """Read a number. It is named "number" if both decimal marks agree on it.

    >>> numbers("$1,250.50"), numbers("5e-05"), numbers("12")
    ({'decimal-point': 1250.5}, {'number': 5e-05}, {'number': 12.0})
    >>> numbers("1,200")
    {'decimal-point': 1200.0, 'decimal-comma': 1.2}
    """
    if isinstance(value, int | float):
        return {"number": float(value)} if abs(value) < 1e308 or isinstance(value, float) else {}
    text = _plain(value)
    if text.startswith("(") and text.endswith(")"):  # as accountants write a loss
        text = "-" + text[1:-1]
    if len(text) > _LONGEST or not (amount := _AMOUNT.fullmatch(text)):
        return {}
    found = {}
    for name, pattern in _DECIMALS.items():
        if (parts := pattern.fullmatch(amount[3])) and any(parts.groups()):
            sign, whole = "-" * ("-" in amount[1] + amount[2]), re.sub(r"\D", "", parts[1])
            found[name] = float(f"{sign}0{whole}.{parts[2] or 0}{amount[4] or ''}")
    agree = len(found) == 2 and len(set(found.values())) == 1
    return {"number": found["decimal-point"]} if agree else found


def moments(text: str) -> dict[str, Moment]:
    """Read a date, with or without a time. It is named "moment" if only one order is possible.

    >>> list(moments("07/Feb/25 9:12 AM")), list(moments("25/12/2023")), list(moments("3/4/2025"))
    (['moment'], ['day-first'], ['day-first', 'month-first'])
    """
    text = _plain(text)
    if len(text) > _LONGEST:
        return {}
    if date := _YEAR_FIRST.match(text) or _COMPACT.match(text):
        # "2024.5" is a number, and "2024-1" or "2024/25" a term or a season.
        is_date = date[3] or (text[4] != "." and len(text) > 6)
        found = {"moment": is_date and _dated(date[1], date[2], date[3], text[date.end() :])}
    elif date := _YEAR_LAST.match(text):
        first, mark, second, last = date.groups()
        rest, is_short = text[date.end() :], len(first + second + last) < 6
        if mark == "." and len(last) == 2 and is_short:  # a version
            return {}
        found = {
            "day-first": _dated(last, second, first, rest),
            "month-first": _dated(last, first, second, rest),
            "year-first": len(first) == len(last) and _dated(first, second, last, rest),
        }
    else:
        found = {"moment": any(map(str.isdigit, text)) and _MONTH.search(text) and _parsed(text)}
    return {name: moment for name, moment in found.items() if moment}


def year(text: str) -> dict[str, Moment]:
    """Read four digits as a whole year, which only a bound on dates can mean."""
    return {"moment": moment} if (moment := _parsed(text)) else {}


def _plain(text: str) -> str:
    return text.strip() if text.isascii() else text.strip().translate(_SIGNS)


def _dated(year: str, month: str, day: str | None, time: str) -> Moment | None:
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year  # as POSIX has it
    if day is None:
        return None if time else _parsed(f"{year}-{month:0>2}")
    date = f"{year}-{month:0>2}-{day:0>2}"
    try:
        start = (datetime.datetime.fromisoformat(date) - _EPOCH) / _TICK
    except ValueError:
        return None
    if not time:
        return Moment(start, start, _DAY, False)
    if time[0] in "T ," and (later := _time_of_day(time)):
        return Moment(start + later.clock, start + later.utc, 1, later.has_zone)
    return None


@functools.lru_cache(maxsize=2**12)
def _time_of_day(time: str) -> Moment | None:
    text = "1970-01-01" + time
    try:
        return _instant(datetime.datetime.fromisoformat(text))  # a hundred times as fast
    except ValueError:
        return _parsed(text) if _HAS_TIME.search(text) else None


def _parsed(text: str) -> Moment | None:
    from dateutil import parser

    # What the text leaves out comes from the default, so two defaults give its first and last day.
    def parse(default: datetime.datetime) -> datetime.datetime:
        return parser.parse(_ZONE_NAME.sub("", text), default=default, tzinfos=_zone)

    try:
        first = parse(datetime.datetime(4, 1, 1))
        if first.year < 1000:
            return None
        last = parse(datetime.datetime(4, 12, 31)) if first.day == 1 else first
        moment = _instant(first)
    except (ValueError, ArithmeticError):
        return None
    if _HAS_TIME.search(text):
        return moment if first == last else None
    return moment._replace(length=(last - first) / _TICK + _DAY)


def _zone(name: str | None, offset: int | None) -> datetime.tzinfo | int | None:
    if offset is not None or name is None:
        return offset
    return 3600 * _ZONES[name] if name in _ZONES else _UNKNOWN_ZONE


def _instant(time: datetime.datetime) -> Moment:
    clock, offset = (time.replace(tzinfo=None) - _EPOCH) / _TICK, time.utcoffset()
    utc = math.nan if time.tzinfo is _UNKNOWN_ZONE else clock - (offset / _TICK if offset else 0)
    return Moment(clock, utc, 1, offset is not None)
