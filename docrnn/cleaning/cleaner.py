"""Leave out of a text what rules know to be no subject matter, then what a collection repeats."""

import functools
import hashlib
import heapq
import itertools
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from docrnn.cleaning import reports, threads
from docrnn.cleaning.marks import Mark, Reason, Span, between, in_order, without
from docrnn.cleaning.patterns import WORD, Pattern, patterns, runs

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

        sample, repeats, characters = [], [], 0
        for text, count in _sample(texts):
            sample.append(_ends(reports.without_log_lines(cls().strip(text)), _LEARNED_FROM))
            repeats.append(count)
            if (characters := characters + len(sample[-1])) > _MOST_CHARACTERS:
                break
        return cls(frozenset(map(_digest, find(sample, repeats))))

    @classmethod
    def none(cls) -> "Cleaner":
        """One that changes no text."""
        return cls(cleans=False)

    def __bool__(self) -> bool:
        return self.cleans

    def __or__(self, other: "Cleaner") -> "Cleaner":
        """What either leaves out."""
        return Cleaner(self.digests | other.digests, self.cleans or other.cleans)

    def set_aside(self, text: str) -> list[Mark]:
        """(start, end, reason) for each stretch that is left out, in order. Some word is left."""
        if not self.cleans:
            return []
        marks = in_order(threads.read(text, self._repeated) + reports.markup(text))
        has_words = any(WORD.search(text, *span) for span in between(marks, len(text)))
        return marks if has_words else []

    def kept(self, text: str) -> list[Span]:
        return between(self.set_aside(text), len(text))

    def strip(self, text: str) -> str:
        """The text without what is set aside."""
        return without(text, marks) if (marks := self.set_aside(text)) else text

    def pieces(self, texts: Iterable[str]) -> list[tuple[str, int]]:
        """The greetings, signatures and boilerplate that these texts share, commonest first."""
        listed = (Reason.GREETING, Reason.SIGNATURE, Reason.FOOTER, Reason.REPEATED)
        counts = Counter[str]()
        for text in texts:
            found = (text[a:b] for a, b, why in self.set_aside(text) if why in listed)
            lines = (" ".join(line.split()) for each in found for line in each.splitlines())
            counts.update(dict.fromkeys(filter(WORD.search, lines), 1))
        return [(piece, count) for piece, count in counts.most_common() if count >= _LISTED]

    def limited_to(self, texts: Iterable[str]) -> "Cleaner":
        """Forget what none of these texts holds. They are cleaned as before."""
        unseen = set(self.digests)
        for text in itertools.takewhile(lambda _: unseen, texts):
            threads.read(text, lambda own: self._repeated(own, unseen))
        return Cleaner(self.digests - unseen, self.cleans)

    def to_json(self) -> str:
        return json.dumps({"digests": sorted(self.digests), "cleans": self.cleans})

    @classmethod
    def from_json(cls, saved: str) -> "Cleaner":
        """Read what `to_json` gives, or gave when runs had a list of their own."""
        fields = json.loads(saved)
        digests = [*fields["digests"], *("~" + each for each in fields.get("run_digests", ()))]
        return cls(frozenset(digests), fields.get("cleans", fields.get("cuts_history")))

    @functools.cached_property
    def _finders(self) -> set[Callable[[str], Iterable[Pattern]]]:
        return {runs if digest[0] == "~" else patterns for digest in self.digests}

    def _repeated(self, text: str, unseen: set[str] | None = None) -> list[Mark]:
        """Mark the learned patterns, and take their digests out of `unseen`."""
        found = [
            each for of in self._finders for each in of(text) if _digest(each.key) in self.digests
        ]
        if unseen:
            unseen.difference_update(_digest(each.key) for each in found)
        return [(each.start, each.end, Reason.REPEATED) for each in found]


def _sample(texts: Iterable[str]) -> list[tuple[str, int]]:
    """Some distinct texts and their counts, chosen by a hash, so that their order plays no part."""
    chosen: dict[int, tuple[str, int]] = {}
    heap: list[int] = []
    for text in texts:
        if (rank := zlib.crc32(text.encode(errors="surrogatepass"))) not in chosen:
            heapq.heappush(heap, -rank)
        chosen[rank] = _ends(text, _SAMPLED), chosen.get(rank, ("", 0))[1] + 1
        if len(heap) > _MOST_TEXTS:
            del chosen[-heapq.heappop(heap)]
    return [chosen[rank] for rank in sorted(chosen)]


def _ends(text: str, length: int) -> str:
    return f"{text[:length]}\n{text[-length:]}" if len(text) > 2 * length else text


def _digest(key: str) -> str:
    """A run's digest keeps its "~", so that texts are cut into runs only if one is known."""
    data = key.lstrip("~").encode(errors="surrogatepass")
    return "~" * (key[0] == "~") + hashlib.blake2b(data, digest_size=8).hexdigest()
