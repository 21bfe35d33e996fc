import copy
import gzip
import io
import json
import pickle
import socket
import tracemalloc
from pathlib import Path

import h5py
import joblib
import numpy as np
import pytest
from gensim.models import Doc2Vec
from hypothesis import example, given, settings
from hypothesis import strategies as st

from docrnn import DocRNN, ModelFileError, TaggedDocument
from docrnn.persistence import container
from tests.conftest import saved_parts

WORDS = ["t0w1", "c2", "t0w3"]
ANY_TEXT = st.text(st.characters() | st.sampled_from("\0 \n\ud83d\ude00😀"), max_size=4)


def assert_same(model, other):
    (content, arrays), (other_content, other_arrays) = saved_parts(model), saved_parts(other)
    assert content == other_content
    assert arrays.keys() == other_arrays.keys()
    for name in arrays:
        np.testing.assert_array_equal(arrays[name], other_arrays[name], name)
    words = model.wv.index_to_key[:3]
    np.testing.assert_array_equal(model.infer_vector(words), other.infer_vector(words))


@pytest.fixture(scope="module")
def data(trained_model):
    file = io.BytesIO()
    trained_model.save(file)
    return file.getvalue()


@pytest.fixture
def path(data, tmp_path):
    (tmp_path / "model.h5").write_bytes(data)
    return tmp_path / "model.h5"


def rewrite_header(path, edit=lambda header: None, version=container.FORMAT_VERSION):
    """Change the header and keep its checksum right, as a hostile file would."""
    data = path.read_bytes()
    header = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    edit(header)
    packed = container.pack_header(header, version)
    path.write_bytes(packed + data[len(packed) :])


@pytest.mark.parametrize("name", ["model", "model.h5.gz", "model.bz2", "módel with spaces.pkl"])
@pytest.mark.parametrize("form", [str, Path])
def test_any_file_name_round_trips_as_one_file(trained_model, tmp_path, name, form):
    trained_model.save(form(tmp_path / name), sep_limit=0, pickle_protocol=4)
    assert [file.name for file in tmp_path.iterdir()] == [name]
    assert_same(DocRNN.load(form(tmp_path / name)), trained_model)


def test_open_files_work_and_stay_open(trained_model, tmp_path):
    with (tmp_path / "model").open("wb+") as file:
        trained_model.save(file)
        file.seek(0)
        assert_same(DocRNN.load(file), trained_model)
    with (tmp_path / "model").open() as file, pytest.raises(TypeError, match="'rb'"):
        DocRNN.load(file)


def test_it_is_ordinary_hdf5(trained_model, path):
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["dv/vectors"], trained_model.dv.vectors)
        assert file.attrs["format_version"] == container.FORMAT_VERSION


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_loaded_model_trains_on_as_the_original_does(model, path, data, make_topics, mmap):
    loaded = DocRNN.load(path, mmap=mmap)
    assert isinstance(loaded.dv.vectors, np.memmap) == isinstance(loaded.wv.vectors, np.memmap)
    assert isinstance(loaded.dv.vectors, np.memmap) == bool(mmap)
    assert loaded.dv.most_similar(0) == model.dv.most_similar(0)
    for each in (model, loaded):
        each.add_documents([TaggedDocument(WORDS, [0])])
        each.train(make_topics(30, first_tag=120, seed=3))
    np.testing.assert_array_equal(loaded.dv.vectors, model.dv.vectors)
    assert path.read_bytes() == data


def test_a_mapped_model_can_be_saved_over_its_own_file(trained_model, path):
    mapped = DocRNN.load(path, mmap="r")
    mapped.save(path)
    assert_same(mapped, trained_model)
    assert_same(DocRNN.load(path), trained_model)


def test_a_model_with_no_vocabulary_round_trips(tmp_path):
    DocRNN(vector_size=5, comment="later", window=3).save(tmp_path / "model")
    loaded = DocRNN.load(tmp_path / "model")
    assert (loaded.vector_size, loaded.comment, loaded.window, len(loaded.dv)) == (5, "later", 3, 0)


