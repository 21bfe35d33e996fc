"""An export that fails leaves the old one whole."""

import contextlib
import resource
import signal

import numpy as np
import pytest
from gensim.models import KeyedVectors

WRITERS = {
    "text": lambda model, path: model.dv.save_word2vec_format(path),
    "counts": lambda model, path: model.wv.save_word2vec_format(path, f"{path}.counts", True),
    "appended": lambda model, path: model.dv.save_word2vec_format(path, append=True),
    "both": lambda model, path: model.save_word2vec_format(path, doctag_vec=True),
    "pickle": lambda model, path: model.dv.save(path),
    "pickle and arrays": lambda model, path: model.wv.save(path, sep_limit=1),
}


@contextlib.contextmanager
def files_of_at_most(size):
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["vectors", "vectors.gz"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_keeps_the_old_export(trained_model, writer, name, tmp_path):
    (tmp_path / name).write_text("old")
    with files_of_at_most(500), pytest.raises(OSError):
        WRITERS[writer](trained_model, str(tmp_path / name))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"old"}


def test_arrays_beside_a_pickle_replace_the_old_ones_and_can_be_mapped(trained_model, tmp_path):
    for table in (trained_model.dv, trained_model.wv):
        table.save(str(tmp_path / "a.kv"), sep_limit=1)
        loaded = KeyedVectors.load(str(tmp_path / "a.kv"), mmap="r")
        assert isinstance(loaded.vectors, np.memmap)
        np.testing.assert_array_equal(loaded.vectors, table.vectors)
