"""From the network's d to the vector that users get, and back.

d is centred, partly whitened and drawn towards nearby *landmarks*, the centres of clusters of
training documents. All three are fitted when training ends, and then stay fixed.
"""

import dataclasses

import numpy as np
from scipy.sparse import csr_array

from docrnn.config import Config
from docrnn.inference.encoder import unit
from docrnn.persistence.storage import row_blocks
from docrnn.utils.scratch import ScratchArray

_LANDMARK_STREAM = 4
_DOCUMENTS_A_LANDMARK = 30
_CLUSTERED_DOCUMENTS = 20_000
_CLUSTERING_ROUNDS = 8
_WIDEST_WHITENED = 2048  # beyond this the eigenvectors cost more than they give
_INVERSION_ROUNDS = 100


@dataclasses.dataclass(frozen=True, eq=False)
class Readout:
    """A part that is switched off, or not fitted yet, has no rows."""

    centre: np.ndarray  # (vector_size,)
    whitener: np.ndarray  # (vector_size or 0, vector_size), symmetric
    landmarks: np.ndarray  # (landmarks, vector_size)
    radius: np.ndarray  # (1,), the mean length of d
    mean: np.ndarray  # (vector_size,), of unit(d); this and `moment` carry over to later corpora
    moment: np.ndarray  # shaped as `whitener`: the mean outer product of unit(d)

    @classmethod
    def unfitted(cls, size: int) -> "Readout":
        zero, no_rows = np.zeros(size, np.float32), np.zeros((0, size), np.float32)
        return cls(zero, no_rows, no_rows, np.ones(1, np.float32), zero, no_rows)

    def apply(self, d: np.ndarray, config: Config) -> np.ndarray:
        """(documents, vector_size) to the same. Rows get length 1; zero rows stay zero."""
        vectors = unit(self.whitened(unit(d) - self.centre))
        if len(self.landmarks):
            vectors = unit(vectors + self._pull(vectors, config))
        vectors[~d.any(1)] = 0
        return vectors

    def undo(self, vectors: np.ndarray, config: Config) -> np.ndarray:
        """Return the d that `apply` turns into each vector, at the usual length of d."""
        target = u = unit(vectors.astype(float))
        if len(self.landmarks):
            damping = 2 / (2 + config.landmark_pull * config.landmark_sharpness)
            for _ in range(_INVERSION_ROUNDS):
                u = unit(u + damping * (_onto_sphere(-self._pull(u, config), target) - u))
        if len(self.whitener):
            u = unit(np.linalg.solve(self.whitener, u.T).T)
        d = self.radius * _onto_sphere(self.centre[None], u) * vectors.any(1, keepdims=True)
        return d.astype(np.float32)

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.whitener if len(self.whitener) else rows

    def _pull(self, vectors: np.ndarray, config: Config) -> np.ndarray:
        attention = np.exp(np.float32(config.landmark_sharpness) * (vectors @ self.landmarks.T))
        attention *= np.float32(config.landmark_pull) / attention.sum(1, keepdims=True)
        return attention @ self.landmarks

    def refitted(self, d: ScratchArray, earlier: int, config: Config) -> "Readout":
        """Fit to the rows of `d`, together with the `earlier` documents of other corpora."""
        whiten = config.whitening > 0 and config.vector_size <= _WIDEST_WHITENED
        count = earlier
        radius, mean = earlier * self.radius.astype(float), earlier * self.mean.astype(float)
        moment = np.zeros((config.vector_size if whiten else 0, config.vector_size))
        if len(self.moment):
            moment += earlier * self.moment.astype(float)
        for _, block in row_blocks(d):
            rows = unit(block[block.any(1)])
            count += len(rows)
            radius += np.linalg.norm(block, axis=1).sum()
            mean += rows.sum(0, dtype=float)
            if whiten:
                moment += rows.T @ rows
        if not count:
            return self
        radius, mean, moment = radius / count, mean / count, moment / count
        # Not all of the mean, or one document, or many identical ones, would come out as zero.
        centre = mean * min(count / (count + 2), 0.98)
        whitener = _whitener(moment - np.outer(mean, mean), count, config) if whiten else moment
        parts = (centre, whitener, moment[:0], radius, mean, moment)
        fitted = Readout(*(part.astype(np.float32) for part in parts))
        old = self.landmarks if earlier else self.landmarks[:0]
        return dataclasses.replace(fitted, landmarks=fitted._cluster(d, old, earlier, config))

    def _cluster(
        self, d: ScratchArray, old: np.ndarray, earlier: int, config: Config
    ) -> np.ndarray:
        """Spherical k-means on a sample; the old landmarks stand in for the earlier documents."""
        random = config.random(_LANDMARK_STREAM)
        chosen = random.choice(len(d), min(len(d), _CLUSTERED_DOCUMENTS), replace=False)
        sample = d.take(np.sort(chosen))
        sample = random.permutation(self.apply(sample[sample.any(1)], config))
        points = np.concatenate([old, sample])
        wanted = min(config.landmarks, (len(d) + earlier) // _DOCUMENTS_A_LANDMARK, len(points))
        if wanted < 2:
            return points[:0]
        weights = np.full(len(points), len(d) / len(chosen), np.float32)
        weights[: len(old)] = earlier / max(1, len(old))
        landmarks = points[:wanted]
        for _ in range(_CLUSTERING_ROUNDS):
            nearest = (points @ landmarks.T).argmax(1)
            members = csr_array((weights, (nearest, np.arange(len(points)))), (wanted, len(points)))
            landmarks = unit(members @ points)
        return landmarks[landmarks.any(1)]


def _whitener(covariance: np.ndarray, count: int, config: Config) -> np.ndarray:
    variances, axes = np.linalg.eigh(covariance)
    # The floor keeps the directions that a small corpus has not filled from being blown up.
    floor = max(variances.mean(), 1e-4 / len(axes)) * (0.01 + len(axes) / count)
    gains = (np.maximum(variances, 0) + floor) ** -config.whitening
    return (axes * (gains / gains.mean())) @ axes.T


def _onto_sphere(start: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Go from `start`, inside the unit sphere, along each unit `direction` until meeting it."""
    along = (start * direction).sum(1, keepdims=True)
    room = np.maximum(along**2 + 1 - (start * start).sum(1, keepdims=True), 0)
    return start + (np.sqrt(room) - along) * direction