def test_pickle_joblib_and_deepcopy(model, tmp_path):
    model.callbacks, model.owner = [lambda: "cannot be pickled"], "a library's own attribute"
    joblib.dump(model, tmp_path / "model")
    for other in (
        pickle.loads(pickle.dumps(model)),
        joblib.load(tmp_path / "model", mmap_mode="r"),
        copy.deepcopy(model),
    ):
        assert_same(other, model)
        assert other.owner == model.owner
        other.dv[0] = np.zeros(24)
        assert model.dv[0].any()


@given(
    st.lists(
        st.tuples(st.lists(ANY_TEXT, min_size=1), st.lists(ANY_TEXT | st.integers(), max_size=3)),
        min_size=1,
        max_size=5,
    )
)
@example([(["\ud83d", "\ude00", "\ud83d\ude00", "😀", "a\0", "a"], [7, "7", 2**70])])
def test_any_string_is_a_token_or_a_tag(documents):
    model, file = DocRNN(vector_size=3, min_count=1), io.BytesIO()
    model.build_vocab([TaggedDocument(*document) for document in documents])
    model.save(file)
    loaded = DocRNN.load(io.BytesIO(file.getvalue()))
    assert set(loaded.wv.index_to_key) == {word for words, _ in documents for word in words}
    assert set(loaded.dv.index_to_key) == {tag for _, tags in documents for tag in tags}
    assert_same(loaded, model)


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_a_flipped_byte_gives_the_same_model_or_an_error(trained_model, data, where, bits, early):
    damaged = bytearray(data)
    damaged[int(where * (24_000 if early else len(data)))] ^= bits
    try:
        loaded = DocRNN.load(io.BytesIO(damaged))
    except ModelFileError:
        return
    assert_same(loaded, trained_model)


@given(st.floats(0, 1, exclude_max=True))
def test_a_cut_file_is_called_truncated(data, share):
    with pytest.raises(ModelFileError, match="truncated"):
        DocRNN.load(io.BytesIO(data[: int(share * len(data))]))


def test_a_damaged_compressed_file_is_named(data, tmp_path):
    packed, path = gzip.compress(data), tmp_path / "model.gz"
    for content, kind in ((packed[:-100], "truncated"), (packed[:99] + packed[199:], "corrupt")):
        path.write_bytes(content)
        with pytest.raises(ModelFileError, match=kind):
            DocRNN.load(path)


def test_mapping_checks_the_large_arrays_only_on_request(trained_model, path, data):
    damaged = bytearray(data)
    damaged[data.index(trained_model.dv.vectors.tobytes())] ^= 1
    path.write_bytes(damaged)
    assert DocRNN.load(path, mmap="r").infer_vector(WORDS).any()
    with pytest.raises(ModelFileError, match="corrupt.*dv/vectors"):
        DocRNN.load(path, mmap="r", verify=True)


def test_foreign_and_newer_files_are_named(path, tmp_path, monkeypatch):
    h5py.File(tmp_path / "other.h5", "w").close()
    Doc2Vec().save(str(tmp_path / "old.model"))
    (tmp_path / "notes.txt").write_text("not a model")
    rewrite_header(path, version=container.FORMAT_VERSION + 1)
    monkeypatch.setattr(pickle, "load", None)
    for name, message in {
        "other.h5": "HDF5 file from another program",
        "old.model": "gensim pickle.*Retrain",
        "notes.txt": "not a docrnn model",
        "model.h5": "newer docrnn.*Upgrade",
    }.items():
        with pytest.raises(ModelFileError, match=message):
            DocRNN.load(tmp_path / name)


@pytest.mark.parametrize(
    "edit",
    [
        lambda header: header["arrays"]["weights/G"].update(shape=[10**9, 10**3]),
        lambda header: header["arrays"]["weights/G"].update(shape=[0, 10**30]),
        lambda header: header["arrays"]["weights/G"].update(dtype="|O"),
        lambda header: header["arrays"]["weights/G"]["shape"].reverse(),
        lambda header: header["arrays"].pop("language/H"),
        lambda header: header["content"]["config"].update(vector_size=10**12),
        lambda header: header["content"]["config"].update(hidden_size=16_000),
        lambda header: header.update(content=[]),
    ],
)
def test_absurd_claims_are_refused_before_memory_is_spent(path, edit):
    rewrite_header(path, edit)
    tracemalloc.start()
    with pytest.raises(ModelFileError, match="corrupt"):
        DocRNN.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_a_link_to_another_file_is_refused(path):
    with h5py.File(path, "r+") as file:
        del file["weights/G"]
        file["weights/G"] = h5py.ExternalLink("elsewhere.h5", "/G")
    with pytest.raises(ModelFileError, match="links"):
        DocRNN.load(path, mmap="r")


