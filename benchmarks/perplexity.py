"""Held-out perplexity: a document's first half gives the context, and its second half is scored.

The two rivals are DocRNN's own network with something else in place of d. No public call does
that, so this file, unlike the rest of the benchmark, reaches into the package.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import LatentDirichletAllocation

from benchmarks import datasets, markdown, sources
from docrnn import DocRNN, TaggedDocument
from docrnn.config import Config
from docrnn.inference.encoder import unit
from docrnn.state import State
from docrnn.text import segments
from docrnn.text.vocabulary import UNKNOWN
from docrnn.training.batches import Batch, Entries, NegativeSampler

DOCUMENTS = 400
SCORED_TOKENS = 160  # of each second half: the full softmax is slow
TOPICS = 40
LDA_WINDOW = 50
LDA_SCALE = 0.5  # of the topics in the logits; the best of 0.25 to 2 on the validation split

Context = Callable[[list[segments.Segment]], np.ndarray]


def run(data_folder: Path | None, out: Path, quick: bool) -> str:
    """Return the table. Unknown words are left out for every model alike."""
    name = "topics" if quick else "20ng"
    corpus = datasets.load(name, sources.folder_with(name, data_folder))
    train = [datasets.tokenise(row.text) for row in corpus.train]
    held_out = [datasets.tokenise(row.text) for row in datasets.sample(corpus.test, DOCUMENTS)]
    return markdown.table(["Model", "Perplexity"], perplexities(train, held_out))


def perplexities(train: list[list[str]], held_out: list[list[str]]) -> list[list[str]]:
    model = DocRNN([TaggedDocument(words, [n]) for n, words in enumerate(train)], vector_size=300)
    state = model._ready()
    vocabulary = state.vocabulary
    pairs = [(words[: len(words) // 2], words[len(words) // 2 :]) for words in held_out]
    pairs = [(a, b[:SCORED_TOKENS]) for a, b in pairs if vocabulary.ids(a).any()]
    firsts, seconds = zip(*pairs, strict=True)
    targets = vocabulary.ids([word for words in seconds for word in words])

    texts = [vocabulary.ids(words) for words in train]
    tests = [(vocabulary.ids(first + second), len(first)) for first, second in pairs]
    read = sum(map(len, texts)) * model.passes
    tokens = max(read * model.lm_share, min(read, state.updates * state.config.fewest_lm_tokens))

    def rival(context: Context) -> np.ndarray:
        return _scores(_trained(state, texts, context, int(tokens)), tests, context)

    scores = {
        "Unigram": state.weights["b"][targets],
        "The same network without `d`": rival(lambda found: np.zeros((len(found), TOPICS), "f4")),
        f"RNNLM-LDA, {TOPICS} topics": rival(_lda_context(state, texts)),
        "DocRNN": np.concatenate(model.score(seconds, model.infer_vectors(firsts), per_token=True)),
    }
    return [
        [label, markdown.amount(float(np.exp(-values[targets != UNKNOWN].mean())))]
        for label, values in scores.items()
    ]


def _lda_context(state: State, texts: list[np.ndarray]) -> Context:
    """The LDA topics of the words before each segment."""
    vocabulary = state.vocabulary
    # As is usual for LDA: no words that are rare, or in more than a quarter of the documents.
    useful = (vocabulary.frequencies >= 5) & (vocabulary.frequencies <= max(5, len(texts) / 4))

    def counts(parts: list[np.ndarray]) -> csr_array:
        rows = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        places = (rows, np.concatenate(parts))
        return csr_array((np.ones(len(rows)), places), (len(parts), vocabulary.size))[:, useful]

    lda = LatentDirichletAllocation(
        TOPICS, learning_method="online", batch_size=512, max_iter=3, random_state=1
    ).fit(counts(texts))
    lda.set_params(max_doc_update_iter=15)
    # Centred, or what all windows share acts as a second bias, which the sampled softmax inflates.
    mean = unit(lda.transform(counts([text[:LDA_WINDOW] for text in texts[::8]]))).mean(0)

    def context(found: list[segments.Segment]) -> np.ndarray:
        before = [text[max(0, start - LDA_WINDOW) : start] for text, start, _ in found]
        return unit(unit(lda.transform(counts(before))) - mean).astype(np.float32)

    return context


def _trained(like: State, texts: list[np.ndarray], context: Context, tokens: int) -> State:
    """Train the network on as many tokens, in as many updates, as DocRNN's language model had."""
    from docrnn.training.tf.step import Stepper

    config = Config.of({"vector_size": TOPICS, "pooling": False, "scale": LDA_SCALE})
    state = State.fresh(config, like.vocabulary)
    stepper = Stepper(config, state.weights, state.optimizer)
    sampler, random = NegativeSampler(state.vocabulary, config.negatives), config.random()
    every: list[segments.Segment] = [
        (text, *span)
        for text in texts
        for span in segments.cut(text, 0, len(text), config.bptt_steps, None)
    ]
    size = max(1, round(len(every) * tokens / sum(map(len, texts)) / like.updates))
    nothing = Entries(np.zeros(0, "i4"), np.zeros(0, "i4"), np.zeros(0, "f4"))
    for update in range(like.updates):
        found = [every[number] for number in random.integers(len(every), size=size)]
        x, y = segments.stack(found)
        negatives, log_q = sampler.draw(random.random(config.negatives))
        words = np.unique(np.concatenate([x.ravel(), y.ravel(), negatives]))
        x, local_y, negatives = (words.searchsorted(a).astype("i4") for a in (x, y, negatives))
        d = context(found)
        batch = Batch(
            features=words,
            words=words,
            topic_bias=np.zeros(len(words), "f4"),
            pooled=nothing,
            targets=nothing,
            noise=d,
            own=d,
            x=x,
            y=local_y,
            y_weight=(y != UNKNOWN).astype("f4"),
            segment_document=np.arange(size, dtype="i4"),
            negatives=negatives,
            log_q=log_q,
        )
        stepper.step(batch, 1 - 0.9 * update / like.updates, 0, update)
    return state.but(weights=stepper.arrays()[0])


def _scores(state: State, tests: list[tuple[np.ndarray, int]], context: Context) -> np.ndarray:
    """The log-probability of each token from each test's given position on."""
    values = []
    for text, start in tests:
        spans = segments.cut(text, start, len(text), state.config.bptt_steps, None)
        found: list[segments.Segment] = [(text, *span) for span in spans]
        for segment, d in zip(found, context(found), strict=True):
            x, y = segments.stack([segment])
            if segment[1] == start:
                x = np.concatenate([[[UNKNOWN]], x[1:]])  # as `score` starts a text
            values.append(state.encoder.recurrence.log_likelihoods(x, y, d)[:, 0])
    return np.concatenate(values)
