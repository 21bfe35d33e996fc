"""From documents to counts, ids, bags and batches."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docrnn.config import Config
from docrnn.inference.encoder import pool
from docrnn.text import segments
from docrnn.text.counting import count_words
from docrnn.text.spool import Spool
from docrnn.text.vocabulary import Bag
from docrnn.training import preparation
from docrnn.training.batches import Batcher


def spooled(texts):
    return Spool((words, [n]) for n, words in enumerate(texts))


def prepared(texts, **settings):
    return preparation.from_corpus(Config(4, **settings), None, spooled(texts), None, None)[:2]


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=40), min_size=1, max_size=6))
def test_ids_and_bags_are_exact_wherever_chunks_and_slices_fall(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("docrnn.text.spool.CHUNK_TOKENS", 16)
        patch.setattr("docrnn.text.vocabulary.SLICE_TOKENS", 7)
        patch.setattr("docrnn.text.corpus.SLICE_TOKENS", 7)
        state, corpus = prepared(texts, min_count=1, ngrams=3, ngram_min_count=1)
        for words, (text, bag) in zip(texts, corpus, strict=True):
            assert [state.vocabulary.words[n - 1] for n in text[:]] == words
            names = state.vocabulary.names(words)
            runs = (words[a : a + n] for n in (1, 2, 3) for a in range(len(words) - n + 1))
            counts = Counter(map(" ".join, runs))
            assert {names[f]: n for f, n in zip(*bag, strict=True)} == {
                name: counts[name] for name in names.values()
            }
            assert len(words) > 16 or set(names.values()) == set(counts)


def test_counting_under_a_cap_keeps_common_words_with_exact_counts(monkeypatch):
    monkeypatch.setattr("docrnn.text.spool.CHUNK_TOKENS", 50)
    counts = count_words(
        spooled([["common", f"rare{n}", "often" * (n % 2)] for n in range(1000)]), 20
    )
    assert len(counts) <= 20
    assert (counts["common"], counts["often"]) == (1000, 500)


def test_the_fingerprint_ignores_the_order_of_documents_and_no_more():
    one, shuffled, other = (spooled(t) for t in (["ab", "c"], ["c", "ab"], ["ba", "c"]))
    assert one.fingerprint == shuffled.fingerprint != other.fingerprint
    assert one.digest != shuffled.digest


def test_each_pass_holds_every_token_once_in_a_new_order():
    texts = [[f"w{n}"] * (5000 if n == 0 else n) for n in range(40)]
    state, corpus = prepared(texts, min_count=1, lm_share=1)
    schedule = state.schedule(corpus)
    batcher = Batcher(state.config, state.vocabulary, corpus, schedule, salt=0)
    orders = []
    for first in (0, schedule.batches_a_pass):
        documents, batches = zip(
            *map(batcher.batch, range(first, first + schedule.batches_a_pass)), strict=True
        )
        predicted = np.concatenate([b.features[b.y[b.y_weight > 0]] for b in batches])
        np.testing.assert_array_equal(np.bincount(predicted), state.vocabulary.counts)
        orders.append(np.concatenate(documents).tolist())
    assert orders[0] != orders[1]


def test_sentences_are_cut_after_their_mark_and_read_the_token_before():
    text = np.array([5, 9, 6, 7, 9, 8])
    spans = segments.cut(text, 0, 6, steps=2, sentence_end=9)
    assert spans == [(0, 2), (2, 5), (5, 6)]
    x, y = segments.stack([(text, *span) for span in spans])
    assert y.T.tolist() == [[5, 9, 0], [6, 7, 9], [8, 0, 0]]
    assert (x * (y > 0)).T.tolist() == [[0, 5, 0], [9, 6, 7], [9, 0, 0]]


def test_pooling_weights_words_by_idf_and_the_log_of_their_count():
    idf, G = np.array([0, 3, 4], "f4"), np.eye(3, dtype="f4")
    bags = [Bag(np.array([1, 2]), np.array(counts)) for counts in ([1, 1], [1, 5])]
    heavy = np.array([0, 3, 4 * (1 + np.log(5))])
    expected = [[0, 3 / 5, 4 / 5], heavy / np.linalg.norm(heavy)]
    np.testing.assert_allclose(pool(bags, idf, G), expected, atol=1e-6)
    np.testing.assert_allclose(pool(bags[:1], idf, G), expected[:1], atol=1e-6)
