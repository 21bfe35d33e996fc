"""Find which of a collection's recurring clauses say nothing of their texts' subjects.

A text's body is what is left of it without any recurring clause. Boilerplate stands beside a body,
and the bodies that it stands beside are no more alike than any others. A frequent complaint fails
one test or the other.
"""

import heapq
import itertools
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from docrnn.text.clauses import RUN, Clause, clauses, is_character, patterns, runs
from docrnn.text.quotes import joined, layout
from docrnn.tokenizer import tokenize

_MOST_TEXTS, _MOST_CHARACTERS = 4000, 1_000_000
_HEAD, _TAIL = 800, 2400  # the characters read of a long text
_FEWEST_TEXTS, _FEWEST_CHOICES = 5, 4
_LEAST_SHARES = (0.005, 0.015, 0.045, 0.135)  # of the texts: the first that leaves most a body
_LEAST_BODY = 3  # words in a row
_FIXED = 0.7  # how often a run's first or last words come with the rest of it
_MORE_ALONE = 0.1
_ALIKE = 0.01
_NAMES_IN_BODIES = 0.3
_BESIDE, _ONE_SIDE = 0.7, 0.9
_DRESSED, _WORTH_STRIPPING = 0.04, 0.003  # the mean share of a text that is boilerplate
_LEAST_SENTENCE = 4  # words
_ON_SUBJECT = 0.05
_LOG_LINE = re.compile(
    r"^.{0,60}?(?:\d:\d\d:\d\d|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b).*", re.MULTILINE
)
_DIVIDERS = ("--", "-", "—")


class Recurring(NamedTuple):
    patterns: list[str]
    runs: list[str]
    keeps_quotes: bool


@dataclass
class _Sampled:
    own: str
    quoted: str
    repeats: int = 1


class _Use(NamedTuple):
    text: int
    clause: int
    name: list[str]  # the words that stand for the pattern's "*"


_Uses = dict[str, list[_Use]]


def find(texts: Iterable[str]) -> Recurring:
    sample = _sample(texts)
    keeps_quotes = _quotes_are_on_subject([(s.own, s.quoted) for s in sample if s.quoted])
    parts = [clauses(each.own) for each in sample]
    repeats = np.array([each.repeats for each in sample])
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
        choices = _choices(common, parts)
        idle = {
            k: uses for k, uses in idle.items() if not (k in choices or bodies.values_tell(uses))
        }
        # "However," recurs in any prose, and the lines of a log stand anywhere.
        beside = {key for key, uses in idle.items() if bodies.beside(uses) >= _BESIDE}
        sentences = {key for key in idle if _length(key) >= _LEAST_SENTENCE}
        if share > _LEAST_SHARES[0]:
            found, idle_runs = {key for key in idle if bodies.keeps_side(idle[key])}, {}
        else:
            found = beside | sentences
        if bodies.share({key: idle[key] for key in found}, idle_runs) < _DRESSED:
            found, idle_runs = found & beside & sentences, {}
            if bodies.share({key: idle[key] for key in found}, {}) < _WORTH_STRIPPING:
                break
        return Recurring(sorted(found), sorted(idle_runs), keeps_quotes)
    return Recurring([], [], keeps_quotes)


def _sample(texts: Iterable[str]) -> list[_Sampled]:
    """Some distinct texts, chosen by a hash, so that their order plays no part."""
    chosen: dict[int, _Sampled] = {}
    heap: list[int] = []
    characters, limit = 0, 2**32
    for text in texts:
        rank = zlib.crc32(text.encode(errors="surrogatepass"))
        if rank in chosen:
            chosen[rank].repeats += 1
        elif rank < limit and text.strip():
            own, quoted = (_ends(joined(text, spans)) for spans in layout(text)[:2])
            own = _LOG_LINE.sub("", own)
            chosen[rank] = _Sampled(own, quoted)
            heapq.heappush(heap, -rank)
            characters += len(own) + len(quoted)
            while len(heap) > _MOST_TEXTS or characters > _MOST_CHARACTERS:
                limit = -heapq.heappop(heap)
                dropped = chosen.pop(limit)
                characters -= len(dropped.own) + len(dropped.quoted)
    return [chosen[rank] for rank in sorted(chosen)]


def _ends(text: str) -> str:
    return f"{text[:_HEAD]}\n{text[-_TAIL:]}" if len(text) > _HEAD + _TAIL else text


def _pattern_uses(parts: list[list[Clause]]) -> _Uses:
    uses: _Uses = defaultdict(list)
    for text, each in enumerate(parts):
        for at in range(len(each)):
            for pattern, name in patterns(each, at):
                uses[pattern].append(_Use(text, at, name))

    def is_likely(pattern: str, each: list[_Use]) -> bool:
        # A "*" stands for one of many names. A few words in its place are a choice, and mean much.
        if each[0].name and len({tuple(use.name) for use in each}) < _FEWEST_TEXTS:
            return False
        neighbour = pattern.removeprefix("*\n").removesuffix("\n*")
        is_usual = 2 * len(each) >= len(uses.get(neighbour, ()))
        return is_usual and (_length(pattern) > 0 or neighbour in _DIVIDERS)

    return {k: v for k, v in uses.items() if len(v) >= _FEWEST_TEXTS and is_likely(k, v)}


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
        if len(uses) >= _FIXED * max(shorter[first], shorter[last]) and _length(first) > 1
    }


