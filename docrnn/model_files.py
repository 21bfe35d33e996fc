"""A model that lives in a file: train one from a corpus, open it, describe it and query it."""

from typing import Any

import numpy as np

from docrnn.model import DocRNN
from docrnn.readers import FileCorpus
from docrnn.readers.packing import unpacked
from docrnn.text.checking import Splitter, Tag
from docrnn.text.remembering import options_of
from docrnn.utils.files import MODEL_MAGIC, Location, is_compressed, local_path
from docrnn.utils.matrices import lengths


def train_to_file(corpus: FileCorpus, destination: Location, **settings: Any) -> DocRNN:
    """Train and save a model that remembers how its corpus was read.

    `settings` are arguments for `DocRNN`. A checkpoint is kept until the model is saved.
    """
    model = DocRNN(**settings)
    model._read_with = options_of(corpus)
    with model._job() as job:
        model._learn(job, corpus)
        model.save(destination)
    return model


def load_model(location: str) -> DocRNN:
    """Check the whole file, and map it where it can be, since `dv` may be larger than memory."""
    mappable = local_path(location) is not None and not is_compressed(location)
    return DocRNN.load(location, mmap="r" if mappable else None, verify=True)


def is_model(location: str) -> bool:
    """Whether this is a saved model, and not a teacher or a file of word vectors."""
    if (path := local_path(location)) is not None and not path.is_file():
        return False
    with unpacked(location) as (file, _):
        return file.read(len(MODEL_MAGIC)) == MODEL_MAGIC


def describe(model: DocRNN) -> dict[str, Any]:
    """The model's counts and settings, as `docrnn info --json` prints them."""
    with model._holdings.snapshot() as contents:
        state, tags = contents.state, len(contents.dv.vectors)
    return {
        "documents": model.corpus_count,
        "tokens": model.corpus_total_words,
        "tags": tags,
        "words": len(state.vocabulary.words) if state else 0,
        "coverage": model.coverage,
        "tokenizer": model.tokenizer,
        "teacher": state and state.teacher,
        "fingerprint": model.fingerprint if state and state.vocabulary.words else None,
        "read_with": model._read_with,
        "epochs_trained": len(model.history),
        "loss": model.history[-1]["loss"] if model.history else None,
        **model.settings,
        "choices": {name: line for name, line in model.choices.items() if name != "teacher"},
    }


def nearest(
    model: DocRNN, text: str | None, tag: str | None, topn: int, split: Splitter | None = None
) -> list[tuple[Tag, float]]:
    """The documents most like a text, or else a tag's, without the second that gensim takes.

    "7" is the tag "7" if there is one, or else the tag 7.
    """
    with model._holdings.snapshot() as contents:
        tags, vectors = contents.dv.keys(), contents.dv.vectors
        norms = np.array(lengths(vectors))
        if tag is None:
            (query,) = model._encoder(split).encode([text], warn=False)
        else:
            meanings: list[Tag] = [tag, int(tag)] if tag.removeprefix("-").isdecimal() else [tag]
            if (own := next((tags.index(m) for m in meanings if m in tags), None)) is None:
                examples = ", ".join(map(repr, tags[:3]))
                raise ValueError(f"The model has no tag {tag!r}. Its first tags are: {examples}.")
            query, norms[own] = vectors[own], 0  # left out, as the zero vectors are
        if not query.any():
            raise ValueError("The model knows none of this text's words, so nothing is like it.")
        rows = np.flatnonzero(norms)
        cosines = (vectors @ query)[rows] / norms[rows] / np.linalg.norm(query)
    return [(tags[rows[n]], float(cosines[n])) for n in np.argsort(-cosines, kind="stable")[:topn]]
