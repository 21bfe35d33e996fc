"""Test whether a recurring clause tells anything of the texts that hold it.

A text's body is what is left of it without any recurring clause. Cleaner stands beside a body,
and the bodies that it stands beside are no more alike than any others. A frequent complaint fails
one test or the other.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from docrnn.cleaning.clauses import RUN, Clause, is_character, runs
from docrnn.tokenizer import tokenize

LEAST_BODY = 3  # words in a row
_MORE_ALONE = 0.1
_ALIKE, _NOISE = 0.01, 0.2  # a mean product of bodies; two standard errors of one pair's
_NAMES_IN_BODIES = 0.3


class Use(NamedTuple):
    text: int
    clause: int
    name: list[str]  # the words that stand for the pattern's "*"


Uses = dict[str, list[Use]]


def holders(uses: list[Use]) -> list[int]:
    return list({use.text for use in uses})


class Bodies:
    """What each text says besides its recurring clauses."""

    def __init__(
        self, parts: list[list[Clause]], repeats: np.ndarray, common: Uses, common_runs: Uses
    ) -> None:
        self.parts, self.repeats = parts, repeats
        whole, partly = places(common), places(common_runs)
        self.bodies: list[dict[int, str]] = [{} for _ in parts]
        for text, each in enumerate(parts):
            for at, clause in enumerate(each):
                if (text, at) in whole or clause.size < LEAST_BODY or clause.may_be_name:
                    continue
                left = _outside(clause, common_runs) if (text, at) in partly else clause.words
                if len(left) * clause.size >= LEAST_BODY * len(clause.words):
                    self.bodies[text][at] = _joined(left)
        self.phrases = "\n".join(
            parts[n][at].key for n, body in enumerate(self.bodies) for at in body
        )
        self.present = np.array([bool(body) for body in self.bodies])
        self.rows, self.holding = weighted(" ".join(body.values()) for body in self.bodies)
        names = {(use.text, _joined(use.name)) for uses in common.values() for use in uses}
        self.naming = Counter(
            word for _, word in {(t, w) for t, name in names for w in tokenize(name)}
        )
        self.mean = np.asarray(self.rows.sum(axis=0)) / max(1, self.present.sum())
        self.toward_mean = self.rows @ self.mean

    def idle(self, common: Uses) -> Uses:
        """Those that tell nothing of their texts."""
        left, has_body = dict(common), self.present.copy()
        # A complaint is the body of its texts, which then no longer speak for their greetings.
        while left:
            alone = {key: self._more_alone(uses, has_body) for key, uses in left.items()}
            most = max(alone.values())
            if most < _MORE_ALONE:
                break
            for key in [key for key in left if alone[key] >= max(_MORE_ALONE, most / 2)]:
                has_body[holders(left.pop(key))] = True
        return {key: uses for key, uses in left.items() if not self._tells(key, holders(uses))}

    def share(self, idle: Uses, idle_runs: Uses) -> float:
        """The mean share of a text's words that these cover."""
        covered = {place: self.parts[place[0]][place[1]].size for place in places(idle)}
        for text, at in places(idle_runs) - covered.keys():
            clause = self.parts[text][at]
            covered[text, at] = clause.size * (
                1 - len(_outside(clause, idle_runs)) / len(clause.words)
            )
        sizes = [sum(clause.size for clause in each) or 1 for each in self.parts]
        return sum(size / sizes[text] for (text, _), size in covered.items()) / len(sizes)

    def sides(self, uses: list[Use]) -> tuple[float, float]:
        """How often it stands before the whole body, and how often after."""
        beside = [(use.clause, body) for use in uses if (body := self.bodies[use.text])]
        count = len(beside) or 1
        before = sum(at < min(body) for at, body in beside)
        return before / count, sum(at > max(body) for at, body in beside) / count

    def _more_alone(self, uses: list[Use], has_body: np.ndarray) -> float:
        """How much more often its texts lack a body than the other texts do."""
        holds = np.zeros(len(has_body), bool)
        holds[holders(uses)] = True
        alone = self.repeats * ~has_body
        others = alone[~holds].sum() / self.repeats[~holds].sum() if not holds.all() else 1
        return alone[holds].sum() / self.repeats[holds].sum() - others

    def _tells(self, key: str, held_by: list[int]) -> bool:
        """Whether bodies use all its words freely, or those that it stands beside are alike."""
        key = key.strip("…")
        words = tokenize(_joined([word for word in key.split() if word not in "0*"]))
        elsewhere = min((self.holding[word] for word in words), default=0)
        if elsewhere >= len(held_by) and " " in key:  # not counting itself, run into a body
            elsewhere -= self.phrases.count(key)
        return elsewhere >= len(held_by) or self._alike([held_by])

    def values_tell(self, uses: list[Use]) -> bool:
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
        held = [[text for text in group if self.present[text]] for group in groups]
        counts = np.array(list(map(len, held)))
        if not (pairs := counts @ (counts - 1)):
            return False
        shape, starts = (len(held), len(self.parts)), np.append(0, counts.cumsum())
        texts = list(itertools.chain.from_iterable(held))
        members = sparse.csr_array((np.ones(len(texts)), texts, starts), shape)
        products = np.sum((members @ self.rows).data ** 2) - len(texts)
        centred = (products - 2 * (counts - 1) @ (members @ self.toward_mean)) / pairs
        return centred + self.mean @ self.mean > _ALIKE + _NOISE / pairs**0.5


def places(uses: Uses) -> set[tuple[int, int]]:
    return {(use.text, use.clause) for each in uses.values() for use in each}


def _outside(clause: Clause, common_runs: Uses) -> list[str]:
    starts = [n for n, run in enumerate(runs(clause.words)) if run in common_runs]
    inside = {n + step for n in starts for step in range(RUN)}
    return [word for n, word in enumerate(clause.words) if n not in inside]


def _joined(words: list[str]) -> str:
    return "".join(word if is_character(word) else f" {word} " for word in words)


def weighted(texts: Iterable[str]) -> tuple[sparse.csr_array, Counter[str]]:
    """(texts, words) of idf, in rows of length 1 or 0; and how many texts hold each word."""
    held = [list(dict.fromkeys(tokenize(text))) for text in texts]
    holding = Counter(itertools.chain.from_iterable(held))
    column = {word: n for n, word in enumerate(holding)}
    columns = np.array([column[word] for words in held for word in words], int)
    rows = np.repeat(np.arange(len(held)), list(map(len, held)))
    weights = 1 + np.log(len(held) / np.array(list(holding.values()))[columns])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return sparse.csr_array((weights, (rows, columns)), (len(held), len(column))), holding
