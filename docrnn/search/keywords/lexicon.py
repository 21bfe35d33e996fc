"""The words that an index holds: each one's number, stems and count, and their language.

Texts are stored as the numbers of their words, unstemmed, so the stems can change without a text
being read again. A word that no text holds any more stays, with a count of 0, until `erase_unused`.
"""

import itertools
import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from docrnn.search.storage.tables import Tables
from docrnn.text import languages
from docrnn.utils.matrices import sample
from docrnn.utils.sql import integers

# A word that is its own stem has no row in `stems`.
SCHEMA = """
    CREATE TABLE words (word TEXT PRIMARY KEY, number INTEGER, texts INTEGER) WITHOUT ROWID;
    CREATE TABLE stems (stem TEXT, word TEXT, PRIMARY KEY (stem, word)) WITHOUT ROWID;
    CREATE TABLE lexicon (language NOT NULL, is_named, stop_words, stemmer, texts_seen, words_seen);
    INSERT INTO lexicon VALUES ('english', 0, '', '', 0, 0)
"""

_LIST = "(SELECT value FROM json_each(?))"
_LANGUAGE_SAMPLE = 100  # documents


class Term(NamedTuple):
    """The index's words that one word of a query finds, and at most how many texts hold them."""

    words: tuple[str, ...]
    numbers: tuple[int, ...]
    frequency: int

    def number_like(self, word: str) -> int:
        """That word's own number, or if it has none, that of another form."""
        return self.numbers[self.words.index(word) if word in self.words else 0]


def add(sql: sqlite3.Connection, texts: Sequence[Iterable[str]]) -> dict[str, int]:
    """Count the words of some new texts, and return each word's number."""
    counts = Counter(itertools.chain.from_iterable(map(set, texts)))
    found = numbers(sql, counts)
    _count(sql, ((counts[word], word) for word in found))
    new = dict(zip(sorted(counts.keys() - found.keys()), itertools.count(size(sql))))
    sql.executemany("INSERT INTO words VALUES (?, ?, ?)", ((w, new[w], counts[w]) for w in new))
    sql.execute("UPDATE lexicon SET words_seen = words_seen + ?", (len(new),))
    _add_stems(sql, new)
    return found | new


def subtract(sql: sqlite3.Connection, texts: Iterable[np.ndarray]) -> None:
    """`texts` are going, and are given as the numbers of their words."""
    counts = Counter(itertools.chain.from_iterable(set(text.tolist()) for text in texts))
    _count(sql, [(-counts[number], word) for number, word in spellings(sql, counts).items()])


def add_unused(sql: sqlite3.Connection, words: Iterable[str]) -> None:
    """Count these among the unused words, unless a text holds them."""
    _count(sql, [(-1, word) for word in add(sql, [words])])


def unused(sql: sqlite3.Connection) -> set[str]:
    """The words that only removed or replaced texts held."""
    return {word for (word,) in sql.execute("SELECT word FROM words WHERE texts = 0")}


def erase_unused(sql: sqlite3.Connection) -> None:
    sql.execute("DELETE FROM stems WHERE word IN (SELECT word FROM words WHERE texts = 0)")
    sql.execute("DELETE FROM words WHERE texts = 0")
    sql.execute("UPDATE state SET revision = random(), stale = 1")


def size(sql: sqlite3.Connection) -> int:
    """Every word's number is below this."""
    return sql.execute("SELECT words_seen FROM lexicon").fetchone()[0]


def numbers(sql: sqlite3.Connection, words: Iterable[str]) -> dict[str, int]:
    """The number of each of these words that the index knows."""
    return dict(sql.execute(f"SELECT word, number FROM words WHERE word IN {_LIST}", _list(words)))


def frequency(sql: sqlite3.Connection, word: str) -> int:
    """How many texts hold a word that the index knows."""
    return sql.execute("SELECT texts FROM words WHERE word = ?", (word,)).fetchone()[0]


def spellings(sql: sqlite3.Connection, wanted: Iterable[int] | None = None) -> dict[int, str]:
    """The word of each of these numbers, or of all."""
    query = "SELECT number, word FROM words"
    if wanted is None:
        return dict(sql.execute(query))
    return dict(sql.execute(f"{query} WHERE number IN {_LIST}", _list(wanted)))


