"""From raw strings to vectors in bulk, beside model2vec. The two take turns in one process."""

from __future__ import annotations

import statistics
import warnings
from functools import partial
from typing import Any

import numpy as np

from benchmarks import corpora, methods, teacher
from benchmarks.machine import afresh, timed
from benchmarks.markdown import amount, table
from benchmarks.options import Figures, Jobs, Options, Results, Unavailable

_CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "20ng": ("20ng", {}),
    "banking77": ("banking77", {}),
    "banking77, `order=0`": ("banking77", {"order": 0}),
}
_ROUNDS = 9
_PEERS_WIDTH = 256  # that of its default distillation


def jobs(options: Options) -> Jobs:
    names = options.corpora or ["topics"] * options.quick
    for title, (name, settings) in ({name: (name, {}) for name in names} or _CASES).items():
        yield "both", title, partial(afresh, _in_turns, name, settings, options)


def peer() -> Any:
    """model2vec as distilled from MiniLM, but with random rows: as fast, and needs no PyTorch."""
    try:
        import model2vec_rs  # noqa: F401  (without it, older releases are far slower)
        from huggingface_hub import hf_hub_download
        from model2vec import StaticModel
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_file(hf_hub_download(teacher.MINILM, "tokenizer.json"))
    except (ImportError, OSError) as error:
        raise Unavailable(f'{error}. Try: pip install "model2vec>=0.13"') from error
    shape = tokenizer.get_vocab_size(), _PEERS_WIDTH
    rows = np.random.default_rng(1).standard_normal(shape, np.float32)
    return StaticModel(rows, tokenizer, normalize=True)


def _in_turns(name: str, settings: dict[str, Any], options: Options) -> Figures:
    """Each side's microseconds a text, in each round."""
    static, corpus = peer(), corpora.load(name, options)
    model, texts = methods.train_docrnn(corpus.train, options, **settings), corpus.test.texts
    # DocRNN reads every word, and model2vec by default only the first 512 pieces.
    sides = {"docrnn": model.encode, "whole": partial(static.encode, max_length=None)}
    sides["cut"] = static.encode
    with warnings.catch_warnings(action="ignore"):  # of the few texts with no known word
        rounds = [[timed(side, texts)[1] for side in sides.values()] for _ in range(_ROUNDS + 1)]
    microseconds = 1e6 / len(texts) * np.array(rounds[1:])  # the first round fills caches
    return dict(zip(sides, microseconds.T.tolist(), strict=True))


def tables(results: Results) -> dict[str, str]:
    rows = []
    for title, found in results["both"].items():
        ratios = [np.divide(found["docrnn"], found[side]) for side in ("whole", "cut")]
        columns = [found["docrnn"], found["whole"], found["cut"], *ratios]
        rows.append([title, *(amount(statistics.median(column)) for column in columns)])
    header = ["µs a text", "DocRNN", "model2vec, whole texts", "model2vec, cut at 512 tokens"]
    return {"encoding": table([*header, "DocRNN ÷ whole", "DocRNN ÷ cut"], rows)}
