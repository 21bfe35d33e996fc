"""Find which of a collection's recurring clauses say nothing of their texts' subjects.

A text's body is what is left of it without any recurring clause. Boilerplate stands beside a body,
and the bodies that it stands beside are no more alike than any others. A frequent complaint fails
one test or the other.
"""

import heapq
import itertools
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from docrnn.text.clauses import RUN, Clause, clauses, patterns, runs
from docrnn.text.quotes import joined, layout
from docrnn.tokenizer import tokenize

_MOST_TEXTS, _MOST_CHARACTERS, _EDGE = 4000, 1_200_000, 1200  # of the sample; of a text's two ends
_FEWEST_TEXTS = 5
_LEAST_SHARES = (0.005, 0.015, 0.045, 0.135)  # of the texts: the first that leaves most a body
_LEAST_BODY = 3  # words in a row
_FIXED = 0.7  # how often a run's first or last words come with the rest of it
_MORE_ALONE = 0.1
_ALIKE = 0.01
_NAMES_IN_BODIES = 0.3
_IN_PLACE = 0.9
_DRESSED = 0.04  # the mean share of a text that is boilerplate
_LEAST_SENTENCE = 4  # words
_ON_SUBJECT = 0.05


class Recurring(NamedTuple):
    patterns: list[str]
    runs: list[str]
    keeps_quotes: bool


class _Use(NamedTuple):
    text: int
    clause: int
    name: list[str]  # the words that stand for the pattern's "*"


_Uses = dict[str, list[_Use]]


def find(texts: Iterable[str]) -> Recurring:
    sample = _sample(texts)
    messages = [[joined(text, spans) for spans in layout(text)[:2]] for text in sample]
    keeps_quotes = _quotes_are_on_subject(messages)
    parts = [clauses(own) for own, _ in messages]
    repeats = np.array(list(sample.values()))
    all_patterns, all_runs = _pattern_uses(parts), _run_uses(parts)
    for share in _LEAST_SHARES if len(parts) >= _FEWEST_TEXTS else ():
        least = max(_FEWEST_TEXTS, share * len(parts))
        common, common_runs = (
            {key: each for key, each in uses.items() if len(_holders(each)) >= least}
            for uses in (all_patterns, all_runs)
        )
        if not common and not common_runs:
            break
        bodies = _Bodies(parts, repeats, common, common_runs)
        if bodies.present.mean() < 0.5:  # logs, or few things said many times
            continue
        idle, idle_runs = bodies.idle(common), bodies.idle(common_runs)
        if share > _LEAST_SHARES[0]:
            idle, idle_runs = bodies.in_place(idle), {}
        if bodies.share(idle, idle_runs) < _DRESSED:  # "However," and "Avoid." recur in any prose
            idle, idle_runs = {k: v for k, v in idle.items() if _is_sentence(k, v, parts)}, {}
        return Recurring(list(idle), list(idle_runs), keeps_quotes)
    return Recurring([], [], keeps_quotes)


def _sample(texts: Iterable[str]) -> dict[str, int]:
    """The ends of some distinct texts, with how often each came. Their order plays no part."""
    counts: dict[str, int] = {}
    heap: list[tuple[int, str]] = []
    characters, limit = 0, 2**32
    for text in texts:
        if len(text) > 2 * _EDGE:
            text = f"{text[:_EDGE]}\n{text[-_EDGE:]}"
        if text in counts:
            counts[text] += 1
        elif (rank := zlib.crc32(text.encode(errors="surrogatepass"))) < limit and text.strip():
            heapq.heappush(heap, (-rank, text))
            counts[text] = 1
            characters += len(text)
            while len(heap) > _MOST_TEXTS or characters > _MOST_CHARACTERS:
                rank, dropped = heapq.heappop(heap)
                del counts[dropped]
                characters, limit = characters - len(dropped), -rank
    return dict(sorted(counts.items()))


def _pattern_uses(parts: list[list[Clause]]) -> _Uses:
    uses: _Uses = defaultdict(list)
    for text, each in enumerate(parts):
        for at in range(len(each)):
            for pattern, name in patterns(each, at):
                uses[pattern].append(_Use(text, at, name))
    # A "*" stands for one of many names. A few words in its place are a choice, and mean something.
    return {
        pattern: each
        for pattern, each in uses.items()
        if len(each) >= _FEWEST_TEXTS
        and (not each[0].name or len({tuple(use.name) for use in each}) >= _FEWEST_TEXTS)
    }


def _run_uses(parts: list[list[Clause]]) -> _Uses:
    long = [
        (_Use(text, at, []), list(runs(clause.words, RUN - 1)))
        for text, each in enumerate(parts)
        for at, clause in enumerate(each)
        if len(clause.words) >= RUN - 1
    ]
    shorter = Counter(itertools.chain.from_iterable(each for _, each in long))
    pairs = defaultdict(list)
    for use, each in long:
        for first, last in itertools.pairwise(each):
            if shorter[first] >= _FEWEST_TEXTS and shorter[last] >= _FEWEST_TEXTS:
                pairs[first, last].append(use)
    return {
        f"{first} {last.rpartition(' ')[2]}": uses
        for (first, last), uses in pairs.items()
        if len(uses) >= _FIXED * max(shorter[first], shorter[last])
    }


def _holders(uses: list[_Use]) -> list[int]:
    return list({use.text for use in uses})


def _is_sentence(pattern: str, uses: list[_Use], parts: list[list[Clause]]) -> bool:
    return "*" not in pattern and parts[uses[0].text][uses[0].clause].size >= _LEAST_SENTENCE


