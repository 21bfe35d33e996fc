"""Put documents into saved themes, and keep the themes true as the index changes."""

import functools
import sqlite3
import warnings
from collections.abc import Callable, Iterable

import numpy as np

from docrnn.inference.encoder import Encoder
from docrnn.readers.fields import usual_subject
from docrnn.readers.markup import readable
from docrnn.search import documents
from docrnn.search.indexing.preparing import Prepared
from docrnn.search.keywords import lexicon
from docrnn.search.keywords.terms import words_of
from docrnn.search.storage import embedding, settings
from docrnn.search.storage.blocks import UnloadedVectors
from docrnn.themes import naming, partitions, prose, saved
from docrnn.utils.matrices import sample
from docrnn.utils.sql import integers, storable

Reader = Callable[[int], str]

# A document fits no theme if it is far below the median member, and among the worst too.
_SHARE_OF_MEDIAN, _WORST_SHARE = 0.4, 0.05
_KNOWN_POWER = 1.5
_MOST_READ, _MOST_JUDGED, _MOST_AVERAGED = 2_000, 5_000, 500  # documents
_OPENING = 5_000  # characters

_title_field = functools.lru_cache(usual_subject)


def reader(sql: sqlite3.Connection) -> Reader:
    """From a slot to the start of its cleaned text: enough to tell what it is about."""
    strip = embedding.read_cleaner(sql).strip
    return functools.cache(lambda slot: strip(_text(sql, slot)[: 4 * _OPENING])[:_OPENING])


def stemmer(sql: sqlite3.Connection) -> Callable[[str], str]:
    return prose.stemmer(lexicon.stop_words(sql), lexicon.language(sql))


def assign(
    sql: sqlite3.Connection,
    slots: list[int],
    batch: list[Prepared],
    rows: np.ndarray,
    encoder: Encoder,
) -> None:
    """Call this before a batch is written: a document whose text is the same stays where it is.

    Args:
        rows: A vector for each document, each followed by those of its passages.
    """
    keys, *_, vectors = saved.centres(sql)
    if not len(keys):
        return
    own = np.cumsum([0, *(1 + len(each.passages) for each in batch[:-1])])
    labels, cosines = partitions.nearest(rows, own, vectors)
    fit = cosines * _known(sql, encoder, (each.cleaned[:_OPENING] for each in batch))
    is_in = (fit >= settings.get(sql, "theme_floor")) & (cosines != 0)
    for at, (slot, each) in enumerate(zip(slots, batch, strict=True)):
        same = "SELECT 1 FROM documents WHERE slot = ? AND text = ?"
        if not sql.execute(same, (slot, storable(each.document.text))).fetchone():
            sql.execute("DELETE FROM theme_members WHERE slot = ?", (slot,))
            if is_in[at]:
                centre = int(keys[labels[at]])
                sql.execute("INSERT INTO theme_members VALUES (?, ?)", (slot, centre))
    saved.drop_empty(sql)


def fitting(
    sql: sqlite3.Connection,
    encoder: Encoder,
    read: Reader,
    slots: np.ndarray,
    cosines: np.ndarray,
    is_usual: np.ndarray | bool = True,
) -> np.ndarray:
    """Set the floor by the usual ones of these documents, and return which of all reach it."""
    usual = sample(np.flatnonzero(np.broadcast_to(is_usual, len(slots))), _MOST_READ)
    # Reading a million texts would take minutes, so only the likeliest misfits are read.
    judged, fit = np.union1d(usual, np.argsort(cosines)[:_MOST_JUDGED]), cosines.copy()
    fit[judged] *= _known(sql, encoder, map(read, slots[judged].tolist()))
    floor = min(_SHARE_OF_MEDIAN * np.median(fit[usual]), np.quantile(fit[usual], _WORST_SHARE))
    settings.put(sql, "theme_floor", float(floor))
    return fit >= floor


def forget(sql: sqlite3.Connection, slots: list[int]) -> None:
    """Call this once documents are gone. No centre and no name keeps a trace of them."""
    sql.executemany("DELETE FROM theme_members WHERE slot = ?", zip(slots))
    saved.drop_empty(sql)
    if slots:
        _recentre(sql)
    if not (groups := saved.groups(sql)):
        return
    lost = lexicon.unused(sql)
    given = integers(sql, "SELECT group_concat(number) FROM themes WHERE is_given")
    for at, (number, name, _, members) in enumerate(groups):
        is_kept = lost.isdisjoint(words_of(name).split())
        if number in given and not is_kept:
            message = f"Theme {number} has a new name: only removed documents held a word of yours."
            warnings.warn(message, stacklevel=2)
        elif number not in given:  # a phrase may give a text away, though each word lives on
            is_kept &= all(
                any(naming.holds(_text(sql, slot), phrase) for slot in members)
                for phrase in naming.phrases_of(name)
            )
        groups[at] = groups[at]._replace(name=name * is_kept)
    name_unnamed(sql, groups, reader(sql))


def follow_rebuild(sql: sqlite3.Connection, encoder: Encoder) -> None:
    """Every document keeps its theme. The centres move to where their members now lie."""
    if found := _recentre(sql):
        fitting(sql, encoder, reader(sql), found[0], found[1])


def name_unnamed(sql: sqlite3.Connection, groups: list[saved.Group], read: Reader) -> None:
    if unnamed := {group.number for group in groups if not group.name}:
        for group in naming.Describer(documents.slots(sql), read, stemmer(sql)).named(groups):
            if group.number in unnamed:
                saved.set_name(sql, group.number, group.name, is_given=False)


def _text(sql: sqlite3.Connection, slot: int) -> str:
    """Under its title, if that was given as a field alone. One word may be a "Mr" or a "Dr"."""
    _, text, metadata = next(documents.read(sql, [slot]))
    title = metadata.get(_title_field(tuple(metadata)) or "")
    is_apart = isinstance(title, str) and " " in title.strip() and title.strip() not in text
    return f"{title}\n" * is_apart + readable(text)


def _known(sql: sqlite3.Connection, encoder: Encoder, texts: Iterable[str]) -> np.ndarray:
    """How far to trust each text's vector: the few known words of a foreign one decide it all."""
    stop_words, shares = lexicon.stop_words(sql), []
    for text in texts:
        words = [word for word in set(encoder.tokens(text)) - stop_words if not word.isdigit()]
        shares.append(len(encoder.known_words(words)) / max(1, len(words)))
    return np.array(shares) ** _KNOWN_POWER


def _recentre(sql: sqlite3.Connection) -> list[np.ndarray]:
    """Returns a sample of each centre's members, and their cosines to it."""
    (width,) = sql.execute("SELECT vector_size FROM state").fetchone()
    keys, _, _, origins, _ = saved.centres(sql)
    if not len(keys):
        return []
    query = "SELECT group_concat(slot) FROM theme_members WHERE centre = ?"
    members = [sample(integers(sql, query, key), _MOST_AVERAGED) for key in keys.tolist()]
    slots, labels = np.concatenate(members), np.repeat(range(len(keys)), list(map(len, members)))
    rows = UnloadedVectors(sql, 0, width)[slots]
    vectors = partitions.centres(rows, labels, origins).astype("<f4")
    updates = zip(map(np.ndarray.tobytes, vectors), keys.tolist(), strict=True)
    sql.executemany("UPDATE theme_centres SET vector = ? WHERE centre = ?", updates)
    return [slots, np.vecdot(rows, vectors[labels])]
