"""A model whose state for a piece is that piece's one-hot row, so that answers are known."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from safetensors.numpy import save_file

from docrnn.teachers import load_teacher
from docrnn.teachers.pieces import whole_words

PIECES = ["[UNK]", "[CLS]", "[SEP]", "red", "green", "note"]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {piece: i for i, piece in enumerate(PIECES)},
    },
}
POOLING = "1_Pooling/config.json"
PROMPTS = {"config_sentence_transformers.json": {"prompts": {"query": "red ", "passage": "note "}}}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture
def folder(tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17]>
        lookup (int64[b, n] input_ids) => (float[b, n, 6] h) { h = Gather(table, input_ids) }"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(6, dtype="f4"), "table"))
    onnx.save(model, tmp_path / "model.onnx")
    return write(tmp_path, {"tokenizer.json": TOKENIZER})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, np.array([1, 1, 1, 2, 0, 0]) / 5),
        ({POOLING: {"pooling_mode_cls_token": True}}, [0, 1, 0, 0, 0, 0]),
        ({POOLING: {"pooling_mode": "lasttoken"}}, [0, 0, 1, 0, 0, 0]),
        ({POOLING: {"pooling_mode_max_tokens": True}}, [1, 1, 1, 1, 0, 0]),
        ({POOLING: {"pooling_mode": "weightedmean"}}, np.array([4, 1, 5, 5, 0, 0]) / 15),
        ({POOLING: {"pooling_mode": ["max", "cls"]}}, [1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0]),
        ({"sentence_bert_config.json": {"max_seq_length": 3}}, np.array([0, 1, 1, 1, 0, 0]) / 3),
        ({"tokenizer_config.json": {"model_max_length": 4}}, np.array([0, 1, 1, 2, 0, 0]) / 4),
        ({"sentence_bert_config.json": {"do_lower_case": True}}, np.array([0, 1, 1, 2, 1, 0]) / 5),
        (PROMPTS, np.array([1, 1, 1, 2, 0, 1]) / 6),
        (PROMPTS | {POOLING: {"include_prompt": False}}, np.array([1, 0, 1, 2, 0, 0]) / 4),
    ],
)
def test_the_models_own_files_decide(folder, files, expected):
    vectors = load_teacher(write(folder, files), 1).encode(["", "red red GREEN", "\ud800" * 9999])
    np.testing.assert_allclose(vectors[1], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("file", "content", "pieces"),
    [
        ("README.md", "---\n---\n# E5-small-v2\n", 2),
        ("README.md", "---\nbase_model:\n- intfloat/multilingual-e5-large\n---\n# Tickets", 2),
        ("config.json", '{"_name_or_path": "nomic-ai/nomic-embed-text-v1.5"}', 2),
        ("README.md", "# Multilingual-E5-large-instruct\n", 0),
        ("README.md", "# Tickets\nIt beats e5-small.", 0),
    ],
)
def test_a_family_that_names_its_prompt_in_prose_gets_it(folder, file, content, pieces):
    (folder / file).write_text(content)
    expected = np.array([pieces, 1, 1, 1, 0, 0]) / (3 + pieces)  # the prompt's pieces are unknown
    np.testing.assert_allclose(load_teacher(folder).encode(["red"]), [expected], atol=1e-6)


@pytest.mark.parametrize(("output", "width"), [("logits", 3), ("scores", 1), ("scores", 6)])
def test_a_graph_that_gives_scores_is_refused(folder, output, width):
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 17]> head (int64[b, n] input_ids)
        => (float[b, n, {width}] {output}) {{ {output} = Gather(table, input_ids) }}"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((6, width), "f4"), "table"))
    onnx.save(model, folder / "model.onnx")
    with pytest.raises(ValueError, match="gives scores"):
        load_teacher(write(folder, {"config.json": {"vocab_size": 6}}))


def test_an_export_that_still_names_its_masked_model_teaches(folder):
    write(folder, {"config.json": {"architectures": ["MPNetForMaskedLM"]}})
    assert load_teacher(folder).width == 6


def test_dense_and_normalize_modules_are_applied(folder):
    modules = [{"type": "x.Dense", "path": "2_Dense"}, {"type": "x.Normalize", "path": "3"}]
    activation = {"activation_function": "torch.nn.modules.linear.Identity"}
    write(folder, {"modules.json": modules, "2_Dense/config.json": activation})
    weight = np.array([[0, 0, 0, 3, 0, 0], [0, 0, 0, 0, 4, 0]], "f4")
    save_file({"linear.weight": weight}, folder / "2_Dense/model.safetensors")
    np.testing.assert_allclose(load_teacher(folder).encode(["red green"]), [[0.6, 0.8]], atol=1e-6)


@pytest.mark.parametrize(
    ("activation", "width", "expected"),
    [
        ("ReLU", 6, [0, 1, 0, 0, 0, 0]),
        ("GELU", 6, [-0.158655, 0.841345, *[-0.158655] * 4]),  # -1 × the normal's tail, plus x
        ("Identity", 2, [1, 1]),
    ],
)
def test_a_dense_module_adds_its_residual(folder, activation, width, expected):
    config = {"activation_function": f"torch.nn.{activation}", "use_residual": True}
    modules = [{"type": "x.Dense", "path": "d"}]
    write(
        folder, {"modules.json": modules, "d/config.json": config, POOLING: {"pooling_mode": "cls"}}
    )
    arrays = {"linear.weight": -np.ones((width, 6), "f4")}
    arrays |= {"residual.weight": np.full((width, 6), 2, "f4")} if width != 6 else {}
    save_file(arrays, folder / "d/model.safetensors")
    np.testing.assert_allclose(load_teacher(folder).encode(["red"]), [expected], atol=1e-5)


def test_weights_saved_over_a_folder_outrank_its_export(folder):
    """A BERT of no layers, which gives every piece the same state: the norm's bias."""
    arrays = {f"{t}_embeddings.weight": np.eye(6) for t in ("word", "position", "token_type")}
    arrays |= {"LayerNorm.weight": np.zeros(6), "LayerNorm.bias": np.arange(6.0)}
    save_file({f"embeddings.{k}": v for k, v in arrays.items()}, folder / "model.safetensors")
    config = {"num_hidden_layers": 0, "num_attention_heads": 1, "max_position_embeddings": 6}
    write(folder, {"modules.json": [], "config.json": config | {"model_type": "bert"}})
    np.testing.assert_allclose(load_teacher(folder).encode(["red"]), [range(6)], atol=1e-5)


