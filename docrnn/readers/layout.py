"""Work out a table's delimiter and header from its first lines."""

import re
from collections import Counter
from typing import NamedTuple

from docrnn.readers.fields import positions, text_positions, unknown_field
from docrnn.readers.options import Options, option, problem
from docrnn.readers.rows import NO_DELIMITER, Row, sample_rows

_DELIMITERS = ",\t;|"
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*\s*', re.IGNORECASE)
_MOST_ROWS_ABOVE_HEADER = 30
_MOST_TITLE_ROWS = 3
_LAYOUT_OPTIONS = f"{option('delimiter')} or {option('header_line')}"


class Layout(NamedTuple):
    delimiter: str
    names: list[str]  # one for each column; empty strings if there is no header
    header_line: int  # 0 if there is none
    data_line: int  # the first line after the header


def find_layout(file: str, head: list[str], tabs: bool, options: Options) -> Layout | None:
    """Find the layout of a table that starts with the lines `head`; None if they are blank.

    `tabs` says that the file's name suggests tabs, which settles a tie.
    """
    hint = _SEP_LINE.fullmatch(head[0]) if head else None
    first = 2 if hint else 1
    stated = options.delimiter or (hint[1] if hint else None)
    delimiters = stated or sorted(_DELIMITERS, key=lambda d: d != ("\t" if tabs else ","))
    tables = {d: sample_rows(head[first - 1 :], d, options.quoted, first) for d in delimiters}
    if not all(any(row.filled for row in rows) for rows in tables.values()):
        return None

    if options.header_line == 0:
        delimiter = _steadiest(file, tables)
        width = _usual_width(tables[delimiter])[1]
        return Layout(delimiter if stated or width > 1 else NO_DELIMITER, [""] * width, 0, first)

    if options.header_line is None:
        headers = {d: row for d, rows in tables.items() if (row := _header(file, rows, options))}
        if not headers:
            raise _no_header(file, tables, options)
    else:
        line = options.header_line
        headers = {
            d: row for d, rows in tables.items() for row in rows if row.line == line and row.filled
        }
        if not headers:
            raise problem(file, line, f"no header starts here. Check {option('header_line')}.")
    delimiter, header = max(
        headers.items(), key=lambda item: (_has_fields(item[1], options), len(item[1].cells))
    )
    if options.header_line is None:
        _check_rows_above(file, header, tables[delimiter])
    data_line = next((r.line for r in tables[delimiter] if r.line > header.line), len(head) + 1)
    # In a table of one column, commas are part of the text, and often not quoted.
    if len(header.cells) == 1 and not stated:
        delimiter = NO_DELIMITER
    return Layout(delimiter, header.cells, header.line, data_line)


def _has_fields(row: Row, options: Options) -> bool:
    """Whether a row has every name that the user asked for, and so could be the header."""
    names = [field for field in options.text + options.tag if isinstance(field, str)]
    cells = [cell[:200] for cell in row.cells]
    if names and not all(positions(name, cells) for name in names):
        return False
    return bool(names and options.text) or bool(text_positions(cells))


def _header(file: str, rows: list[Row], options: Options) -> Row | None:
    found = [row for row in rows[:_MOST_ROWS_ABOVE_HEADER] if _has_fields(row, options)]
    if len(found) > 1 and found[0].filled == 1 < found[1].filled:
        # The first may be a title that happens to be a column's name, such as "Review".
        title, header = found[:2]
        below = [row for row in rows if row.line > title.line and row.filled]
        if header is below[0] and _usual_width(below)[1] == len(header.cells):
            if len(title.cells) == 1:
                return header
            if title.cells[0].strip():
                raise problem(
                    file,
                    title.line,
                    f"this line or line {header.line} may be the header. Pass "
                    f"{option('header_line', title.line)} or {option('header_line', header.line)}.",
                )
    return found[0] if found else None


def _check_rows_above(file: str, header: Row, rows: list[Row]) -> None:
    """Refuse to skip, as a title, rows that look like part of the table."""
    above = [row for row in rows if row.line < header.line]
    filled = [row for row in above if row.filled]
    like_data = [row for row in filled if row.filled >= header.filled]
    set_apart = bool(above) and not above[-1].filled
    is_title = len(filled) <= _MOST_TITLE_ROWS and all(row.filled == 1 for row in filled)
    if like_data and not set_apart and not is_title:
        raise problem(
            file,
            header.line,
            f"this looks like the header, but line {like_data[0].line} above it looks like part "
            f"of the table. Say where the header is, as in {option('header_line', header.line)}.",
        )


def _usual_width(rows: list[Row]) -> tuple[float, int]:
    """The share of rows that have the commonest number of cells, and that number."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    width, count = widths.most_common(1)[0]
    return count / widths.total(), width


def _steadiest(file: str, tables: dict[str, list[Row]], strict: bool = True) -> str:
    """The delimiter that most often gives the same number of columns, more than one."""
    widths = {d: _usual_width(rows) for d, rows in tables.items()}
    shares = {d: share if width > 1 else 0 for d, (share, width) in widths.items()}
    best = [d for d in tables if shares[d] == max(shares.values())]
    if "\t" in best and shares["\t"]:  # prose has commas and semicolons, but hardly tabs
        return "\t"
    if strict and len(best) > 1 and shares[best[0]]:
        raise problem(
            file,
            1,
            f"both {best[0]!r} and {best[1]!r} fit as delimiter. Pass {option('delimiter')}.",
        )
    return best[0]


def _no_header(file: str, tables: dict[str, list[Row]], options: Options) -> ValueError:
    rows = [row for row in tables[_steadiest(file, tables, strict=False)] if row.filled]
    width = _usual_width(rows)[1]
    likely = next((row for row in rows if row.filled >= width), rows[0])
    no_header = option("header_line", 0)
    for role, fields in (("text", options.text), ("tag", options.tag)):
        for field in fields:
            if isinstance(field, str) and not positions(field, likely.cells):
                error = unknown_field(field, role, likely.cells, file, likely.line, several=False)
                return ValueError(f"{error} If those are not the columns, pass {_LAYOUT_OPTIONS}.")
    if not options.text and width > 1:
        error = unknown_field(None, "text", likely.cells, file, likely.line, several=False)
        return ValueError(f"{error} If there is no header, also pass {no_header}.")
    return problem(
        file,
        likely.line,
        f"cannot tell whether this is a header. Pass {option('header_line', likely.line)} if it "
        f"is, or {no_header} if there is none.",
    )
