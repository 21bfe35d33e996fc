"""The n-gram counts, against sums worked out from the definition."""

import numpy as np

from docrnn.inference.kneser_ney import END, KneserNey, codes_of, contexts_of, unigram_shares
from docrnn.training.language.ngrams import counted


def codes(*texts):
    return codes_of(np.concatenate(texts), np.array(list(map(len, texts))))


def discounted(count):
    return count - 0.75 * count**0.3


def test_a_bigram_backs_off_to_the_number_of_tokens_that_a_word_follows(trained_model):
    state = trained_model._ready().but(scoring=counted(codes([1, 2], [1, 2], [3, 2], [1]), 2, {}))
    base = unigram_shares(state)
    chances, everything = KneserNey(state, np.arange(len(base))).predict(codes([1, 2]))
    # Six distinct pairs: word 2 and the end each close two, and words 1 and 3 each close one.
    spared = 6 - 2 * discounted(2) - 2 * discounted(1)
    unigram = (discounted(2) + spared * base[3]) / 6
    bigram = (discounted(2) + (3 - discounted(2) - discounted(1)) * unigram) / 3
    np.testing.assert_allclose([chances[1], everything[1, 3]], bigram, rtol=1e-5)
    np.testing.assert_allclose(everything.sum(1), 1, rtol=1e-5)


def test_three_words_that_only_one_document_holds_are_not_stored():
    private, shared = [1, 2, 3, 1, 2, 3], [4, 5, 6]
    stored = counted(codes(private, shared, shared), 4, {})

    def is_stored(words):
        hashes = list(contexts_of(codes(words)))[2][0]
        return hashes[2] in stored["contexts"]

    assert is_stored(shared)
    assert not is_stored(private)


def test_a_context_never_reaches_into_the_text_before():
    reaches = [own.tolist() for _, own in contexts_of(np.array([5, 6, END, 7, END]))]
    assert reaches[1:4] == [[1, 1, 1, 1, 1], [0, 1, 1, 0, 1], [0, 0, 1, 0, 0]]


def test_a_later_corpus_adds_its_counts():
    first = counted(codes([1, 2], [1, 2]), 3, {})
    both = counted(codes([1, 2], [1, 2]), 3, first)
    np.testing.assert_array_equal(both["ngrams"], first["ngrams"])
    np.testing.assert_allclose(both["totals"], 2 * first["totals"])