def terms(sql: sqlite3.Connection, words: Iterable[str]) -> dict[str, Term]:
    """For each word, the term of all that share one of its stems."""
    own = language(sql)
    found = _sharing(sql, {word: {word, *languages.query_stems(word, own)} for word in words})
    others = {w: languages.other_stems(w, own) for w, term in found.items() if not term.words}
    return found | _sharing(sql, {word: stems for word, stems in others.items() if stems})


def roots(sql: sqlite3.Connection) -> np.ndarray:
    """(size,): for each word's number, the lowest number among the words of its stem."""
    query = """
        WITH stemmed AS (
            SELECT stem, number FROM stems JOIN words USING (word)
            UNION ALL SELECT word, number FROM words WHERE word IN (SELECT stem FROM stems)
        )
        SELECT group_concat(number || ',' || root) FROM stemmed
        JOIN (SELECT stem, min(number) AS root FROM stemmed GROUP BY stem) USING (stem)
    """
    found = np.arange(size(sql), dtype=np.int32)
    np.minimum.at(found, *integers(sql, query).reshape(-1, 2).T)
    return found[found]  # a word may have two stems, with and without its accents


def language(sql: sqlite3.Connection) -> str:
    return sql.execute("SELECT language FROM lexicon").fetchone()[0]


def stop_words(sql: sqlite3.Connection) -> frozenset[str]:
    return frozenset(sql.execute("SELECT stop_words FROM lexicon").fetchone()[0].split())


def set_language(now: Tables, named: str | None) -> None:
    """With None, the texts decide."""
    texts = now.readable(sample(now.all_slots(), _LANGUAGE_SAMPLE))
    before, name = language(now.sql), named or languages.detected(list(texts))
    row = name, bool(named), " ".join(sorted(languages.stop_words(name)))
    now.sql.execute("UPDATE lexicon SET language = ?, is_named = ?, stop_words = ?", row)
    if name != before:
        restem(now.sql)


def follow_language(now: Tables, added: int) -> None:
    """Judge the language whenever the collection has doubled: its first texts may mislead."""
    is_named, seen = now.sql.execute("SELECT is_named, texts_seen FROM lexicon").fetchone()
    now.sql.execute("UPDATE lexicon SET texts_seen = ?", (seen + added,))
    if not is_named and (seen + added).bit_length() > seen.bit_length():
        set_language(now, None)


def has_other_stemmer(sql: sqlite3.Connection) -> bool:
    """Releases of Snowball differ, and a query must be stemmed as the texts were."""
    return sql.execute("SELECT stemmer FROM lexicon").fetchone()[0] != languages.STEMMER


def restem(sql: sqlite3.Connection) -> None:
    sql.execute("DELETE FROM stems")
    sql.execute("UPDATE lexicon SET stemmer = ?", (languages.STEMMER,))
    sql.execute("UPDATE state SET revision = random()")  # what readers hold rests on the stems
    _add_stems(sql, [word for (word,) in sql.execute("SELECT word FROM words")])


def _add_stems(sql: sqlite3.Connection, words: Iterable[str]) -> None:
    own = language(sql)
    rows = ((stem, word) for word in words for stem in languages.stems(word, own) if stem != word)
    sql.executemany("INSERT INTO stems VALUES (?, ?)", sorted(rows))


def _sharing(sql: sqlite3.Connection, stems: Mapping[str, Collection[str]]) -> dict[str, Term]:
    query = f"""
        SELECT stem, word, number, texts FROM stems JOIN words USING (word) WHERE stem IN {_LIST}
        UNION ALL SELECT word, word, number, texts FROM words WHERE word IN {_LIST}
    """
    by_stem = defaultdict(list)
    for stem, word, number, texts in sql.execute(query, 2 * _list(set().union(*stems.values()))):
        if texts:
            by_stem[stem].append((word, number, texts))
    found = {}
    for word, own in stems.items():
        rows = sorted({row for stem in own for row in by_stem.get(stem, ())})
        words, own_numbers, counts = zip(*rows, strict=True) if rows else ((), (), ())
        found[word] = Term(words, own_numbers, sum(counts))
    return found


def _count(sql: sqlite3.Connection, changes: Iterable[tuple[int, str]]) -> None:
    sql.executemany("UPDATE words SET texts = texts + ? WHERE word = ?", changes)


def _list(items: Iterable[str | int]) -> tuple[str]:
    return (json.dumps(list(items), ensure_ascii=False),)
