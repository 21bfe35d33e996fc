"""Leave out of a text what a collection repeats around its subjects, and what it quotes."""

import functools
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import astuple, dataclass
from enum import Enum

from docrnn.cleaning.clauses import (
    RUN,
    WORD,
    Clause,
    clauses,
    cut_at_edges,
    folded,
    patterns,
    runs,
    shapes,
)
from docrnn.cleaning.quotes import Span, joined, layout

_VERSION = 1
_LEAST_PHRASE, _LONGEST_TAIL = 4, 12  # words
_LONGEST_SIGNATURE = 12  # clauses
_LISTED = 5  # texts


class Kind(Enum):
    OWN = "the text's own words"
    STOCK = "boilerplate"
    SIGNATURE = "a name, or what stands under one"


@dataclass(frozen=True)
class Cleaner:
    """A collection's greetings, signatures and footers.

    It holds digests of them and no text, so a removed document cannot be read from it.
    """

    digests: frozenset[str] = frozenset()
    run_digests: frozenset[str] = frozenset()
    has_edges: bool = False
    cuts_history: bool = False
    cuts_quotes: bool = False

    @classmethod
    def learn(cls, texts: Iterable[str]) -> "Cleaner":
        """Read the texts once, and learn from a sample of a fixed size."""
        from docrnn.cleaning.recurring import find  # a search strips, and need not load SciPy

        found = find(texts)
        digests, run_digests = (frozenset(map(_digest, keys)) for keys in found[:2])
        has_edges = any("…" in key for key in found.patterns)
        return cls(digests, run_digests, has_edges, True, not found.keeps_quotes)

    @classmethod
    def none(cls) -> "Cleaner":
        """One that changes no text."""
        return cls()

    def __bool__(self) -> bool:
        """Whether it was learned, though it may have found nothing."""
        return self.cuts_history

    def __or__(self, other: "Cleaner") -> "Cleaner":
        """What either leaves out."""
        return Cleaner(*(a | b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def strip(self, text: str) -> str:
        """Return a text without its boilerplate and quoted history: the spans of `kept`."""
        spans = self.kept(text)
        if spans == [(0, len(text))]:
            return text
        pieces = (text[start:end] for start, end in spans)
        return "".join(each if each[-1].isspace() else each + " " for each in pieces).strip()

    def kept(self, text: str) -> list[Span]:
        """The spans of the text's own words; or else of what it quotes; or else all of it."""
        if self:
            own, quoted, history = layout(text)
            if own and quoted and not self.cuts_quotes:
                own = [(0, max(own[-1][1], quoted[-1][1]))]
            for part in (own, quoted, history):
                spans = [span for start, end in part for span in self._own(text, start, end)]
                if any(WORD.search(text, *span) for span in spans):
                    return spans
        return [(0, len(text))]

    def marked(self, text: str) -> list[tuple[Clause, Kind]]:
        """Cut a text into clauses, and say what each is. Their texts add up to the text."""
        parts = [part for clause in clauses(text) for part in self._tail_apart(clause)]
        edges: Container[int] = ()
        if self.has_edges:
            parts, edges = cut_at_edges(parts, self._knows, functools.partial(self._fits, parts))
        found, signature = [], 0
        for at, clause in enumerate(parts):
            fits = self._fits(parts, at)
            if signature and (clause.may_be_name or fits or not clause.words):
                signature -= 1
                found.append((clause, Kind.SIGNATURE))
            elif any(key.endswith("\n*") for key in fits) and not parts[at - 1].is_label:
                signature = _LONGEST_SIGNATURE
                found.append((clause, Kind.SIGNATURE))
            elif fits or at in edges:
                found.append((clause, Kind.STOCK))
            else:
                signature = 0
                found += self._runs_apart(clause)
        return found

    def pieces(self, texts: Iterable[str]) -> list[tuple[str, int]]:
        """The boilerplate in these texts, as first written, with how many hold it: commonest first.

        Names and the like, which few texts share, are not listed.
        """
        counts, written = Counter[str](), dict[str, str]()
        for text in texts if self.digests or self.run_digests else ():
            found = {
                clause.key: clause.text
                for clause, kind in self.marked(joined(text, layout(text).own))
                if kind is not Kind.OWN and clause.words
            }
            counts.update(found.keys())
            for key, piece in found.items():
                written.setdefault(key, " ".join(piece.split()))
        return [(written[key], count) for key, count in counts.most_common() if count >= _LISTED]

    def to_json(self) -> str:
        fields = {k: v if isinstance(v, bool) else sorted(v) for k, v in vars(self).items()}
        return json.dumps({"version": _VERSION} | fields)

    @classmethod
    def from_json(cls, saved: str) -> "Cleaner":
        fields = json.loads(saved)
        if (version := fields.pop("version")) != _VERSION:
            raise ValueError(
                f"The file's boilerplate has version {version}, and this docrnn reads version "
                f"{_VERSION}. Upgrade docrnn."
            )
        return cls(**fields | {key: frozenset(fields[key]) for key in ("digests", "run_digests")})

    def _own(self, text: str, start: int, end: int) -> list[Span]:
        if not (self.digests or self.run_digests):
            return [(start, end)] if start < end else []
        spans = []
        for is_own, group in itertools.groupby(self.marked(text[start:end]), _is_own):
            end = start + sum(len(clause.text) for clause, _ in group)
            if is_own:
                spans.append((start, end))
            start = end
        return spans

    def _knows(self, key: str) -> bool:
        return _digest(key) in self.digests

    def _fits(self, parts: list[Clause], at: int) -> list[str]:
        return [key for key, _ in patterns(parts, at) if self._knows(key)]

    def _tail_apart(self, clause: Clause) -> list[Clause]:
        """Cut off a closing phrase that follows the sender's words with no punctuation."""
        words = clause.words
        for start in range(max(2, len(words) - _LONGEST_TAIL), len(words) - 1):
            if words[start][0].islower():
                continue
            tail = words[start:]
            keys = (folded(tail), *(key for key, _ in shapes(tail) if key[0] != "*"))
            if any(map(self._knows, keys)) and not self._fits([clause], 0):
                return clause.cut([start])
        return [clause]

    def _runs_apart(self, clause: Clause) -> list[tuple[Clause, Kind]]:
        """Find the long phrases that no punctuation sets off."""
        stock = set[int]()
        if self.run_digests and clause.size >= _LEAST_PHRASE:
            for start, run in enumerate(runs(clause.words)):
                if _digest(run) in self.run_digests:
                    stock.update(range(start, start + RUN))
        if not stock:
            return [(clause, Kind.OWN)]
        edges = [n for n in range(1, len(clause.words)) if (n in stock) != (n - 1 in stock)]
        return [
            (part, Kind.STOCK if start in stock and part.size >= _LEAST_PHRASE else Kind.OWN)
            for start, part in zip([0, *edges], clause.cut(edges), strict=True)
        ]


def _is_own(marked: tuple[Clause, Kind]) -> bool:
    return marked[1] is Kind.OWN


def _digest(key: str) -> str:
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=8).hexdigest()
