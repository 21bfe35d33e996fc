"""An index's tables, and the way to them from each older format. No other code knows those.

The documents, the model, the settings and the saved themes are kept. All else is made from them
again, so that old and new texts are read by the same rules.
"""

import json
import sqlite3
from typing import Any

import numpy as np

from docrnn.cleaning import Cleaner
from docrnn.persistence import models
from docrnn.readers.fields import usual_id
from docrnn.readers.markup import readable
from docrnn.search import documents, theming
from docrnn.search.fields import cell_table
from docrnn.search.indexing import writing
from docrnn.search.indexing.preparing import prepare, texts_to_embed
from docrnn.search.keywords import lexicon
from docrnn.search.storage import blocks, embedding, settings
from docrnn.search.storage.database import APPLICATION_ID, FORMAT_VERSION
from docrnn.search.storage.embedding import Tokenizer
from docrnn.text import languages
from docrnn.themes import saved

_DERIVED = (blocks, cell_table, lexicon)  # each has a SCHEMA, as these do:
_KEPT = (documents, embedding, settings, saved)
# Each theme of format 2 becomes its own only subtheme.
_SUBTHEMES = """
    ALTER TABLE themes ADD COLUMN parent INTEGER;
    ALTER TABLE theme_centres ADD COLUMN origin INTEGER;
    INSERT INTO themes SELECT NULL, name, is_given, number FROM themes ORDER BY number;
    UPDATE theme_centres
    SET origin = centre, number = (SELECT number FROM themes WHERE parent = theme_centres.number)
"""


def create(sql: sqlite3.Connection) -> None:
    sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    _run(sql, *(module.SCHEMA for module in (*_KEPT, *_DERIVED)))
    lexicon.restem(sql)


class Upgrade:
    """Brings an index up to date. `tokenizer` is the one that was given to open it."""

    def __init__(self, tokenizer: Tokenizer | None) -> None:
        self._tokenizer = tokenizer

    def is_needed(self, sql: sqlite3.Connection) -> bool:
        return _format(sql) < FORMAT_VERSION or lexicon.has_other_stemmer(sql) or self._owes(sql)

    def run(self, sql: sqlite3.Connection) -> None:
        """Call this inside a write transaction, so that a kill leaves the old format whole."""
        if (format := _format(sql)) < FORMAT_VERSION:  # unless another process has just done it
            _from_older(sql, format, self._tokenizer)
        if self._owes(sql):
            writing.embed_again(sql, embedding.read(sql, self._tokenizer))
        if lexicon.has_other_stemmer(sql):
            lexicon.restem(sql)

    def _owes(self, sql: sqlite3.Connection) -> bool:
        """Whether the vectors are an older format's, which waited for the user's tokeniser."""
        return bool(self._tokenizer and settings.get(sql, "awaits_tokenizer"))


