"""Themes: clusters of vectors, with the words and documents that describe each."""

import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from docrnn.search import Hit, Index
from docrnn.search.documents import Id, check_count
from docrnn.search.languages import query_stems, stop_words
from docrnn.search.view import View, view
from docrnn.tokenizer import tokenize
from docrnn.utils.rows import blocks, sample

_MOST_FITTED = 20_000
_MOST_TRIED = 2_000  # documents, when the number of themes is chosen
_COUNTS_TRIED = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
_MOST_READ = 1_000  # of a theme's documents, for its words
_WORDS, _TYPICAL = 8, 3
_CONTRACTIONS = "aren couldn d didn doesn don hadn hasn haven isn ll m re shouldn ve wasn wouldn"
_UNTELLING = stop_words("english") | set(_CONTRACTIONS.split())


class Theme(NamedTuple):
    """A cluster of documents.

    Attributes:
        words: Those that most set it apart from the other themes.
        typical: The documents nearest to its centre, with their cosines to it.
        ids: Of all its documents, most typical first.
    """

    size: int
    words: list[str]
    typical: list[Hit]
    ids: list[Id]


def themes(index: Index, count: int | None = None, *, seed: int = 1) -> list[Theme]:
    """Divide the documents into themes by k-means, and return them, largest first.

        for theme in themes(index, 12):
            print(theme.size, theme.words, theme.typical[0].text)

    Args:
        count: How many. By default, the number from 2 to 20 that separates them best.
        seed: Fixes the samples and the start of k-means.

    A document with no word that the model knows is in no theme.
    """
    if count is not None:
        check_count("count", count)
    with view(index) as now:
        slots = now.slots[np.einsum("ij,ij->i", now.vectors, now.vectors)[now.slots] > 0]
        if count and count > len(slots):
            raise ValueError(
                f"{count} themes need as many documents with known words, and the index has "
                f"{len(slots)}. Ask for fewer."
            )
        if not len(slots):
            return []
        labels = _labels(now.vectors, slots, count, seed)
        members = [slots[labels == label] for label, _ in Counter(labels.tolist()).most_common()]
        telling = _telling_words(now, members)
        return [_theme(now, *pair) for pair in zip(members, telling, strict=True)]


def _labels(vectors: np.ndarray, slots: np.ndarray, count: int | None, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import normalize

    fitted = vectors[sample(slots, max(_MOST_FITTED, count or 0), seed)]

    def separation(count: int, rows: np.ndarray) -> float:
        labels = KMeans(count, n_init=2, random_state=seed).fit_predict(rows)
        return silhouette_score(rows, labels) if len(set(labels)) > 1 else -1.0

    # It warns when copies leave fewer distinct points than themes: there are then fewer themes.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if count is None:
            rows = sample(fitted, _MOST_TRIED, seed)
            possible = [n for n in _COUNTS_TRIED if n <= np.sqrt(len(rows))]
            count = max(possible, key=lambda n: separation(n, rows), default=1)
        means = KMeans(count, n_init=4, random_state=seed).fit(fitted).cluster_centers_
    centres = normalize(means)
    return np.concatenate([(vectors[b] @ centres.T).argmax(axis=1) for b in blocks(slots, 8192)])


def _theme(now: View, slots: np.ndarray, words: list[str]) -> Theme:
    vectors, parts = now.vectors, blocks(slots, 8192)
    centre = np.sum([vectors[part].sum(axis=0) for part in parts], axis=0)
    centre /= np.linalg.norm(centre) or 1
    cosines = np.concatenate([vectors[part] @ centre for part in parts])
    order = np.argsort(-cosines, kind="stable")
    typical = now.hits(slots[order[:_TYPICAL]], cosines[order[:_TYPICAL]])
    return Theme(len(slots), words, typical, [document.id for document in now.read(slots[order])])


def _telling_words(now: View, members: list[np.ndarray]) -> list[list[str]]:
    """Rank words by p log(p / q): the shares of a theme's and of all documents that hold them."""
    total, shares = sum(map(len, members)), []
    overall: Any = Counter()
    for slots in members:
        read = sample(slots, _MOST_READ)
        counts = Counter(word for d in now.read(read) for word in dict.fromkeys(tokenize(d.text)))
        shares.append({word: n / len(read) for word, n in counts.items()})
        overall.update({word: p * len(slots) / total for word, p in shares[-1].items()})
    telling = []
    for own in shares:
        gains = {
            word: p * (np.log(p / overall[word]) + 1e-6)  # a lone theme shows its commonest
            for word, p in own.items()
            if word not in _UNTELLING and not word.isdigit()
        }
        by_stem: dict[str, str] = {}
        for word in sorted(gains, key=gains.__getitem__, reverse=True):
            if len(by_stem) == _WORDS or gains[word] <= 0:
                break
            by_stem.setdefault(min(query_stems(word, "english")), word)
        telling.append(list(by_stem.values()))
    return telling
