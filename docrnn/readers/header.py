"""Find a table's delimiter and header in its first rows, or say why they are in doubt."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from statistics import median_low

from docrnn.readers.delimited import NO_DELIMITER, Row
from docrnn.readers.fields import locate, positions, text_positions, usual_id
from docrnn.readers.options import Options, Unreadable, option
from docrnn.tokenizer import tokenize

_MOST_ROWS_ABOVE = 30
# An id, a date or an amount: "7", "SHOP-1", "07/Feb/25 09:12", but not "5 stars".
_IS_CODE = re.compile(r"(?=.{1,40}$)(?=.*\d)(?!.* \D{4,}$)[\W\d]*(\w+[\W\d]*)?").fullmatch

Splits = dict[str, list[Row]]  # the rows that are not empty, by delimiter, the likeliest first


def find_header(splits: Splits, options: Options) -> tuple[str, list[Row]]:
    """The delimiter, and the rows from the header on.

    The header is the fullest row that names the fields and has only titles above it.
    """
    stated = options.header_line
    found = [
        (delimiter, rows[at:])
        for delimiter, rows in splits.items()
        for at, row in enumerate(rows[: stated or _MOST_ROWS_ABOVE])
        if (row.line == stated if stated else _may_be_header(rows, at, options))
    ]

    def rank(rows: list[Row]) -> tuple[bool, bool, int]:
        return _names_fields(rows[0], options), not _is_data(rows), rows[0].filled

    if not found:
        raise _no_header(max(splits.values(), key=_evenness), options)
    delimiter, table = max(found, key=lambda pair: rank(pair[1]))
    if table[0].filled <= 2 and _is_set_apart(table, 1) and (delimiter, table[1:]) in found:
        table = table[1:] if table[2:] and rank(table[1:]) == rank(table) else table
    others = splits.values() if len(table[0].cells) == 1 else [table]
    under = ([row for row in rows if row.line > table[0].line] for rows in others)
    if not stated and _is_title(table, below := max(under, key=_evenness), options):
        raise _no_header(below, options)
    return delimiter, table


def find_delimiter(splits: Splits, options: Options) -> str:
    """Without a header, the delimiter is the one that splits the rows evenly. Or there is none."""
    best = max(map(_evenness, splits.values()))
    fitting = [delimiter for delimiter, rows in splits.items() if _evenness(rows) == best]
    if len(splits) == 1 or (best > 0.5 and "\t" in fitting):  # prose has hardly any tabs
        return "\t" if "\t" in fitting else fitting[0]
    is_prose = any(map(_is_prose, splits[fitting[0]]))
    if best == 0 or (is_prose and best <= 0.5):
        return NO_DELIMITER
    if fitting[1:] or (is_prose and set(options.text + options.tag) <= {0}):
        fix = f"Pass {option('delimiter')}, or {option('format', 'lines')} for one column."
        raise Unreadable(f"cannot tell whether {fitting[0]!r} is the delimiter. {fix}", 1)
    return fitting[0]


def has_row_names(table: list[Row], options: Options) -> bool:
    """R starts each row with a name of its own, and gives that column no cell in the header."""
    header, rows = table[0], [row for row in table[1:] if row.raw[-1]]  # one may be cut short
    if not rows or any(len(row.cells) != len(header.cells) + 1 for row in rows):
        return False
    columns = _columns(rows)
    quoted = all(row.raw[0].startswith('"') for row in table)
    numbered = "\t" in rows[0].raw[0] and all(map(str.isdecimal, columns[0]))
    if len(set(columns[0])) < len(rows) or not (quoted or numbered):
        return False
    if any(columns[-1]) or all(row.raw[-1].rstrip("\r\n").endswith('""') for row in rows):
        return True
    at = _text_column(header, options)
    plain, shifted = (any(c[1:] and not _IS_CODE(c) for c in columns[i]) for i in (at, at + 1))
    if plain != shifted or (usual_id(header.cells[:1]) and _words(columns[1]) >= 2):
        return shifted and not plain  # the text is where the words are, and an id is not
    cause = "each row either starts with a name, as R writes them, or ends in a spare delimiter"
    raise Unreadable(f"{cause}. Add that delimiter to the header's start or end.", rows[0].line)


def _may_be_header(rows: list[Row], at: int, options: Options) -> bool:
    """Titles are narrower than the header, or a few lone cells, or an empty row follows them."""
    above, row, table = rows[:at], rows[at], rows[at:]
    if not _names_fields(row, options) or re.search(r'\t|[;|]"', "".join(row.cells)):
        return False  # such signs in a name mean that the delimiter is the wrong one
    narrower = all(title.width < row.width or title.filled < row.filled for title in above)
    lone = at <= 3 and all(t.filled == 1 and t.cells[t.width - 1][-1] not in ".?!" for t in above)
    apart = bool(table[1:]) and _is_set_apart(rows, at)
    if not (apart or narrower or lone) or any(title.cells == row.cells for title in above):
        return False
    if _is_prose(row) and not _heads_numbers(table):  # perhaps a word between commas
        return _are_names(table) and (apart or not above)
    if _named(options) or _heads_numbers(table):
        return True
    # Nobody named a field, so "review" or "text" may be a category in a row of data.
    if _is_data(table):
        return False
    has_phrases = _words(_columns(table)[_text_column(row, options)][1:]) >= 2
    is_plain = apart + narrower + lone > 1  # single words need more proof that the rest are titles
    return has_phrases or (is_plain and _are_names(table) and not options.text)


def _is_title(table: list[Row], below: list[Row], options: Options) -> bool:
    """Whether a row such as "Review" may stand above a wider table, or above other names."""
    row = table[0]
    if not below or row.filled > 2 or below[0].cells == row.cells or not below[0].raw[-1]:
        return False
    top = below[0]
    is_numbered = top.cells[0] == "1" and (row.filled > 1 or top.raw[0][0] == '"')  # by R
    if top.width > row.width and not is_numbered:
        return _evenness(below) > 0.5 and not _is_prose(top)
    columns, is_apart = _columns(below), _is_set_apart(table, 1)
    if _names_fields(top, options) and not _is_data(below):  # unless it has a text, like the rest
        return all(_words([cell]) <= 2 for cell in top.cells[_text_column(row, options) :][:1])
    is_unlike = len(top.cells) < len(row.cells) or _heads_numbers(below)
    is_unlike |= is_apart and any(_words(cells) > 2 for _, *cells in columns)
    return is_unlike and _are_names(below) and not _named(options)


def _are_names(table: list[Row]) -> bool:
    return all(_words([cell]) <= 2 for cell in table[0].cells) and not _is_data(table)


def _is_data(table: list[Row]) -> bool:
    """Whether the first row has a cell that recurs below it, or a number other than a year."""
    return not _heads_numbers(table) and any(
        (top and top in rest) or (_IS_CODE(top) and not re.fullmatch(r"(19|20)\d\d|[A-Z]\d", top))
        for top, *rest in _columns(table)
    )


def _heads_numbers(table: list[Row]) -> bool:
    """Whether a cell without digits stands above ids, dates or amounts, as only a name would."""
    return any(
        re.fullmatch(r"\D+" if at else r"\D*", top)
        and any(rest)
        and all(map(_IS_CODE, filter(None, rest)))
        for at, (top, *rest) in enumerate(_columns(table))
    )


def _columns(rows: list[Row]) -> list[tuple[str, ...]]:
    """Without repeats of the first row, as joined exports have them."""
    kept = [rows[0], *(row for row in rows if row.cells[:2] != rows[0].cells[:2])]
    return list(zip_longest(*([c[:200].strip() for c in r.cells] for r in kept), fillvalue=""))


def _words(cells: Sequence[str]) -> float:
    counts = [1 if _IS_CODE(cell) else len(tokenize(cell[:200])) for cell in cells if cell]
    return sum(counts) / max(len(counts), 1)


def _evenness(rows: list[Row]) -> float:
    """The largest share of rows that have one number of cells, more than one."""
    sizes = [len(row.cells) for row in rows if row.cells[1:]]
    return max(map(sizes.count, set(sizes)), default=0) / max(len(rows), 1)


def _is_prose(row: Row) -> bool:
    """In prose a space follows a comma; between cells it rarely does."""
    return any(re.search("[,;|] ", unquoted) for unquoted in row.raw[0].split('"')[::2])


def _is_set_apart(rows: list[Row], at: int) -> bool:
    """Whether more empty rows stand above this one than below: some files are double-spaced."""
    gaps = [b.line - a.line - len(a.raw) for a, b in pairwise(rows[at - 1 :])] if at else []
    return bool(gaps) and gaps[0] > min(gaps[1:], default=0)


def _named(options: Options) -> list[str]:
    return [field for field in options.text + options.tag if isinstance(field, str)]


def _names_fields(row: Row, options: Options) -> bool:
    has_text = bool(_named(options) and options.text) or bool(text_positions(row.cells))
    return has_text and all(positions(field, row.cells) for field in _named(options))


def _text_column(row: Row, options: Options) -> int:
    named = [i for f in options.text if isinstance(f, str) for i in positions(f, row.cells)]
    return (named or text_positions(row.cells) or [0])[0]


def _no_header(rows: list[Row], options: Options) -> Unreadable:
    if options.header_line:
        return Unreadable(f"no header here. Check {option('header_line')}.", options.header_line)
    likely = next(row for row in rows if row.width >= median_low(r.width for r in rows))
    fix = f"Pass {option('header_line', likely.line)} if it is the header, or "
    fix += f"{option('header_line', 0)} if there is none; and check {option('delimiter')}."
    fix += " A quote opens there, and runs past the line." * (len(likely.raw) > 1)
    try:
        for role, fields in (("text", options.text or [None]), ("tag", options.tag)):
            for field in fields:
                locate(field, role, likely.cells, likely.line)
    except Unreadable as error:
        return Unreadable(f"{error} {fix}", likely.line)
    return Unreadable(f"cannot tell whether this row is a header. {fix}", likely.line)
