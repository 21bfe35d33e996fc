import os
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from docrnn import DocRNN, TaggedDocument, TaggedLineDocument, read_corpus
from docrnn.text.checking import tagged_documents

TEXTS = ["Red fox!", "a ship"]
WORDS = [["red", "fox"], ["a", "ship"]]


@pytest.mark.parametrize(
    "corpus",
    [
        TEXTS,
        np.array(TEXTS),
        np.array(TEXTS)[:, None],
        pd.Series(TEXTS, index=[9, 4]),
        pd.DataFrame({"note": TEXTS}),
        pd.DataFrame({"id": [9, 4], "Text": TEXTS}),
    ],
    ids=["list", "array", "column", "Series", "one column", "named column"],
)
def test_strings_are_tokenised_and_left_untagged(corpus):
    documents = list(tagged_documents(corpus))
    assert documents == [(WORDS[0], None), (WORDS[1], None)]  # the model numbers them
    assert documents[0][0].tokenizer == "docrnn-1"


def test_a_dict_tags_its_texts():
    assert list(tagged_documents({"a": TEXTS[0], 7: TEXTS[1]})) == [
        (WORDS[0], ["a"]),
        (WORDS[1], [7]),
    ]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (pd.Series(["fox", None]), "Document 1: .*fillna"),
        (pd.DataFrame({"title": TEXTS, "note": TEXTS}), "which of the 2 columns"),
        ({"text": TEXTS}, "dict from tags to strings"),
        *[([TaggedDocument([], [tag])], "a tag must be") for tag in (0.5, np.nan, 2.0**60, True)],
    ],
)
def test_a_doubtful_corpus_is_refused(corpus, message):
    with pytest.raises(TypeError, match=message):
        list(tagged_documents(corpus))


def test_ids_of_other_types_become_ints_and_strings():
    [(_, tags)] = tagged_documents(
        [TaggedDocument([], [7.0, np.float32(8), uuid.UUID(int=1), Path("a.txt")])]
    )
    assert tags == [7, 8, "00000000-0000-0000-0000-000000000001", "a.txt"]
    assert [type(tag) for tag in tags] == [int, int, str, str]


@pytest.mark.parametrize("reader", [read_corpus, TaggedLineDocument])
def test_an_emptied_file_is_not_read_from_memory(tmp_path, reader):
    (path := tmp_path / "a.txt").write_text("red fox\n")
    model, corpus = DocRNN(), reader(str(path))
    model.build_vocab(corpus)
    path.write_text("")
    with pytest.raises(ValueError, match="is empty|no documents"):
        model.build_vocab(corpus)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_pipe_is_remembered():
    reader, writer = os.pipe()
    with open(writer, "w") as file:
        file.write("red fox\n")
    model, corpus = DocRNN(), read_corpus(f"/dev/fd/{reader}")
    with open(reader):
        for _ in range(2):
            model.build_vocab(corpus)
            assert model.corpus_total_words == 2
