import zipfile

import numpy as np
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model

from docrnn.readers.word_files import read_word_vectors


def test_a_zip_of_one_glove_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.txt", "cat 1 2\nship 3 4\n")
    found = [(word, vector.tolist()) for word, vector in read_word_vectors(tmp_path / "glove.zip")]
    assert found == [("cat", [1, 2]), ("ship", [3, 4])]


def test_a_fasttext_model_gives_its_words_with_their_subwords(tmp_path):
    model = FastText([["cat", "ship", "cats"]], vector_size=4, min_count=1, bucket=20, workers=1)
    save_facebook_model(model, str(tmp_path / "words.bin"))
    words, vectors = zip(*read_word_vectors(tmp_path / "words.bin"), strict=True)
    assert list(words) == model.wv.index_to_key
    np.testing.assert_allclose(vectors, model.wv.vectors, atol=1e-6)
