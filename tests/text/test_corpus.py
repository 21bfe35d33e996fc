"""From documents to counts, ids, bags and batches."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docrnn.config import Config
from docrnn.text import segments
from docrnn.text.counting import choose_words, count_words
from docrnn.text.spool import Spool
from docrnn.text.vocabulary import Bag, Bags
from docrnn.training import preparation
from docrnn.training.joint_batches import JointBatcher
from docrnn.training.schedule import Schedule
from docrnn.utils.scratch import ScratchArray


def spooled(texts):
    return Spool((words, [n]) for n, words in enumerate(texts))


def prepared(texts, **settings):
    start = preparation.Start(Config(4, **settings), None, None, None)
    return start.with_corpus(spooled(texts), None)[:2]


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=40), min_size=1, max_size=6))
def test_ids_and_bags_are_exact_wherever_chunks_and_slices_fall(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("docrnn.text.spool.CHUNK_TOKENS", 16)
        patch.setattr("docrnn.text.vocabulary.SLICE_TOKENS", 7)
        patch.setattr("docrnn.text.encoded.SLICE_TOKENS", 7)
        patch.setattr("docrnn.text.encoded._GROUP_TOKENS", 30)
        # A chunk's end may hide an n-gram from the choice of n-grams, so all are chosen here.
        every = [list(run) for n in (2, 3) for run in itertools.product("abc", repeat=n)]
        texts = texts + every
        state, corpus = prepared(texts, min_count=1, ngrams=3, ngram_min_count=1)
        assert list(corpus.spool.texts()) == texts
        for number, words in enumerate(texts):
            assert [state.vocabulary.words[n - 1] for n in corpus.text(number)[:]] == words
            names, bag = state.vocabulary.names(words), corpus.bags(np.array([number])).joined
            runs = (words[a : a + n] for n in (1, 2, 3) for a in range(len(words) - n + 1))
            assert {names[f]: n for f, n in zip(*bag, strict=True)} == Counter(map(" ".join, runs))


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
    state, corpus = prepared(texts, min_count=1, lm_share=1, recipe=1)
    schedule = Schedule(state, corpus)
    batcher = JointBatcher(state, corpus, schedule, ScratchArray("f4", 5))
    orders = []
    for first in (0, schedule.batches_a_pass):
        batches = list(map(batcher.joint_batch, range(first, first + schedule.batches_a_pass)))
        predicted = np.concatenate([b.topic.features[b.y[b.y_weight > 0]] for b in batches])
        np.testing.assert_array_equal(np.bincount(predicted), state.vocabulary.counts)
        orders.append(np.concatenate([batch.documents for batch in batches]).tolist())
    assert orders[0] != orders[1]


def test_sentences_are_cut_after_their_mark_and_read_the_token_before():
    text = np.array([5, 9, 6, 7, 9, 8])
    spans = segments.cut(text, 0, 6, steps=2, sentence_end=9)
    assert spans == [(0, 2), (2, 5), (5, 6)]
    x, y = segments.stack([(text, *span) for span in spans])
    assert y.T.tolist() == [[5, 9, 0], [6, 7, 9], [8, 0, 0]]
    assert (x * (y > 0)).T.tolist() == [[0, 5, 0], [9, 6, 7], [9, 0, 0]]


def test_pooling_weights_words_by_idf_and_the_log_of_their_count():
    bags = Bags(Bag(np.array([1, 2, 1, 2]), np.array([1, 1, 1, 5])), np.array([0, 2, 4]))
    expected = [[0, 3, 4], [0, 3, 4 * (1 + np.log(5))]]
    np.testing.assert_allclose(bags.matrix(np.array([0, 3, 4], "f4")).toarray(), expected, 1e-6)


@pytest.mark.parametrize(
    ("counts", "cap", "kept"),
    [([5] * 30, 20, 20), ([9, 8] + [5] * 30, 20, 20), ([9, 8, 7, 5, 5], 4, 3), ([1] * 30, 20, 0)],
)
def test_ties_at_the_cap_are_dropped_unless_they_are_most_of_the_words(counts, cap, kept):
    counts = {f"w{n}": count for n, count in enumerate(counts)}
    assert len(choose_words(counts, Config(max_final_vocab=cap), None)) == kept


def test_an_update_fills_only_the_room_that_the_cap_leaves():
    counts = {"old": 9, "common": 8, "rare": 3}
    assert choose_words(counts, Config(max_final_vocab=3), None, {"old", "older"}) == ["common"]
    assert choose_words(counts, Config(max_final_vocab=1), None, {"old", "older"}) == []
