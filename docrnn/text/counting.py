"""Count words and n-grams in bounded memory, and choose the ones to keep."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
from gensim.utils import keep_vocab_item

from docrnn.config import Config
from docrnn.text.spool import Spool
from docrnn.text.vocabulary import UNKNOWN, Vocabulary, ngram_keys

logger = logging.getLogger(__name__)

TrimRule = Callable[[str, int, int], int | None]


def count_words(spool: Spool, limit: int) -> dict[str, int]:
    """Return exact counts, in order of first appearance, of at most `limit` words."""
    counts: dict[str, int] = {}
    pruned = False
    for word_counts in _chunk_counts(spool):
        for word, count in word_counts:
            counts[word] = counts.get(word, 0) + count
        if len(counts) > limit:
            first_dropped = np.sort(np.fromiter(counts.values(), np.int64))[-limit - 1].item()
            counts = {word: count for word, count in counts.items() if count > first_dropped}
            pruned = True
    if pruned:  # a word that was dropped and came back has lost part of its count
        logger.info("more than %d distinct words: the rarest were not counted", limit)
        counts = dict.fromkeys(counts, 0)
        for word_counts in _chunk_counts(spool):
            for word, count in word_counts:
                if word in counts:
                    counts[word] += count
    return counts


def _chunk_counts(spool: Spool) -> Iterator[Iterable[tuple[str, int]]]:
    for chunk in spool.chunks():
        yield zip(chunk.words, np.bincount(chunk.ids).tolist(), strict=True)


def choose_words(counts: Mapping[str, int], config: Config, rule: TrimRule | None) -> list[str]:
    """Keep the words that gensim would keep, in its order."""
    threshold = config.min_count
    if config.max_final_vocab is not None and len(counts) > config.max_final_vocab:
        first_dropped = sorted(counts.values(), reverse=True)[config.max_final_vocab]
        threshold = max(threshold, first_dropped + 1)
    words = [word for word, n in counts.items() if keep_vocab_item(word, n, threshold, rule)]
    return sorted(words, key=counts.__getitem__)[::-1] if config.sorted_vocab else words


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
