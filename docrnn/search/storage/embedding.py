"""What decides a text's vector in an index: its model, its tokeniser and its boilerplate."""

import io
import secrets
import sqlite3
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docrnn.cleaning import Cleaner
from docrnn.errors import ModelFileError
from docrnn.inference.encoder import Encoder
from docrnn.persistence import models
from docrnn.search.indexing.preparing import Cut
from docrnn.search.storage import settings
from docrnn.search.storage.faults import Damage
from docrnn.tokenizer import tokenize

if TYPE_CHECKING:
    from docrnn.model import DocRNN

Tokenizer = Callable[[str], Sequence[str]]

_MODEL_PART_BYTES = 1 << 24  # SQLite limits a value to a gigabyte
# A file cannot hold a function, but it can name these.
_TOKENIZERS: dict[str, Any] = {"docrnn.tokenize": tokenize, "str.split": str.split, "list": list}


class Space(NamedTuple):
    """`name` changes with each rebuild. `lacks` names a tokeniser that was not given again."""

    name: str
    encoder: Encoder
    boilerplate: Cleaner
    lacks: str | None

    def embed(self, batch: list[Cut]) -> np.ndarray:
        """Return a row for each document, each followed by the rows of its passages."""
        self.check_tokenizer()
        texts = [text for cut in batch for text in (cut.cleaned, *cut.cleaned_passages)]
        vectors = self.encoder.encode(texts, warn=False)
        filled = np.array([bool(text.strip()) for text in texts])
        # A few such texts are normal, and keywords find them.
        if (lost := np.count_nonzero(filled & ~vectors.any(axis=1))) > filled.sum() / 5:
            warnings.warn(
                f"{lost:,} of {filled.sum():,} texts have no word that the model knows, and so a "
                "zero vector: only keywords will find them. Check that they are tokenised as in "
                "training, or rebuild the index.",
                stacklevel=2,
            )
        return vectors

    def check_tokenizer(self) -> None:
        if self.lacks:
            raise lacking(self.lacks)


def lacking(tokenizer: str) -> ValueError:
    return ValueError(
        f"The index's vectors were made with your own tokeniser, {tokenizer}, which a file cannot "
        "hold. Open it in Python with Index.open(path, tokenizer=...)."
    )


def check_model(model: Any) -> None:
    from docrnn.model import DocRNN

    if not isinstance(model, DocRNN):
        raise TypeError(f"Expected a trained DocRNN, received {type(model).__name__}.")


def write(
    sql: sqlite3.Connection, model: "DocRNN", boilerplate: Cleaner, tokenizer: Tokenizer | None
) -> Space:
    """Store a new space, and drop every vector: they belong to the old one."""
    check_model(model)
    name = secrets.token_hex(8)
    tokenizer = tokenizer or (str.split if model._read_with.get("pretokenized") else None)
    sql.execute(
        "UPDATE state SET space = ?, vector_size = ?, fingerprint = ?",
        (name, model.vector_size, model.fingerprint),
    )
    sql.execute("DELETE FROM model")
    sql.execute("DELETE FROM blocks")
    saved = io.BytesIO()
    model._without_documents().save(saved)
    saved.seek(0)
    parts = iter(lambda: saved.read(_MODEL_PART_BYTES), b"")
    sql.executemany("INSERT INTO model VALUES (?, ?)", enumerate(parts))
    settings.put(sql, "boilerplate", boilerplate.to_json())
    settings.put(sql, "tokenizer", tokenizer and _name_of(tokenizer))
    return Space(name, model._encoder(tokenizer), boilerplate, None)


def read(sql: sqlite3.Connection, tokenizer: Tokenizer | None) -> Space:
    (name,) = sql.execute("SELECT space FROM state").fetchone()
    tokenizer, lacks = tokenizer_of(sql, tokenizer)
    saved = read_model(sql, lambda file: models.load(file, None, False))
    encoder = Encoder(saved.contents.state, tokenizer, saved.config.workers)
    return Space(name, encoder, read_boilerplate(sql), lacks)


def tokenizer_of(
    sql: sqlite3.Connection, given: Tokenizer | None
) -> tuple[Tokenizer | None, str | None]:
    """The tokeniser to use; and the name of the one that is needed, if it is not at hand."""
    stored = settings.get(sql, "tokenizer")
    known = _TOKENIZERS.get(stored)
    if given and known and given is not known:
        message = f"The index's vectors were made with {stored}. Other tokens may not match them."
        warnings.warn(message, stacklevel=2)
    tokenizer = given or known
    return tokenizer, None if tokenizer else stored


def read_boilerplate(sql: sqlite3.Connection) -> Cleaner:
    saved = settings.get(sql, "boilerplate")
    return Cleaner.from_json(saved) if saved else Cleaner.none()


def read_model(sql: sqlite3.Connection, load: Callable[[io.BytesIO], Any]) -> Any:
    file = io.BytesIO()
    try:
        file.writelines(part for (part,) in sql.execute("SELECT bytes FROM model ORDER BY part"))
        file.seek(0)
        return load(file)
    except (ModelFileError, TypeError) as error:
        if "newer" in str(error):
            raise
        raise Damage from error


def _name_of(tokenizer: Tokenizer) -> str:
    known = (name for name, each in _TOKENIZERS.items() if each is tokenizer)
    return next(known, f"{getattr(tokenizer, '__qualname__', type(tokenizer).__name__)}()")
