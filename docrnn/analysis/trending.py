"""Trends: what is new, rising or falling in the latest period."""

import datetime
import functools
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from docrnn.analysis import chart, clustering, periods, picture, significance
from docrnn.cleaning import Cleaner
from docrnn.search import Index
from docrnn.search.documents import Id
from docrnn.search.fields.filters import Where
from docrnn.search.index import view
from docrnn.search.indexing import theming
from docrnn.search.storage.view import View
from docrnn.themes import naming, partitions, prose, saved
from docrnn.tokenizer import tokenize
from docrnn.utils.files import Location
from docrnn.utils.progress import notices

Kind = Literal["rising", "falling", "new"]

_MOST_EARLIER = 50_000  # the most recent ones
_MOST_LEARNED = 1_000  # texts on either side
_FEWEST_COMPARED = 20  # on either side, below which it warns
# A topic is new if it had few documents before, and they explain little of it.
_NEW_EARLIER, _NEW_EXPECTED = 0.6, 0.15
# Dates inside the texts change with the period, and say nothing.
_CALENDAR = re.compile(
    r"\d\d?(st|nd|rd|th|am|pm)?|(19|20)\d\d|\d\dt\d\d|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?"
    r"|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?"
)


class _TrendFields(NamedTuple):
    kind: Kind
    words: list[str]
    ids: list[Id]
    seen: int
    expected: float
    name: str
    strength: float


class Trend(_TrendFields):
    """A topic that the latest period holds more or less of than those before it.

    Attributes:
        words: Those that most set its documents apart.
        ids: Of its documents in the latest period, most typical first. For a falling topic they
            are the earlier ones, which show what is missing.
        seen: How many of its documents the latest period has.
        expected: How many it would have, had the topic kept its earlier share.
        name: A phrase from its documents.
        strength: Chance alone gives a finding this strong less than once in 10 ** strength runs.
        partial: Whether the latest period is a month that has not ended.
    """

    partial: bool = False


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
        by: The last document's "day", the "week" that ends with it, or its calendar "month".
        since: The start of the latest period, in place of `by`.
        where: Only these documents, as in `Index.search`.
        figure: A .html, .png, .svg or .pdf file, in which to draw the themes over time.

    Shares are compared, not counts, so a busy, quiet or unfinished period is no finding.
    """
    if figure is not None:
        picture.figure_for(figure)  # fails now, if it is going to
    with view(index, where) as now:
        dated = periods.dated(now, date, by, since)
        found = _found(now, dated)
        themes = [] if figure is None else clustering.named_groups(now, None, 1)
    if figure is not None:
        panels = [(str(t.kind), f"{t.kind}: {t.name}", slots) for t, slots in found]
        panels += [("theme", f"{n} {name}", slots) for n, name, up, slots in themes if not up]
        if themes and len(rest := np.setdiff1d(dated.slots, np.hstack([t.slots for t in themes]))):
            panels.append(("theme", saved.UNASSIGNED, rest))
        chart.draw(figure, dated, panels)
    calm = "" if found else " Nothing changed more than chance would explain."
    within, earlier = dated.latest.sum(), np.sum(~dated.latest)
    notices.info(f"{dated}: {within:,} documents, after {earlier:,} earlier ones.{calm}")
    return [trend for trend, _ in found]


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
            stacklevel=3,
        )
    read, stem = theming.reader(now), theming.stemmer(now)
    texts, vectors = _without_footers(now, slots, latest, read)
    found = significance.find(*_terms(texts, stem), _themes(now, vectors), latest)
    if not found:
        return []
    describer, described = naming.Describer(np.arange(len(texts)), texts.__getitem__, stem), []
    for rises, members, strength in found:
        seen = int(latest[members].sum())
        earlier = len(members) - seen
        expected = earlier * within / (len(rows) - within)
        is_new = earlier <= _NEW_EARLIER * seen and expected <= _NEW_EXPECTED * seen
        kind: Kind = "falling" if not rises else "new" if is_new else "rising"
        own = members[latest[members] == rises]
        words, name = describer.words(own), describer.name(own)
        trend = Trend(kind, words, now.ids(slots[own]), seen, expected, name, strength)
        trend.partial = dated.is_partial
        described.append((trend, slots[members]))
    return described


def _without_footers(
    now: View, slots: np.ndarray, latest: np.ndarray, read: theming.Reader
) -> tuple[list[str], np.ndarray]:
    """The texts and vectors, without what has come to recur since the index learned its own."""
    known, vectors = list(map(read, slots.tolist())), now.vectors[slots]
    sides = (np.flatnonzero(side)[:_MOST_LEARNED] for side in (latest, ~latest))
    new, old = (Cleaner.learn(known[row] for row in rows) for rows in sides)
    if (cleaner := new | old) == Cleaner():
        return known, vectors
    texts = list(map(cleaner.strip, known))
    changed = [row for row, text in enumerate(texts) if text != known[row]]
    vectors[changed] = now.embedder.embed(texts[row] for row in changed)
    return texts, vectors


def _terms(
    texts: Iterable[str], stem: Callable[[str], str]
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Which stems each text holds, and which pairs of stems that follow each other."""
    numbers: dict[str, int] = {}

    @functools.cache
    def number(word: str) -> int:
        # An error code or an emoji names no theme, but may well be a trend.
        term = word if word.isdigit() or stem(word) == prose.BREAK else stem(word)
        is_term = term not in prose.STEMLESS and not _CALENDAR.fullmatch(word)
        return numbers.setdefault(term, len(numbers)) if is_term else -1

    found = [np.fromiter(map(number, tokenize(prose.without_markup(t))), np.int64) for t in texts]
    stems, rows = np.concatenate(found), np.repeat(np.arange(len(found)), list(map(len, found)))
    stems, rows = stems[stems >= 0], rows[stems >= 0]
    inside = rows[1:] == rows[:-1]
    _, pairs = np.unique((stems[:-1] * len(numbers) + stems[1:])[inside], return_inverse=True)

    def held(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        shape = len(found), columns.max(initial=0) + 1
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape).sign()

    return held(rows, stems), held(rows[1:][inside], pairs)


def _themes(now: View, vectors: np.ndarray) -> list[np.ndarray]:
    """Each document's nearest subtheme and theme, which join texts that share no word."""
    rows = np.flatnonzero(vectors.any(axis=1))
    _, subthemes, themes, _, centres = saved.centres(now.sql)
    if not len(centres) and len(rows):
        centres, themes = partitions.fit(vectors, rows, None, 1)
        subthemes = np.arange(len(centres))
    labels = np.zeros((2, len(vectors)), np.int64)
    if len(rows):
        nearest, _ = partitions.nearest(vectors, rows, centres)
        labels[:, rows] = 1 + subthemes[nearest], 1 + themes[nearest]
    return [np.unique(level, return_inverse=True)[1] for level in labels]
