"""Trends: what is new, rising or falling in the latest period."""

import datetime
import itertools
import re
import warnings
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from docrnn.analysis import chart, clustering, maps, periods, significance
from docrnn.cleaning import Cleaner
from docrnn.search import Index, theming
from docrnn.search.documents import Id
from docrnn.search.fields.filters import Where
from docrnn.search.view import View, view
from docrnn.themes import naming, partitions
from docrnn.themes import saved as saved
from docrnn.tokenizer import tokenize
from docrnn.utils.files import Location
from docrnn.utils.matrices import sample, unit

Kind = Literal["rising", "falling", "new"]

_MOST_EARLIER = 50_000  # the most recent ones
_MOST_LEARNED = 500
_FEWEST_COMPARED = 20  # on either side, below which it warns
_CLUSTER_COUNTS, _MOST_FITTED = (8, 12, 16, 24, 32), 5_000
# A topic is new if it had few documents before, and they explain little of it.
_NEW_EARLIER, _NEW_EXPECTED = 0.6, 0.15
# Dates inside the texts change with the period, and say nothing.
_CALENDAR = re.compile(
    r"\d\d?(st|nd|rd|th|am|pm)?|(19|20)\d\d|\d\dt\d\d|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?"
    r"|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)


class Trend(NamedTuple):
    """A topic that the latest period holds more or less of than those before it.

    Attributes:
        words: Those that most set its documents apart.
        ids: Of its documents in the latest period, most typical first. For a falling topic they
            are the earlier ones, which show what is missing.
        seen: How many of its documents the latest period has.
        expected: How many it would have, had the topic kept its earlier share.
        name: A phrase from its documents.
        strength: Chance alone gives a finding this strong less than once in 10 ** strength runs.
    """

    kind: Kind
    words: list[str]
    ids: list[Id]
    seen: int
    expected: float
    name: str
    strength: float


Trend.__module__ = "docrnn"


def trends(
    index: Index,
    date: str | None = None,
    *,
    by: str = "week",
    since: str | datetime.date | None = None,
    where: Where | None = None,
    figure: Location | None = None,
) -> list[Trend]:
    """Compare the latest period with those before it, and return what changed, strongest first.

        for trend in trends(index, date="created"):
            print(trend.kind, trend.name, trend.seen, round(trend.expected))

    Args:
        date: The field that holds the dates. It can be left out if only one does.
        by: "day", "week" or "month": the last 1, 7 or 30 days, up to the last document's.
        since: The start of the latest period, in place of `by`.
        where: Only these documents, as in `Index.search`.
        figure: A .html, .png, .svg or .pdf file, in which to draw the themes over time.

    Shares are compared, not counts, so a busy or a quiet period is no finding.
    """
    return compare(index, date, by, since, where, figure)[0]


def compare(
    index: Index,
    date: str | None,
    by: str,
    since: Any,
    where: Where | None,
    figure: Location | None,
) -> tuple[list[Trend], periods.Dated]:
    """`trends`, with the period that it chose."""
    if figure is not None:
        maps.figure_for(figure)  # fails now, if it is going to
    with view(index, where) as now:
        dated = periods.dated(now, date, by, since)
        found = _found(now, dated)
        themes = [] if figure is None else clustering.groups(now, None, 1)
    if figure is not None:
        panels = [chart.Panel(t.kind, f"{t.kind}: {t.name}", slots) for t, slots in found]
        panels += [chart.Panel("theme", f"{n} {name}", slots) for n, name, slots in themes]
        if themes and len(rest := np.setdiff1d(dated.slots, np.hstack([t.slots for t in themes]))):
            panels.append(chart.Panel("theme", saved.UNASSIGNED, rest))
        chart.draw(figure, dated, panels)
    return [trend for trend, _ in found], dated


def _found(now: View, dated: periods.Dated) -> list[tuple[Trend, np.ndarray]]:
    """Each finding, with its documents in all periods."""
    within = int(dated.latest.sum())
    rows = np.argsort(dated.moments, kind="stable")[-within - _MOST_EARLIER :]
    rows = np.random.default_rng(1).permutation(np.sort(rows))
    slots, latest = dated.slots[rows], dated.latest[rows]
    if min(within, len(rows) - within) < _FEWEST_COMPARED:
        warnings.warn(
            f"The latest period, {dated}, has {within:,} documents, and {len(rows) - within:,} "
            "come before it: too few to show most changes. Check the dates, or choose another "
            "period with by= (--by) or since= (--since).",
            stacklevel=4,
        )
    strip = _new_footers(now, slots[latest]).strip
    texts: Iterable[str] = map(strip, theming.openings(now.sql, slots))
    terms = _terms(texts, now.stop_words, now.language)
    found = significance.find(*terms, _clusterings(now, slots), latest)
    if not found:
        return []
    describer, described = theming.describer_of(now.sql, np.sort(slots)), []
    for rises, members, strength in found:
        seen = int(latest[members].sum())
        earlier = len(members) - seen
        expected = earlier * within / (len(rows) - within)
        is_new = earlier <= _NEW_EARLIER * seen and expected <= _NEW_EXPECTED * seen
        kind: Kind = "falling" if not rises else "new" if is_new else "rising"
        own = slots[members[latest[members] == rises]]
        texts = list(map(strip, theming.openings(now.sql, own[: naming.MOST_READ])))
        words, name = describer.words(texts), describer.name(texts) or ""
        trend = Trend(kind, words, now.ids(own), seen, expected, name, strength)
        described.append((trend, slots[members]))
    return described


def _new_footers(now: View, latest: np.ndarray) -> Cleaner:
    """Cleaner that the index does not know, if most texts have it. In fewer it may be news."""
    texts = list(theming.openings(now.sql, latest[:_MOST_LEARNED]))
    learned = Cleaner.learn(texts)
    is_common = 2 * sum(learned.strip(text) != text for text in texts) > len(texts)
    return learned if is_common else Cleaner.none()


def _terms(
    texts: Iterable[str], stop_words: frozenset[str], language: str
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Which stems each text holds, and which pairs of stems that follow each other."""
    untelling, stem = stop_words | naming.CONTRACTIONS, naming.stemmer(language)
    numbers: dict[str, int] = {}
    by_word: dict[str, int] = {}
    found, sizes = [], []
    for text in texts:
        tokens = tokenize(text)
        for word in dict.fromkeys(itertools.filterfalse(by_word.__contains__, tokens)):
            is_term = word not in untelling and not _CALENDAR.fullmatch(word)
            by_word[word] = numbers.setdefault(stem(word), len(numbers)) if is_term else -1
        own = np.array([by_word[word] for word in tokens], np.int64)
        found.append(own[own >= 0])
        sizes.append(len(found[-1]))
    stems, rows = np.concatenate(found), np.repeat(np.arange(len(sizes)), sizes)
    inside = rows[1:] == rows[:-1]
    _, pairs = np.unique((stems[:-1] * len(numbers) + stems[1:])[inside], return_inverse=True)

    def held(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        shape = len(sizes), columns.max(initial=0) + 1
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape).sign()

    return held(rows, stems), held(rows[1:][inside], pairs)


def _clusterings(now: View, slots: np.ndarray) -> list[np.ndarray]:
    """The saved themes, and clusters of several sizes, which join texts that share no word."""
    found = [saved.numbers_of(now.sql, slots)]
    rows = now.vectors[sample(slots, _MOST_FITTED)]
    for count in _CLUSTER_COUNTS:
        if count <= np.sqrt(len(rows)):
            centres = partitions.k_means(rows, count, 1, n_init=1).cluster_centers_
            found.append(partitions.nearest(now.vectors, slots, unit(centres))[0])
    return found
