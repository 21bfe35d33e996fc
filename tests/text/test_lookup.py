"""The lookup in bulk finds what the dictionary does, for any tokens and any strings."""

from collections import Counter

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from docrnn import tokenize
from docrnn.text.lookup import KeyTable, Packed, joined, parted
from docrnn.text.vocabulary import Vocabulary, ngram_keys

WORDS = st.text("ab\0é\ud800", max_size=9) | st.text("ab", min_size=14, max_size=18)
STRINGS = st.text() | st.text("aB1 _\0\x1c\x1b[m#*\u20e3İ東京\ud800😀") | st.text("aB1 _\0\x1c\n")


@given(st.lists(WORDS, unique=True, max_size=30), st.lists(st.lists(WORDS), min_size=1))
@example(["a" * 8, "a" * 9, "a" * 16, "", "x" * 8 + "a" * 8 + "b" * 8], [[], ["a" * 17], [""]])
@example(["x" * 8 + "a" * 8 + "b" * 8], [["x" * 8 + "b" * 8 + "a" * 8]])
def test_tokens_get_the_dictionarys_ids(known, others):
    vocabulary, texts = Vocabulary.empty(1).with_words(known), [known, *others]
    packed = Packed.of_joined(list(map(joined, texts)))
    found = np.split(vocabulary.find(packed), packed.starts[1:-1])
    assert [ids.tolist() for ids in found] == [vocabulary.ids(text).tolist() for text in texts]
    assert [parted(joined(text)) for text in texts] == texts


@given(st.lists(STRINGS, min_size=1, max_size=5))
def test_strings_give_the_tokenisers_tokens(texts):
    packed = Packed.of_strings(texts)
    places = np.split(np.arange(len(packed.sizes)), packed.starts[1:-1])
    assert list(map(packed.words, places)) == list(map(tokenize, texts))


def test_keys_that_share_a_slot_are_all_found():
    keys = np.random.default_rng(1).integers(-(2**63), 2**63, 20_000)
    table = KeyTable(keys[:10_000], 5)
    assert table.find(keys).tolist() == [*range(5, 10_005), *[0] * 10_000]


@given(st.lists(st.lists(st.sampled_from("abz"), max_size=6), min_size=1, max_size=5))
def test_no_ngram_crosses_from_one_document_into_the_next(texts):
    words = Vocabulary.empty(3).with_words(["a", "b"])
    keys = np.unique(np.concatenate([*ngram_keys(words.ids("aaababbbaa"), 3)]))
    vocabulary = words.with_ngrams(keys)
    ids, starts = vocabulary.ids(sum(texts, [])), np.cumsum([0, *map(len, texts)])
    for text, row in zip(texts, vocabulary.occurrences(ids, starts).toarray(), strict=True):
        runs = [" ".join(text[at : at + n]) for n in (1, 2, 3) for at in range(len(text) - n + 1)]
        names = vocabulary.names(text)
        found = {names[feature]: row[feature] for feature in row.nonzero()[0]}
        assert found == Counter(run for run in runs if "z" not in run)
