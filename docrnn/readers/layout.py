"""Choose a table's delimiter and header, from its first rows as each delimiter splits them."""

from collections import Counter
from itertools import zip_longest
from statistics import median_low

from docrnn.readers.fields import locate, loose, positions
from docrnn.readers.options import Options, option, problem
from docrnn.readers.rows import NO_DELIMITER, Row

_MOST_ROWS_ABOVE_HEADER = 30

Splits = dict[str, list[Row]]  # by delimiter, the likeliest first; rows that are not empty


def find_header(file: str, splits: Splits, options: Options) -> tuple[str, Row]:
    """The header is the first row that names the fields and has only titles above it."""
    steady, stated, found = _steadiest(splits), options.header_line, []
    for delimiter, rows in splits.items():
        for at, row in enumerate(rows if stated else rows[:_MOST_ROWS_ABOVE_HEADER]):
            above, below = rows[:at], rows[at + 1 :]
            placed = not above or (delimiter in steady and _titled(row, above, below, options))
            if row.line == stated if stated else placed and _names_fields(row, below, options):
                found.append((delimiter, row))
    if not found:
        raise _no_header(file, splits[steady[0]], options)
    found.sort(key=lambda f: (f[1].line, not _has_names(f[1], options), -len(f[1].cells)))
    delimiter, header = found[0]
    if header.width > 1 or stated:
        return delimiter, header
    # A lone name such as "Review" may be a title. But "text" right above prose is the header.
    below = [row for row in splits[steady[0]] if row.line > header.line]
    exact, gap = _is_exact(header, options), bool(below) and _gap(header, below[0])
    for later, row in found:
        wider = row.width > 1 and _is_exact(row, options) >= exact
        if below and row.line == below[0].line and (gap or wider):
            return later, row
    if gap and not exact and all(row.width > 1 for row in below):
        raise _no_header(file, below, options)
    return delimiter, header


def find_delimiter(file: str, splits: Splits, options: Options) -> str:
    """Without a header, the delimiter is the one that splits every row. Or there is none."""
    delimiter, *rivals = _steadiest(splits)
    whole = sum(len(row.cells) == 1 for row in splits[delimiter])
    if len(splits) == 1:
        return delimiter
    if whole >= len(splits[delimiter]) / 2:
        return NO_DELIMITER
    if delimiter != "\t" and (rivals or whole):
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
    fields = named if named and options.text else [*named, None]
    return all(positions(field, row.cells) for field in fields)


def _is_exact(row: Row, options: Options) -> bool:
    """Whether the row has a name that was asked for, not just a usual one such as "review"."""
    return bool(options.text or options.tag or positions("text", row.cells))


def _names_fields(row: Row, below: list[Row], options: Options) -> bool:
    """Where the user named nothing, "review" or "text" may be a category in a row of data.

    It is, if the row also holds a number, or a phrase in the column with the most words.
    """
    if not _has_names(row, options):
        return False
    if any(isinstance(field, str) for field in options.text + options.tag):
        return True
    columns = list(zip_longest(*(r.cells for r in [row, *below]), fillvalue=""))
    wordiest = max(columns, key=lambda cells: len(" ".join(cells[1:] or cells).split()))[0]
    like_data = len(wordiest.split()) > 2 or any(loose(c[:200]).isdigit() for c in row.cells)
    return not like_data or bool(positions(None, [wordiest]))


def _titled(row: Row, above: list[Row], below: list[Row], options: Options) -> bool:
    """Titles are narrower than the header, or end with an empty row; and the rows below fit it."""
    narrower = all(title.width < row.width for title in above)
    lone = len(above) <= 3 and all(title.width == 1 for title in above) and _is_exact(row, options)
    fits = sum(len(r.cells) >= row.width for r in below) >= len(below) * 0.75
    return fits and (narrower or lone or _gap(above[-1], row))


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
