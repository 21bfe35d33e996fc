"""The words that set a group of documents apart, and a short name from its own phrases."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from docrnn.themes import prose
from docrnn.themes.prose import BREAK, FILLER, GAP, LEADER, PARTICLE, STEMLESS
from docrnn.themes.saved import UNASSIGNED, Group
from docrnn.utils.matrices import sample

_BACKGROUND, _FEWEST_READ, _MOST_READ = 2_500, 40, 400  # documents: of all, and of one group
_OPENING = 1_000  # characters
_TITLE = re.compile(r"\s*.{1,200}(?:\n(?![ \t]*[a-z])|\s*$)")  # not a line that was only wrapped
_TITLED, _BODY_WEIGHT = 0.7, 0.2  # if this share of the texts have titles, a body counts for less
_WORDS, _CANDIDATES = 8, 25
_LONGEST_PHRASE, _LONGEST_NAME = 4, 42  # words, and characters
_RARITY, _FREQUENCY = 0.7, 0.45  # powers: of a word's lift, and of a phrase's count
_FULLNESS = (0.45, 1.0, 0.9)  # of a phrase of one, two or more words that mean something
_MOST_PARTS, _ENOUGH, _LEAST_PART = 2, 0.65, 0.12  # the last two are shares of a group's documents
_RAREST = 0.04  # share of the documents, for a phrase to come before the rarer ones
_LEAST_ENDS, _BROKEN_OFF = 0.25, 0.3  # a share of a phrase's uses, and a weight
_JOINT = ", "


class _Text(NamedTuple):
    pieces: list[str]
    stems: list[str]  # one for each piece
    title: int  # how many of the pieces are its title
    held: dict[str, float]  # each stem's weight


class Describer:
    """Describes groups of documents against a sample of the `slots` that they come from."""

    def __init__(
        self, slots: np.ndarray, read: Callable[[int], str], stem: Callable[[str], str]
    ) -> None:
        self._stem, self._sample = stem, sample(slots, _BACKGROUND)
        titles = [_TITLE.match(read(slot)) for slot in self._sample.tolist()]
        is_titled = sum(map(bool, titles)) >= _TITLED * len(titles)
        self._text = functools.cache(lambda slot: _parsed(read(slot)[:_OPENING], stem, is_titled))
        self._shares = _shares(list(map(self._text, self._sample.tolist())))

    def words(self, slots: np.ndarray) -> list[str]:
        """The most telling words, one for each stem, in lower case."""
        texts = self._texts(slots)
        spellings = {stem: Counter[str]() for stem in list(self._gains(texts))[:_WORDS]}
        for text in texts:
            for stem in spellings.keys() & text.held:
                spellings[stem][text.pieces[text.stems.index(stem)].lower()] += 1
        return [found.most_common(1)[0][0] for found in spellings.values()]

    def named(self, groups: list[Group]) -> list[Group]:
        """Name those that have no name, largest first. An only subtheme takes its theme's."""
        names = {group.number: group.name for group in groups}
        children = Counter(group.parent for group in groups)

        def turn(group: Group) -> tuple[bool, bool, int]:
            return bool(group.parent), children[group.parent] > 1, -len(group.slots)

        for number, name, parent, slots in sorted(groups, key=turn):
            peers = [names[each.number] for each in groups if bool(each.parent) == bool(parent)]
            if not name and parent and children[parent] == 1 and names[parent] not in peers:
                name = names[parent]
            name = name or self.name(slots, peers) or self.name(slots)
            is_taken = not names[number] and name.lower() in map(str.lower, peers)
            names[number] = f"{name or 'theme'} {number}" if is_taken or not name else name
        return [group._replace(name=names[group.number]) for group in groups]

    def name(self, slots: np.ndarray, peers: Iterable[str] = ()) -> str:
        """The best phrase, and others for the documents that it leaves out, if those are many.

        Each phrase has a word that any one peer's name lacks.
        """
        texts, parts = self._texts(slots), list[str]()
        taken = [self._stems(name) for name in (*peers, UNASSIGNED)]
        left, own = texts, set[str]()
        while len(parts) < _MOST_PARTS and len(left) > (1 - _ENOUGH) * len(texts):
            gains = self._gains(left)
            for phrase in _phrases(left, gains):
                stems = self._stems(phrase)
                is_new = not (stems & own or any(stems <= other for other in taken))
                if is_new and len(_JOINT.join([*parts, phrase])) <= _LONGEST_NAME:
                    break
            else:
                break
            key = max(stems, key=lambda stem: (gains.get(stem, 0), stem))
            rest = [text for text in left if key not in text.held]
            if parts and len(left) - len(rest) < max(2, _LEAST_PART * len(texts)):
                break
            parts, own, left = [*parts, phrase], own | stems, rest
        return _JOINT.join(parts)

    def _texts(self, slots: np.ndarray) -> list[_Text]:
        """Those of the sample, since cleaning is slow, and more if they are too few."""
        is_known = np.isin(slots, self._sample)
        more = sample(slots[~is_known], max(0, _FEWEST_READ - is_known.sum()))
        known = np.union1d(slots[is_known], more)
        return list(map(self._text, sample(known, _MOST_READ).tolist()))

    def _stems(self, name: str) -> set[str]:
        return set(map(self._stem, prose.pieces(name))).difference(STEMLESS)

    def _gains(self, texts: list[_Text]) -> dict[str, float]:
        """Highest first: those that many of these texts hold, and few of all texts."""
        gains = {}
        for stem, share in _shares(texts).items():
            lift = math.log(share / self._shares.get(stem, 1 / len(self._sample)))
            # The small term lets a group that is the whole collection show its commonest.
            gains[stem] = share * (lift * abs(lift) ** _RARITY + 1e-6)
        best = sorted(gains, key=gains.__getitem__, reverse=True)[:_CANDIDATES]
        return {stem: gains[stem] for stem in best if gains[stem] > 0}


