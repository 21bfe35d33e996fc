"""The colours of a map, and which points get each."""

from collections import Counter
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

# Spread as far apart in the Oklab colour space as they could be, and away from the greys.
COLOURS = """
    #1e69d2 #f08700 #1e963c #d21e1e #965af0 #00b4e1 #875a00 #f069f0 #69d200 #004b69
    #f0d21e #78003c #00f0d2 #0000a5 #ff7896 #005a00 #b4a5ff #c30087 #4b2d00 #690096
""".split()  # noqa: SIM905
SHAPES = {"circle": "o", "diamond": "D", "square": "s"}  # plotly's names, and matplotlib's
LIGHT_GREY, DARK_GREY = "#cccccc", "#8c8c8c"
UNLABELLED, OTHER = "unlabelled", "(other)"

_LONGEST_LABEL = 40


class Series(NamedTuple):
    """Points that look alike. Those with a name are an entry of the legend."""

    name: str
    rows: np.ndarray  # (points,), flags
    colour: str | list[float]  # or each point's number, on a scale
    shape: str = "circle"

    @property
    def counted(self) -> str:
        return self.name and f"{self.name} ({self.rows.sum():,})"

    @property
    def is_grey(self) -> bool:
        return self.colour in (LIGHT_GREY, DARK_GREY)


def series(labels: list[Any], missing: str = UNLABELLED, shapes: int = 1) -> list[Series]:
    """One for each of the commonest labels, then one for the other labels, and one for none."""
    if not (counts := Counter(label for label in labels if label is not None)):
        return [Series("", np.ones(len(labels), bool), COLOURS[0])]
    numeric = all(isinstance(label, Real) for label in counts)
    if numeric and len(counts) > len(COLOURS):
        rows = np.isfinite(values := np.array(labels, float))
        scale = Series("", rows, values[rows].tolist())
        return [scale] if rows.all() else [scale, Series(missing, ~rows, LIGHT_GREY)]
    common = [label for label, _ in counts.most_common(shapes * len(COLOURS))]
    place_of = {x: at for at, x in enumerate(sorted(common, key=None if numeric else str))}
    places = np.array([place_of.get(label, -1) for label in labels])
    found = []
    for label, at in place_of.items():
        shape, colour = divmod(at, len(COLOURS))
        name = shortened(label, _LONGEST_LABEL)
        found.append(Series(name, places == at, COLOURS[colour], [*SHAPES][shape]))
    has_none = np.array([label is None and missing != OTHER for label in labels])
    found.append(Series(OTHER, (places < 0) & ~has_none, LIGHT_GREY))
    found.append(Series(missing, has_none, DARK_GREY if found[-1].rows.any() else LIGHT_GREY))
    return [each for each in found if each.rows.any()]


def shortened(value: Any, length: int) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(value)[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"
