import numpy as np
import pytest

from docrnn import DocRNN
from docrnn.inference.spelling import Speller
from docrnn.text.vocabulary import Vocabulary

TEXTS = ["refund the charge", "refund my payment", "deliver the parcel", "deliver my letter"] * 5


@pytest.fixture(scope="module")
def shop():
    return DocRNN(TEXTS, vector_size=8, lm_weight=0, passes=2)


@pytest.mark.parametrize("word", ["refnud", "refunds", "rfund", "refumd", "prerefunded"])
def test_a_typo_or_another_form_counts_as_its_word(shop, word):
    assert word not in shop.wv
    assert shop.similarity_unseen_docs([word], ["refund"]) > 0.99
    np.testing.assert_allclose(
        shop.infer_vector([word]), shop.infer_vectors([[word]] * 2)[0], atol=1e-6
    )
    assert word in dict(shop.explain([word, "the"], ["refund"]))


@pytest.mark.parametrize("word", ["zzzzzz", "", "thy", "\0", "\ud800", "q" * 100_000], ids=len)
def test_a_word_with_nothing_to_go_on_gives_zeros(shop, word):
    with pytest.warns(UserWarning, match="zero vector"):
        assert not shop.infer_vector([word]).any()


def test_a_guess_is_the_weighted_mean_of_its_keys_holders():
    speller = Speller(Vocabulary.empty(1).with_words(["abcx", "abcy", "zbcd"]))
    # "<abc" has two holders, and weighs 2 ** -0.5; "bcd>" has one. The doubt is 0.5.
    expected = np.array([0, 0.5**1.5, 0.5**1.5, 1]) / (0.5**0.5 + 1 + 0.5)
    np.testing.assert_allclose(speller.guesses(["abcd"]).matrix(1, 4).toarray()[0], expected, 1e-6)


def test_a_text_of_one_stop_word_among_unknown_ones_gets_a_warning(shop):
    text = ["the", "umpire", "stopped", "our", "match"]
    for call in (shop.infer_vector, lambda words: shop.infer_vectors([words, ["refund"]])):
        with pytest.warns(UserWarning, match="mostly outside the model's vocabulary"):
            call(text)
