"""Run a model's folder on ONNX Runtime, as its sentence-transformers files describe it."""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy import special
from tokenizers import Tokenizer

from docrnn.teachers import description
from docrnn.teachers.bert import bert_graph
from docrnn.teachers.description import NO_EMBEDDINGS, SAFETENSORS, read_json
from docrnn.utils.matrices import blocks, unit

_Layer = Callable[[np.ndarray], np.ndarray]

_PIECES_A_BATCH = 1024
_GIT_LFS_POINTER = 200  # bytes, at most
_LONGEST = 512  # pieces, where the files name no limit
_CHARACTERS_A_PIECE = 32  # a generous bound, so that a huge text is not tokenised whole

# Each takes (texts, pieces, width) states. The keys are those of the pooling module's config.
_POOLINGS: dict[str, _Layer] = {
    "cls": lambda h: h[:, 0],
    "max": lambda h: h.max(1),
    "mean": lambda h: h.mean(1),
    "mean_sqrt_len_tokens": lambda h: h.sum(1) / h.shape[1] ** 0.5,
    "weightedmean": lambda h: np.average(h, 1, range(1, h.shape[1] + 1)),
    "lasttoken": lambda h: h[:, -1],
}
_ACTIVATIONS: dict[str, _Layer] = {
    "Tanh": np.tanh,
    "Identity": np.asarray,
    "ReLU": lambda x: np.maximum(x, 0),
    "LeakyReLU": lambda x: np.maximum(x, x / 100),
    "ELU": lambda x: np.maximum(x, np.expm1(np.minimum(x, 0))),
    "GELU": lambda x: x * special.ndtr(x),
    "Sigmoid": special.expit,
    "SiLU": lambda x: x * special.expit(x),
}


def _supported(table: dict[str, Any], name: str, kind: str) -> Any:
    if name not in table:
        raise ValueError(f"its {kind}, {name}, is not supported")
    return table[name]


def _check_export(graph: Path, saved: Path) -> None:
    """An export renames and transposes matrices, but keeps each one's size and largest value."""
    largest = defaultdict(set)
    with safe_open(saved, "numpy") as file:
        for key in list(file.keys()):
            if file.get_slice(key).get_dtype() == "F32":  # NumPy has no bfloat16
                array = file.get_tensor(key)
                largest[array.size].add(array.max())
    for array in map(onnx.numpy_helper.to_array, onnx.load(graph).graph.initializer):
        rivals = largest[array.size] if array.ndim == 2 and array.dtype == np.float32 else None
        if rivals and array.max() not in rivals:
            raise ValueError(f"it was trained after {graph.name} was made. Export it again")


