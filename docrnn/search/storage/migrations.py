"""An index's tables, and the way to them from each older format."""

import itertools
import sqlite3

import numpy as np

from docrnn.persistence import models
from docrnn.readers.markup import readable
from docrnn.search import documents
from docrnn.search.fields import cell_table
from docrnn.search.keywords import fulltext
from docrnn.search.storage import embedding, settings, vector_blocks
from docrnn.search.storage.database import APPLICATION_ID, FORMAT_VERSION
from docrnn.search.storage.vector_blocks import BLOCK_ROWS
from docrnn.themes import saved

# `space` names the model's vector space. `stale` says that deleted data may linger in the file.
_FIRST_TABLES = """
    CREATE TABLE state (space TEXT, revision INTEGER, vector_size INTEGER, fingerprint TEXT, stale);
    CREATE TABLE model (part INTEGER PRIMARY KEY, bytes BLOB);
    INSERT INTO state VALUES ('', 0, 0, '', 0)
"""
_MODULES = (documents, cell_table, fulltext, settings, saved, vector_blocks)  # each has a SCHEMA

_FORMAT_1_LEFTOVERS = """
    DROP TABLE fields;
    DROP TABLE terms;
    DROP TABLE occurrences;
    DROP TABLE keywords;
    DROP INDEX blocks_by_revision;
    ALTER TABLE blocks RENAME TO old_blocks
"""


def create(sql: sqlite3.Connection) -> None:
    sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    _run(sql, _FIRST_TABLES)
    _add_tables(sql)


def migrate(sql: sqlite3.Connection) -> None:
    """Call this inside a write transaction, so that a kill leaves the old format whole."""
    if sql.execute("PRAGMA user_version").fetchone()[0] == 1:  # unless another process just has
        _from_format_1(sql)


def _from_format_1(sql: sqlite3.Connection) -> None:
    """Keywords and fields are read again. Vectors stay, so each document stays one passage."""
    _run(sql, _FORMAT_1_LEFTOVERS)
    _add_tables(sql)
    slots = documents.slots(sql)
    for batch in documents.batches(documents.read(sql, slots)):
        own, slots = np.split(slots, [len(batch)])
        cell_table.write(sql, own.tolist(), [document.metadata for document in batch])
        lengths = fulltext.insert(sql, own.tolist(), [readable(each.text) for each in batch])
        vector_blocks.write(sql, own, lengths, own, _old_vectors(sql, own))
        sql.execute("DELETE FROM old_blocks WHERE block < ?", (int(own[-1]) // BLOCK_ROWS,))
    sql.execute("DROP TABLE old_blocks")
    sql.execute("UPDATE state SET stale = 1")  # format 1 did not note what `add` replaced
    # Its model knew the options of `docrnn index`, but not where its ids came from.
    saved = embedding.read_model(sql, lambda file: models.load(file, None, False))
    settings.put(sql, "reading", {"options": saved.attributes.get("_read_with", {})})


def _old_vectors(sql: sqlite3.Connection, slots: np.ndarray) -> np.ndarray:
    rows = []
    for block, own in itertools.groupby(slots.tolist(), lambda slot: slot // BLOCK_ROWS):
        (data,) = sql.execute("SELECT vectors FROM old_blocks WHERE block = ?", (block,)).fetchone()
        rows.append(np.frombuffer(data, "<f4").reshape(BLOCK_ROWS, -1)[np.mod([*own], BLOCK_ROWS)])
    return np.concatenate(rows)


def _add_tables(sql: sqlite3.Connection) -> None:
    for module in _MODULES:
        _run(sql, module.SCHEMA)
    sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _run(sql: sqlite3.Connection, statements: str) -> None:
    for statement in statements.split(";"):  # `executescript` would commit
        sql.execute(statement)
