"""Count words and n-grams in bounded memory, and choose the ones to keep."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np

from docrnn.config import Config
from docrnn.text.spool import Spool
from docrnn.text.vocabulary import UNKNOWN, Vocabulary, ngram_keys

logger = logging.getLogger(__name__)

TrimRule = Callable[[str, int, int], int | None]


def count_words(spool: Spool, limit: int) -> dict[str, int]:
    """Return exact counts, in order of first appearance, of at most `limit` words."""
    counts, pruned = Counter[str](), False
    for found in _chunk_counts(spool):
        counts.update(found)
        if len(counts) > limit:
            first_dropped = np.sort(np.fromiter(counts.values(), np.int64))[-limit - 1].item()
            counts, pruned = Counter({w: n for w, n in counts.items() if n > first_dropped}), True
    if pruned:  # a word that was dropped and came back has lost part of its count
        logger.info("more than %d distinct words: the rarest were not counted", limit)
        counts = Counter(dict.fromkeys(counts, 0))
        for found in _chunk_counts(spool):
            counts.update({word: n for word, n in found.items() if word in counts})
    return counts


def _chunk_counts(spool: Spool) -> Iterator[dict[str, int]]:
    for chunk in spool.chunks():
        yield dict(zip(chunk.words, np.bincount(chunk.ids).tolist(), strict=True))


def choose_words(
    counts: Mapping[str, int], config: Config, rule: TrimRule | None, known: Collection[str] = ()
) -> list[str]:
    """Keep the words that gensim would keep, in its order, beside the `known` ones.

    gensim drops every word that ties at `max_final_vocab`. If that would leave most of the room
    empty, the ties that came first fill it.
    """
    counts = {word: n for word, n in counts.items() if word not in known}
    room = config.max_final_vocab or len(counts)
    if is_shared := bool(known and config.max_final_vocab and not config.vocab_grows):
        room = max(0, room - len(known))
    threshold, tied = config.min_count, set()
    if len(counts) > room:
        ranked = sorted(counts, key=counts.__getitem__, reverse=True)
        first_dropped = counts[ranked[room]]
        if is_shared and first_dropped >= config.min_count:
            logger.warning("The vocabulary is full: raise max_final_vocab to add all new words.")
        threshold = max(threshold, first_dropped + 1)
        if room and counts[ranked[(room - 1) // 2]] == first_dropped:
            tied = set(ranked[:room])
    words = [
        word
        for word, n in counts.items()
        if is_kept(word, n, config.min_count if word in tied else threshold, rule)
    ]
    return sorted(words, key=counts.__getitem__)[::-1] if config.sorted_vocab else words


def is_kept(word: str, count: int, min_count: int, rule: TrimRule | None) -> bool:
    if rule is None:
        return count >= min_count
    from gensim.utils import keep_vocab_item

    return bool(keep_vocab_item(word, count, min_count, rule))


def choose_ngrams(spool: Spool, vocabulary: Vocabulary, min_count: int, most: int) -> np.ndarray:
    """Return the keys of the commonest n-grams. Memory holds a fixed multiple of `most`."""
    keys, counts = np.zeros((2, 0), np.int64)
    for chunk in spool.chunks():
        ids = vocabulary.ids(chunk.words)[chunk.ids]
        parted = np.insert(ids, np.cumsum(chunk.lengths), UNKNOWN)  # none spans two documents
        found = np.concatenate([*ngram_keys(parted, vocabulary.longest)])
        weights = np.concatenate([counts, np.ones(len(found))])
        keys, slots = np.unique(np.concatenate([keys, found]), return_inverse=True)
        keys, counts = _commonest(keys, np.bincount(slots, weights, len(keys)), 10 * most)
    frequent = counts >= min_count
    return _commonest(keys[frequent], counts[frequent], most)[0]


def _commonest(keys: np.ndarray, counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    if len(keys) <= most:
        return keys, counts
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    return keys[kept], counts[kept]
