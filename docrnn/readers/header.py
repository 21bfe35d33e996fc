"""Find a table's delimiter and header in its first rows, or say why they are in doubt."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from statistics import median_low

from docrnn.readers.delimited import NO_DELIMITER, Row
from docrnn.readers.fields import locate, positions, text_positions
from docrnn.readers.options import Options, option, problem
from docrnn.tokenizer import tokenize

_MOST_ROWS_ABOVE = 30
# An id, a date or an amount: "7", "SHOP-1", "07/Feb/25 09:12", but not "5 stars".
_IS_CODE = re.compile(r"(?=.{1,40}$)(?=.*\d)(?!.* \D{4,}$)[\W\d]*(\w+[\W\d]*)?").fullmatch

Splits = dict[str, list[Row]]  # the rows that are not empty, by delimiter, the likeliest first


def find_header(file: str, splits: Splits, options: Options) -> tuple[str, list[Row]]:
    """The delimiter, and the rows from the header on.

    The header is the first row that names the fields, has only titles above it, and is neither
    a title nor data itself.
    """
    stated = options.header_line
    found = [
        (delimiter, rows[at:])
        for delimiter, rows in splits.items()
        for at, row in enumerate(rows[: stated or _MOST_ROWS_ABOVE])
        if (row.line == stated if stated else _may_be_header(rows, at, delimiter, options))
    ]

    def order(delimiter: str, rows: list[Row]) -> tuple[float, ...]:
        return rows[0].line, not _has_names(rows[0], options), -len(rows[0].cells), -_evenness(rows)

    for delimiter, rows in sorted(found, key=lambda candidate: order(*candidate)):
        if stated or not _is_title(file, rows, {delimiter: rows} | splits, options):
            return delimiter, rows
    raise _no_header(file, max(splits.values(), key=_evenness), options)


def has_row_names(file: str, table: list[Row], options: Options) -> bool:
    """R starts each row with a name of its own, and gives that column no cell in the header."""
    header, rows = table[0], [row for row in table[1:] if row.raw[-1]]  # one may be cut short
    if not rows or any(len(row.cells) != len(header.cells) + 1 for row in rows):
        return False
    columns = _columns(rows)
    quoted = all(row.raw[0].startswith('"') for row in table)
    numbered = "\t" in rows[0].raw[0] and all(map(str.isdecimal, columns[0]))
    if len(set(columns[0])) < len(rows) or not (quoted or numbered):
        return False
    if any(columns[-1]) or all(row.raw[-1].rstrip().endswith('""') for row in rows):
        return True
    at = next(iter(_text_columns(header, options)), 0)
    plain, shifted = _words(columns[at]), _words(columns[at + 1])
    if min(plain, shifted) <= 1 and plain != shifted:  # the text is where the words are
        return shifted > plain
    cause = "each row either starts with a name, as R writes them, or ends in a spare delimiter"
    raise problem(file, rows[0].line, f"{cause}. Add that delimiter to the header's start or end.")


def find_delimiter(file: str, splits: Splits, options: Options) -> str:
    """Without a header, the delimiter is the one that splits the rows evenly. Or there is none."""
    best = max(map(_evenness, splits.values()))
    fitting = [delimiter for delimiter, rows in splits.items() if _evenness(rows) == best]
    if len(splits) == 1 or (best > 0.5 and "\t" in fitting):  # prose has hardly any tabs
        return "\t" if "\t" in fitting else fitting[0]
    is_prose = any(_is_prose(row, fitting[0]) for row in splits[fitting[0]])
    if best == 0 or (is_prose and best <= 0.5):
        return NO_DELIMITER
    if fitting[1:] or (is_prose and set(options.text + options.tag) <= {0}):
        fix = f"Pass {option('delimiter')}, or {option('format', 'lines')} for one column."
        raise problem(file, 1, f"cannot tell whether {fitting[0]!r} is the delimiter. {fix}")
    return fitting[0]


def _may_be_header(rows: list[Row], at: int, delimiter: str, options: Options) -> bool:
    above, row = rows[:at], rows[at]
    if not _has_names(row, options):
        return False
    adjoins = bool(above) and not _is_set_apart(rows, at)
    lone = at <= 3 and all(title.filled == 1 for title in above)
    if adjoins and not (lone or all(t.width < row.width or t.filled < row.filled for t in above)):
        return False
    # Under the wrong delimiter, the true header is one cell, and looks like a title.
    others = set("\t;|") & set("".join(row.cells))
    if others and (_is_prose(row, delimiter) or (above and others & set("".join(above[-1].cells)))):
        return False
    if _named(options) or _heads_numbers(rows[at:]):
        return True
    # Nobody named a field, so "review" or "text" may be a category, or a word between commas.
    columns = _columns([row, *(other for other in rows[at:] if other.cells != row.cells)])
    name, *texts = columns[_text_columns(row, options)[0]]
    if any(_IS_CODE(top) and _shape(top) in map(_shape, rest) for top, *rest in columns):
        return name == "text" and not above and _words(texts) > 2
    if _words(texts) >= 2:
        return not (adjoins and _is_prose(row, delimiter))
    has_phrase = any(len(tokenize(top)) > 2 for top, *_ in columns) or _is_prose(row, delimiter)
    return not (has_phrase or adjoins or options.text or (name in texts and len(columns) > 1))


def _is_title(file: str, table: list[Row], splits: Splits, options: Options) -> bool:
    """Whether a row such as "Review" stands above what is more like a table's start."""
    row, is_apart = table[0], _is_set_apart(table, 1)
    under = {d: [other for other in rows if other.line > row.line] for d, rows in splits.items()}
    delimiter, below = max(under.items(), key=lambda split: _evenness(split[1]))
    if not below[1:] or (row.filled > 2 and not is_apart) or not below[0].raw[-1]:
        return False
    top, columns = below[0], _columns(below)
    if top.cells[0] == "1" and (row.filled > 1 or top.raw[0][0] == '"'):  # R's row names widen it
        return False
    is_table = _evenness(below) > 0.9 and (below[2:] or not _is_prose(top, delimiter))
    if top.width > row.width and (is_table or (_heads_numbers(below) and _evenness(below) > 0.5)):
        return True
    named = [] if _is_prose(top, delimiter) and not is_table else _text_columns(top, options)
    may_head = named and (top.width < row.width or _words(columns[named[0]][1:]) > 2)
    if may_head and not is_apart and top.cells != row.cells:
        fix = f"Pass {option('header_line', row.line)} or {option('header_line', top.line)}."
        raise problem(file, row.line, f"this row or the next may be the header. {fix}")
    are_names = all(len(tokenize(cell)) < 2 and not _IS_CODE(cell) for cell in top.cells)
    heads = _heads_numbers(below) or any(_words(cells) > 2 for _, *cells in columns)
    return is_apart and (are_names and heads or bool(named) and row.filled <= 2)


