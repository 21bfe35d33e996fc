import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model

from docrnn.teachers.word_vectors import read_word_vectors


def test_a_zip_of_one_glove_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.txt", "cat 1 2\nship 3 4\n")
    found = [(word, vector.tolist()) for word, vector in read_word_vectors(tmp_path / "glove.zip")]
    assert found == [("cat", [1, 2]), ("ship", [3, 4])]


@pytest.fixture(scope="module")
def fasttext(tmp_path_factory):
    model = FastText([["cat", "ship", "cats"]], vector_size=4, min_count=1, bucket=2000, workers=1)
    save_facebook_model(model, str(path := tmp_path_factory.mktemp("fasttext") / "words.bin"))
    return model, path.read_bytes()


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("", bytes),
        (".gz", gzip.compress),
        (".bz2", bz2.compress),
        (".xz", lzma.compress),
        (".gz", bytes),
        ("", gzip.compress),
    ],
)
def test_a_fasttext_model_gives_its_words_with_their_subwords(fasttext, tmp_path, suffix, pack):
    model, content = fasttext
    (path := tmp_path / f"words.bin{suffix}").write_bytes(pack(content))
    words, vectors = zip(*read_word_vectors(path), strict=True)
    assert list(words) == model.wv.index_to_key
    np.testing.assert_allclose(vectors, model.wv.vectors, atol=1e-6)


def test_a_fasttext_model_that_gensim_cannot_read_is_named(fasttext, tmp_path):
    content, path = fasttext[1], tmp_path / "words.bin"
    with_labels = content[:72] + b"\x02" + content[73:]  # the dictionary's count of labels
    for damaged, cause in [(content[:2000], "cut short"), (with_labels, "supervised")]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=f"words.bin is a.*{cause}"):
            list(read_word_vectors(path))