def test_an_export_of_earlier_weights_is_refused(folder):
    write(folder, {"modules.json": [], "config.json": {"model_type": "mpnet"}})
    save_file({"words": np.eye(6, dtype="f4")}, folder / "model.safetensors")
    assert load_teacher(folder).width == 6
    save_file({"words": np.eye(6, dtype="f4") * 1.01}, folder / "model.safetensors")
    with pytest.raises(ValueError, match="trained after model.onnx was made"):
        load_teacher(folder)


def test_words_with_vowel_signs_are_whole_words():
    pieces = ["भाषा", "தமிழ்", "##ा", "ाष", "a-b"]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    assert whole_words(json.dumps({"model": {"vocab": vocabulary}})) == pieces[:2]


def test_a_folder_is_recorded_by_its_name_and_weights(folder):
    teacher = load_teacher(str(folder))
    assert teacher.words() == ["red", "green", "note"]
    assert teacher.record["name"] == folder.name
    assert teacher.record["revision"].startswith("sha256:")


@pytest.mark.parametrize(
    ("missing", "files", "message"),
    [
        ("model.onnx", {}, "no ONNX file"),
        ("model.onnx", {"modules.json": [], "model.safetensors": 0}, "no ONNX file"),
        ("tokenizer.json", {}, "no tokenizer.json"),
        ("model.onnx", {"model.onnx": "a pointer, not the weights"}, "cannot be run"),
        ("modules.json", {"modules.json": [{"type": "own.Code", "path": ""}]}, "Code module"),
        (POOLING, {"modules.json": [{"type": "x.Pooling", "path": "1_Pooling"}]}, "lacks 1_Pool"),
        (POOLING, {POOLING: {"pooling_mode": "median"}}, "pooling, median, is not supported"),
    ],
)
def test_a_folder_that_cannot_run_says_why(folder, missing, files, message):
    (folder / missing).unlink(missing_ok=True)
    with pytest.raises(ValueError, match=message):
        load_teacher(write(folder, files))


def test_a_teacher_leaves_no_telemetry_behind(folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    unset = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    # The import is stopped if it comes too early, so that even a failure reports nothing.
    program = f"""
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
sys.addaudithook(check)
from docrnn.teachers import load_teacher
load_teacher({str(folder)!r})
"""
    subprocess.run([sys.executable, "-c", program], env=env | {"HOME": str(home)}, check=True)
    assert not list(home.rglob("*"))