class Runner:
    """A transformer, its pooling, and the layers after that."""

    def __init__(self, folder: Path, name: str, workers: int | None, own: bool) -> None:
        """`own` says that the folder is the user's, who may have trained the model on."""
        self._folder, config = folder, read_json(folder / "config.json")
        files = [*os.listdir(folder), *(f"onnx/{path.name}" for path in folder.glob("onnx/*"))]
        self.weights = folder / description.checked_weights(folder, files, name)
        # sentence-transformers saves to safetensors, and leaves an earlier export as it was.
        may_be_trained = own and SAFETENSORS in files and "modules.json" in files
        try:
            if may_be_trained and (saved := folder / SAFETENSORS).stat().st_size > _GIT_LFS_POINTER:
                if description.is_bert(folder, files):
                    self.weights = saved
                else:
                    _check_export(self.weights, saved)
            self._prompt = description.prompt_of(folder, name)
            self._read_tokenizer(config)
            self._read_modules()
            self._start(config, workers)
            width = self.encode(["word"]).shape[-1]
        except Exception as error:  # tokenizers and ONNX Runtime raise bare Exceptions
            raise ValueError(
                f"The teacher {name} cannot be run ({type(error).__name__}: {error}). If its files "
                "are sound, load it with its own library and pass that object."
            ) from error
        if "logits" in self._output or width in (1, config.get("vocab_size")):
            raise ValueError(f"The teacher {name} cannot teach: {NO_EMBEDDINGS}")

    def encode(self, texts: list[str]) -> np.ndarray:
        pieces = self._pieces([self._prompt + text for text in texts])
        lengths, batches = np.array(list(map(len, pieces))), []
        for length in np.unique(lengths):  # so that no batch needs padding
            batches += blocks(np.flatnonzero(lengths == length), max(1, _PIECES_A_BATCH // length))
        found = [self._run(np.array([pieces[row] for row in rows], np.int64)) for rows in batches]
        return np.vstack(found)[np.argsort(np.concatenate(batches))]

    def _pieces(self, texts: list[str]) -> list[Any]:
        cut = (text[: self._longest * _CHARACTERS_A_PIECE].strip() for text in texts)
        valid = [text.encode(errors="replace").decode() for text in cut]
        lowered = [text.lower() for text in valid] if self._lower else valid
        return [list(encoding.ids) or [0] for encoding in self._splitter.encode_batch(lowered)]

    def _run(self, ids: np.ndarray) -> np.ndarray:
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.zeros_like(ids) + np.arange(ids.shape[1]),
        }
        states = self._session.run([self._output], {n: offered[n] for n in self._inputs})[0]
        if states.ndim != 3:  # the graph does its own pooling
            return np.asarray(states)
        states = states[:, min(self._skipped, ids.shape[1] - 1) :]
        vectors = np.hstack([pool(states) for pool in self._poolings])
        for layer in self._layers:
            vectors = layer(vectors)
        return vectors

    def _json(self, file: str) -> Any:
        return read_json(self._folder / file)

    def _read_tokenizer(self, config: dict[str, Any]) -> None:
        settings = self._json("sentence_bert_config.json")
        limits = (
            self._json("tokenizer_config.json").get("model_max_length"),
            config.get("max_position_embeddings"),
        )
        # transformers writes 1e30 for "no limit".
        fitting = min((n for n in limits if n and 0 < n < 1e9), default=_LONGEST)
        self._longest = int(settings.get("max_seq_length") or fitting)
        self._lower = settings.get("do_lower_case", False)
        # Set in the JSON, which tokenizers 0.x and 1.x read alike; their methods differ.
        cut = {"max_length": self._longest, "strategy": "LongestFirst", "stride": 0}
        changes = {"padding": None, "truncation": cut | {"direction": "Right"}}
        self.tokenizer: Any = Tokenizer.from_str(json.dumps(self._json("tokenizer.json") | changes))
        compiled = hasattr(self.tokenizer, "compile")
        self._splitter: Any = self.tokenizer.compile() if compiled else self.tokenizer

    def _read_modules(self) -> None:
        pooling = self._json("1_Pooling/config.json")
        self._layers: list[_Layer] = []
        for module in self._json("modules.json"):
            kind, path = module["type"].rpartition(".")[2], module["path"]
            if kind == "Pooling":
                if not (pooling := self._json(f"{path}/config.json")):
                    raise ValueError(f"it lacks {path}/config.json")
            elif kind == "Dense":
                self._layers.append(self._dense(path))
            elif kind == "Normalize":
                self._layers.append(unit)
            elif kind != "Transformer":
                raise ValueError(f"its {kind} module is not supported")
        flags = {key.removeprefix("pooling_mode_") for key, is_on in pooling.items() if is_on}
        flagged = [mode for mode in _POOLINGS if flags & {mode, f"{mode}_token", f"{mode}_tokens"}]
        modes = np.atleast_1d(pooling.get("pooling_mode") or flagged or "mean").tolist()
        self._poolings = [_supported(_POOLINGS, mode, "pooling") for mode in modes]
        hidden = self._prompt and not pooling.get("include_prompt", True)
        self._skipped = len(self._pieces([self._prompt])[0]) - 1 if hidden else 0

    def _dense(self, path: str) -> _Layer:
        config = self._json(f"{path}/config.json")
        name = config.get("activation_function", "Tanh").rpartition(".")[2]
        activation = _supported(_ACTIVATIONS, name, "activation")
        if config.get("module_input_name", "sentence_embedding") != "sentence_embedding":
            raise ValueError("a Dense module before the pooling is not supported")
        arrays = load_file(self._folder / path / SAFETENSORS)

        def dense(x: np.ndarray) -> np.ndarray:
            out = activation(x @ arrays["linear.weight"].T + arrays.get("linear.bias", 0))
            if not config.get("use_residual"):
                return out
            return out + (x if x.shape == out.shape else x @ arrays["residual.weight"].T)

        return dense

    def _start(self, config: dict[str, Any], workers: int | None) -> None:
        # Its builds report to Microsoft unless this is set before it is first imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the program imported it earlier
        is_export = self.weights.name != SAFETENSORS
        graph = self.weights if is_export else bert_graph(self.weights, config)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = workers or 0
        options.log_severity_level = 3
        # Idle threads would otherwise spin, and take cores from the training that follows.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [tensor.name for tensor in self._session.get_inputs()]
        outputs = [tensor.name for tensor in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
