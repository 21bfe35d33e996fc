"""Read records from CSV and TSV files."""

import logging
from collections.abc import Iterator
from itertools import chain, islice

from docrnn.readers.fields import Record, locate, missing_tag
from docrnn.readers.layout import find_layout
from docrnn.readers.options import Options, option, problem
from docrnn.readers.rows import read_rows

logger = logging.getLogger(__name__)

_SAMPLE_LINES = 100


def read_table(file: str, lines: Iterator[str], options: Options, tabs: bool) -> Iterator[Record]:
    """Yield a record for each row below the header that is not wholly empty."""
    head = list(islice(lines, _SAMPLE_LINES + (options.header_line or 0)))
    while (layout := find_layout(file, head, tabs, options)) is None:
        if not (more := list(islice(lines, len(head)))):
            return
        head += more
    if layout.header_line > 1:
        logger.info("%s: skipped the lines above the header on line %d", file, layout.header_line)
    line, width = layout.header_line or layout.data_line, len(layout.names)
    texts = [locate(field, "text", layout.names, file, line) for field in options.text or [None]]
    tags = [locate(field, "tag", layout.names, file, line) for field in options.tag]
    needed = max(texts + tags) + 1

    body = chain(head[layout.data_line - 1 :], lines)
    empty = textless = first_textless = 0
    for row in read_rows(file, body, layout.delimiter, options.quoted, layout.data_line, width):
        cells = row.cells
        if not row.filled:
            empty += 1
            continue
        if len(cells) < needed or any(cell.strip() for cell in cells[width:]):
            raise problem(
                file,
                row.line,
                f"expected {width} fields, found {len(cells)}. Put quotes around any text that "
                f"holds {layout.delimiter!r} or a line break, or pass {option('delimiter')}.",
            )
        row_tags: list[str | int] = [cells[column].strip() for column in tags]
        if "" in row_tags:
            raise missing_tag(file, row.line)
        text = "\n".join(cells[column] for column in texts)
        if not text.strip():
            textless, first_textless = textless + 1, first_textless or row.line
        yield Record(text, row_tags or None)
    if textless:
        logger.warning(
            "%s, line %d: a row without text is read as an empty document (%d in all).",
            file,
            first_textless,
            textless,
        )
    if empty:
        logger.info("%s: skipped %d empty rows", file, empty)
