"""The user's labels, as people type them, to numbers from 0 and back."""

import ast
import collections
import contextlib
import itertools
import logging
import numbers
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from docrnn.readers.options import option

logger = logging.getLogger(__name__)

UNLABELLED = -1
_MOST_SCORES = 250_000_000  # labelled texts times classes
_SPELT_BLANKS = {"nan", "NaN", "None", "NULL", "null", "NA", "<NA>", "#N/A"}
_ITEM_END = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")\s*,?|(?<=[\d.])\s+(?=\d)""")
_SHARED_PARTS = 0.8  # of the parts between commas, the share that other cells of a list hold too

Row = list[Any] | None  # one text's labels, or None if nobody labelled it
_Reading = tuple[list[Row], str, list[Any]]  # with the form that they came in, and column names


class Labels(NamedTuple):
    """The answers that the labelled texts have.

    Attributes:
        classes: The labels, sorted.
        sets: (answers, classes), the classes in each answer. With one label a text, the identity.
        form: How they were given: "one" label a text, or a "list", "set", "matrix" or "sparse".
    """

    classes: np.ndarray
    sets: csr_array
    form: str

    def shown(self, chosen: np.ndarray) -> list[Any]:
        """For each row of (texts, classes) flags, its label or the list of its labels."""
        if self.form == "one":
            return self.classes[chosen.argmax(1)].tolist()
        return [self.classes[row].tolist() for row in chosen]

    def as_given(self, chosen: np.ndarray) -> Any:
        """The flags in the form that `fit` received."""
        if self.form == "one":
            return self.classes[chosen.argmax(1)]
        if self.form in ("matrix", "sparse"):
            return chosen.astype(int) if self.form == "matrix" else csr_array(chosen, dtype=int)
        return [set(row) if self.form == "set" else row for row in self.shown(chosen)]

    def matches(self, chosen: np.ndarray, given: Any, separator: str | None) -> np.ndarray:
        """1 where the flags are just the `given` labels, 0 where not, and NaN where it has none."""
        rows, _, columns = _read(given, "none" if self.form == "one" else separator, len(chosen))
        keys = np.array(list(map(_key, columns or self.classes.tolist())), object)
        blank = None if "-1" in keys else {"-1"}
        pairs = zip((None if r is None else set(map(_key, r)) for r in rows), chosen, strict=True)
        return np.array(
            [np.nan if t in (None, blank) else 1.0 * (t == set(keys[c])) for t, c in pairs]
        )


def numbered(given: Any, separator: str | None, texts: int) -> tuple[Labels, np.ndarray]:
    """Return the answers, and each text's place among them or `UNLABELLED`."""
    rows, form, columns = _read(given, separator, texts)
    spellings = collections.defaultdict[str, collections.Counter[Any]](collections.Counter)
    for label, count in collections.Counter(itertools.chain(*filter(None, rows))).items():
        spellings[_key(label)][label] = count
    if form == "one" and _minus_one_is_unlabelled(spellings):
        rows = [None if row and _key(row[0]) == "-1" else row for row in rows]
        del spellings["-1"]
    for spelt in (each for each in spellings.values() if len(each) > 1):
        logger.warning("Read as one label: %s", ", ".join(map(repr, spelt)))
    classes = columns or _sorted([each.most_common(1)[0][0] for each in spellings.values()])
    places = {_key(label): place for place, label in enumerate(classes)}
    answers = [None if r is None else tuple(sorted({places[_key(x)] for x in r})) for r in rows]
    distinct = sorted({answer for answer in answers if answer is not None})
    _check(classes, len(distinct), len(answers) - answers.count(None))
    codes: dict[Any, int] = {answer: code for code, answer in enumerate(distinct)}
    starts, held = np.cumsum([0, *map(len, distinct)]), np.concatenate(distinct).astype(int)
    sets = csr_array((np.ones(len(held), bool), held, starts), (len(distinct), len(classes)))
    found = np.array([codes.get(answer, UNLABELLED) for answer in answers])
    return Labels(_as_array(classes), sets, form), found