class _Bodies:
    """What each text says besides its recurring clauses."""

    def __init__(
        self, parts: list[list[Clause]], repeats: np.ndarray, common: _Uses, common_runs: _Uses
    ) -> None:
        self.parts, self.repeats = parts, repeats
        whole, partly = _places(common), _places(common_runs)
        self.bodies: list[dict[int, str]] = [{} for _ in parts]
        for text, each in enumerate(parts):
            for at, clause in enumerate(each):
                if (text, at) in whole or clause.size < _LEAST_BODY or clause.may_be_name:
                    continue
                left = _outside(clause, common_runs) if (text, at) in partly else clause.words
                if len(left) * clause.size >= _LEAST_BODY * len(clause.words):
                    self.bodies[text][at] = _joined(left)
        self.present = np.array([bool(body) for body in self.bodies])
        self.rows, self.holding = _weighted(" ".join(body.values()) for body in self.bodies)
        self.mean = np.asarray(self.rows.sum(axis=0)) / max(1, self.present.sum())
        self.toward_mean = self.rows @ self.mean

    def idle(self, common: _Uses) -> _Uses:
        """Those that tell nothing of their texts."""
        left, has_body = dict(common), self.present.copy()
        # A complaint is the body of its texts, which then no longer speak for their greetings.
        while left:
            alone = {key: self._more_alone(uses, has_body) for key, uses in left.items()}
            most = max(alone.values())
            if most < _MORE_ALONE:
                break
            for key in [key for key in left if alone[key] >= max(_MORE_ALONE, most / 2)]:
                has_body[_holders(left.pop(key))] = True
        return {key: uses for key, uses in left.items() if not self._tells(uses)}

    def in_place(self, idle: _Uses) -> _Uses:
        """Those that keep to one side of the body, as the lines of a log do not."""

        def keeps_side(uses: list[_Use]) -> bool:
            beside = [(use.clause, body) for use in uses if (body := self.bodies[use.text])]
            before = sum(at < min(body) for at, body in beside)
            after = sum(at > max(body) for at, body in beside)
            return max(before, after) >= _IN_PLACE * len(beside)

        return {key: uses for key, uses in idle.items() if keeps_side(uses)}

    def share(self, *idle: _Uses) -> float:
        places = set().union(*map(_places, idle))
        sizes = [sum(clause.size for clause in each) or 1 for each in self.parts]
        return sum(self.parts[text][at].size / sizes[text] for text, at in places) / len(sizes)

    def _more_alone(self, uses: list[_Use], has_body: np.ndarray) -> float:
        """How much more often its texts lack a body than the other texts do."""
        holds = np.zeros(len(has_body), bool)
        holds[_holders(uses)] = True
        alone = self.repeats * ~has_body
        others = alone[~holds].sum() / self.repeats[~holds].sum() if not holds.all() else 1
        return alone[holds].sum() / self.repeats[holds].sum() - others

    def _tells(self, uses: list[_Use]) -> bool:
        if self._alike([_holders(uses)]):
            return True
        names = [word for use in uses for word in tokenize(_joined(use.name))]
        if sum(self.holding[word] > 1 for word in names) > _NAMES_IN_BODIES * len(names):
            return True
        # "Trouble with Outlook" and "Error 404" tell nothing as patterns, but their values do.
        by_value = defaultdict(set)
        for text, at, _ in uses:
            by_value[" ".join(self.parts[text][at].words).lower()].add(text)
        return len(by_value) > 1 and self._alike(map(list, by_value.values()))

    def _alike(self, groups: Iterable[list[int]]) -> bool:
        """Whether the mean product of two centred bodies of one group is above chance."""
        total = pairs = 0.0
        for group in groups:
            held = [text for text in group if self.present[text]]
            if (count := len(held)) > 1:
                summed = np.asarray(self.rows[held].sum(axis=0))
                total += summed @ summed - count - 2 * (count - 1) * self.toward_mean[held].sum()
                pairs += count * (count - 1)
        return pairs > 0 and total / pairs + self.mean @ self.mean > _ALIKE + 0.2 / pairs**0.5


def _places(uses: _Uses) -> set[tuple[int, int]]:
    return {(use.text, use.clause) for each in uses.values() for use in each}


def _outside(clause: Clause, common_runs: _Uses) -> list[str]:
    starts = [n for n, run in enumerate(runs(clause.words)) if run in common_runs]
    inside = {n + step for n in starts for step in range(RUN)}
    return [word for n, word in enumerate(clause.words) if n not in inside]


def _joined(words: list[str]) -> str:
    return "".join(word if len(word) == 1 and word >= "\u0e00" else f" {word} " for word in words)


def _weighted(texts: Iterable[str]) -> tuple[sparse.csr_array, Counter[str]]:
    """(texts, words) of idf, in rows of length 1 or 0; and how many texts hold each word."""
    held = [list(dict.fromkeys(tokenize(text))) for text in texts]
    holding = Counter(itertools.chain.from_iterable(held))
    column = {word: n for n, word in enumerate(holding)}
    columns = np.array([column[word] for words in held for word in words], int)
    rows = np.repeat(np.arange(len(held)), list(map(len, held)))
    weights = 1 + np.log(len(held) / np.array(list(holding.values()))[columns])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return sparse.csr_array((weights, (rows, columns)), (len(held), len(column))), holding


def _quotes_are_on_subject(messages: list[list[str]]) -> bool:
    """Whether texts are more like what they quote than like what the others quote."""
    pairs = [pair for pair in messages if pair[1]]
    if len(pairs) < _FEWEST_TEXTS:
        return False
    rows, _ = _weighted(itertools.chain.from_iterable(pairs))
    own, quoted = rows[::2], rows[1::2]
    chance = own.mean(axis=0) @ quoted.mean(axis=0)
    return bool(own.multiply(quoted).sum() / len(pairs) - chance > _ON_SUBJECT)
