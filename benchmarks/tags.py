"""Class labels as shared tags: how often is the nearest tag right?"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from benchmarks import corpora, methods
from benchmarks.markdown import share, table
from benchmarks.options import Figures, Jobs, Options, Results

_TEXTS, _SIZES = 3000, (100, 300)
_PEERS = [{"epochs": 40, "sample": 1e-3}, {"epochs": 100, "sample": 1e-4}]  # the better counts


def _both(name: str, size: int, options: Options) -> Figures:
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    from docrnn import DocRNN

    corpus = corpora.load(name, options)
    train, test = corpus.train.sample(_TEXTS), corpus.test
    pairs = zip(train.tokens, train.rows, strict=True)
    documents = [TaggedDocument(words, [str(row.answer)]) for words, row in pairs]
    common: Any = methods.COMMON | {
        "vector_size": size,
        "seed": options.seed,
        "workers": options.workers,
    }

    def right(model: Any, vectors: np.ndarray) -> float:
        nearest = np.array(model.dv.index_to_key)[
            (vectors @ model.dv.get_normed_vectors().T).argmax(1)
        ]
        return float(np.mean(nearest == [str(row.answer) for row in test.rows]))

    ours = DocRNN(documents, **common | options.settings)
    peers = (Doc2Vec(documents, dm=0, **common | settings) for settings in _PEERS)
    infer = partial(methods.infer_doc2vec, documents=test.tokens, workers=options.workers)
    return {
        "docrnn": right(ours, ours.infer_vectors(test.tokens)),
        "pv-dbow": max(right(peer, infer(peer)) for peer in peers),
    }


def jobs(options: Options) -> Jobs:
    for name in options.corpora or ["topics" if options.quick else "banking77"]:
        for size in _SIZES:
            yield name, str(size), partial(_both, name, size, options)


def tables(results: Results) -> dict[str, str]:
    rows = [
        [name, size, share(figures["docrnn"]), share(figures["pv-dbow"])]
        for name, cells in results.items()
        for size, figures in cells.items()
    ]
    return {"tags": table(["", "dimensions", "DocRNN", "PV-DBOW"], rows)}
