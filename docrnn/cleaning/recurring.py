"""Find which of a collection's recurring patterns say nothing of their texts' subjects.

A text's body is what is left of it without any recurring pattern. Boilerplate stands beside a
body, and the bodies that it stands beside are no more alike than any others. A frequent complaint
fails one test or the other.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from docrnn.cleaning.clauses import UNSPACED, Clause, Pattern, clauses, patterns, runs
from docrnn.tokenizer import tokenize

_FEWEST_TEXTS, _FEWEST_CHOICES = 5, 4
_LEAST_SHARES = (0.005, 0.015, 0.045, 0.135)  # of the texts: the first that leaves most a body
_PART_RARITY = 3  # part of a clause must be so much commoner, since no punctuation vouches for it
_LEAST_BODY, _LEAST_SENTENCE = 3, 4  # words
_BESIDE = 0.7  # how often boilerplate stands before or after all of the body
_MORE_ALONE, _FIXED = 0.1, 0.7
_ALIKE, _NOISE = 0.01, 0.2  # a mean product of bodies; two standard errors of one pair's
_NAMES_IN_BODIES = 0.3
_DRESSED = 0.03  # the share of the words below which only whole sentences count
_REAL_WORD = re.compile(rf"[{UNSPACED}] [{UNSPACED}]|[^\W\d]{{2}}\S*")  # notes and acids are none


class _Use(NamedTuple):
    text: int
    clause: int
    pattern: Pattern


_Uses = dict[str, list[_Use]]


def find(texts: list[str], repeats: list[int]) -> tuple[set[str], set[str]]:
    """Return the keys of the boilerplate: those that `patterns` gives, and those of `runs`.

    Args:
        repeats: How often each text occurs in the collection.
    """
    parts = list(map(clauses, texts))
    every_whole, every_run = _uses(parts, patterns), _fixed_runs(parts)
    for share in _LEAST_SHARES if every_whole or every_run else ():
        least = share * len(parts)
        whole = {
            key: uses
            for key, uses in every_whole.items()
            if len(uses) >= least * (_PART_RARITY if key[0] == "…" else 1)
            and 2 * len(uses) >= len(every_whole.get(key.strip("*\n"), ()))
        }
        long = {"~" + k: v for k, v in every_run.items() if len(v) >= least * _PART_RARITY}
        bodies = _Bodies(parts, repeats, whole, long)
        if bodies.present.mean() >= 0.5:  # else they are logs, or few things said many times
            found = bodies.idle(whole | long)
            return found - long.keys(), {key[1:] for key in found & long.keys()}
    return set(), set()


def _uses(parts: list[list[Clause]], of: Callable[[list[Clause], int], Iterable[Pattern]]) -> _Uses:
    """The patterns that recur, each with its last use in every text that holds it."""
    uses: dict[str, dict[int, _Use]] = defaultdict(dict)
    for text, each in enumerate(parts):
        for at in range(len(each)):
            for pattern in of(each, at):
                uses[pattern.key][text] = _Use(text, at, pattern)
    common = {k: list(v.values()) for k, v in uses.items() if len(v) >= _FEWEST_TEXTS}
    # A "*" stands for one of many names. A few words in its place are a choice, and mean much.
    return {
        key: each
        for key, each in common.items()
        if _REAL_WORD.search(key)
        and ("*" not in key or len({tuple(use.pattern.name) for use in each}) >= _FEWEST_TEXTS)
    }


def _fixed_runs(parts: list[list[Clause]]) -> _Uses:
    """A run that is much rarer than its neighbour has reached into the sender's own words."""
    common, most = _uses(parts, lambda each, at: runs(each[at])), Counter[str]()
    overlaps = {key: (key.partition(" ")[2], key.rpartition(" ")[0]) for key in common}
    for key, uses in common.items():
        for words in overlaps[key]:
            most[words] = max(most[words], len(uses))
    return {
        k: v
        for k, v in common.items()
        if len(v) >= _FIXED * max(map(most.__getitem__, overlaps[k]))
    }


