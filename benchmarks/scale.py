"""A streamed corpus of any size, beside one epoch of PV-DBOW."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks import machine, methods
from benchmarks.markdown import amount, table
from benchmarks.options import Figures, Jobs, Options, Results
from benchmarks.synthetic import ZipfStream

# The least that Doc2Vec can do, with DocRNN's default cap on the vocabulary.
_ONE_EPOCH = methods.TUNED_DBOW | {"epochs": 1, "max_final_vocab": 100_000}


class _Tagged(ZipfStream):
    def __iter__(self) -> Iterator[Any]:
        from gensim.models.doc2vec import TaggedDocument

        return (TaggedDocument(words, [i]) for i, words in enumerate(super().__iter__()))


def jobs(options: Options) -> Jobs:
    def both(size: int) -> Figures:
        return {side: machine.afresh(_train, side, size, options) for side in ("docrnn", "pv-dbow")}

    for size in options.sizes or ([500] if options.quick else [1_000_000]):
        yield "both", str(size), partial(both, size)


def _train(side: str, size: int, options: Options) -> Figures:
    def train(corpus: _Tagged) -> Any:
        settings: Any = methods.COMMON | {"seed": options.seed, "workers": options.workers}
        if side == "docrnn":
            from docrnn import DocRNN

            return DocRNN(corpus, **settings | options.settings)
        from gensim.models import Doc2Vec

        return Doc2Vec(corpus, **settings | _ONE_EPOCH)

    model, seconds = machine.timed(train, _Tagged(size))
    return {
        "train_s": seconds,
        "peak_mb": machine.peak_mb(),
        "dv_mb": model.dv.vectors.nbytes / 1e6,
    }


def tables(results: Results) -> dict[str, str]:
    rows = []
    for size in sorted(results["both"], key=int):
        ours, peer = (results["both"][size][side] for side in ("docrnn", "pv-dbow"))
        times = ours["train_s"], peer["train_s"], ours["train_s"] / peer["train_s"]
        memory = ours["peak_mb"], peer["peak_mb"], ours["dv_mb"]
        rows.append([amount(value) for value in (int(size), *times, *memory)])
    header = ["documents", "DocRNN (s)", "one epoch (s)", "in epochs"]
    return {"scale": table([*header, "DocRNN's peak (MB)", "PV-DBOW's", "of which `dv`"], rows)}
