"""Recipe 2's probabilities for the next token, given only the tokens before it.

The n-gram counts say whether the text ends, or an unknown word comes. If not, they and the network
each name the word, and their answers are mixed. In prose, the mixture then leans towards the topic
of the text so far, and towards the words that it has used.

The network predicts a symbol, and then which rare word it is: that follows the word's count, and
how near its row of G lies to d.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from docrnn.inference.kneser_ney import END, KneserNey, codes_of
from docrnn.network.language_model import RARE, START, log_softmax, states, symbol_table
from docrnn.state import State
from docrnn.text.vocabulary import UNKNOWN, Text
from docrnn.utils.matrices import lengths, row_blocks, spans, unit
from docrnn.utils.streams import in_batches
from docrnn.utils.threads import in_parallel

_GROUP_TOKENS = 2048
_WINDOW_TOKENS, _LEAD_TOKENS = 1536, 512  # of a long text: scored at once, and read before those
_UNSEEN_COUNT = 0.1  # of a word that only `pretrained` knew
_NEARNESS = 8.0  # the factor on the cosine, in a rare word's logit
_NEVER = -1e4
_HALF_TOPIC = 3  # known words, after which the topic so far counts half
_USED_SYMBOL = 0.07  # stands for the cosine of a symbol already used, which is high by construction
_FIRST_TRUST = 2.0  # the log odds that leaning towards the topic helps
_WARY = 0.8  # of the way from the mixture to the network alone
_HALF_CACHE, _MOST_CACHE = 1500, 0.12


class Predictor:
    """Scores with and generates from the network's vector d. Safe from many threads."""

    def __init__(self, state: State) -> None:
        vocabulary, self._arrays = state.vocabulary, state.language
        self._steps, self._back = state.config.bptt_steps, state.readout.projection
        if len(P := self._back.astype(float)):  # its inverse: tags may have stretched it
            self._back = np.linalg.solve(P.T @ P, P[: P.shape[1]].T).T.astype(np.float32)
        self._G, self._idf = state.weights["G"][: vocabulary.word_rows], state.constants["idf"]
        self._workers = state.config.workers
        self._symbols = symbol_table(self._arrays["words"], vocabulary)
        counts = np.maximum(vocabulary.counts[: vocabulary.word_rows], _UNSEEN_COUNT)
        self._rare_prior = np.where(self._symbols == RARE, np.log(counts), _NEVER)
        self._rare_prior[UNKNOWN] = _NEVER
        self._b = self._arrays["b"].copy()
        if len(self._arrays["words"]) == len(vocabulary.words):
            self._b[RARE] = _NEVER
        # The counts' classes are the end, an unknown word, and then the network's symbols.
        self._counts = KneserNey(state, np.concatenate([[0, 1], 2 + self._symbols[1:]]))
        self._network_share, self._topic_weight = map(float, state.scoring.get("weights", [1, 0]))

    def told(self, vector: np.ndarray) -> np.ndarray:
        """Return d: the part of `vector` that came from the topic block."""
        return unit(self._back @ vector if len(self._back) else vector)

    def log_likelihoods(
        self, texts: Iterable[Text], d: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Yield (tokens + 1, 2) for each text: the log-probabilities at each place, and at its end.

        The first is that the text goes on, or ends, as it does. The second is the token's, given
        that. All unknown tokens count as one.
        """
        windows = itertools.chain.from_iterable(map(self._windows, texts))
        groups = in_batches(windows, lambda own: len(own[0]) + 1, _GROUP_TOKENS, _GROUP_TOKENS)

        def scored(group: list[tuple[np.ndarray, int, bool]]) -> Iterable[Any]:
            return zip(self._scored([ids for ids, _, _ in group], d), group, strict=True)

        parts, found = [], in_parallel(scored, groups, self._workers)
        for values, (_, lead, is_last) in itertools.chain.from_iterable(found):
            parts.append(values[lead : None if is_last else -1])
            if is_last:
                yield np.concatenate(parts)
                parts = []

    def given(self, text: Text, d: np.ndarray) -> np.ndarray:
        """Each token's log-probability among the known words, or NaN for an unknown one."""
        return next(self.log_likelihoods([text], d))[:-1, 1]

    def continuations(self, d: np.ndarray, chosen: list[int]) -> Iterator[np.ndarray]:
        """Yield the network's logits for the next word. The caller appends its choice."""
        among_rare, symbol, h = self._log_rare(d), START, None
        while True:
            previous = h if len(chosen) % self._steps else None  # as in training
            h = self._states(np.array([[symbol]]), d, previous)[0]
            yield self._log_symbols(h, d)[0, self._symbols] + among_rare
            symbol = self._symbols[chosen[-1]]

    def _windows(self, text: Text) -> Iterator[tuple[np.ndarray, int, bool]]:
        """Some ids, how many of them only lead up to the rest, and whether they end the text."""
        size, lead = (-(-n // self._steps) * self._steps for n in (_WINDOW_TOKENS, _LEAD_TOKENS))
        for first in range(0, max(1, len(text)), size):
            ids = text[max(0, first - lead) : first + size]
            yield ids, min(first, lead), first + size >= len(text)

    def _scored(self, texts: Sequence[np.ndarray], d: np.ndarray | None) -> list[np.ndarray]:
        sizes = np.array([len(ids) for ids in texts])
        codes = codes_of(np.concatenate(texts), sizes)
        ids, places = np.maximum(codes - 1, UNKNOWN), spans(0 * sizes, sizes + 1)
        y, rows, share = self._symbols[ids], np.arange(len(codes)), self._network_share
        counted, classes = self._counts.predict(codes)
        goes_on, is_known = classes[:, 1:].sum(1, dtype=float), classes[:, 2:].sum(1, dtype=float)
        untold = self._read(y, places, np.zeros(self._G.shape[1], np.float32))
        symbols = np.exp(untold)
        network = symbols[rows, y] * np.exp(self._untold_rare[ids])
        words = share * network + (1 - share) * counted / is_known
        if not self._topic_weight:  # long n-grams only mislead in a sequence that is like no other
            wary = words + _WARY * (network - words)
            words = _hedged(words, wary, 0.0, ids, places)
        symbols *= share
        symbols += classes[:, 2:] * ((1 - share) / is_known).astype(np.float32)[:, None]
        if d is None:
            words = self._adapted(words, symbols, ids, places) if self._topic_weight else words
            chances = np.where(ids == UNKNOWN, counted, is_known * words) / goes_on
        else:
            if d.any():  # it changes the mixture's odds as it changes the network's
                symbols *= np.exp(self._read(y, places, d) - untold)
                words = symbols[rows, y] / symbols.sum(1) * np.exp(self._log_rare(d)[ids])
            chances = np.where(ids == UNKNOWN, np.nan, words)
        both = np.column_stack([goes_on, chances])
        both[codes == END, 0], both[codes == END, 1] = counted[codes == END], 1
        return np.split(np.log(np.maximum(both, 1e-300)), np.cumsum(sizes + 1)[:-1])

    def _read(self, y: np.ndarray, places: np.ndarray, d: np.ndarray) -> np.ndarray:
        """(tokens, symbols): the network's log-probabilities, for texts cut as in training."""
        steps = places % self._steps
        segments = np.cumsum(steps == 0) - 1
        x = np.zeros((steps.max() + 1, segments[-1] + 1), int)
        x[steps, segments] = np.where(places, np.roll(y, 1), START)
        return self._log_symbols(self._states(x, d)[steps, segments], d)

    def _adapted(
        self, words: np.ndarray, symbols: np.ndarray, ids: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """Lean the chances of `words` towards each text so far; `symbols` holds every symbol's."""
        y, rows = self._symbols[ids], np.arange(len(ids))
        known = _sums_before(ids != UNKNOWN, places)
        topics = unit(_sums_before(self._G[ids] * self._idf[ids, None], places), 1e-6)
        topics *= (known / (known + _HALF_TOPIC))[:, None]
        nearness = topics.astype(np.float32) @ self._symbol_rows.T
        owners = np.cumsum(places == 0) - 1
        first_uses = np.full((owners[-1] + 1, nearness.shape[1]), len(ids), np.int32)
        np.minimum.at(first_uses, (owners[y != RARE], y[y != RARE]), places[y != RARE])
        nearness[first_uses[owners] < places[:, None]] = _USED_SYMBOL
        factors = np.exp(self._topic_weight * nearness)
        leaning = words * factors[rows, y] / np.vecdot(factors, symbols)
        words = _hedged(words, leaning, _FIRST_TRUST, ids, places)
        # A cache model: the text's own word counts so far, which serve rare words too.
        by_word = np.argsort(keys := owners * len(self._G) + ids, kind="stable")
        uses = np.empty(len(ids))
        uses[by_word] = rows - keys[by_word].searchsorted(keys[by_word])
        cache = np.minimum(known / (known + _HALF_CACHE), _MOST_CACHE)
        return (1 - cache) * words + cache * uses / np.maximum(known, 1)

    def _states(self, x: np.ndarray, d: np.ndarray, h: np.ndarray | None = None) -> np.ndarray:
        return states(self._arrays["L"][x] + d @ self._arrays["A"], self._arrays["H"], h)

    def _log_symbols(self, h: np.ndarray, d: np.ndarray) -> np.ndarray:
        return log_softmax(h @ self._arrays["U"].T + (self._arrays["V"] @ d + self._b))

    def _log_rare(self, d: np.ndarray) -> np.ndarray:
        """(word rows,): each word's log-probability, given its symbol."""
        logits = self._rare_prior + (self._G @ d * self._gains if d.any() else 0)
        return np.where(self._symbols == RARE, log_softmax(logits), 0)

    @cached_property
    def _untold_rare(self) -> np.ndarray:
        return self._log_rare(np.zeros(1))

    @cached_property
    def _symbol_rows(self) -> np.ndarray:
        """(symbols, vector_size), of length 1; zero for the rare symbol."""
        return np.pad(unit(self._G[self._arrays["words"]].astype(np.float32)), [(1, 0), (0, 0)])

    @cached_property
    def _gains(self) -> np.ndarray:
        sizes = [lengths(np.asarray(rows, np.float32)) for _, rows in row_blocks(self._G)]
        return _NEARNESS / np.maximum(np.concatenate(sizes), 1e-12)


def _hedged(
    first: np.ndarray, second: np.ndarray, log_odds: float, ids: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """Mix two models' chances by Bayes's rule: by how well each has predicted the text so far."""
    gains = np.log(np.where(ids == UNKNOWN, 1, second / np.maximum(first, 1e-300)))
    belief = (1 + np.tanh((log_odds + _sums_before(gains, places)) / 2)) / 2  # the logistic curve
    return first + belief * (second - first)


def _sums_before(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each token, the sum of the values of its text's earlier tokens."""
    sums = np.cumsum(values, 0, dtype=float) - values
    return sums - sums[np.arange(len(places)) - places]
