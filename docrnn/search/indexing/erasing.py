"""Remove documents, and with them every word that only they held."""

from collections.abc import Iterable

from docrnn.search.documents import Id, checked_id
from docrnn.search.fields import columns
from docrnn.search.indexing import writing
from docrnn.search.keywords import lexicon
from docrnn.search.keywords.terms import words_of
from docrnn.search.storage import embedding
from docrnn.search.storage.store import Store
from docrnn.search.storage.view import View
from docrnn.tokenizer import tokenize


def remove(store: Store, ids: Iterable[Id]) -> int:
    """Return how many documents there were. It also erases what `add` has replaced."""
    with store.changing():
        wanted = set(map(checked_id, ids))
        with store.writing() as now:
            slots = now.slots_of(wanted)
            boilerplate = now.cleaner.limited_to(now.readable(slots))
            writing.delete(now, slots)
            if boilerplate.limited_to(now.readable(now.all_slots())) != boilerplate:
                embedding.write_cleaner(now, now.cleaner.limited_to(now.readable(now.all_slots())))
            if lost := lexicon.unused(now.sql):
                _forget_words(now, lost)
                lexicon.erase_unused(now.sql)
            if slots and (reading := now.setting("reading")):
                held = columns.fields(now)
                names = [name for name in reading.get("metadata", []) if name in held]
                now.remember("reading", reading | {"metadata": names})
        store.database.erase_stale_bytes()
    return len(slots)


def _forget_words(now: View, lost: set[str]) -> None:
    encoder = now.embedder.encoder
    words = encoder.state.vocabulary.words
    going = {word for word in words if not lost.isdisjoint(words_of(word))}
    if now.embedder.tokenizer not in (None, tokenize):  # its tokens, such as stems, may be no words
        tokens = set(encoder.known_words(" ".join(lost))) - going
        for text in now.readable(now.all_slots()):
            if not tokens:
                break
            tokens.difference_update(encoder.tokens(text))
        going |= tokens
    if going:
        embedding.write_model(now, embedding.read_model(now).compact(without=going))
