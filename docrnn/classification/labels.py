"""The user's labels, as numbers from 0 and back."""

import collections
import numbers
import unicodedata
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

UNLABELLED = -1
_MOST_SCORES = 250_000_000  # labelled texts times classes
_SHOWN = 3
_SPELT_BLANKS = {"nan", "NaN", "None", "NULL", "null", "NA", "<NA>", "#N/A"}


def listed(labels: Any) -> list[Any]:
    """Each text's label, or None where it has none."""
    if isinstance(labels, str | bytes | Mapping) or not isinstance(labels, Iterable):
        raise ValueError(f"Expected a label for each text, received {type(labels).__name__}.")
    if getattr(labels, "shape", ())[1:] == (1,):
        labels = np.asarray(labels)[:, 0]
    if len(shape := getattr(labels, "shape", ())) > 1:
        raise ValueError(f"Expected one column of labels, received a table of shape {shape}.")
    found = list(labels)
    for position, label in enumerate(found):
        if not isinstance(label, Hashable):
            raise ValueError(
                f"Text {position}: expected one label, received a {type(label).__name__}. Where "
                "texts have several, train a classifier for each label."
            )
    return [None if _is_missing(label) else label for label in found]


def numbered(labels: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and each label's place among them or `UNLABELLED`."""
    sizes = collections.Counter(label for label in labels if label is not None)
    if len(sizes) < 2:
        found = f"there is only one class, {_short(*sizes)}" if sizes else "no text has a label"
        raise ValueError(f"A classifier needs at least two classes, but {found}. Label more texts.")
    counted = f"{sizes.total():,} labelled texts have {len(sizes):,} different labels"
    if sizes.total() * len(sizes) > _MOST_SCORES:
        raise ValueError(
            f"The {counted}, and those two multiplied may be {_MOST_SCORES:,} at most. Check that "
            "this is the right column, or merge the rare classes."
        )
    if len(sizes) > max(20, sizes.total() / 2):
        warnings.warn(f"The {counted}. Is this the right column?", stacklevel=3)
    try:
        classes = sorted(sizes)
    except TypeError:
        classes = sorted(sizes, key=lambda label: (type(label).__name__, str(label)))
    _warn_of_lookalikes(classes)
    if blank := next((label for label in classes if label in _SPELT_BLANKS), None):
        message = f"The label {blank!r} is taken as a class. If it means no label, leave it empty."
        warnings.warn(message, stacklevel=3)
    places = {label: place for place, label in enumerate(classes)}
    return as_array(classes), np.array([places.get(label, UNLABELLED) for label in labels])


def as_array(classes: list[Any]) -> np.ndarray:
    """Plain numbers get NumPy's type for them. Anything else stays the object that it was."""
    if all(type(c) in (bool, int, float) or isinstance(c, np.number | np.bool_) for c in classes):
        array = np.array(classes)
        if array.tolist() == classes:  # unless a large int was rounded
            return array
    return np.fromiter((str(c) if isinstance(c, np.str_) else c for c in classes), object)


def _is_missing(label: Any) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return label is None or type(label).__name__ == "NAType" or bool(label != label)


def _warn_of_lookalikes(classes: list[Any]) -> None:
    spellings = collections.defaultdict(list)
    for label in classes:
        whole = isinstance(label, numbers.Real) and label % 1 == 0
        text = unicodedata.normalize("NFKC", str(int(label) if whole else label))
        spellings["".join(text.casefold().replace("_", " ").split())].append(label)
    if alike := [" and ".join(map(_short, same)) for same in spellings.values() if same[1:]]:
        warnings.warn(
            f"Some labels look alike but are taken as separate classes: {'; '.join(alike[:_SHOWN])}"
            f"{'; ...' * (len(alike) > _SHOWN)}. If they mean the same, spell them the same.",
            stacklevel=4,
        )


def _short(label: Any) -> str:
    return repr(label.item() if isinstance(label, np.generic) else label)[:60]
