"""What a model's files say of it: whether it can teach, from which weights, with what prompt."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

ONNX_FILES = ("onnx/model.onnx", "model.onnx")
SAFETENSORS = "model.safetensors"
NO_EMBEDDINGS = (
    "it gives scores, as rerankers and masked language models do, and no embeddings. "
    "Choose a sentence-embedding model, such as sentence-transformers/all-MiniLM-L6-v2."
)
# These families give their prompts only in prose. e5's authors advise "query: " for features.
_PROMPTS = {
    "query: ": r"(?<![a-z0-9])m?e5[-_](?!.*(instruct|mistral))(small|base|large)",
    "search_document: ": r"nomic-embed-text|modernbert-embed",
}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise ValueError(f"{path} is damaged ({error}). Fetch the model again.") from error


def checked_weights(folder: Path, files: Collection[str], name: str) -> str:
    """The file to run a model from. Only its settings need to be in `folder` yet."""
    config = read_json(folder / "config.json")
    kind, graphs = "".join(config.get("architectures") or []), [f for f in ONNX_FILES if f in files]
    # The exports of some embedding models still name the masked model that they started from.
    heads = "Classification|QuestionAnswering" + ("" if graphs else "|MaskedLM|PreTraining")
    if re.search(heads, kind) and "Pooling" not in str(read_json(folder / "modules.json")):
        raise ValueError(f"The teacher {name} is a {kind}: {NO_EMBEDDINGS}")
    if not graphs and not is_bert(folder, files):
        raise ValueError(
            f"The teacher {name} has no ONNX file ({' or '.join(ONNX_FILES)}). Choose a model that "
            "has one, or load this one with sentence-transformers and pass that object."
        )
    if "tokenizer.json" not in files:
        raise ValueError(f"The teacher {name} has no tokenizer.json. Choose a model that has one.")
    return graphs[0] if graphs else SAFETENSORS


def is_bert(folder: Path, files: Collection[str]) -> bool:
    """Whether `bert.py` can run the model from its safetensors."""
    config = read_json(folder / "config.json")
    return (
        {SAFETENSORS, "modules.json"}.issubset(files)
        and config.get("model_type") == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and "auto_map" not in config  # such a model brings code of its own
    )


def prompt_of(folder: Path, name: str) -> str:
    """The prompt for documents that the settings give, or else that of the model's family."""
    settings = read_json(folder / "config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    keys = (settings.get("default_prompt_name"), "document", "passage", "corpus")
    # A renamed or fine-tuned model names its origin in its config, or near the top of its card.
    card = "".join(path.read_text("utf-8", "replace") for path in folder.glob("README.md"))
    origins = re.findall(r"(?m)^(?:base_model:\s*|# ).*", card)[:2]
    origins += [name, str(read_json(folder / "config.json").get("_name_or_path"))]
    return next((prompts[k] for k in keys if prompts.get(k)), family_prompt("\n".join(origins)))


def family_prompt(names: str) -> str:
    return next((p for p, family in _PROMPTS.items() if re.search(family, names.lower())), "")
