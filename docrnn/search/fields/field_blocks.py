"""How the file holds metadata for filters.

A field is stored in parts: "filled" and "blank" hold a hash of each cell, for equality, and each
reading that `cells.py` finds has a part of its name. Parts lie in blocks, which load at the speed
of the disk.
"""

import functools
import hashlib
import json
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from docrnn.search.fields import cells
from docrnn.search.storage.faults import Damage
from docrnn.utils.sql import storable

SCHEMA = """
CREATE TABLE field_blocks (
    name, part TEXT, block INTEGER, rows BLOB, content BLOB, UNIQUE (name, part, block)
);
CREATE INDEX field_blocks_by_block ON field_blocks (block);
CREATE TABLE field_sizes (name, part TEXT, cells INTEGER, PRIMARY KEY (name, part));
CREATE TABLE field_types (name PRIMARY KEY, type TEXT);
"""

_BLOCK_ROWS = 1024


def hashed(value: Any) -> float:
    """A cell's identity, in the 53 bits that a float holds. 5, 5.0 and " 5" share one."""
    text = unicodedata.normalize("NFC", spelled(value).strip())
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return -1.0 if value is None else float(int.from_bytes(digest) >> 11)


def spelled(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def write(sql: sqlite3.Connection, slots: Sequence[int], metadata: Iterable[Mapping]) -> None:
    """Replace these documents' fields. An empty dict removes them."""
    blocks: dict[int, dict[int, Mapping]] = defaultdict(dict)
    for slot, fields in zip(slots, metadata, strict=True):
        blocks[int(slot) // _BLOCK_ROWS][int(slot) % _BLOCK_ROWS] = fields
    growth: Counter[tuple[Any, str]] = Counter()
    for block, documents in blocks.items():
        growth.update(_write_block(sql, block, documents))
    sql.executemany("INSERT OR IGNORE INTO field_sizes VALUES (?, ?, 0)", growth)
    sql.executemany(
        "UPDATE field_sizes SET cells = cells + ? WHERE name = ? AND part = ?",
        ((change, *key) for key, change in growth.items()),
    )
    sql.execute("DELETE FROM field_sizes WHERE cells = 0")


def _write_block(
    sql: sqlite3.Connection, block: int, documents: dict[int, Mapping]
) -> dict[tuple[Any, str], int]:
    """Returns how much each part has grown."""
    new: dict[tuple[Any, str], tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
    for row, fields in documents.items():
        for name, value in fields.items():
            for cell in cells_of(value):
                for part, content in _parts_of(cell):
                    rows, contents = new[storable(name), part]
                    rows.append(row)
                    contents += content
    stays = np.ones(_BLOCK_ROWS, bool)
    stays[list(documents)] = False
    stored = "SELECT name, part, rows, content FROM field_blocks WHERE block = ?"
    old = {(name, part): data for name, part, *data in sql.execute(stored, (block,))}
    growth = {}
    for key in old | new:
        old_rows, old_content = map(np.frombuffer, old.get(key, (b"", b"")), ("<u2", "<f8"))
        kept = stays[old_rows]
        if key not in new and kept.all():
            continue
        kept_content = old_content.reshape(len(kept), _width(key[1]))[kept]
        all_rows = np.append(old_rows[kept], new[key][0]).astype("<u2")
        data = all_rows.tobytes(), np.append(kept_content, new[key][1]).astype("<f8").tobytes()
        sql.execute("DELETE FROM field_blocks WHERE name=? AND part=? AND block=?", (*key, block))
        if len(all_rows):
            sql.execute("INSERT INTO field_blocks VALUES (?, ?, ?, ?, ?)", (*key, block, *data))
        growth[key] = len(all_rows) - len(old_rows)
    return growth


def cells_of(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if not isinstance(item, list | dict)]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _parts_of(cell: Any) -> list[tuple[str, tuple[float, ...]]]:
    if isinstance(cell, str) and len(cell) > 80:
        return [("filled", (hashed(cell),))]
    return _parts_of_short(cell)


@functools.lru_cache(maxsize=2**12, typed=True)
def _parts_of_short(cell: Any) -> list[tuple[str, tuple[float, ...]]]:
    if is_blank(cell):
        return [("blank", (hashed(cell),))]
    parts: list[tuple[str, tuple[float, ...]]] = [("filled", (hashed(cell),))]
    if numbers := cells.numbers(cell):
        parts += [(way, (number,)) for way, number in numbers.items()]
        digits = spelled(cell).lstrip("-")
        if digits.isdigit() and len(digits) > 1 and (digits[0] == "0" or len(digits) > 15):
            parts.append(("code", tuple(numbers.values())))  # "007" is in order, but is not 7
    if not numbers or len(spelled(cell)) == 8:  # 20250331 is both
        parts += [(way, moment[:2]) for way, moment in cells.moments(spelled(cell)).items()]
    return parts


def _width(part: str) -> int:
    return 2 if part == "moment" or part in cells.WAYS["moment"] else 1


def read(sql: sqlite3.Connection, name: str, parts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The slot of each cell in these parts, and (cells, 1 or 2) what is stored of it."""
    query = "SELECT block, rows, content FROM field_blocks WHERE name = ? AND part = ?"
    stored = [row for part in parts for row in sql.execute(query, (storable(name), part))]
    blocks, rows, content = zip(*stored, strict=True) if stored else ((), (), ())
    try:
        slots = np.repeat(_BLOCK_ROWS * np.array(blocks, np.intp), [len(r) // 2 for r in rows])
        slots += np.frombuffer(b"".join(rows), "<u2")
        return slots, np.frombuffer(b"".join(content), "<f8").reshape(len(slots), _width(parts[0]))
    except (TypeError, ValueError) as error:
        raise Damage from error


def first_slot(sql: sqlite3.Connection, name: str, part: str) -> int:
    query = "SELECT block, rows FROM field_blocks WHERE name = ? AND part = ?"
    block, rows = sql.execute(query, (storable(name), part)).fetchone()
    return block * _BLOCK_ROWS + int.from_bytes(rows[:2], "little")
