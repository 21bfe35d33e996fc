"""Find which of a collection's recurring patterns say nothing of their texts' subjects.

A text's body is what is left of it without any recurring pattern. Boilerplate stands beside a
body, and the bodies that it stands beside are no more alike than any others. A frequent complaint
fails one test or the other.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable

import numpy as np
from scipy import sparse

from docrnn.cleaning.marks import Mark, Reason, between, in_order
from docrnn.cleaning.patterns import UNSPACED, Pattern, clauses, patterns, runs
from docrnn.tokenizer import tokenize

_FEWEST_TEXTS, _FEWEST_CHOICES = 5, 4
_LEAST_SHARES = (0.005, 0.015, 0.045, 0.135)  # of the texts: the first that leaves most a body
_PART_RARITY = 3  # part of a clause must be so much commoner, since no punctuation vouches for it
_LEAST_BODY, _LEAST_SENTENCE = 3, 4  # words
_INSIDE, _MORE_ALONE, _FIXED, _NAMES_IN_BODIES = 0.3, 0.1, 0.7, 0.3  # shares of a pattern's uses
_ALIKE, _NOISE = 0.01, 0.2  # a mean product of bodies; two standard errors of one pair's
_DRESSED = 0.03  # the share of the text below which only whole sentences count
_REAL_WORD = re.compile(rf"[{UNSPACED}] [{UNSPACED}]|[^\W\d]{{2}}\S*")  # notes and acids are none

_Uses = dict[str, dict[int, Pattern]]  # by key, then by the number of the text


def find(texts: list[str], repeats: list[int]) -> set[str]:
    """Return the keys of the boilerplate. `repeats` is how often the collection has each text."""
    fitting = [[*patterns(text), *runs(text)] for text in texts]
    every = _recurring(fitting)
    for share in _LEAST_SHARES if every else ():
        least = share * len(texts)
        common = {
            k: v for k, v in every.items() if len(v) >= least * _PART_RARITY ** (k[0] in "…~")
        }
        if (bodies := _Bodies(texts, _marks(fitting, common))).present.mean() >= 0.5:
            break
    else:
        return set()  # they are logs, or few things said many times
    keys = common.keys() - _subjects(common, bodies.present, np.array(repeats)) - _choices(common)
    found = {key for key in keys if not bodies.tells(key, common[key])}
    covered = sum(end - start for each in _marks(fitting, found) for start, end, _ in each)
    if covered >= _DRESSED * sum(map(len, texts)):
        return found
    # Where little recurs, a short phrase such as "Highly recommended" is part of the prose.
    return {k for k in found if k[0] != "~" and len(_REAL_WORD.findall(k)) >= _LEAST_SENTENCE}


def _recurring(fitting: list[list[Pattern]]) -> _Uses:
    uses: _Uses = defaultdict(dict)
    for number, of_text in enumerate(fitting):
        for pattern in of_text:
            uses[pattern.key][number] = pattern
    uses = {k: v for k, v in uses.items() if len(v) >= _FEWEST_TEXTS and _REAL_WORD.search(k)}
    # A run that is much rarer than its neighbour has reached into the sender's own words.
    overlaps = {k: (k.partition(" ")[2], k[1:].rpartition(" ")[0]) for k in uses if k[0] == "~"}
    most = {
        w: len(uses[k]) for k in sorted(overlaps, key=lambda k: len(uses[k])) for w in overlaps[k]
    }
    return {
        key: each
        for key, each in uses.items()
        if all(len(each) >= _FIXED * most[words] for words in overlaps.get(key, ()))
        # A "*" stands for one of many names. A few words in its place are a choice, and mean much.
        and ("*" not in key or len({use.name for use in each.values()}) >= _FEWEST_TEXTS)
        and 2 * len(each) >= len(uses.get(key.strip("*\n"), ()))
    }


def _marks(fitting: list[list[Pattern]], keys: Container[str]) -> list[list[Mark]]:
    return [
        in_order((p.start, p.end, Reason.REPEATED) for p in each if p.key in keys)
        for each in fitting
    ]


def _subjects(common: _Uses, has_body: np.ndarray, repeats: np.ndarray) -> set[str]:
    """Those whose texts lack a body more often than the others do: they are the body."""
    left, lacks = {key: list(uses) for key, uses in common.items()}, repeats * ~has_body
    while left:
        alone, held = (np.array([of[n].sum() for n in left.values()]) for of in (lacks, repeats))
        others = repeats.sum() - held
        more = alone / held - np.where(others, (lacks.sum() - alone) / others.clip(1), 1)
        if more.max() < _MORE_ALONE:
            break
        # A complaint's texts then no longer speak for the greetings that they hold.
        for key in itertools.compress(list(left), more >= max(_MORE_ALONE, more.max() / 2)):
            lacks[left.pop(key)] *= key[0] == "…"
    return common.keys() - left.keys()


def _choices(keys: Iterable[str]) -> set[str]:
    """Those of several that differ in one word: "Your lamp has shipped", and your chair."""
    by_frame = defaultdict(list)
    for key in keys:
        if ": " in key:
            by_frame[key.partition(": ")[0]].append(key)
        elif len(words := key.split(" ")) >= _LEAST_BODY and not ("*" in key or key[0] == "~"):
            for n in range(len(words)):
                by_frame[" ".join([*words[:n], "*", *words[n + 1 :]])].append(key)
    return {key for keys in by_frame.values() if len(keys) >= _FEWEST_CHOICES for key in keys}


class _Bodies:
    def __init__(self, texts: list[str], recurring: list[list[Mark]]) -> None:
        self.texts, self.starts, held = texts, [], []
        for text, marks in zip(texts, recurring, strict=True):
            left = ((a, each) for a, b in between(marks, len(text)) for each in clauses(text[a:b]))
            body = {a + c.start: c for a, c in left if c.size >= _LEAST_BODY and not c.may_be_name}
            self.starts.append(list(body))
            held.append(set(_tokens(word for each in body.values() for word in each.words)))
        self.present = np.array(list(map(bool, self.starts)))
        self.holding = Counter(itertools.chain.from_iterable(held))
        column = {word: n for n, word in enumerate(self.holding)}
        columns = np.array([column[word] for words in held for word in words], int)
        rows = np.repeat(np.arange(len(held)), list(map(len, held)))
        weights = 1 + np.log(len(held) / np.array(list(self.holding.values()))[columns])
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        self.rows = sparse.csr_array((weights, (rows, columns)), (len(held), len(column)))
        self.mean = self.rows.sum(axis=0) / max(1, self.present.sum())

    def tells(self, key: str, uses: dict[int, Pattern]) -> bool:
        """Whether it stands inside bodies, shares their words, or goes with ones that are alike."""
        beside = {n: use for n, use in uses.items() if self.present[n]}
        inside = sum(
            self.starts[n][0] < use.start < self.starts[n][-1] for n, use in beside.items()
        )
        words = _tokens(word for word in key.strip("~…").split() if word not in "0*")
        names = Counter(word for use in uses.values() for word in _tokens(use.name))
        known_names = sum(count for word, count in names.items() if self.holding[word] >= count)
        by_value = defaultdict(list)  # "Trouble with Outlook", "Error 404"
        for n, use in beside.items():
            by_value[self.texts[n][use.start : use.end].strip()].append(n)
        return (
            inside > _INSIDE * len(beside)
            or min((self.holding[word] for word in words), default=0) >= len(uses)
            or known_names > _NAMES_IN_BODIES * names.total()
            or self._alike([list(beside)])
            or self._alike(list(by_value.values()))
        )

    def _alike(self, groups: list[list[int]]) -> bool:
        """Whether the mean product of two centred bodies of one group is above chance."""
        counts = np.array(list(map(len, groups)), int)
        if not (pairs := counts @ (counts - 1)):
            return False
        members = np.ones(counts.sum()), np.concatenate(groups), np.append(0, counts.cumsum())
        sums = sparse.csr_array(members, (len(groups), len(self.texts))) @ self.rows
        products = np.sum(sums.data**2) - counts.sum() - 2 * (counts - 1) @ (sums @ self.mean)
        return products / pairs + self.mean @ self.mean > _ALIKE + _NOISE / pairs**0.5


def _tokens(words: Iterable[str]) -> list[str]:
    return tokenize(re.sub(f" (?=[{UNSPACED}])", "", " ".join(words)))
