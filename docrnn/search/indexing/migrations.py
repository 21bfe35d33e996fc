"""An index's tables, and the way to them from each older format. No other code knows those.

The documents, the model, the settings and the saved themes are kept. All else is made from them
again, so that old and new texts are read by the same rules.
"""

import json
import sqlite3
from collections.abc import Callable
from typing import Any

import numpy as np

from docrnn.cleaning import Cleaner
from docrnn.readers.fields import usual_id
from docrnn.search.fields import cell_table
from docrnn.search.indexing import theming, writing
from docrnn.search.indexing.preparing import prepare
from docrnn.search.keywords import lexicon
from docrnn.search.storage import blocks, embedding, tables
from docrnn.search.storage.database import APPLICATION_ID, FORMAT_VERSION
from docrnn.search.storage.view import Cache, View
from docrnn.themes import saved

_DERIVED = ";".join([blocks.SCHEMA, cell_table.SCHEMA, lexicon.SCHEMA])
_FROM_BOTH = f"""
    DROP INDEX blocks_by_revision; ALTER TABLE blocks RENAME TO old_blocks;
    DROP TABLE occurrences; DROP TABLE keywords; DROP TABLE IF EXISTS words; {_DERIVED};
    UPDATE lexicon SET texts_seen = (SELECT count(*) FROM documents);
    UPDATE state SET stale = 1; PRAGMA user_version = {FORMAT_VERSION}
"""
_FROM_1 = f"DROP TABLE fields; DROP TABLE terms; {tables.SCHEMA}; {saved.SCHEMA}"
# Each theme becomes its own only subtheme.
_FROM_2 = """
    DROP TABLE field_blocks; DROP TABLE field_sizes; DROP TABLE language;
    INSERT INTO free_slots SELECT slot FROM passages; DELETE FROM passages;
    DELETE FROM settings WHERE name = 'set_aside';
    ALTER TABLE themes ADD COLUMN parent INTEGER;
    ALTER TABLE theme_centres ADD COLUMN origin INTEGER;
    INSERT INTO themes SELECT NULL, name, is_given, number FROM themes ORDER BY number;
    UPDATE theme_centres
    SET origin = centre, number = (SELECT number FROM themes WHERE parent = theme_centres.number)
"""
_TYPES_FROM_2 = """
    UPDATE field_names SET type = (SELECT type FROM field_types WHERE name = field_names.name);
    DROP TABLE field_types
"""


def create(now: View) -> None:
    _run(now, f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}")
    _run(now, tables.SCHEMA, embedding.SCHEMA, saved.SCHEMA, _DERIVED)
    lexicon.restem(now.sql)


def next_step(
    tokenizer: embedding.Tokenizer | None, sql: sqlite3.Connection
) -> Callable[[], None] | None:
    """What an index lacks, if anything. `tokenizer` is the one that was given to open it."""
    now = View(sql, Cache(tokenizer))
    if (format := now.value("PRAGMA user_version")) < FORMAT_VERSION:
        return lambda: _from_older(now, format)
    if tokenizer and now.setting("awaits_tokenizer"):  # its vectors are still an older format's
        return lambda: writing.embed_again(now)
    return (lambda: lexicon.restem(sql)) if lexicon.has_other_stemmer(sql) else None


def _from_older(now: View, format: int) -> None:
    language = now.value("SELECT name FROM language WHERE is_named") if format == 2 else None
    _run(now, _FROM_BOTH, _FROM_1 if format == 1 else _FROM_2)
    if format == 1:
        now.remember("reading", _reading(now, embedding.read_model(now)._read_with))
    elif (reading := now.setting("reading")) and not reading.get("ids"):  # once of format 1
        now.remember("reading", _reading(now, reading["options"]))
    was_cleaned = json.loads(now.setting("boilerplate") or "{}").get("cuts_history")
    cleaner = Cleaner.learn(now.readable(now.all_slots())) if was_cleaned else Cleaner.none()
    embedding.write_cleaner(now, cleaner)
    lexicon.restem(now.sql)
    lexicon.set_language(now, language)
    embedder = now.embedder
    for slots, found in writing.stored_batches(now):
        batch = [prepare(document, embedder.cleaner) for document in found]
        if embedder.lacks:
            vectors = _old_vectors(now, slots).repeat([len(each.embedded) for each in batch], 0)
        else:
            vectors = writing.vectors_of(batch, embedder, warn=False)
        cell_table.write(now.sql, slots, [document.metadata for document in found])
        writing.write_passages(now, slots, batch, vectors)
    _run(now, "DROP TABLE old_blocks")
    if format == 2:
        _run(now, _TYPES_FROM_2)
    now.remember("awaits_tokenizer", bool(embedder.lacks))
    if not embedder.lacks:
        theming.follow_rebuild(now)
    # If all the model's words came from the documents, those that none holds are removed ones'.
    training = now.setting("training")
    if training is not None and "pretrained" not in training and not now.setting("tokenizer"):
        lexicon.add_unused(now.sql, embedder.encoder.state.vocabulary.words)


def _reading(now: View, options: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew the options of `docrnn index`, but not where its ids came from."""
    field = [*options.get("tag", []), None][0]
    first = next(now.read(now.all_slots()), None)
    reading = {"options": options, "text": options.get("text", [])}
    if field and not (first and field in first.metadata):  # else it only tagged the training
        return reading | {"ids": "field", "id_field": field}
    if first and isinstance(first.id, int) and usual_id(first.metadata):
        return reading | {"ids": "numbers", "has_numbers": True}  # else that field would be the id
    return reading | {"ids": "numbers" if first and first.id == 0 else None}


def _old_vectors(now: View, slots: list[int]) -> np.ndarray:
    found, (numbers, rows) = [], np.divmod(slots, blocks.BLOCK_ROWS)
    for block in np.unique(numbers).tolist():
        data = now.value("SELECT vectors FROM old_blocks WHERE block = ?", block)
        vectors = np.frombuffer(data, "<f4").reshape(blocks.BLOCK_ROWS, -1)
        found.append(vectors[rows[numbers == block]])
    return np.concatenate(found)


def _run(now: View, *scripts: str) -> None:
    for statement in ";".join(scripts).split(";"):  # `executescript` would commit
        now.sql.execute(statement)