def holds(text: str, phrase: str) -> bool:
    """Whether a phrase of a name could have come from this text."""
    return phrase.lower() in " ".join(text.lower().split())


def phrases_of(name: str) -> list[str]:
    return name.split(_JOINT)


def _parsed(text: str, stem: Callable[[str], str], is_titled: bool) -> _Text:
    end = title.end() if is_titled and (title := _TITLE.match(text)) else 0
    head = prose.pieces(text[:end])
    pieces = head + prose.pieces(text[end:])
    stems = list(map(stem, pieces))
    held = dict.fromkeys(stems, _BODY_WEIGHT) | dict.fromkeys(stems[: len(head)], 1.0)
    return _Text(pieces, stems, len(head), {s: w for s, w in held.items() if s not in STEMLESS})


def _shares(texts: list[_Text]) -> dict[str, float]:
    shares = defaultdict[str, float](float)
    for text in texts:
        for stem, weight in text.held.items():
            shares[stem] += weight / len(texts)
    return shares


def _phrases(texts: list[_Text], gains: dict[str, float]) -> Iterator[str]:
    """The texts' phrases, best first, each in its commonest spelling."""
    counts = defaultdict[tuple[str, ...], float](float)
    spellings = defaultdict[tuple[str, ...], list[str]](list)
    sequels = defaultdict[tuple[str, ...], Counter[str]](Counter)  # the words that come next
    for text in texts:
        seen = set()
        for start, end in _runs(text.stems, gains):
            key = tuple(stem for stem in text.stems[start:end] if stem != GAP)
            if key not in seen:
                seen.add(key)
                counts[key] += 1 if end <= text.title else _BODY_WEIGHT
                spellings[key].append("".join(text.pieces[start:end]))
                if text.stems[end : end + 1] == [GAP] and end != text.title - 1:
                    after = set(text.stems[end + 1 : end + 2])
                    sequels[key].update(after - {BREAK, GAP, FILLER, LEADER})

    def worth(key: tuple[str, ...]) -> tuple[bool, float]:
        told = [gains.get(stem, 0) for stem in dict.fromkeys(key) if stem not in STEMLESS]
        fullness = _FULLNESS[min(len(told) + (key[0] == LEADER or PARTICLE in key), 3) - 1]
        is_common = len(spellings[key]) >= max(2, _RAREST * len(texts))
        # "Shows the wrong" breaks off, if "total" nearly always follows.
        ends = len(spellings[key]) - max(sequels[key].values(), default=0)
        fullness *= _BROKEN_OFF if ends < _LEAST_ENDS * len(spellings[key]) else 1
        return is_common, sum(told) * counts[key] ** _FREQUENCY * fullness

    for key in sorted(counts, key=worth, reverse=True):
        yield " ".join(Counter(spellings[key]).most_common(1)[0][0].split())


def _runs(stems: list[str], telling: Collection[str]) -> Iterator[tuple[int, int]]:
    """Spans inside a clause that start at a telling word, and reach one other word at most."""
    for start in [at for at, stem in enumerate(stems) if stem in telling]:
        first = start - 2 if stems[max(0, start - 2) : start] == [LEADER, GAP] else start
        words, last = 0, FILLER
        for end, stem in enumerate(stems[start : start + 2 * _LONGEST_PHRASE], start + 1):
            if stem == BREAK or (words := words + (stem != GAP)) > _LONGEST_PHRASE:
                break
            if stem not in STEMLESS or (stem == PARTICLE and last not in STEMLESS):
                yield first, end
            last = last if stem == GAP else stem
            if stem not in STEMLESS and stem not in telling:
                break
