"""Choose a table's delimiter and header, from its first rows as each delimiter splits them."""

import re
from collections import Counter
from statistics import median_low

from docrnn.readers.columns import columns_of, is_code, signs_of_data, words
from docrnn.readers.fields import locate, positions, text_positions, usual_id
from docrnn.readers.options import Field, Options, option, problem
from docrnn.readers.rows import NO_DELIMITER, Row

_MOST_ROWS_ABOVE_HEADER = 30
_MOST_TITLES = 3

Splits = dict[str, list[Row]]  # by delimiter, the likeliest first; rows that are not empty


def find_header(file: str, splits: Splits, options: Options) -> tuple[str, Row]:
    """The header is the first row that names the fields and has only titles above it."""
    steady, stated, found = _steadiest(splits), options.header_line, []
    for delimiter, rows in splits.items():
        for at, row in enumerate(rows if stated else rows[:_MOST_ROWS_ABOVE_HEADER]):
            above, below = rows[:at], rows[at + 1 :]
            if row.line == stated:
                found.append((delimiter, row))
            elif not stated and _has_names(row, options):
                doubts = _doubts(row, below, options)
                # Under the wrong delimiter, the true header is one cell, and looks like a title.
                sound = delimiter in steady or not re.search(
                    rf"{re.escape(steady[0])}(?! )", row.raw[0]
                )
                doubtful = doubts > 0 and not _is_exact(row, options)
                if doubts < 2 and (not above or (sound and _titled(row, above, doubtful))):
                    found.append((delimiter, row))
    if not found:
        raise _no_header(file, splits[steady[0]], options)
    # A title may hold a help desk's name too: "Description, open tickets".
    certain = [f for f in found if _named(options.text) or positions(None, f[1].cells)]
    found = certain or found
    found.sort(key=lambda f: (f[1].line, not _has_names(f[1], options), -len(f[1].cells)))
    delimiter, header = found[0]
    below = [row for row in splits[steady[0]] if row.line > header.line]
    if stated or not below or (header.width > 1 and certain):
        return delimiter, header
    # A lone name such as "Review" may be a title. But "text" right above prose is the header.
    exact, gap = _is_exact(header, options), _gap(header, below[0])
    for later, row in found:
        wider = row.width > header.width
        wider &= _is_exact(row, options) >= exact or not _is_prose(row, later)
        if row.line == below[0].line and (gap or wider):
            return later, row
    if not _is_prose(below[0], steady[0]) and min(r.width for r in below) > header.width:
        if _has_names(below[0], options):
            return steady[0], below[0]
        if gap and not exact:
            raise _no_header(file, below, options)
    return delimiter, header


def has_row_names(rows: list[Row], header: Row, options: Options) -> bool:
    """R starts each row with a name of its own, and gives that column no cell in the header."""
    table = [row for row in rows if row.line >= header.line]
    body = table[1:-1] if table[-1:] and table[-1].raw[-1] == "" else table[1:]  # cut short
    if not body or table[0].cells != header.cells:
        return False
    if any(len(row.cells) != len(header.cells) + 1 for row in body):
        return False
    columns = columns_of(body)
    if len(set(columns[0])) < len(body):
        return False
    quoted = all(row.raw[0].startswith('"') for row in table)
    numbered, tabs = all(map(str.isdecimal, columns[0])), "\t" in header.raw[0]
    if any(map(str.strip, columns[-1])):
        return quoted or (numbered and tabs)
    # Rows that merely end in a delimiter look the same. The text is where the words are.
    at = next(iter(_text_columns(header, options)), 0)
    plain, shifted = words(columns[at]), words(columns[at + 1])
    if not shifted or shifted < plain / 2:
        return False
    if quoted and numbered:
        ends_quoted = all(row.raw[-1].rstrip().endswith('""') for row in body)
        return plain == 1 or ends_quoted or not usual_id(header.cells[:1])
    are_ids = all(map(is_code, columns[at])) or ((quoted or tabs) and plain == 1)
    return (quoted or numbered) and are_ids and shifted > plain