def _read(given: Any, separator: str | None, texts: int) -> _Reading:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise ValueError(f"Expected a label for each text, received {type(given).__name__}.")
    given = given if hasattr(given, "shape") else list(given)
    if (count := given.shape[0] if hasattr(given, "shape") else len(given)) != texts:
        raise ValueError(
            f"There are {texts:,} texts but {count:,} labels. Give None for a text without one."
        )
    if issparse(given):
        return _from_matrix(csr_array(given).toarray(), "sparse", [])
    columns = list(getattr(given, "columns", []))
    if len(getattr(given, "shape", ())) > 1:
        if (given := np.asarray(given)).shape[1] == 1:
            given, columns = given[:, 0], []
        elif given.dtype.kind in "biuf":
            return _from_matrix(given.astype(float), "matrix", columns)
    cells = [_parsed(cell, position) for position, cell in enumerate(given)]
    lists = [cell for cell in cells if isinstance(cell, list | set)]
    if len(lists) + cells.count(None) == len(cells) and _are_flags(lists):
        table = (row or [None] * len(lists[0]) for row in cells)
        flags = [[-1 if _is_missing(flag) else float(flag) for flag in row] for row in table]
        return _from_matrix(np.array(flags), "matrix", columns)
    if (separator := separator or ("none" if any(lists) else _separator(cells))) != "none":
        split = re.compile(rf"\s*{re.escape(separator)}\s*").split
        cells = [_split(cell, split) for cell in cells]
    elif not lists:
        return [None if cell is None else [cell] for cell in cells], "one", []
    rows = [c if c is None or isinstance(c, list | set) else [c] for c in cells]
    kept = [None if row is None else [x for x in row if not _is_missing(x)] for row in rows]
    return kept, "set" if lists and isinstance(lists[0], set) else "list", []


def _split(cell: Any, split: Callable[[str], list[str]]) -> Any:
    if isinstance(cell, list | set):  # as from repeated columns, each of which may hold several
        parts = (split(each.strip()) if isinstance(each, str) else [each] for each in cell)
        return type(cell)(itertools.chain(*parts))
    return split(cell.strip()) if isinstance(cell, str) else cell


def _key(label: Any) -> str:
    """What the spellings of one label share: `Top up` and `top_up `, or 1, 1.0 and "1"."""
    is_whole = isinstance(label, numbers.Real | np.bool_) and label % 1 == 0
    text = unicodedata.normalize("NFKC", str(int(label) if is_whole else label))
    return "".join(re.sub(r"^(-?\d+)\.0$", r"\1", text).casefold().replace("_", " ").split())


def _parsed(cell: Any, position: int) -> Any:
    """None, one label, or a list or set of them."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):  # as pandas writes a list
            cell = ast.literal_eval(_ITEM_END.sub(r"\1,", cell))  # or an array, without commas
    is_several = isinstance(cell, Iterable) and not isinstance(cell, str | bytes)
    parts = list(cell) if is_several else [cell]
    if isinstance(cell, Mapping) or any(isinstance(p, list | set | dict) for p in parts):
        raise ValueError(
            f"Text {position}: expected a label or a list of labels, not {cell!r:.60}."
        )
    if is_several:
        return set(parts) if isinstance(cell, set | frozenset) else parts
    return None if _is_missing(cell) else cell


def _is_missing(label: Any) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return label is None or type(label).__name__ == "NAType" or bool(label != label)


def _are_flags(cells: list[Any]) -> bool:
    """Whether these are an indicator matrix's rows, in which some may be blank."""
    is_table = all(isinstance(cell, list) and len(cell) == len(cells[0]) > 1 for cell in cells)
    rows = ({_key(x) for x in set(row) if not _is_missing(x)} for row in cells)
    return is_table and set().union(*(row for row in rows if row != {"-1"})) == {"0", "1"}