def _heads_numbers(rows: list[Row]) -> bool:
    """Whether a cell without digits stands above ids, dates or amounts, as only a name would."""
    return any(
        re.fullmatch(r"\D+" if at else r"\D*", top)
        and any(rest)
        and all(map(_IS_CODE, filter(None, rest)))
        for at, (top, *rest) in enumerate(_columns(rows))
    )


def _columns(rows: list[Row]) -> list[tuple[str, ...]]:
    return list(zip_longest(*([c[:200].strip() for c in r.cells] for r in rows), fillvalue=""))


def _shape(cell: str) -> str:
    """The same for 9 and 10, but not for a year above the counts of its column."""
    return re.sub(r"\d{1,3}", "0", cell)


def _words(cells: Sequence[str]) -> float:
    counts = [1 if _IS_CODE(cell) else len(tokenize(cell)) for cell in cells if cell]
    return sum(counts) / max(len(counts), 1)


def _evenness(rows: list[Row]) -> float:
    """The largest share of rows that have one number of cells, more than one."""
    sizes = [len(row.cells) for row in rows if row.cells[1:]]
    return max(map(sizes.count, set(sizes)), default=0) / max(len(rows), 1)


def _is_prose(row: Row, delimiter: str) -> bool:
    """In prose a space follows a comma; between cells it rarely does."""
    return any(f"{delimiter} " in unquoted for unquoted in row.raw[0].split('"')[::2])


def _is_set_apart(rows: list[Row], at: int) -> bool:
    """Whether more empty rows stand above this one than below: some files are double-spaced."""
    gaps = [b.line - a.line - len(a.raw) for a, b in pairwise(rows[at - 1 :])] if at else []
    return bool(gaps) and gaps[0] > min(gaps[1:], default=0)


def _named(options: Options) -> list[str]:
    return [field for field in options.text + options.tag if isinstance(field, str)]


def _has_names(row: Row, options: Options) -> bool:
    has_text = bool(_named(options) and options.text) or bool(text_positions(row.cells))
    return has_text and all(positions(field, row.cells) for field in _named(options))


def _text_columns(row: Row, options: Options) -> list[int]:
    named = [i for f in options.text if isinstance(f, str) for i in positions(f, row.cells)]
    return named or text_positions(row.cells)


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
    return problem(file, likely.line, f"cannot tell whether this row is a header. {fix}")