def find_delimiter(file: str, splits: Splits, options: Options) -> str:
    """Without a header, the delimiter is the one that splits every row. Or there is none."""
    delimiter, *rivals = _steadiest(splits)
    whole = sum(len(row.cells) == 1 for row in splits[delimiter])
    if len(splits) == 1:
        return delimiter
    in_prose = any(_is_prose(row, delimiter) for row in splits[delimiter])
    if 2 * whole + in_prose > len(splits[delimiter]):
        return NO_DELIMITER
    second_column = any(field != 0 for field in options.text + options.tag)
    if delimiter != "\t" and (rivals or (whole and in_prose and not second_column)):
        cause = f"{rivals[0]!r} fits as well" if rivals else "some rows have none"
        fix = f"Pass {option('delimiter')}, or {option('format', 'lines')} for one column."
        raise problem(file, 1, f"{delimiter!r} may be the delimiter, but {cause}. {fix}")
    return delimiter


def _steadiest(splits: Splits) -> list[str]:
    """The delimiters that give the most rows the same number of cells, more than one."""
    shares = {
        delimiter: max(Counter(len(r.cells) for r in rows if r.cells[1:]).values(), default=0)
        / max(len(rows), 1)
        for delimiter, rows in splits.items()
    }
    best = [delimiter for delimiter in splits if shares[delimiter] == max(shares.values())]
    return sorted(best, key=lambda delimiter: delimiter != "\t")  # prose has hardly any tabs


def _is_prose(row: Row, delimiter: str) -> bool:
    """In prose a space follows a comma; between cells it rarely does."""
    return any(f"{delimiter} " in unquoted for unquoted in row.raw[0].split('"')[::2])


def _named(fields: tuple[Field, ...]) -> list[str]:
    return [field for field in fields if isinstance(field, str)]


def _has_names(row: Row, options: Options) -> bool:
    named = _named(options.text + options.tag)
    has_text = bool(named and options.text) or bool(text_positions(row.cells))
    return has_text and all(positions(field, row.cells) for field in named)


def _is_exact(row: Row, options: Options) -> bool:
    """Whether the row has a name that was asked for, not just a usual one such as "review"."""
    return bool(options.text or options.tag or positions("text", row.cells))


def _text_columns(row: Row, options: Options) -> list[int]:
    named = [i for field in _named(options.text) for i in positions(field, row.cells)]
    return named or text_positions(row.cells)


def _doubts(row: Row, below: list[Row], options: Options) -> int:
    """Where the user named nothing, "review" or "text" may be a category in a row of data."""
    if _named(options.text + options.tag):
        return 0
    return signs_of_data(row, below, _text_columns(row, options)[0])


def _titled(row: Row, above: list[Row], doubtful: bool) -> bool:
    """Titles are narrower than the header, or a few lone cells, or an empty row follows them."""
    lone = len(above) <= _MOST_TITLES and all(title.filled == 1 for title in above)
    if _gap(above[-1], row) or all(title.width < row.width for title in above):
        return True
    # What is as wide as the row may be the true header, unless it is a phrase.
    if doubtful and not (lone and " " in "".join(above[0].cells).strip()):
        return False
    return lone or all(title.filled < row.filled for title in above)


def _gap(upper: Row, lower: Row) -> bool:
    return upper.line + len(upper.raw) < lower.line


def _no_header(file: str, rows: list[Row], options: Options) -> ValueError:
    if options.header_line:
        return problem(file, options.header_line, f"no header here. Check {option('header_line')}.")
    likely = next(row for row in rows if row.width >= median_low(r.width for r in rows))
    fix = f"Pass {option('header_line', likely.line)} if it is the header, or "
    fix += f"{option('header_line', 0)} if there is none; and check {option('delimiter')}."
    fix += " A quote opens there, and runs past the line." * (len(likely.raw) > 1)
    try:
        for role, fields in (("text", options.text or [None]), ("tag", options.tag)):
            for field in fields:
                locate(field, role, likely.cells, file, likely.line)
    except ValueError as error:
        return ValueError(f"{error} {fix}")
    return problem(file, likely.line, f"cannot tell whether this row is data. {fix}")
