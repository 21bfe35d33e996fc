"""Let the tags that documents share shape the readout, as class labels steer Doc2Vec.

What varies among the documents of one tag is shrunk, and what separates tags is kept. It is one
linear map, so inference costs the same.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from docrnn.text.checking import Tag
from docrnn.training.views import joint_axes
from docrnn.utils.matrices import leading_axes, typical_length, unit

_FEWEST_REPEATS = 30  # documents beyond the first of each tag
_LEAST_SHARE = 0.02  # of all documents, likewise: a few repeated ids are an accident
_LEAST_RATIO = 1.2  # of the variance between tags to that within; tags that say nothing get 1
_BETWEEN = 2.0  # the weight of a tag's mean beside its document, in choosing the axes
_EMPHASIS = 0.2  # each axis is stretched by its variance to this power


def steered(rows: np.ndarray, tags: Sequence[list[Tag]], size: int) -> np.ndarray | None:
    """Return a projection, (width, size), or None if the tags tell too little.

    Args:
        rows: (documents, width), the blocks side by side, of which the first is `size` wide.
        tags: Each document's.
    """
    documents, groups = _memberships(tags)
    count, width = int(groups.max(initial=0)) + 1, rows.shape[1]
    repeats = len(documents) - count
    if count < 2 or repeats < max(_FEWEST_REPEATS, _LEAST_SHARE * len(rows)):
        return None
    rows, sizes = unit(rows), np.bincount(groups).astype(np.float32)
    members = csr_array((1 / sizes[groups], (groups, documents)), (count, len(rows)))
    means = members @ rows
    roots = np.sqrt(np.bincount(documents, minlength=len(rows)), dtype=np.float32)
    weighted, between = rows * roots[:, None], means * np.sqrt(sizes)[:, None]
    within = (weighted.T @ weighted - between.T @ between) / repeats
    between -= np.sqrt(sizes)[:, None] * (sizes @ means / len(documents))
    if not _tells(between.T @ between / (count - 1), within, count, repeats):
        return None
    whitener = _power(within, -0.5, floor=0.05 + 0.1 * width / repeats)
    points = np.vstack([rows, _BETWEEN * between]) @ whitener
    points /= typical_length(points[: len(rows)])
    axes = joint_axes(points, np.eye(size, width, dtype=np.float32), size)
    points = points @ axes
    projection = whitener @ axes @ _power(points.T @ points, _EMPHASIS, floor=0.01)
    return projection / np.float32(typical_length(rows @ projection))


def _tells(between: np.ndarray, within: np.ndarray, tags: int, repeats: int) -> bool:
    """Whether tags differ by more than chance, along any axes: a year or a split does not."""
    inverse = _power((tags - 1) * between + repeats * within, -1, floor=0.05)
    apart, together = (np.vdot(inverse, each) for each in (between, within))
    freedom = (tags - 1) * ((tags - 1) * apart + repeats * together)
    return bool(apart > together * (_LEAST_RATIO + 4 * np.sqrt(2 / max(freedom, 1e-6))))


def _memberships(tags: Sequence[list[Tag]]) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a document and a tag that some others have, though not all, as numbers."""
    uses = Counter(tag for own in tags for tag in own)
    shared = (tag for tag, count in uses.items() if 1 < count < len(tags))
    numbers = {tag: number for number, tag in enumerate(shared)}
    pairs = [(n, numbers[tag]) for n, own in enumerate(tags) for tag in own if tag in numbers]
    documents, groups = np.array(pairs, np.int64).reshape(-1, 2).T
    return documents, groups


def _power(moment: np.ndarray, power: float, floor: float) -> np.ndarray:
    """A symmetric matrix to a power, with `floor` times its mean variance added to each."""
    variances, axes = leading_axes(moment, len(moment))
    gains = (variances + floor * max(variances.mean(), 1e-6)) ** power
    return (axes * gains.astype(np.float32)) @ axes.T
