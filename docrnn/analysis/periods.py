"""The latest period of an index's dates, and the periods before it."""

import datetime
import warnings
from typing import Any, NamedTuple

import numpy as np

from docrnn.search.documents import plain
from docrnn.search.fields import columns
from docrnn.search.storage.view import View

PERIODS = ("day", "week", "month")


class Dated(NamedTuple):
    """The documents in view that have a date. The latest period runs from `start` to `last`."""

    slots: np.ndarray
    moments: np.ndarray
    start: np.datetime64  # its unit is the month, for a calendar month
    is_partial: bool = False

    @property
    def latest(self) -> np.ndarray:
        return self.moments >= self.start

    @property
    def last(self) -> np.datetime64:
        return self.moments.max().astype("M8[D]")

    @property
    def is_month(self) -> bool:
        return self.start.dtype == "M8[M]"

    def starts(self, most: int) -> np.ndarray:
        """When each period starts, oldest first. They are as long as the latest."""
        days = self.last + 1 - self.start.astype("M8[D]")
        found = self.start - (1 if self.is_month else days) * np.arange(most)[::-1]
        return found[max(0, (found <= self.moments.min()).sum() - 1) :]

    def __str__(self) -> str:
        if self.is_month:
            return f"{self.start}{' (partial)' * self.is_partial}"
        first = self.start.astype("M8[D]")
        return f"{first}" if first == self.last else f"{first} to {self.last}"


def dated(now: View, date: str | None, by: str, since: Any) -> Dated:
    """A week ends with the last day that has a document. A month is the calendar's."""
    if by not in PERIODS:
        raise ValueError(f"by must be one of {', '.join(PERIODS)}, not {by!r}.")
    date = _only_date(now) if date is None else date
    slots, moments = columns.moments(now, date)
    in_view = np.isin(slots, now.slots)
    slots, moments = slots[in_view], moments[in_view]
    if not len(slots):
        raise ValueError(f"None of these documents has both a text and a date in {date!r}.")
    if undated := len(now.slots) - len(slots):
        message = f"{undated:,} of {len(now.slots):,} documents have no date, and are left out."
        warnings.warn(message, stacklevel=3)
    last, is_partial = moments.max().astype("M8[D]"), False
    has_days = (moments != moments.astype("M8[M]")).any()
    if since is None and (by == "month" or not has_days):
        start = last.astype("M8[M]")
        is_partial = bool((last + 1 if has_days else np.datetime64("today")) < start + 1)
    elif since is None:
        start = last - (6 if by == "week" else 0)
    elif isinstance(since, str | datetime.date | np.datetime64):
        start = columns.moment(now, date, plain(since))
    else:
        raise TypeError(f"Expected a date or a str as `since`, received {type(since).__name__}.")
    found = Dated(slots, moments, start, is_partial)
    if found.latest.all() or not found.latest.any():
        first = moments.min().astype("M8[D]")
        raise ValueError(
            f"There is nothing to compare: the dates run from {first} to {found.last}, and the "
            f"latest period starts on {start.astype('M8[D]')}. Choose it with by= (--by) or "
            "since= (--since), so that there are documents in it and before it."
        )
    return found


def _only_date(now: View) -> str:
    names = [name for name, kind in columns.types(now).items() if kind == "moment"]
    if len(names) != 1:
        raise ValueError(
            "Name the field that holds the dates, with date= (--date). Fields of dates: "
            f"{columns.listed(names, '')}."
        )
    return names[0]
