"""Put documents into saved themes, and keep the themes true as the index changes."""

import functools
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from docrnn.readers.fields import usual_subject
from docrnn.readers.markup import readable
from docrnn.search.indexing.preparing import Prepared
from docrnn.search.keywords import lexicon
from docrnn.search.keywords.terms import words_of
from docrnn.search.storage.blocks import UnloadedVectors
from docrnn.search.storage.view import View
from docrnn.themes import naming, partitions, prose, saved
from docrnn.utils.matrices import sample
from docrnn.utils.sql import integers, storable

Reader = Callable[[int], str]

# A document fits no theme if it is far below the median member, and among the worst too.
_SHARE_OF_MEDIAN, _WORST_SHARE = 0.4, 0.05
_KNOWN_POWER = 1.5
_MOST_READ, _MOST_JUDGED, _MOST_AVERAGED = 2_000, 5_000, 500  # documents
_OPENING = 5_000  # characters


def reader(now: View) -> Reader:
    """From a slot to the start of its cleaned text: enough to tell what it is about."""
    strip = now.cleaner.strip
    return functools.cache(lambda slot: strip(_text(now, slot)[: 4 * _OPENING])[:_OPENING])


def stemmer(now: View) -> Callable[[str], str]:
    return prose.stemmer(lexicon.stop_words(now.sql), lexicon.language(now.sql))


def assign(now: View, slots: list[int], batch: list[Prepared], rows: np.ndarray) -> None:
    """Call this before a batch is written: a document whose text is the same stays where it is."""
    keys, *_, vectors = saved.centres(now.sql)
    if not len(keys):
        return
    own = np.cumsum([0, *(len(each.embedded) for each in batch[:-1])])
    labels, cosines = partitions.nearest(rows, own, vectors)
    fit = cosines * _known(now, (each.cleaned[:_OPENING] for each in batch))
    is_in = (fit >= now.setting("theme_floor")) & (cosines != 0)
    for at, (slot, each) in enumerate(zip(slots, batch, strict=True)):
        same = "SELECT 1 FROM documents WHERE slot = ? AND text = ?"
        if not now.value(same, slot, storable(each.document.text)):
            now.sql.execute("DELETE FROM theme_members WHERE slot = ?", (slot,))
            if is_in[at]:
                centre = int(keys[labels[at]])
                now.sql.execute("INSERT INTO theme_members VALUES (?, ?)", (slot, centre))
    saved.drop_empty(now.sql)


def fitting(
    now: View, read: Reader, slots: np.ndarray, cosines: np.ndarray, is_usual: Any = True
) -> np.ndarray:
    """Set the floor by the usual ones of these documents, and return which of all reach it."""
    usual = sample(np.flatnonzero(np.broadcast_to(is_usual, len(slots))), _MOST_READ)
    # Reading a million texts would take minutes, so only the likeliest misfits are read.
    judged, fit = np.union1d(usual, np.argsort(cosines)[:_MOST_JUDGED]), cosines.copy()
    fit[judged] *= _known(now, map(read, slots[judged].tolist()))
    floor = min(_SHARE_OF_MEDIAN * np.median(fit[usual]), np.quantile(fit[usual], _WORST_SHARE))
    now.remember("theme_floor", float(floor))
    return fit >= floor


def forget(now: View, slots: list[int]) -> None:
    """Call this once documents are gone. No centre and no name keeps a trace of them."""
    now.sql.executemany("DELETE FROM theme_members WHERE slot = ?", zip(slots))
    saved.drop_empty(now.sql)
    if slots:
        _recentre(now)
    if not (groups := saved.groups(now.sql)):
        return
    lost = lexicon.unused(now.sql)
    given = integers(now.sql, "SELECT group_concat(number) FROM themes WHERE is_given")
    for at, (number, name, _, members) in enumerate(groups):
        is_kept = lost.isdisjoint(words_of(name))
        if number in given and not is_kept:
            message = f"Theme {number} has a new name: only removed documents held a word of yours."
            warnings.warn(message, stacklevel=2)
        elif number not in given:  # a phrase may give a text away, though each word lives on
            is_kept &= all(
                any(naming.holds(_text(now, slot), phrase) for slot in members)
                for phrase in naming.phrases_of(name)
            )
        groups[at] = groups[at]._replace(name=name * is_kept)
    name_unnamed(now, groups, reader(now))


def follow_rebuild(now: View) -> None:
    """Every document keeps its theme. The centres move to where their members now lie."""
    if found := _recentre(now):
        fitting(now, reader(now), found[0], found[1])


def name_unnamed(now: View, groups: list[saved.Group], read: Reader) -> None:
    if unnamed := {group.number for group in groups if not group.name}:
        for group in naming.Describer(now.all_slots(), read, stemmer(now)).named(groups):
            if group.number in unnamed:
                saved.set_name(now.sql, group.number, group.name, is_given=False)


def _text(now: View, slot: int) -> str:
    """Under its title, if that was given as a field alone. One word may be a "Mr" or a "Dr"."""
    _, text, metadata = now.document(slot)
    title = metadata.get(usual_subject(tuple(metadata)) or "")
    is_apart = isinstance(title, str) and " " in title.strip() and title.strip() not in text
    return f"{title}\n" * is_apart + readable(text)


def _known(now: View, texts: Iterable[str]) -> np.ndarray:
    """How far to trust each text's vector: the few known words of a foreign one decide it all."""
    encoder, stop_words, shares = now.embedder.encoder, lexicon.stop_words(now.sql), []
    for text in texts:
        words = [word for word in set(encoder.tokens(text)) - stop_words if not word.isdigit()]
        shares.append(len(encoder.known_words(words)) / max(1, len(words)))
    return np.array(shares) ** _KNOWN_POWER


def _recentre(now: View) -> list[np.ndarray]:
    """Returns a sample of each centre's members, and their cosines to it."""
    keys, _, _, origins, _ = saved.centres(now.sql)
    if not len(keys):
        return []
    query = "SELECT group_concat(slot) FROM theme_members WHERE centre = ?"
    members = [sample(integers(now.sql, query, key), _MOST_AVERAGED) for key in keys.tolist()]
    slots, labels = np.concatenate(members), np.repeat(range(len(keys)), list(map(len, members)))
    rows = UnloadedVectors(now.sql)[slots]
    vectors = partitions.centres(rows, labels, origins).astype("<f4")
    updates = zip(map(np.ndarray.tobytes, vectors), keys.tolist(), strict=True)
    now.sql.executemany("UPDATE theme_centres SET vector = ? WHERE centre = ?", updates)
    return [slots, np.vecdot(rows, vectors[labels])]
