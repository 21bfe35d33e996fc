"""Leave out of a text what rules know to be no subject matter, then what a collection repeats."""

import hashlib
import heapq
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass

from docrnn.cleaning import reports, threads
from docrnn.cleaning.clauses import WORD, Clause, Pattern, clauses, patterns, runs
from docrnn.cleaning.marks import Mark, Reason, Span, between, in_order, without

_MOST_TEXTS, _MOST_CHARACTERS = 2000, 600_000  # in the sample that is learned from
_SAMPLED, _LEARNED_FROM = 10_000, 1000  # characters from each end of a text, and of its own words
_LONGEST_SIGNATURE = 12  # clauses
_LISTED = 5  # texts


@dataclass(frozen=True)
class Cleaner:
    """Reads mail and reports for their subject matter. `Cleaner()` has the rules alone.

    What it learns it holds as digests, and no text.

    >>> Cleaner().strip("Hi Bo,\\nThe lift is stuck.\\n\\nThanks,\\nAnn\\n\\nBo wrote:\\n> Hello")
    'The lift is stuck.'
    """

    digests: frozenset[str] = frozenset()
    run_digests: frozenset[str] = frozenset()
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
        whole, long = (frozenset(map(_digest, keys)) for keys in find(sample, repeats))
        return cls(whole, long)

    @classmethod
    def none(cls) -> "Cleaner":
        """One that changes no text."""
        return cls(cleans=False)

    def __bool__(self) -> bool:
        return self.cleans

    def __or__(self, other: "Cleaner") -> "Cleaner":
        """What either leaves out."""
        return Cleaner(*(a | b for a, b in zip(astuple(self), astuple(other), strict=True)))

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
        unseen = set(self.digests | self.run_digests)
        for text in texts if unseen else ():
            threads.read(text, lambda own: self._repeated(own, unseen))
            if not unseen:
                break
        return Cleaner(self.digests - unseen, self.run_digests - unseen, self.cleans)

    def to_json(self) -> str:
        return json.dumps(vars(self), default=sorted)

    @classmethod
    def from_json(cls, saved: str) -> "Cleaner":
        fields = json.loads(saved)
        digests = frozenset(fields["digests"]), frozenset(fields["run_digests"])
        return cls(*digests, fields.get("cleans", fields.get("cuts_history")))

    def _repeated(self, text: str, unseen: set[str] | None = None) -> list[Mark]:
        """Mark the learned patterns, and take their digests out of `unseen`."""
        marks: list[Mark] = []
        parts, signature = clauses(text) if self.digests or self.run_digests else [], 0
        for at, clause in enumerate(parts):
            known = list(self._known(parts, at))
            if unseen:
                unseen.difference_update(_digest(each.key) for each in known)
            if any(each.key.endswith("\n*") for each in known):
                signature = _LONGEST_SIGNATURE
            elif not (known or clause.may_be_name):
                signature = 0
            spans = [(0, len(clause.words))] if signature > 0 else [each[1:3] for each in known]
            marks += [(*clause.span(*span), Reason.REPEATED) for span in spans]
            signature -= 1
        return marks

    def _known(self, parts: list[Clause], at: int) -> Iterator[Pattern]:
        yield from (each for each in patterns(parts, at) if _digest(each.key) in self.digests)
        if self.run_digests:
            yield from (each for each in runs(parts[at]) if _digest(each.key) in self.run_digests)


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
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=8).hexdigest()
