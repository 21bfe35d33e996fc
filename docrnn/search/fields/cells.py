"""Every way to read one cell of metadata as a number or a moment.

A cell cannot say whether `03/04/2025` is in March, so it yields each reading under a name, and
`columns.py` chooses among them for the whole column. Babel knows how amounts are grouped and what
months are called, and dateutil reads times. Both are imported only for a cell that needs them.
"""

import calendar
import contextlib
import datetime
import functools
import itertools
import re
import unicodedata
from typing import Any, NamedTuple

# For each kind, the ways to write it. A cell that reads alike in all has the kind's own name.
WAYS = {
    "number": ("decimal-point", "decimal-comma"),
    "moment": ("day-first", "month-first", "year-first"),
}
LONGEST = 80
SECOND = 1_000_000
DAY = 86_400 * SECOND

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]+")
_CURRENCY = r"[A-Z]{0,2}[$¢£¥฿₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr\.?|zł|Kč|Ft|[円元원]"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?:{_CURRENCY}) ?)?(?P<inner>[-+]?)(?P<digits>[0-9.,][0-9.,' ]*?)"
    rf"(?P<exponent>[eE][-+]?[0-9]{{1,3}})?(?: ?(?:%|{_CURRENCY}))?"
)
# For each decimal mark, the mark between thousands and the locales that group digits with it.
_GROUPING = {"decimal-point": (",", ["en", "en_IN"]), "decimal-comma": (".", ["de"])}

_LANGUAGES = "en en_GB de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro el tr ru uk bg ca"
_FILLERS = "st nd rd th of at on t er le a d de del den om um o kl klo uhr г года р r"
_WORD = re.compile(r"[^\W\d]+")
_TIME = re.compile(
    r"(?<![0-9])(?:[0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.,][0-9]+)?(?i: ?[ap]\.?m\b\.?)?"
    r"|[0-9]{1,2} ?(?i:[ap]m)\b|(?<=[0-9]T)[0-9]{6})"
    r"(?: ?(?:Z|[A-Z]{3,5})\b)?(?: ?[-+][0-9]{1,2}:?[0-9]{0,2})?(?: \([A-Za-z ]+\)| [A-Z]{3,5}$)?"
)
_TIME_IN_DOTS = re.compile(r"([0-9]{4},? (?:\D+ )?)([0-9]{1,2}[.h][0-9]{2}(?:\.[0-9]{2})?)$")
# Without a month's name. "1.2.10" is a version, "2024.5" a number, and "2024-1" a term.
_DATE_IN_DIGITS = re.compile(
    r"(?![0-9.]{5,7}$)[0-9]{1,4}([-/.]) ?[0-9]{1,2}\1 ?[0-9]{1,4}"
    r"|[0-9]{4}[-/][0-9]{2}|[0-9]{1,2}[-/](19|20)[0-9]{2}"
)
_COMPACT_DATE = re.compile(r"^ *(19[0-9]{2}|20[0-9]{2})([01][0-9])([0-3][0-9]) *$")
_CJK_DATE = re.compile(r"[年년] ?([0-9]{1,2})[月월](?: ?([0-9]{1,2})[日일])?")
# What the parts of a date mean, by their shape: a Year, a Month's name, or another number.
_ORDERS = {
    "nnY": {"day-first": "dmy", "month-first": "mdy"},
    "nnn": {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"},
    **{shape: {"moment": "ymd"} for shape in ("Ynn", "YMn")},
    **{shape: {"moment": "dmy"} for shape in ("nMY", "nMn")},
    **{shape: {"moment": "mdy"} for shape in ("MnY", "Mnn")},
    **{shape: {"moment": "ym"} for shape in ("Yn", "YM")},
    **{shape: {"moment": "my"} for shape in ("nY", "MY", "Mn")},
}
# Hours ahead of UTC. Other names, such as CST and IST, mean several zones.
_ZONES = {"CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_UNKNOWN_ZONE = datetime.timezone(datetime.timedelta(0), "unknown")
_EPOCH = datetime.date(1970, 1, 1)


class Moment(NamedTuple):
    """A time, a day, a month or a year, in microseconds."""

    clock: int  # its start since 1970, as written
    length: int  # 1 for a time
    has_zone: bool = False
    offset: int | None = 0  # how far its zone is ahead of UTC; None if the zone is unknown


def numbers(value: Any) -> dict[str, float]:
    """Read a number. It is named "number" if both decimal marks agree on it.

    >>> numbers("$1,250.50"), numbers("5e-05"), numbers("12")
    ({'decimal-point': 1250.5}, {'number': 5e-05}, {'number': 12})
    >>> numbers("1,200")
    {'decimal-point': 1200.0, 'decimal-comma': 1.2}
    """
    if isinstance(value, float):
        return {"number": value}
    text = _plain(str(int(value)) if isinstance(value, int) else value)
    if _PLAIN_NUMBER.fullmatch(text):  # as an int, a long id differs from its neighbours
        return {"number": int(text) if abs(int(text)) < 2**63 else float(text)}
    if text.startswith("(") and text.endswith(")"):  # as accountants write a loss
        text = "-" + text[1:-1]
    if not (amount := _AMOUNT.fullmatch(text)):
        return {}
    from babel.numbers import parse_decimal

    found, sign = {}, "-" * ("-" in amount["sign"] + amount["inner"])
    for way, (mark, locales) in _GROUPING.items():
        for locale in locales:
            with contextlib.suppress(ValueError, ArithmeticError):
                size = parse_decimal(re.sub("[' ]", mark, amount["digits"]), locale, strict=True)
                found[way] = float(f"{sign}{size:f}{amount['exponent'] or ''}")
                break
    agree = len(found) == 2 and len(set(found.values())) == 1
    return {"number": found["decimal-point"]} if agree else found


def moments(text: str) -> dict[str, Moment]:
    """Read a date, with or without a time. It is named "moment" if only one order is possible.

    >>> list(moments("07/Feb/25 9:12 AM")), list(moments("25/12/2023")), list(moments("3/4/2025"))
    (['moment'], ['day-first'], ['day-first', 'month-first'])
    """
    text = _TIME_IN_DOTS.sub(lambda time: time[1] + re.sub("[.h]", ":", time[2]), _plain(text))
    if not (written := _TIME.search(text)):
        return _dates(text)
    days = _dates(f"{text[: written.start()]} {text[written.end() :]}")
    if not (time := days and _time_of_day(written[0])):
        return {}
    return {
        way: Moment(day.clock + time.clock, *time[1:])
        for way, day in days.items()
        if day.length == DAY
    }


def whole_year(year: int) -> Moment:
    return _span(datetime.date(year, 1, 1), datetime.date(year, 12, 31))


def _plain(text: str) -> str:
    """Full-width digits and typographic signs become ASCII. A long text is no number or date."""
    text = unicodedata.normalize("NFKC", text.strip()) if len(text) <= LONGEST else ""
    return text.replace("\u2212", "-").replace("\u2019", "'")


@functools.lru_cache(maxsize=2**14)
def _dates(text: str) -> dict[str, Moment]:
    if not re.search("[0-9]{2}", text):
        return {}
    # A spreadsheet's month is "Mar-25". "Mar 25" may be a day, and "PRO-25" is a ticket.
    may_be_month = re.search("[-']", text) and not text.isupper()
    text = _CJK_DATE.sub(lambda m: "".join(f"-{n:0>2}" for n in m.groups() if n), text)
    text = _WORD.sub(lambda word: _words().get(word[0], "?"), _folded(text))
    text = re.sub(r"^ M[0-9]+ (?=.*M)", "", text)  # "mar" is a Tuesday too
    text = _COMPACT_DATE.sub(r"\1-\2-\3", text).strip(" ,.")
    if "?" in text or not ("M" in text or _DATE_IN_DIGITS.fullmatch(text)):
        return {}
    parts = re.findall("M?[0-9]+", text)
    shape = "".join("M" if "M" in part else "Y" if len(part) == 4 else "n" for part in parts)
    if shape == "Mn" and not may_be_month:
        return {}
    found = {}
    for way, order in _ORDERS.get(shape, {}).items():
        with contextlib.suppress(ValueError):
            found[way] = _date(**dict(zip(order, parts, strict=True)))
    return found


def _date(y: str, m: str, d: str | None = None) -> Moment:
    year = datetime.datetime.strptime(y, "%y" if len(y) == 2 else "%Y").year  # 69 is 1969
    first = datetime.date(year, int(m.lstrip("M")), int(d or 1))
    last = first if d else first.replace(day=calendar.monthrange(year, first.month)[1])
    return _span(first, last)


def _span(first: datetime.date, last: datetime.date) -> Moment:
    return Moment((first - _EPOCH).days * DAY, ((last - first).days + 1) * DAY)


def _folded(text: str) -> str:
    """Without case and accents, which capitals and plain keyboards lose."""
    letters = unicodedata.normalize("NFD", text.upper().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@functools.cache
def _words() -> dict[str, str]:
    """What each word in a date stands for: " M3 " for March, and " " for a weekday or a filler."""
    from babel import Locale

    words = dict.fromkeys(_FILLERS.split(), " ")
    locales = list(map(Locale.parse, _LANGUAGES.split()))
    for unit in ("days", "months"):  # a word that is both stands for the month
        for locale, context, width in itertools.product(
            locales, ("format", "stand-alone"), ("wide", "abbreviated")
        ):
            for number, name in getattr(locale, unit)[context][width].items():
                for word in set(_WORD.findall(_folded(name))) - {"de", "d"}:
                    words[word] = f" M{number} " if unit == "months" else " "
    return words | {"mrz": " M3 ", "maerz": " M3 "}  # Excel and plain keyboards write these


@functools.lru_cache(maxsize=2**17)  # every second of a day
def _time_of_day(text: str) -> Moment | None:
    try:
        time = datetime.time.fromisoformat(text)  # fifty times as fast
    except ValueError:
        from dateutil import parser

        # dateutil takes GMT+2 for two hours behind, as POSIX does and no export means.
        text = re.sub(r"(GMT|UTC)(?= ?[-+])| \(.*|(?<=[-+]\d{4}) \w+", "", text)
        try:
            time = parser.parse(f"1970-01-01 {text}", tzinfos=_zone).timetz()
            time.utcoffset()  # refuses a day or more
        except (ValueError, ArithmeticError):
            return None
    clock = (3600 * time.hour + 60 * time.minute + time.second) * SECOND + time.microsecond
    if (offset := time.utcoffset()) is None:
        return Moment(clock, 1)
    is_known = time.tzinfo is not _UNKNOWN_ZONE
    return Moment(clock, 1, True, int(offset.total_seconds()) * SECOND if is_known else None)


def _zone(name: str | None, offset: int | None) -> datetime.tzinfo | int | None:
    if offset is not None or name is None:
        return offset
    return 3600 * _ZONES[name] if name in _ZONES else _UNKNOWN_ZONE
