"""Texts that are about nothing. What they score is what any text may score by chance."""

import random
import sqlite3

from docrnn.readers.markup import readable
from docrnn.search import documents, ranking
from docrnn.search.storage import embedding
from docrnn.search.storage.cache import Cache
from docrnn.tokenizer import tokenize
from docrnn.utils.matrices import sample

_TRIES, _DOCUMENTS, _OPENING = 5, 100, 2000
_FEWEST_WORDS, _MOST_WORDS = 8, 60  # fewer random words may well make sense


def jumbles(sql: sqlite3.Connection, cache: Cache, query: str | None) -> list[str]:
    """The collection's words at random: as many as the query has, or else a typical document."""
    length = cache.derived(sql, ranking.typical_length) if query is None else len(tokenize(query))
    count = min(max(round(length), _FEWEST_WORDS), _MOST_WORDS)
    chosen, strip = sample(documents.slots(sql), _DOCUMENTS), embedding.read_cleaner(sql).strip
    texts = (strip(readable(each.text[:_OPENING])) for each in documents.read(sql, chosen))
    words = [word for text in texts for word in tokenize(text) if word.isalpha()] or [""]
    rng = random.Random(0)
    return [" ".join(rng.choices(words, k=count)) for _ in range(_TRIES)]