def _choices(common: _Uses, parts: list[list[Clause]]) -> set[str]:
    """Those of several that differ in one plain word: "Your lamp has shipped", and your chair."""
    by_frame = defaultdict(list)
    for key, uses in common.items():
        words, written = key.split(), parts[uses[0].text][uses[0].clause].words
        if len(words) == len(written) >= _LEAST_BODY and "*" not in words:
            for n in (n for n, word in enumerate(written) if word.islower()):
                by_frame[(*words[:n], "*", *words[n + 1 :])].append(key)
    return {key for keys in by_frame.values() if len(keys) >= _FEWEST_CHOICES for key in keys}


def _holders(uses: list[_Use]) -> list[int]:
    return list({use.text for use in uses})


def _length(key: str) -> float:
    """Its words, but for numbers, names and the single letters that sequences are made of."""
    return sum(
        0.5 if is_character(word) else len(word) > 1 and word[0].isalpha() for word in key.split()
    )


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
        self.phrases = "\n".join(
            parts[n][at].key for n, body in enumerate(self.bodies) for at in body
        )
        self.present = np.array([bool(body) for body in self.bodies])
        self.rows, self.holding = _weighted(" ".join(body.values()) for body in self.bodies)
        names = {(use.text, _joined(use.name)) for uses in common.values() for use in uses}
        self.naming = Counter(
            word for _, word in {(t, w) for t, name in names for w in tokenize(name)}
        )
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
        return {key: uses for key, uses in left.items() if not self._tells(key, _holders(uses))}

    def beside(self, uses: list[_Use]) -> float:
        """How often it stands before or after the whole body."""
        return sum(self._sides(uses))

    def keeps_side(self, uses: list[_Use]) -> bool:
        return max(self._sides(uses)) >= _ONE_SIDE

    def share(self, idle: _Uses, idle_runs: _Uses) -> float:
        """The mean share of a text's words that these cover."""
        covered = {place: self.parts[place[0]][place[1]].size for place in _places(idle)}
        for text, at in _places(idle_runs) - covered.keys():
            clause = self.parts[text][at]
            covered[text, at] = clause.size * (
                1 - len(_outside(clause, idle_runs)) / len(clause.words)
            )
        sizes = [sum(clause.size for clause in each) or 1 for each in self.parts]
        return sum(size / sizes[text] for (text, _), size in covered.items()) / len(sizes)

    def _sides(self, uses: list[_Use]) -> tuple[float, float]:
        places = [(use.clause, body) for use in uses if (body := self.bodies[use.text])]
        count = len(places) or 1
        before = sum(at < min(body) for at, body in places)
        return before / count, sum(at > max(body) for at, body in places) / count

    def _more_alone(self, uses: list[_Use], has_body: np.ndarray) -> float:
        """How much more often its texts lack a body than the other texts do."""
        holds = np.zeros(len(has_body), bool)
        holds[_holders(uses)] = True
        alone = self.repeats * ~has_body
        others = alone[~holds].sum() / self.repeats[~holds].sum() if not holds.all() else 1
        return alone[holds].sum() / self.repeats[holds].sum() - others

    def _tells(self, key: str, holders: list[int]) -> bool:
        """Whether bodies use all its words freely, or those that it stands beside are alike."""
        words = tokenize(_joined([word for word in key.split() if word not in "0*"]))
        elsewhere = min((self.holding[word] for word in words), default=0)
        if elsewhere >= len(holders) and " " in key:  # not counting itself, run into a body
            elsewhere -= self.phrases.count(key)
        return elsewhere >= len(holders) or self._alike([holders])

    def values_tell(self, uses: list[_Use]) -> bool:
        """Whether its names or numbers are the subject: "Trouble with Outlook", "Error 404"."""
        names = [word for use in uses for word in tokenize(_joined(use.name))]
        in_bodies = sum(2 * self.holding[word] > self.naming[word] + 1 for word in names)
        if in_bodies > _NAMES_IN_BODIES * len(names):
            return True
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
    return "".join(word if is_character(word) else f" {word} " for word in words)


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


def _quotes_are_on_subject(pairs: list[tuple[str, str]]) -> bool:
    """Whether texts are more like what they quote than like what the others quote."""
    if len(pairs) < _FEWEST_TEXTS:
        return False
    rows, _ = _weighted(itertools.chain.from_iterable(pairs))
    own, quoted = rows[::2], rows[1::2]
    chance = own.mean(axis=0) @ quoted.mean(axis=0)
    return bool(own.multiply(quoted).sum() / len(pairs) - chance > _ON_SUBJECT)