class _Bodies:
    def __init__(
        self, parts: list[list[Clause]], repeats: list[int], whole: _Uses, long: _Uses
    ) -> None:
        self.parts, self.repeats = parts, np.array(repeats)
        self.bodies = [self._body(each, whole, long) for each in parts]
        self.present = np.array([bool(body) for body in self.bodies])
        held = [set(_tokens(word for _, word in body)) for body in self.bodies]
        self.holding = Counter(itertools.chain.from_iterable(held))
        column = {word: n for n, word in enumerate(self.holding)}
        columns = np.array([column[word] for words in held for word in words], int)
        rows = np.repeat(np.arange(len(held)), list(map(len, held)))
        weights = 1 + np.log(len(held) / np.array(list(self.holding.values()))[columns])
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        self.rows = sparse.csr_array((weights, (rows, columns)), (len(held), len(column)))
        self.mean = self.rows.sum(axis=0) / max(1, self.present.sum())

    @staticmethod
    def _body(parts: list[Clause], whole: _Uses, long: _Uses) -> list[tuple[tuple[int, int], str]]:
        """Its words, each with its place: the clause, and the position in it."""
        body = []
        for at, clause in enumerate(parts):
            known = [each for each in patterns(parts, at) if each.key in whole]
            known += [each for each in runs(clause) if "~" + each.key in long] if long else []
            left = set(range(len(clause.words))).difference(*(range(*e[1:3]) for e in known))
            if (
                len(left) * clause.size >= _LEAST_BODY * len(clause.words)
                and not clause.may_be_name
            ):
                body += [((at, n), clause.words[n]) for n in sorted(left)]
        return body

    def idle(self, common: _Uses) -> set[str]:
        left = {
            key: common[key] for key in common.keys() - self._subjects(common) - _choices(common)
        }
        found = {k for k, v in left.items() if self._is_beside(v) and not self._tells(k, v)}
        covered = {
            (u.text, u.clause, n) for k in found for u in left[k] for n in range(*u.pattern[1:3])
        }
        if len(covered) >= _DRESSED * sum(len(c.words) for each in self.parts for c in each):
            return found
        # Where little recurs, a short phrase such as "Highly recommended" is part of the prose.
        return {k for k in found if k[0] != "~" and len(_REAL_WORD.findall(k)) >= _LEAST_SENTENCE}

    def _subjects(self, common: _Uses) -> set[str]:
        """Those whose texts lack a body more often than the others do: they are the body."""
        left = {key: [use.text for use in uses] for key, uses in common.items()}
        lacks = self.repeats * ~self.present
        while left:
            more, lacking, count = {}, lacks.sum(), self.repeats.sum()
            for key, texts in left.items():
                alone, held = lacks[texts].sum(), self.repeats[texts].sum()
                more[key] = alone / held - (
                    (lacking - alone) / (count - held) if held < count else 1
                )
            if (most := max(more.values())) < _MORE_ALONE:
                break
            # A complaint's texts then no longer speak for the greetings that they hold.
            for key in [key for key in left if more[key] >= max(_MORE_ALONE, most / 2)]:
                lacks[left.pop(key)] *= key[0] == "…"
        return common.keys() - left.keys()

    def _is_beside(self, uses: list[_Use]) -> bool:
        inside = [
            body[0][0] < (use.clause, use.pattern.first) < body[-1][0]
            for use in uses
            if (body := self.bodies[use.text])
        ]
        return sum(inside) <= (1 - _BESIDE) * len(inside)

    def _tells(self, key: str, uses: list[_Use]) -> bool:
        """Whether bodies use its words or names freely, or it goes with bodies that are alike."""
        words = _tokens(word for word in key.strip("~…").split() if word not in "0*")
        if min((self.holding[word] for word in words), default=0) >= len(uses):
            return True
        names = Counter(word for use in uses for word in _tokens(use.pattern.name))
        if sum(n for word, n in names.items() if self.holding[word] >= n) > (
            _NAMES_IN_BODIES * names.total()
        ):
            return True
        by_value = defaultdict(list)  # "Trouble with Outlook", "Error 404"
        for text, at, pattern in uses:
            by_value[tuple(self.parts[text][at].words[slice(*pattern[1:3])])].append(text)
        return self._alike([[use.text for use in uses]]) or self._alike(by_value.values())

    def _alike(self, groups: Iterable[list[int]]) -> bool:
        """Whether the mean product of two centred bodies of one group is above chance."""
        held = [[text for text in group if self.present[text]] for group in groups]
        counts = np.array(list(map(len, held)))
        if not (pairs := counts @ (counts - 1)):
            return False
        texts, starts = list(itertools.chain.from_iterable(held)), np.append(0, counts.cumsum())
        members = sparse.csr_array(
            (np.ones(len(texts)), texts, starts), (len(held), len(self.parts))
        )
        sums = members @ self.rows
        products = np.sum(sums.data**2) - len(texts) - 2 * (counts - 1) @ (sums @ self.mean)
        return products / pairs + self.mean @ self.mean > _ALIKE + _NOISE / pairs**0.5


def _choices(common: _Uses) -> set[str]:
    """Those of several that differ in one word: "Your lamp has shipped", and your chair."""
    by_frame = defaultdict(list)
    for key in common:
        words = key.split(" ")
        if ": " in key:
            by_frame[key.partition(": ")[0]].append(key)
        elif len(words) >= _LEAST_BODY and not ("*" in key or key[0] == "~"):
            for n in range(len(words)):
                by_frame[" ".join([*words[:n], "*", *words[n + 1 :]])].append(key)
    return {key for keys in by_frame.values() if len(keys) >= _FEWEST_CHOICES for key in keys}


def _tokens(words: Iterable[str]) -> list[str]:
    return tokenize(re.sub(f" (?=[{UNSPACED}])", "", " ".join(words)))
