"""What the cells of a table's first rows show: ids, categories or prose."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from docrnn.readers.fields import loose
from docrnn.readers.rows import Row
from docrnn.tokenizer import tokenize

_WORD, _DIGIT = re.compile(r"[^\W\d]{2,}"), re.compile(r"\d")
_QUESTION = re.compile(r"^(What|How|Why|Which)\b|[?？]$")  # a survey names its columns so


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


def _shape(cell: str) -> str:
    """The same for 9 and 10, but not for a year above the counts of its column."""
    return re.sub(r"\d{1,3}", "0", cell)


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
    number = not below and columns[0][0].isdecimal()
    number |= any(is_code(cell) and _shape(cell) in map(_shape, rest) for cell, *rest in columns)
    wordiest = max(columns, key=lambda cells: words(cells[1:] or cells))
    question = _QUESTION.search(wordiest[0]) and not any(map(_QUESTION.search, wordiest[1:]))
    return categories + number + (len(wordiest[0].split()) > 2 and not question)
