"""Read documents from rows under a header: CSV, TSV and a workbook's sheet."""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from docrnn.readers.delimited import NO_DELIMITER, Row, read_rows, split_rows
from docrnn.readers.fields import Entry, as_tags, locate, loose
from docrnn.readers.header import find_delimiter, find_header, has_row_names
from docrnn.readers.options import Field, Options, Unreadable, option

logger = logging.getLogger(__name__)

_SAMPLE_ROWS = 100
# R's write.table, by default: quoted names, then a row's name and cells, with spaces between.
_SPACED = re.compile(r'"[^"]*"( "[^"]*")*\s*[\r\n]"[^"]*" ([^\s,;|"][^"]*)?"')
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*\s*', re.IGNORECASE)
_TOTALS = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt\w*|totale|totaal|razem|итого)\W*", re.I
)


def read_table(file: str, lines: Iterator[str], options: Options, tabs: bool) -> Iterator[Entry]:
    """`tabs` says that the file's name suggests tabs, which settles a tie."""
    head = list(islice(lines, _SAMPLE_ROWS + (options.header_line or 0)))
    while not "".join(head).strip(',;|" \t\r\n') and (more := list(islice(lines, len(head)))):
        head += more
    if hint := _SEP_LINE.fullmatch(head[0]) if head else None:
        head[0] = "\n"
    stated = options.delimiter or (hint[1] if hint else "")
    if not stated and options.header_line != 0 and _SPACED.match("".join(head[:2])):
        stated = " "
    delimiters = stated or ("\t,;|" if tabs else ",\t;|")
    splits = {d: [r for r in split_rows(head, d, options.quoted, 1) if r.width] for d in delimiters}
    if not all(splits.values()):
        return iter(())
    if options.header_line == 0:
        delimiter = find_delimiter(splits, options)
        sample = [len(row.cells) for row in splits.get(delimiter, [])] or [1]
        first, names = 1, [""] * max(sample, key=sample.count)
    else:
        delimiter, table = find_header(splits, options)
        first, names = table[0].line, [""] * has_row_names(table, options) + table[0].cells
        if len(names) == 1 and not stated:  # commas are part of the text, often unquoted
            delimiter = NO_DELIMITER
    lines = chain(head[first - 1 :], lines)
    rows = read_rows(lines, delimiter, options.quoted, first, len(names))
    return _entries(file, islice(rows, options.header_line != 0, None), names, first, options)


def _entries(
    file: str, rows: Iterator[Row], names: list[str], line: int, options: Options
) -> Iterator[Entry]:
    """An empty row is no document, unless it is the `""` of a table of one column."""
    texts = [i for f in options.text or [None] for i in locate(f, "text", names, line)]
    tags = [i for f in options.tag for i in locate(f, "tag", names, line)]
    rest = [(i, name.strip()) for i, name in enumerate(names) if name and i not in texts + tags]
    text_fields = _as_named(options.text, texts, names)
    tag_fields = _as_named(options.tag, tags, names)
    header, needed, width = [*map(loose, names)], max(texts + tags) + 1, len(names)
    longest = len(names[texts[0]]) + 4 if width > 1 else 0  # spares most rows a comparison
    rows = (row for row in rows if row.width or (width == 1 and '"' in row.raw[0]))
    for row, following in pairwise(chain(rows, [end := Row(0, [], [])])):
        line, cells, _ = row
        if following is end and width > 1 and _is_totals(row):
            logger.warning("%s, line %d: a row of totals is left out.", file, line)
            break
        if width > 2 and cells[0] == names[0] != "" and _is_another_header(cells, names):
            cause = "a header with other columns starts here, as in exports that were joined"
            raise Unreadable(f"{cause}. Pass them as separate files.", line)
        if len(cells) < needed or row.width > width:
            fix = f"Quote texts that hold delimiters or line breaks, or pass {option('delimiter')}."
            raise Unreadable(f"expected {width} fields, found {len(cells)}. {fix}", line)
        if len(cells[texts[0]]) < longest and [*map(loose, cells[:width])] == header:
            continue  # exports that were joined keep their headers
        if cells == names and options.header_line is None:
            fix = f"Pass joined exports as separate files, or {option('header_line')} to keep it."
            raise Unreadable(f"this may be the header again, or a document. {fix}", line)
        found = as_tags([cells[i].strip() for i in tags], line)
        others = ((name, cells[i].strip()) for i, name in rest if i < len(cells))
        text = "\n".join([cells[i] for i in texts])
        yield Entry(line, text, found, others, text_fields, tag_fields, names, cells)


def _is_totals(row: Row) -> bool:
    """A label such as "Total", and then nothing but figures."""
    label, *others = [cell.strip() for cell in row.cells if cell.strip()]
    return bool(_TOTALS.fullmatch(label)) and not re.search(r"[^\W\d]{4}", " ".join(others))


def _is_another_header(cells: list[str], names: list[str]) -> bool:
    """A tracker gives each export as many Labels or Comment columns as its rows need."""
    row, header = ([loose(cell[:200]) for cell in part if cell] for part in (cells, names))
    return row != header and len(set(row) & set(header)) > max(len(set(header)) / 2, 2)


def _as_named(asked: tuple[Field, ...], found: list[int], names: list[str]) -> tuple[Field, ...]:
    """The fields as the header spells them, unless a position was asked for."""
    return tuple(dict.fromkeys(i if i in asked else names[i] or i for i in found))