@pytest.mark.parametrize("limit", [100, 20_000, 60_000])
def test_a_save_onto_a_full_disk_keeps_the_old_file(model, path, data, limit):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limits[1]))
    try:
        with pytest.raises(OSError, match="disk is full"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == data
    assert list(path.parent.iterdir()) == [path]


@pytest.fixture
def bucket(monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    boto3.client("s3").create_bucket(Bucket="models")
    yield "s3://models"
    server.stop()


def test_s3_round_trips_and_a_failed_upload_keeps_the_old_object(
    model, trained_model, bucket, monkeypatch
):
    def break_halfway(source, upload, size):
        upload.write(source.read(1000))
        raise ConnectionResetError

    model.save(f"{bucket}/model.h5")
    model.comment = "newer"
    with monkeypatch.context() as patch, pytest.raises(ConnectionResetError):
        patch.setattr("shutil.copyfileobj", break_halfway)
        model.save(f"{bucket}/model.h5")
    assert_same(DocRNN.load(f"{bucket}/model.h5"), trained_model)


def repack(path, changed=None):
    """Write the file again with its datasets compressed, as h5repack does."""
    original = path.read_bytes()
    with h5py.File(io.BytesIO(original)) as old:
        with h5py.File(path, "w", userblock_size=old.userblock_size) as new:
            for group in old.values():
                for dataset in group.values():
                    values = dataset[()] + 1 if dataset.name == changed else dataset[()]
                    new.create_dataset(
                        dataset.name, data=values, compression=9 if values.size else None
                    )
        with path.open("rb+") as file:
            file.write(original[: old.userblock_size])


def test_a_repacked_file_loads_and_its_checksums_still_count(trained_model, path):
    repack(path)
    assert_same(DocRNN.load(path), trained_model)
    repack(path, changed="/weights/G")
    with pytest.raises(ModelFileError, match="model.h5.*'weights/G' fails its checksum"):
        DocRNN.load(path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(ModelFileError, match="truncated|damaged"):
        DocRNN.load(path)


def test_a_file_url_names_the_file_that_it_came_from(trained_model, tmp_path):
    path = tmp_path / "my 100% módel.h5.gz"
    trained_model.save(path.as_uri())
    assert list(tmp_path.iterdir()) == [path]
    assert_same(DocRNN.load(path.as_uri()), trained_model)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_large_table_is_saved_in_half_precision_and_loses_nothing(
    topic_documents, tmp_path, monkeypatch, mmap
):
    monkeypatch.setattr("docrnn.training.word_table._LARGE_TABLE", 100)
    model = DocRNN(topic_documents, vector_size=8, passes=1, hidden_size=4)
    model.save(tmp_path / "model.h5")
    with h5py.File(tmp_path / "model.h5") as file:
        assert file["weights/G"].dtype == np.float16
    loaded = DocRNN.load(tmp_path / "model.h5", mmap=mmap)
    assert loaded.fingerprint == model.fingerprint
    np.testing.assert_array_equal(loaded.wv.vectors, model.wv.vectors)
    np.testing.assert_allclose(loaded.infer_vector(WORDS), model.infer_vector(WORDS), atol=1e-6)
    np.testing.assert_allclose(loaded.infer_vectors(topic_documents), model.dv.vectors, atol=1e-6)
    for each in (model, loaded):
        each.train(topic_documents)
    np.testing.assert_array_equal(loaded.dv.vectors, model.dv.vectors)


@pytest.mark.parametrize(
    ("kind", "said"), [("classifier", "DocRNNClassifier.load"), ("atlas", "'atlas'.*upgrade")]
)
def test_a_sound_file_of_another_kind_is_named_and_not_called_corrupt(kind, said, tmp_path):
    container.write(tmp_path / "a.h5", {"kind": kind}, {"rows": np.zeros(3)})
    with pytest.raises(ModelFileError, match=said) as caught:
        DocRNN.load(tmp_path / "a.h5")
    assert "corrupt" not in str(caught.value)