def _from_older(sql: sqlite3.Connection, format: int, tokenizer: Tokenizer | None) -> None:
    _run(sql, "DROP INDEX blocks_by_revision; ALTER TABLE blocks RENAME TO old_blocks")
    _run(sql, "DROP TABLE occurrences; DROP TABLE keywords")
    was_cleaned, language = _leave_format_1(sql) if format == 1 else _leave_format_2(sql)
    _run(sql, *(module.SCHEMA for module in _DERIVED))
    if format == 2:
        _run(sql, "INSERT INTO field_names (name, type) SELECT name, type FROM field_types")
        _run(sql, "DROP TABLE field_types")
    lexicon.restem(sql)
    texts = (readable(each.text) for each in documents.read(sql, documents.slots(sql)))
    embedding.write_cleaner(sql, Cleaner.learn(texts) if was_cleaned else Cleaner.none())
    name = language or languages.detected(writing.language_sample(sql))
    lexicon.set_language(sql, name, is_named=bool(language))
    embedder = embedding.read(sql, tokenizer)
    for slots, found in writing.stored_batches(sql):
        batch = [prepare(document, embedder.cleaner) for document in found]
        if embedder.lacks:
            vectors = np.repeat(_old_vectors(sql, slots), [1 + len(p.passages) for p in batch], 0)
        else:
            vectors = embedder.embed(texts_to_embed(batch), warn=False)
        cell_table.write(sql, slots, [document.metadata for document in found])
        writing.write_passages(sql, slots, batch, vectors)
    _run(sql, "DROP TABLE old_blocks; DELETE FROM settings WHERE name = 'set_aside'")
    sql.execute("UPDATE lexicon SET texts_seen = (SELECT count(*) FROM documents)")
    sql.execute("DELETE FROM field_names WHERE field NOT IN (SELECT field FROM field_cells)")
    settings.put(sql, "awaits_tokenizer", bool(embedder.lacks))
    if not embedder.lacks:
        theming.follow_rebuild(sql, embedder.encoder)
    if _is_self_taught(sql):  # `remove` left the words of its documents in the model
        lexicon.add_unused(sql, embedder.encoder.state.vocabulary.words)
    sql.execute("UPDATE state SET stale = 1")
    sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _leave_format_1(sql: sqlite3.Connection) -> tuple[bool, str | None]:
    """Returns whether the texts were cleaned, and the language if the user named it."""
    _run(
        sql, "DROP TABLE fields; DROP TABLE terms", documents.SCHEMA, settings.SCHEMA, saved.SCHEMA
    )
    model = embedding.read_model(sql, lambda file: models.load(file, None, False))
    settings.put(sql, "reading", _reading(sql, model.attributes.get("_read_with", {})))
    return False, None


def _leave_format_2(sql: sqlite3.Connection) -> tuple[bool, str | None]:
    name, is_named = sql.execute("SELECT name, is_named FROM language").fetchone()
    _run(sql, "DROP TABLE words; DROP TABLE language; DROP TABLE field_blocks")
    _run(sql, "DROP TABLE field_sizes")
    _run(sql, _SUBTHEMES)
    _run(sql, "INSERT INTO free_slots SELECT slot FROM passages; DELETE FROM passages")
    if (reading := settings.get(sql, "reading")) and not reading.get("ids"):  # once of format 1
        settings.put(sql, "reading", _reading(sql, reading["options"]))
    was_cleaned = json.loads(settings.get(sql, "boilerplate") or "{}").get("cuts_history", False)
    return was_cleaned, name if is_named else None


def _reading(sql: sqlite3.Connection, options: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew the options of `docrnn index`, but not where its ids came from."""
    field = [*options.get("tag", []), None][0]
    first = next(documents.read(sql, documents.slots(sql)[:1]), None)
    reading = {"options": options, "text": options.get("text", [])}
    if field and not (first and field in first.metadata):  # else it only tagged the training
        return reading | {"ids": "field", "id_field": field}
    if first and isinstance(first.id, int) and usual_id(first.metadata):
        return reading | {"ids": "numbers", "has_numbers": True}  # else that field would be the id
    return reading | {"ids": "numbers" if first and first.id == 0 else None}


def _old_vectors(sql: sqlite3.Connection, slots: list[int]) -> np.ndarray:
    found, (numbers, rows) = [], np.divmod(slots, blocks.BLOCK_ROWS)
    for block in np.unique(numbers).tolist():
        (data,) = sql.execute("SELECT vectors FROM old_blocks WHERE block = ?", (block,)).fetchone()
        found.append(
            np.frombuffer(data, "<f4").reshape(blocks.BLOCK_ROWS, -1)[rows[numbers == block]]
        )
    return np.concatenate(found)


def _is_self_taught(sql: sqlite3.Connection) -> bool:
    """Whether every word of the model came from the index's documents, as the keywords spell it."""
    training = settings.get(sql, "training")
    return (
        training is not None and "pretrained" not in training and not settings.get(sql, "tokenizer")
    )


def _format(sql: sqlite3.Connection) -> int:
    return sql.execute("PRAGMA user_version").fetchone()[0]


def _run(sql: sqlite3.Connection, *scripts: str) -> None:
    for statement in ";".join(scripts).split(";"):  # `executescript` would commit
        sql.execute(statement)
