import json
from functools import cache
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import onnx
import pytest

from docrnn.teachers import hub, load_teacher

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@cache
def from_hub(name):
    try:
        return load_teacher(name, 2)
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")


def cosines(teacher, texts):
    vectors = teacher.encode(texts)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors[1:] @ vectors[0]


def fail_with(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_hub_minilm_agrees_with_its_onnx_export():
    teacher, export = from_hub(MINILM), from_hub("Xenova/all-MiniLM-L6-v2")
    texts = ["The cat sat on the mat.", "", "refund", "Where is my card? " * 30]
    exported = export.encode(texts)
    exported /= np.linalg.norm(exported, axis=1, keepdims=True)
    np.testing.assert_allclose(teacher.encode(texts), exported, atol=1e-4)
    assert teacher.record["name"] == MINILM and len(teacher.record["revision"]) == 40
    assert teacher.words()[:3] == ["the", "of", "and"]


def test_hub_minilm_loads_offline_once_downloaded(monkeypatch):
    record = from_hub(MINILM).record
    monkeypatch.setattr(huggingface_hub, "model_info", fail_with(ConnectionError()))
    assert load_teacher(MINILM).record == record


def test_hub_e5_knows_a_paraphrase():
    teacher = from_hub("intfloat/e5-small-v2")
    texts = ["I was charged twice.", "The payment was taken two times.", "I was born in a village."]
    near, far = cosines(teacher, texts)
    assert near > far + 0.05


def test_an_unknown_name_and_no_network_are_told_apart(monkeypatch, caplog):
    refusal = OSError()
    refusal.response = SimpleNamespace(status_code=404)
    monkeypatch.setattr(huggingface_hub, "model_info", fail_with(refusal))
    with pytest.raises(FileNotFoundError, match="no model modles/mini.*If you meant a path"):
        load_teacher("modles/mini")
    assert "modles/mini is not a local path" in caplog.text
    monkeypatch.setattr(huggingface_hub, "model_info", fail_with(TimeoutError()))
    with pytest.raises(ConnectionError, match="Check the network"):
        load_teacher("modles/mini")


def test_a_model_without_onnx_is_refused_before_any_download(monkeypatch):
    listing = SimpleNamespace(siblings=[SimpleNamespace(rfilename="pytorch_model.bin")])
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *a, **k: listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail_with(AssertionError()))
    with pytest.raises(ValueError, match="no ONNX file"):
        load_teacher("owner/model")


@pytest.fixture
def fake_hub(tmp_path, monkeypatch):
    """A model whose graph keeps a constant in a file of another name. Returns the cache."""
    tensor = onnx.numpy_helper.from_array(np.ones(3, "f4"))
    onnx.external_data_helper.set_external_data(tensor, "Constant_7")
    node = onnx.helper.make_node("Constant", [], ["c"], value=tensor)
    files = {
        "onnx/model.onnx": onnx.helper.make_model(
            onnx.helper.make_graph([node], "graph", [], [])
        ).SerializeToString(),
        "onnx/Constant_7": b"",
        "onnx/model_O4.onnx": b"",
        "data_config.json": b"",
        "modules.json": b'[{"type": "x.Pooling", "path": "1_Pooling"}]',
        "1_Pooling/config.json": b"{}",
        "tokenizer.json": b"{}",
    }

    def download(name, file):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_bytes(files[file])
        return str(tmp_path / file)

    def from_cache(name, file):
        return str(tmp_path / file) if (tmp_path / file).exists() else None

    listing = SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in files])
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *a, **k: listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", from_cache)
    return tmp_path


def test_only_the_files_that_are_read_are_fetched(fake_hub):
    assert hub.download("owner/model") == fake_hub
    assert {file.name for file in (fake_hub / "onnx").iterdir()} == {"model.onnx", "Constant_7"}
    assert {file.name for file in fake_hub.glob("*.json")} == {"modules.json", "tokenizer.json"}


def test_offline_a_partly_cached_model_is_not_blamed(fake_hub, monkeypatch):
    hub.download("owner/model")
    monkeypatch.setattr(huggingface_hub, "model_info", fail_with(TimeoutError()))
    (fake_hub / "onnx/model.onnx").unlink()
    with pytest.raises(ConnectionError, match="Check the network.*cache lacks"):
        load_teacher("owner/model")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "qwen3"}, "no ONNX file"),
        ({"model_type": "bert", "architectures": ["BertForMaskedLM"]}, "gives scores"),
        ({"model_type": "bert", "architectures": ["BertForSequenceClassification"]}, "rerankers"),
    ],
)
def test_weights_that_cannot_teach_are_not_fetched(tmp_path, monkeypatch, config, cause):
    files = ["config.json", "modules.json", "tokenizer.json", "model.safetensors"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    listing, fetched = SimpleNamespace(siblings=[SimpleNamespace(rfilename=f) for f in files]), []
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *a, **k: listing)
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, f: fetched.append(f) or tmp_path / f
    )
    with pytest.raises(ValueError, match=cause):
        load_teacher("owner/model")
    assert fetched == files[:2]


def test_a_bert_whose_export_is_listed_but_not_served_gets_its_safetensors(tmp_path, monkeypatch):
    served = ["config.json", "modules.json", "model.safetensors", "tokenizer.json"]
    listed = [SimpleNamespace(rfilename=file) for file in [*served, "onnx/model.onnx"]]

    def download(name, file):
        if file not in served:
            raise FileNotFoundError(file)
        (tmp_path / file).write_text(json.dumps({"model_type": name.removeprefix("owner/")}))
        return tmp_path / file

    listing = SimpleNamespace(siblings=listed)
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *a, **k: listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(ConnectionError, match="onnx/model.onnx"):
        hub.download("owner/mpnet")
    assert (hub.download("owner/bert") / "model.safetensors").exists()


def test_a_busy_hub_is_asked_again(fake_hub, monkeypatch):
    busy = OSError()
    busy.response = SimpleNamespace(status_code=429)
    answers = [huggingface_hub.model_info, fail_with(busy)]
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *a, **k: answers.pop()(*a, **k))
    monkeypatch.setattr(hub, "_WAITS", (0,))
    assert hub.download("owner/model") == fake_hub
