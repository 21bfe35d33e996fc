"""Put documents into saved themes, and keep the themes true as the index changes."""

import sqlite3
from collections.abc import Iterable, Iterator

import numpy as np

from docrnn.inference.encoder import Encoder
from docrnn.readers.markup import readable
from docrnn.search import documents
from docrnn.search.indexing.preparing import Prepared
from docrnn.search.keywords import lexicon
from docrnn.search.storage import embedding, settings
from docrnn.search.storage.blocks import UnloadedVectors
from docrnn.themes import naming, saved
from docrnn.utils.matrices import sample, unit
from docrnn.utils.sql import integers, storable

# A document fits no theme if it is far below the median member, and among the worst too.
_SHARE_OF_MEDIAN, _WORST_SHARE = 0.4, 0.05
_KNOWN_POWER = 1.5
_MOST_READ = 2_000
_OPENING = 5_000  # characters


def centres(sql: sqlite3.Connection) -> tuple[np.ndarray, np.ndarray]:
    """The centres' keys, and (centres, vector_size)."""
    rows = sql.execute("SELECT centre, vector FROM theme_centres ORDER BY centre").fetchall()
    return np.array([key for key, _ in rows]), np.array([np.frombuffer(v, "<f4") for _, v in rows])


def fits(
    sql: sqlite3.Connection, encoder: Encoder, texts: Iterable[str], cosines: np.ndarray
) -> np.ndarray:
    """How well each text fits its centre.

    The cosine alone misleads: the few known words of a foreign text decide its whole vector.
    """
    stop_words, known = lexicon.stop_words(sql), []
    for text in texts:
        tokens = set(encoder.tokens(text))
        words = [word for word in tokens if word not in stop_words and not word.isdigit()]
        known.append(len(encoder.known_words(words)) / max(1, len(words)))
    return cosines * np.array(known) ** _KNOWN_POWER


def floor_of(fit: np.ndarray) -> float:
    return float(min(_SHARE_OF_MEDIAN * np.median(fit), np.quantile(fit, _WORST_SHARE)))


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
    keys, vectors = centres(sql)
    if not len(keys):
        return
    cosines = rows[np.cumsum([0, *(1 + len(each.passages) for each in batch[:-1])])] @ vectors.T
    fit = fits(sql, encoder, (each.cleaned[:_OPENING] for each in batch), cosines.max(axis=1))
    is_in = (fit >= settings.get(sql, "theme_floor")) & cosines.any(axis=1)
    for at, (slot, each) in enumerate(zip(slots, batch, strict=True)):
        same = "SELECT 1 FROM documents WHERE slot = ? AND text = ?"
        if not sql.execute(same, (slot, storable(each.document.text))).fetchone():
            sql.execute("DELETE FROM theme_members WHERE slot = ?", (slot,))
            if is_in[at]:
                centre = int(keys[cosines[at].argmax()])
                sql.execute("INSERT INTO theme_members VALUES (?, ?)", (slot, centre))
    saved.drop_empty(sql)


def forget(sql: sqlite3.Connection, slots: list[int]) -> None:
    """Call this once documents are gone. No centre and no made name keeps a trace of them."""
    sql.executemany("DELETE FROM theme_members WHERE slot = ?", zip(slots))
    saved.drop_empty(sql)
    if slots:
        _recentre(sql)
    renew_names(sql)


def follow_rebuild(sql: sqlite3.Connection, encoder: Encoder) -> None:
    """Every document keeps its theme. The centres move to where their members now lie."""
    if found := _recentre(sql):
        slots, cosines = map(np.concatenate, zip(*found, strict=True))
        read = sample(np.arange(len(slots)), _MOST_READ)
        fit = fits(sql, encoder, openings(sql, slots[read]), cosines[read])
        settings.put(sql, "theme_floor", floor_of(fit))
        renew_names(sql)


def renew_names(sql: sqlite3.Connection) -> None:
    """Name each theme that has no name yet, or one that none of its documents holds any more."""
    names, describer = saved.names(sql), None
    for (number,) in sql.execute("SELECT number FROM themes WHERE NOT is_given").fetchall():
        slots, name = saved.members(sql, number), names.pop(number)
        if not name or not any(naming.holds(text, name) for text in openings(sql, slots)):
            describer = describer or describer_of(sql, documents.slots(sql))
            texts = list(openings(sql, sample(slots, naming.MOST_READ)))
            taken = [*filter(None, names.values()), saved.UNASSIGNED]
            saved.set_name(sql, number, describer.name(texts, taken), is_given=False)
        names = saved.names(sql)


def describer_of(sql: sqlite3.Connection, slots: np.ndarray) -> naming.Describer:
    """Describes groups against these documents."""
    texts = openings(sql, sample(slots, 2 * _MOST_READ))
    return naming.Describer(texts, lexicon.stop_words(sql), lexicon.language(sql))


def _recentre(sql: sqlite3.Connection) -> list[tuple[np.ndarray, np.ndarray]]:
    """Returns a sample of each centre's members, and their cosines to it."""
    (width,) = sql.execute("SELECT vector_size FROM state").fetchone()
    found, stored = [], UnloadedVectors(sql, 0, width)
    for (key,) in sql.execute("SELECT centre FROM theme_centres").fetchall():
        query = "SELECT group_concat(slot) FROM theme_members WHERE centre = ?"
        slots = sample(integers(sql, query, key), _MOST_READ)
        vectors = stored[slots]
        centre = unit(vectors.mean(axis=0)).astype("<f4")
        sql.execute("UPDATE theme_centres SET vector = ? WHERE centre = ?", (centre.tobytes(), key))
        found.append((slots, vectors @ centre))
    return found


def openings(sql: sqlite3.Connection, slots: np.ndarray) -> Iterator[str]:
    """The start of each text, without boilerplate: enough to tell what it is about."""
    strip = embedding.read_cleaner(sql).strip
    texts = (readable(document.text) for document in documents.read(sql, slots))
    return (strip(text[: 4 * _OPENING])[:_OPENING] for text in texts)


def save(
    sql: sqlite3.Connection,
    numbers: list[int | None],
    vectors: np.ndarray,
    members: list[np.ndarray],
    floor: float,
) -> None:
    """Replace the saved themes. Each has a centre, members and, if it survives, its old number."""
    sql.execute("DELETE FROM theme_members")
    sql.execute("DELETE FROM theme_centres")
    for key, (number, vector, slots) in enumerate(zip(numbers, vectors, members, strict=True)):
        number = number or sql.execute("INSERT INTO themes VALUES (NULL, '', 0)").lastrowid
        row = key, number, vector.astype("<f4").tobytes()
        sql.execute("INSERT INTO theme_centres VALUES (?, ?, ?)", row)
        sql.executemany(
            "INSERT INTO theme_members VALUES (?, ?)", ((s, key) for s in slots.tolist())
        )
    settings.put(sql, "theme_floor", floor)
    saved.drop_empty(sql)
    renew_names(sql)