def _from_matrix(flags: np.ndarray, form: str, names: list[Any]) -> _Reading:
    blank, names = ((flags == -1) | np.isnan(flags)).all(1), names or list(range(flags.shape[1]))
    if not np.isin(flags[~blank], (0, 1)).all():
        raise ValueError(
            f"A table of labels, here of shape {flags.shape}, must hold 0 and 1, or -1 all along "
            "an unlabelled row. Otherwise give a label, or a list of labels, for each text."
        )
    pairs = zip(flags, blank, strict=True)
    return [None if no else list(itertools.compress(names, row)) for row, no in pairs], form, names


def _separator(cells: list[Any]) -> str:
    """The mark that joins labels, or "none". The parts of a list turn up in other cells too."""
    distinct = list({_key(cell): cell for cell in cells if isinstance(cell, str)}.values())
    for mark in ";|,":
        split = [list(filter(None, map(_key, cell.split(mark)))) for cell in distinct]
        holders = collections.Counter(part for parts in split for part in set(parts))
        shared = [holders[part] > 1 for parts in split if parts[1:] for part in parts]
        if not any(shared):
            continue
        # In names such as "Austin, TX" and "Dallas, TX", each part keeps to its place.
        firsts, others = {p for ps in split for p in ps[:1]}, {p for ps in split for p in ps[1:]}
        cell = next(cell for cell, parts in zip(distinct, split, strict=True) if parts[1:])
        fix = f"For one label, pass {option('label_separator', 'none')}."
        if mark == "," and not (firsts & others and np.mean(shared) >= _SHARED_PARTS):
            raise ValueError(
                f"Cannot tell whether a cell such as {cell!r:.80} is one label or several. For "
                f"several, pass {option('label_separator', ',')}. {fix}"
            )
        logger.warning("A cell such as %.80r is read as several labels. %s", cell, fix)
        return mark
    return "none"


def _minus_one_is_unlabelled(keys: Iterable[str]) -> bool:
    """It is scikit-learn's mark for no label, but also a class beside 1, or on a scale."""
    others = set(keys) - {"-1"}
    if "-1" not in keys or len(others) < 2 or any(re.match(r"-\.?\d", k) for k in others):
        return False
    if is_ambiguous := {k.removesuffix(".0").lstrip("+") for k in others} == {"0", "1"}:
        warnings.warn(
            "The labels are -1, 0 and 1, and -1 is taken as a class. If it means unlabelled, "
            "replace it with None, or leave the cell empty.",
            stacklevel=4,
        )
    else:
        logger.warning("The label -1 is read as unlabelled. If it is a class, give it a name.")
    return not is_ambiguous


def _check(classes: list[Any], answers: int, labelled: int) -> None:
    if answers < 2:
        names = ", ".join(repr(label)[:60] for label in classes[:3])
        found = f"there is only one class, {names}" if classes else "no text has a label"
        found = "every labelled text has the same labels" if classes[1:] else found
        raise ValueError(f"A classifier needs at least two classes, but {found}. Label more texts.")
    counted = f"The {labelled:,} labelled texts have {len(classes):,} different labels"
    if labelled * len(classes) > _MOST_SCORES:
        raise ValueError(
            f"{counted}, and those two multiplied may be {_MOST_SCORES:,} at most. Check that this "
            "is the right column, or merge the rare classes."
        )
    if len(classes) > max(20, labelled / 2):
        warnings.warn(f"{counted}. Is this the right column?", stacklevel=4)
    for label in (label for label in classes if label in _SPELT_BLANKS):
        message = f"The label {label!r} is taken as a class. If it means no label, leave it empty."
        warnings.warn(message, stacklevel=4)


def _sorted(classes: list[Any]) -> list[Any]:
    try:
        return sorted(classes)
    except TypeError:
        return sorted(classes, key=lambda label: (type(label).__name__, str(label)))


def _as_array(classes: list[Any]) -> np.ndarray:
    """Plain numbers get NumPy's type for them. Anything else stays the object that it was."""
    if all(type(c) in (bool, int, float) or isinstance(c, np.number | np.bool_) for c in classes):
        array = np.array(classes)
        if array.tolist() == classes:  # unless a large int was rounded
            return array
    return np.fromiter((str(c) if isinstance(c, np.str_) else c for c in classes), object)
