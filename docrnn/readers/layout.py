"""Choose a table's delimiter and header, from its first rows as each delimiter splits them."""

import re
from collections import Counter
from itertools import zip_longest
from statistics import median_low

from docrnn.readers.fields import locate, loose, positions, text_positions, usual_id
from docrnn.readers.options import Options, option, problem
from docrnn.readers.rows import NO_DELIMITER, Row
from docrnn.tokenizer import tokenize

_MOST_ROWS_ABOVE_HEADER = 30
_MOST_TITLES = 3

Splits = dict[str, list[Row]]  # by delimiter, the likeliest first; rows that are not empty


def find_header(file: str, splits: Splits, options: Options) -> tuple[str, Row]:
    """The header is the first row that names the fields and has only titles above it."""
    steady, stated, found = _steadiest(splits), options.header_line, []
    for delimiter, rows in splits.items():
        for at, row in enumerate(rows if stated else rows[:_MOST_ROWS_ABOVE_HEADER]):
            above, below = rows[:at], rows[at + 1 :]
            if row.line == stated if stated else _names_fields(row, below, options):
                # Under the wrong delimiter, a real header is one cell, and looks like a title.
                sound = delimiter in steady or steady[0] not in row.raw[0]
                if stated or not above or (sound and _titled(row, above, below, options)):
                    found.append((delimiter, row))
    if not found:
        raise _no_header(file, splits[steady[0]], options)
    # A title may hold a help desk's name too: "Description, open tickets".
    found = [f for f in found if options.text or positions(None, f[1].cells)] or found
    found.sort(key=lambda f: (f[1].line, not _has_names(f[1], options), -len(f[1].cells)))
    delimiter, header = found[0]
    below = [row for row in splits[steady[0]] if row.line > header.line]
    if header.width > 1 or stated or not below:
        return delimiter, header
    # A lone name such as "Review" may be a title. But "text" right above prose is the header.
    exact, gap = _is_exact(header, options), _gap(header, below[0])
    is_table = f"{steady[0]} " not in below[0].raw[0] and all(row.width > 1 for row in below)
    is_table &= (gap and not exact) or _heads_numbers(below[0], below[1:])
    for later, row in found:
        wider = row.width > 1 and _is_exact(row, options) >= exact
        if row.line == below[0].line and (gap or wider):
            return later, row
    if is_table and _names_fields(below[0], below[1:], options):
        return steady[0], below[0]
    if is_table and gap and not exact:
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
    first = [row.cells[0] for row in body]
    if len(set(first)) < len(first):
        return False
    quoted = all(row.raw[0].startswith('"') for row in table)
    if any(row.cells[-1].strip() or row.raw[-1].rstrip("\r\n").endswith('"') for row in body):
        return quoted or ("\t" in header.raw[0] and all(map(str.isdecimal, first)))
    # Rows that end in a delimiter look the same. The text is where the words are.
    at = next(iter(_text_columns(header, options)), 0)
    plain, shifted = (_words([row.cells[i] for row in body]) for i in (at, at + 1))
    unnamed = quoted and all(map(str.isdecimal, first)) and not usual_id(header.cells[:1])
    return shifted > 0 and (unnamed or (shifted > plain and (plain <= 1 or at == 0 and quoted)))


def find_delimiter(file: str, splits: Splits, options: Options) -> str:
    """Without a header, the delimiter is the one that splits every row. Or there is none."""
    delimiter, *rivals = _steadiest(splits)
    whole = sum(len(row.cells) == 1 for row in splits[delimiter])
    if len(splits) == 1:
        return delimiter
    if whole >= len(splits[delimiter]) / 2:
        return NO_DELIMITER
    in_prose = any(f"{delimiter} " in row.raw[0] for row in splits[delimiter])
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


def _has_names(row: Row, options: Options) -> bool:
    named = [field for field in options.text + options.tag if isinstance(field, str)]
    has_text = bool(named and options.text) or bool(text_positions(row.cells))
    return has_text and all(positions(field, row.cells) for field in named)


def _is_exact(row: Row, options: Options) -> bool:
    """Whether the row has a name that was asked for, not just a usual one such as "review"."""
    return bool(options.text or options.tag or positions("text", row.cells))


def _text_columns(row: Row, options: Options) -> list[int]:
    named = [i for f in options.text if isinstance(f, str) for i in positions(f, row.cells)]
    return named or text_positions(row.cells)


def _names_fields(row: Row, below: list[Row], options: Options) -> bool:
    """Where the user named nothing, "review" or "text" may be a category in a row of data.

    It is, if no text stands below it, and the row also holds a number, or a phrase in the column
    with the most words.
    """
    if not _has_names(row, options):
        return False
    if any(isinstance(field, str) for field in options.text + options.tag):
        return True
    columns = list(zip_longest(*(r.cells for r in [row, *below]), fillvalue=""))
    wordiest = max(columns, key=lambda cells: len(" ".join(cells[1:] or cells).split()))[0]
    like_data = len(wordiest.split()) > 2 or any(loose(c[:200]).isdigit() for c in row.cells)
    return not like_data or bool(text_positions([wordiest])) or _heads_a_table(row, below, options)


def _heads_a_table(row: Row, below: list[Row], options: Options) -> bool:
    """Whether the cells below show it: numbers under a word, or phrases under the text's name."""
    if _heads_numbers(row, below):
        return True
    at = _text_columns(row, options)[0]
    cells = [r.cells[at] for r in below if r.cells[at:]]
    recurs = loose(row.cells[at]) in {loose(cell[:200]) for cell in cells}
    return _words(cells) > 1.5 and not recurs and not row.cells[0].strip().isdecimal()


def _heads_numbers(row: Row, below: list[Row]) -> bool:
    """Whether a cell without digits stands above ids, dates or amounts, as a name would."""
    columns = zip_longest(*(r.cells for r in [row, *below]), fillvalue="")
    return any(
        name.strip() and not re.search(r"\d", name) and all(map(_is_coded, filled))
        for name, *cells in columns
        if (filled := [cell for cell in cells if cell.strip()])
    )


def _is_coded(cell: str) -> bool:
    return (
        len(cell) < 40
        and len(re.findall("[^\\W\\d]{2,}", cell)) < 2
        and any(map(str.isdigit, cell))
    )


def _words(cells: list[str]) -> float:
    """The mean number of words in the cells that hold any, with a code such as T-1 as one."""
    counts = [1 if _is_coded(cell) else len(tokenize(cell[:200])) for cell in cells if cell.strip()]
    return sum(counts) / max(len(counts), 1)


def _titled(row: Row, above: list[Row], below: list[Row], options: Options) -> bool:
    """Titles are narrower than the header, or an empty row follows them.

    Unless something else shows the row to be a header, the rows below must also fit it.
    """
    gap = _gap(above[-1], row)
    lone = len(above) <= _MOST_TITLES and all(title.filled == 1 for title in above)
    phrase = lone and " " in "".join(above[0].cells).strip()
    if phrase or _is_exact(row, options) or _heads_a_table(row, below, options):
        return gap or lone or all(title.filled < row.filled for title in above)
    fits = sum(len(r.cells) >= row.width for r in below) >= len(below) * 0.75
    return fits and (gap or all(title.width < row.width for title in above))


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
