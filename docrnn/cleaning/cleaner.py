"""Leave out of a text what rules know to be no subject matter, then what a collection repeats."""

import hashlib
import heapq
import itertools
import json
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from docrnn.cleaning import replies, reports
from docrnn.cleaning.marks import Mark, between, in_order, without
from docrnn.cleaning.patterns import WORD, patterns

_MOST_TEXTS, _MOST_CHARACTERS = 2000, 600_000  # in the sample that is learned from
_SAMPLED, _LEARNED_FROM = 10_000, 1000  # characters from each end of a text, and of its own words
_LISTED = 5  # texts


@dataclass(frozen=True)
class Cleaner:
    """Reads mail and reports for their subject matter. `Cleaner()` has the rules alone.

    What it learns it holds as digests, and no text.

    >>> Cleaner().strip("Hi Bo,\\nThe lift is stuck.\\n\\nThanks,\\nAnn\\n\\nBo wrote:\\n> Hello")
    'The lift is stuck.'
    """

    digests: frozenset[str] = frozenset()
    cleans: bool = True

    @classmethod
    def learn(cls, texts: Iterable[str]) -> "Cleaner":
        """Read the texts once, and learn what they repeat from a sample of a fixed size."""
        from docrnn.cleaning.recurring import find  # a search strips, and need not load SciPy

        rng, ends = random.Random(0), (_ends(text, _SAMPLED) for text in texts)
        sample = heapq.nsmallest(_MOST_TEXTS, ends, key=lambda _: rng.random())
        own, characters = [], 0
        for text in sample:  # what a log repeats is its subject
            own.append(_ends(reports.LOGGED.sub("", cls().strip(text)), _LEARNED_FROM))
            if (characters := characters + len(own[-1])) > _MOST_CHARACTERS:
                break
        return cls(frozenset(map(_digest, find(own)))).limited_to(sample)

    @classmethod
    def none(cls) -> "Cleaner":
        """One that changes no text."""
        return cls(cleans=False)

    def __or__(self, other: "Cleaner") -> "Cleaner":
        """What either leaves out."""
        return Cleaner(self.digests | other.digests, self.cleans or other.cleans)

    def set_aside(self, text: str) -> list[Mark]:
        """(start, end, reason) for each stretch that is left out, in order. Some word is left."""
        marks = [*replies.read(text, self._repeated), *reports.markup(text)] if self.cleans else []
        has_words = any(WORD.search(text, *span) for span in between(marks, len(text)))
        return in_order(marks) if has_words else []

    def kept(self, text: str) -> list[tuple[int, int]]:
        return between(self.set_aside(text), len(text))

    def strip(self, text: str) -> str:
        """The text without what is set aside."""
        return without(text, marks) if (marks := self.set_aside(text)) else text

    def pieces(self, texts: Iterable[str]) -> list[tuple[str, int]]:
        """The greetings, signatures and boilerplate that these texts share, commonest first."""
        listed, counts = ("greeting", "signature", "footer", "boilerplate"), Counter[str]()
        for text in texts:
            found = (text[a:b] for a, b, why in self.set_aside(text) if why in listed)
            lines = (" ".join(line.split()) for each in found for line in each.splitlines())
            counts.update(dict.fromkeys(filter(WORD.search, lines), 1))
        return [(piece, count) for piece, count in counts.most_common() if count >= _LISTED]

    def limited_to(self, texts: Iterable[str]) -> "Cleaner":
        """Forget what none of these texts holds. They are cleaned as before."""
        unseen = set(self.digests)
        for text in itertools.takewhile(lambda _: unseen, texts):
            replies.read(text, lambda own: self._repeated(own, unseen))
        return Cleaner(self.digests - unseen, self.cleans)

    def to_json(self) -> str:
        return json.dumps({"digests": sorted(self.digests), "cleans": self.cleans})

    @classmethod
    def from_json(cls, saved: str) -> "Cleaner":
        fields = json.loads(saved)
        return cls(frozenset(fields["digests"]), fields["cleans"])

    def _repeated(self, text: str, unseen: set[str] | None = None) -> list[Mark]:
        """Mark the learned patterns, and take their digests out of `unseen`."""
        fitting = [(_digest(key), a, b) for key, a, b, _ in patterns(text)] if self.digests else []
        if unseen:
            unseen.difference_update(digest for digest, *_ in fitting)
        return [(a, b, "boilerplate") for digest, a, b in fitting if digest in self.digests]


def _ends(text: str, length: int) -> str:
    return f"{text[:length]}\n{text[-length:]}" if len(text) > 2 * length else text


def _digest(key: str) -> str:
    data = key.lstrip("~").encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=8).hexdigest()
