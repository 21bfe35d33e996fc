"""Find which of a collection's recurring clauses say nothing of their texts' subjects."""

import heapq
import itertools
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docrnn.cleaning.bodies import LEAST_BODY, Bodies, Use, Uses, holders, places, weighted
from docrnn.cleaning.clauses import RUN, Clause, clauses, cut_at_edges, is_character, patterns, runs
from docrnn.cleaning.edges import common_edges
from docrnn.cleaning.quotes import joined, layout

_MOST_TEXTS, _MOST_CHARACTERS = 2000, 800_000
_HEAD, _TAIL = 800, 2400  # the characters read of a long text
_FEWEST_TEXTS, _FEWEST_CHOICES = 5, 4
_LEAST_SHARES = (0.005, 0.015, 0.045, 0.135)  # of the texts: the first that leaves most a body
_RUN_RARITY = 3  # a run must be so much commoner, since no punctuation vouches for it
_FIXED = 0.7  # how often a run's first or last words come with the rest of it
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


def find(texts: Iterable[str]) -> Recurring:
    sample = _sample(texts)
    keeps_quotes = _quotes_are_on_subject([(s.own, s.quoted) for s in sample if s.quoted])
    parts = [clauses(each.own) for each in sample]
    repeats = np.array([each.repeats for each in sample])
    parts, all_patterns = _parts_and_patterns(parts)
    all_runs = _run_uses(parts)
    for share in _LEAST_SHARES if len(parts) >= _FEWEST_TEXTS else ():
        least = max(_FEWEST_TEXTS, share * len(parts))
        common, common_runs = _held(all_patterns, least), _held(all_runs, _RUN_RARITY * least)
        if not common and not common_runs:
            break
        bodies = Bodies(parts, repeats, common, common_runs)
        if bodies.present.mean() < 0.5:  # logs, or few things said many times
            continue
        found, idle_runs = _chosen(bodies, common, common_runs, share == _LEAST_SHARES[0])
        return Recurring(sorted(found), sorted(idle_runs), keeps_quotes)
    return Recurring([], [], keeps_quotes)


def _chosen(bodies: Bodies, common: Uses, common_runs: Uses, is_prose: bool) -> tuple[Uses, Uses]:
    choices = _choices(common, bodies.parts)
    idle = {
        key: uses
        for key, uses in bodies.idle(common).items()
        if key not in choices and not bodies.values_tell(uses)
    }
    beside = {key for key, uses in idle.items() if sum(bodies.sides(uses)) >= _BESIDE}
    sentences = {key for key in idle if _length(key) >= _LEAST_SENTENCE}
    if is_prose:  # "However," stands anywhere
        found, idle_runs = {key: idle[key] for key in beside | sentences}, bodies.idle(common_runs)
    else:  # so do the lines of a report
        found, idle_runs = {k: v for k, v in idle.items() if max(bodies.sides(v)) >= _ONE_SIDE}, {}
    if bodies.share(found, idle_runs) >= _DRESSED:
        return found, idle_runs
    # Where little recurs, a short phrase such as "Highly recommended" is part of the prose.
    found = {key: found[key] for key in found.keys() & beside & sentences}
    return found if bodies.share(found, {}) >= _WORTH_STRIPPING else {}, {}


def _held(uses: Uses, least: float) -> Uses:
    return {key: each for key, each in uses.items() if len(holders(each)) >= least}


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


def _parts_and_patterns(parts: list[list[Clause]]) -> tuple[list[list[Clause]], Uses]:
    """Make clauses of the texts' common edges too, and list the uses of every pattern."""
    uses, least = _pattern_uses(parts), _LEAST_SHARES[0] * len(parts)
    whole = places({key: each for key, each in uses.items() if len(each) >= least})
    if not (common := common_edges(parts, whole)):
        return parts, uses
    cut, edge_uses = [], defaultdict(list)
    for text, each in enumerate(parts):
        is_whole = [(text, at) in whole for at in range(len(each))]
        each, found = cut_at_edges(each, common.__contains__, is_whole.__getitem__)
        cut.append(each)
        for at, (key, name) in found.items():
            edge_uses[key].append(Use(text, at, name))
    return cut, _pattern_uses(cut) | {key: each for key, each in edge_uses.items() if _length(key)}


def _pattern_uses(parts: list[list[Clause]]) -> Uses:
    uses: Uses = defaultdict(list)
    for text, each in enumerate(parts):
        for at in range(len(each)):
            for pattern, name in patterns(each, at):
                uses[pattern].append(Use(text, at, name))

    def is_likely(pattern: str, each: list[Use]) -> bool:
        # A "*" stands for one of many names. A few words in its place are a choice, and mean much.
        if each[0].name and len({tuple(use.name) for use in each}) < _FEWEST_TEXTS:
            return False
        neighbour = pattern.removeprefix("*\n").removesuffix("\n*")
        is_usual = 2 * len(each) >= len(uses.get(neighbour, ()))
        return is_usual and (_length(pattern) > 0 or neighbour in _DIVIDERS)

    return {k: v for k, v in uses.items() if len(v) >= _FEWEST_TEXTS and is_likely(k, v)}


def _run_uses(parts: list[list[Clause]]) -> Uses:
    long = [
        (Use(text, at, []), list(runs(clause.words, RUN - 1)))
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


def _choices(common: Uses, parts: list[list[Clause]]) -> set[str]:
    """Those of several that differ in one plain word: "Your lamp has shipped", and your chair."""
    by_frame: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key, uses in common.items():
        words, written = key.split(), parts[uses[0].text][uses[0].clause].words
        if ": " in key:
            by_frame[(key.partition(": ")[0],)].append(key)
        elif len(words) == len(written) >= LEAST_BODY and "*" not in words:
            for n in (n for n, word in enumerate(written) if word.islower()):
                by_frame[(*words[:n], "*", *words[n + 1 :])].append(key)
    return {key for keys in by_frame.values() if len(keys) >= _FEWEST_CHOICES for key in keys}


def _length(key: str) -> float:
    """Its words, but for numbers, names and the single letters that sequences are made of."""
    return sum(
        0.5 if is_character(word) else len(word) > 1 and word[0].isalpha()
        for word in key.strip("…").split()
    )


def _quotes_are_on_subject(pairs: list[tuple[str, str]]) -> bool:
    """Whether texts are more like what they quote than like what the others quote."""
    if len(pairs) < _FEWEST_TEXTS:
        return False
    rows, _ = weighted(itertools.chain.from_iterable(pairs))
    own, quoted = rows[::2], rows[1::2]
    chance = own.mean(axis=0) @ quoted.mean(axis=0)
    return bool(own.multiply(quoted).sum() / len(pairs) - chance > _ON_SUBJECT)
