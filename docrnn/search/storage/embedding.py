"""What decides a text's vector in an index: its model, its tokeniser and its cleaner."""

import io
import secrets
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docrnn.cleaning import Cleaner
from docrnn.errors import ModelFileError
from docrnn.inference.encoder import Encoder
from docrnn.persistence import models
from docrnn.search.storage.faults import Damage
from docrnn.search.storage.tables import Tables
from docrnn.tokenizer import tokenize

if TYPE_CHECKING:
    from docrnn.model import DocRNN

# `space` names the embedder. `stale` says that deleted data may linger in the file.
SCHEMA = """
    CREATE TABLE state (space TEXT, revision INTEGER, vector_size INTEGER, fingerprint TEXT, stale);
    CREATE TABLE model (part INTEGER PRIMARY KEY, bytes BLOB);
    INSERT INTO state VALUES ('', 0, 0, '', 0)
"""

Tokenizer = Callable[[str], Sequence[str]]

_MODEL_PART_BYTES = 1 << 24  # SQLite limits a value to a gigabyte
# A file cannot hold a function, but it can name these.
_TOKENIZERS: dict[str, Any] = {"docrnn.tokenize": tokenize, "str.split": str.split, "list": list}


class Embedder(NamedTuple):
    """`name` changes with the model. `lacks` names a tokeniser that was not given again."""

    name: str
    encoder: Encoder
    cleaner: Cleaner
    tokenizer: Tokenizer | None
    lacks: str | None

    def embed(self, cleaned: Iterable[str], warn: bool = False) -> np.ndarray:
        """Return (texts, vector_size). Removals may have left the model with no word at all."""
        self.check_tokenizer()
        texts, state = list(cleaned), self.encoder.state
        if state.vocabulary.words:
            vectors = self.encoder.encode(texts, warn=False)
        else:
            vectors = np.zeros((len(texts), state.config.vector_size), np.float32)
        filled = np.array([bool(text.strip()) for text in texts], bool)
        # A few such texts are normal, and keywords find them.
        if warn and (lost := np.count_nonzero(filled & ~vectors.any(axis=1))) > filled.sum() / 5:
            warnings.warn(
                f"{lost:,} of {filled.sum():,} texts have no word that the model knows, and so a "
                "zero vector: only keywords will find them. Check that they are tokenised as in "
                "training, or rebuild the index.",
                stacklevel=2,
            )
        return vectors

    def check_tokenizer(self) -> None:
        if self.lacks:
            raise ValueError(
                f"The index's vectors were made with your own tokeniser, {self.lacks}, which a "
                "file cannot hold. Open it in Python with Index.open(path, tokenizer=...)."
            )


def write(now: Tables, model: "DocRNN", cleaner: Cleaner, tokenizer: Tokenizer | None) -> None:
    """Store a new embedder. The caller then embeds every document with it."""
    tokenizer = tokenizer or (str.split if model._read_with.get("pretokenized") else None)
    write_model(now, model.compact())
    write_cleaner(now, cleaner)
    now.remember("tokenizer", tokenizer and _name_of(tokenizer))


def write_model(now: Tables, model: "DocRNN") -> None:
    state = model._holdings.state or model._ready()  # removals may have left it no word
    row = secrets.token_hex(8), model.vector_size, state.fingerprint
    now.sql.execute("UPDATE state SET space = ?, vector_size = ?, fingerprint = ?", row)
    now.sql.execute("DELETE FROM model")
    model.save(saved := io.BytesIO())
    saved.seek(0)
    parts = iter(lambda: saved.read(_MODEL_PART_BYTES), b"")
    now.sql.executemany("INSERT INTO model VALUES (?, ?)", enumerate(parts))


def write_cleaner(now: Tables, cleaner: Cleaner) -> None:
    now.sql.execute("UPDATE state SET space = ?", (secrets.token_hex(8),))
    now.remember("boilerplate", cleaner.to_json())


def read(now: Tables, given: Tokenizer | None) -> Embedder:
    name, stored = now.value("SELECT space FROM state"), now.setting("tokenizer")
    known = _TOKENIZERS.get(stored)
    if given and known and given is not known:
        message = f"The index's vectors were made with {stored}. Other tokens may not match them."
        warnings.warn(message, stacklevel=2)
    tokenizer = given or known
    saved = _loaded(now, lambda file: models.load(file, None, False))
    encoder = Encoder(saved.state, tokenizer, saved.config.workers)
    return Embedder(name, encoder, now.cleaner, tokenizer, None if tokenizer else stored)


def read_model(now: Tables) -> "DocRNN":
    from docrnn.model import DocRNN  # which a search need not wait for

    return _loaded(now, DocRNN.load)


def _loaded(now: Tables, load: Callable[[io.BytesIO], Any]) -> Any:
    file, parts = io.BytesIO(), now.sql.execute("SELECT bytes FROM model ORDER BY part")
    try:
        file.writelines(part for (part,) in parts)
        file.seek(0)
        return load(file)
    except (ModelFileError, TypeError) as error:
        if "newer" in str(error):
            raise
        raise Damage from error


def _name_of(tokenizer: Tokenizer) -> str:
    known = (name for name, each in _TOKENIZERS.items() if each is tokenizer)
    return next(known, f"{getattr(tokenizer, '__qualname__', type(tokenizer).__name__)}()")
