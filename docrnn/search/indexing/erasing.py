"""Remove documents, and with them every word that only they held."""

import sqlite3
from collections.abc import Iterable, Iterator

from docrnn.cleaning import Cleaner
from docrnn.model import DocRNN
from docrnn.readers.markup import readable
from docrnn.search import documents
from docrnn.search.documents import Id
from docrnn.search.fields import columns
from docrnn.search.indexing import writing
from docrnn.search.indexing.importing import Reading
from docrnn.search.keywords import lexicon
from docrnn.search.keywords.terms import words_of
from docrnn.search.storage import embedding
from docrnn.search.storage.embedding import Embedder
from docrnn.search.storage.store import Store
from docrnn.tokenizer import tokenize


def remove(store: Store, ids: Iterable[Id]) -> int:
    """Return how many documents there were. It also erases what `add` has replaced."""
    with store.changing():
        wanted = set(map(documents.checked_id, ids))
        with store.writing() as (sql, _):
            slots = [slot for id in wanted if (slot := documents.slot_of(sql, id)) is not None]
            theirs = embedding.read_cleaner(sql).limited_to(_texts(sql, slots))
            writing.delete(sql, slots)
            _forget_boilerplate(sql, theirs)
            if lost := lexicon.unused(sql):
                _forget_words(sql, store.embedder(sql), lost)
                lexicon.erase_unused(sql)
            if slots and (reading := Reading.of(sql)):
                held = set(columns.names(sql))
                reading.metadata = [name for name in reading.metadata if name in held]
                reading.save(sql)
        store.database.erase_stale_bytes()
    return len(slots)


def _forget_boilerplate(sql: sqlite3.Connection, theirs: Cleaner) -> None:
    if theirs.limited_to(_texts(sql, documents.slots(sql))) != theirs:
        held = embedding.read_cleaner(sql).limited_to(_texts(sql, documents.slots(sql)))
        embedding.write_cleaner(sql, held)


def _forget_words(sql: sqlite3.Connection, embedder: Embedder, lost: set[str]) -> None:
    encoder = embedder.encoder
    words = encoder.state.vocabulary.words
    going = {word for word in words if not lost.isdisjoint(words_of(word).split())}
    if embedder.tokenizer not in (None, tokenize):  # its tokens, such as stems, may be no words
        tokens = set(encoder.known_words(" ".join(lost))) - going
        for text in _texts(sql, documents.slots(sql)):
            if not tokens:
                break
            tokens.difference_update(encoder.tokens(text))
        going |= tokens
    if going:
        embedding.write_model(sql, embedding.read_model(sql, DocRNN.load).compact(without=going))


def _texts(sql: sqlite3.Connection, slots: Iterable[int]) -> Iterator[str]:
    return (readable(document.text) for document in documents.read(sql, slots))
