"""What a text says, word by word, and whether another differs only in what cannot change that."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA, Levenshtein

from docrnn.cleaning import Cleaner, Reason
from docrnn.cleaning.clauses import LETTER, UNSPACED
from docrnn.cleaning.marks import without
from docrnn.cleaning.phrases import THANKS

STRICT = 0.95  # from this threshold up, one content word tells two texts apart

_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|nowhere|nor|neither|without|cannot|nicht|kein\w*|nie"
    r"|(?:ca|do|does|did|is|are|was|were|wo|would|could|should|has|have|had)nt|ohne|ne|pas|jamais"
    r"|sans|non|nunca|sin|não|sem|niet|geen|inte|ikke|не|нет|ни|[不没沒未无非别안못])\b"
)
_WORD = re.compile(
    r"(?:(?<!\S)|(?=[:;]-?[()]))[:;]'?-?[()dp/|]++(?!\w)"  # a smiley
    rf"|(?:(?<![\w.])-?\.?)?\d+(?:[.,:/-]\d+)*{LETTER}*|{LETTER}+(?:\+\+?|#)?|!="
    rf"|(?:(?<!\w)-)?[$¢£¥₠-₿]|[{UNSPACED}%<>=+±×÷\u2190-\u22ff\u2600-\u27bf⭐]"
)
_UNSEEN = re.compile("(?m)(?<=\\w)['’`](?=\\w)|[\xad\u200b-\u200d\u2060\ufeff]|^[ \t]*+>[> ]*")
_POLITE = re.compile(r"^(?:(?:re|fwd?|hi|hello|hey) )+| (?:thanks|thanks in advance|please help)$")
_ANNOUNCED = re.compile(rf"(?i)\W*(?:{THANKS}|sent |get )|\s*--")
_SAID = (Reason.MARKUP, Reason.FRAMES, Reason.LOG)  # another link or frame makes another text
_FILLERS = frozenset(["the", "please"])
_LONGEST_PHRASE = 15  # words
_LEAST_ENGLISH = 0.75  # of the words of a text in which slips are told from words


class Reading(NamedTuple):
    """
    Attributes:
        wording: What the text says: its words, joined by spaces.
        details: (key, value) for what it says in passing, such as the message that it answers. A
            copy may lack a detail, but not give it another value.
        names: Words with a capital, within a sentence.
    """

    wording: str
    details: tuple[tuple[str, str], ...]
    names: frozenset[str]


def words_of(text: str) -> list[str]:
    """
    >>> words_of("Can't pay $10.50 for the café's C++ book, at -5% :(")
    ['cant', 'pay', '$', '10.50', 'for', 'the', 'cafés', 'c++', 'book', 'at', '-5', '%', ':(']
    """
    text = unicodedata.normalize("NFKC", _UNSEEN.sub("", text))
    return _WORD.findall(text.lower().replace("\u2212", "-"))


def read(text: str, cleaner: Cleaner) -> Reading:
    marks = [mark for mark in cleaner.set_aside(text) if mark[2] not in _SAID]
    said = without(text, marks)
    details = dict(pair for a, b, reason in marks for pair in _details(text[a:b], reason))
    for reasons in ((Reason.QUOTATION, Reason.HISTORY), (Reason.FOLLOW_UP,)):
        if passed := " ".join(text[a:b] for a, b, reason in marks if reason in reasons):
            details[reasons[0].name] = " ".join(words_of(passed))
    if said.endswith((".", "?")):  # "Refunded." is not "Refunded?"
        details["ENDS"] = said[-1]
    names = frozenset(map(str.lower, re.findall(r"(?<=[a-z] )[A-Z][a-z]+", said)))
    return Reading(_POLITE.sub("", " ".join(words_of(said))), tuple(details.items()), names)


def _details(piece: str, reason: Reason) -> Iterator[tuple[str, str]]:
    """A stock phrase with another number, a negation or one other word is another statement."""
    if reason is Reason.SIGNATURE and not _ANNOUNCED.match(piece):  # it may be an address
        yield "SIGNED", " ".join(words_of(piece))
    elif reason is Reason.SIGNATURE or reason is Reason.REPEATED:
        for phrase in re.split(r"\n|[.!?]\s", piece) if reason is Reason.REPEATED else [piece]:
            said = " ".join(words := words_of(phrase))
            yield " ".join(re.sub(r"\S*\d\S*", "", _NEGATION.sub("", said)).split()), said
            if reason is Reason.REPEATED and 1 < len(words) <= _LONGEST_PHRASE:
                for n in (n for n, word in enumerate(words) if word in phrase):  # in lower case
                    yield " ".join([*words[:n], "*", *words[n + 1 :]]), words[n]


class Comparer:
    """Compares the wordings of one collection, which shows it the words and names in use."""

    def __init__(self, readings: Iterable[Reading], threshold: float) -> None:
        self.threshold, self.names, self.uses = threshold, set[str](), Counter[str]()
        for reading in {reading.wording: reading for reading in readings}.values():
            self.uses.update(set(reading.wording.split()))
            self.names |= reading.names

    def are_copies(self, a: str, b: str) -> bool:
        words_a, words_b = a.split(), b.split()
        allowed = (1 - self.threshold) * max(len(words_a), len(words_b)) + 1e-9
        end_a = end_b = 0
        blocks = Levenshtein.editops(words_a, words_b, score_hint=32).as_matching_blocks()
        for start_a, start_b, size in blocks:
            allowed -= self._cost(words_a[end_a:start_a], words_b[end_b:start_b], words_a)
            if allowed < 0:
                return False
            end_a, end_b = start_a + size, start_b + size
        return True

    def _cost(self, a: list[str], b: list[str], text: list[str]) -> float:
        """How many words differ, in a stretch where none is the same; infinite if one matters."""
        if len(a) == len(b) > 1:
            return sum(self._cost([x], [y], text) for x, y in zip(a, b, strict=True))
        if a == b or self._is_slip(a, b) and _is_english(text[:100], a):
            return 0
        differing = " ".join(a + b)
        if self.threshold >= STRICT:
            matters = not _FILLERS.issuperset(a + b)
        else:
            matters = bool(_NEGATION.search(differing) or re.search(r"\d", differing))
        return float("inf") if matters else max(len(a), len(b))

    def _is_slip(self, a: list[str], b: list[str]) -> bool:
        """Whether one letter or space has made English words into something that is no word."""
        text_a, text_b = " ".join(a), " ".join(b)
        if OSA.distance(text_a, text_b, score_cutoff=1) > 1 or not self.names.isdisjoint(a + b):
            return False
        if not re.fullmatch("[a-z ]{6,}", text_a + text_b):  # short words are often codes
            return False
        wrong, right = sorted((a, b), key=_english().issuperset)
        is_rare = 10 * min(self.uses[word] - 1 for word in wrong) < min(map(self.uses.get, right))
        return is_rare and _english().issuperset(right) and not _english().issuperset(wrong)


def _is_english(words: list[str], apart: list[str]) -> bool:
    known = [word in _english() for word in words if word.isalpha() and word not in apart]
    return sum(known) >= _LEAST_ENGLISH * max(1, len(known))


@functools.cache
def _english() -> frozenset[str]:
    """The lists of other languages lack too many inflected forms to tell a slip from a word."""
    from spellchecker import SpellChecker

    return frozenset(word.replace("'", "") for word in SpellChecker("en").word_frequency.keys())
