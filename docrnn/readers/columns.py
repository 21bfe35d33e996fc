"""What the cells of a table's first rows show: ids, categories or prose."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from docrnn.readers.fields import loose
from docrnn.readers.rows import Row
from docrnn.tokenizer import tokenize

_WORD, _DIGIT = re.compile(r"[^\W\d]{2,}"), re.compile(r"\d")


def columns_of(rows: list[Row]) -> list[tuple[str, ...]]:
    """The cells by column, each cut to a length that is enough to judge it."""
    return list(zip_longest(*([c[:200].strip() for c in r.cells] for r in rows), fillvalue=""))


def is_code(cell: str) -> bool:
    """Whether the cell is like an id, a date or an amount: "7", "SHOP-1", "07/Feb/25 09:12"."""
    return bool(_DIGIT.search(cell)) and len(cell) < 40 and not _WORD.findall(cell)[1:]


def words(cells: Sequence[str]) -> float:
    """The mean number of words in the cells that hold any. A code such as SHOP-1 is one."""
    counts = [1 if is_code(c) and " " not in c else len(tokenize(c)) for c in cells if c]
    return sum(counts) / max(len(counts), 1)


def _heads_numbers(row: Row, below: list[Row]) -> bool:
    """Whether a cell without digits stands above ids, dates or amounts, as only a name would."""
    return any(
        name and not _DIGIT.search(name) and any(cells) and all(map(is_code, filter(None, cells)))
        for name, *cells in columns_of([row, *below])
    )


def signs_of_data(row: Row, below: list[Row], text: int) -> int:
    """How many signs say that the row is no header, though its cell `text` is a usual name.

    They are categories below that cell, a number like those below it, and a phrase in another
    column that has more words.
    """
    if _heads_numbers(row, below):
        return 0
    columns = columns_of([row, *below])
    name, *texts = columns[text]
    categories = words(texts) <= 1.5 or loose(name) in map(loose, texts)
    shapes = ([_DIGIT.sub("0", cell) for cell in column] for column in columns)
    number = columns[0][0].isdecimal() or any(is_code(s[0]) and s[0] in s[1:] for s in shapes)
    wordiest = max(columns, key=lambda cells: words(cells[1:] or cells))
    question = wordiest[0].endswith("?") and not any(c.endswith("?") for c in wordiest[1:])
    return categories + number + (len(wordiest[0].split()) > 2 and not question)
