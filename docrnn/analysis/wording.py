"""What a text says, word by word, and whether another differs only in what cannot change that."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from docrnn.cleaning import Cleaner
from docrnn.cleaning.marks import without
from docrnn.cleaning.patterns import LETTER
from docrnn.cleaning.phrases import THANKS

STRICT = 0.95  # from this threshold up, one word tells two texts apart

_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|nowhere|nor|neither|without|cannot|nicht|kein\w*|nie"
    r"|(?:ca|do|does|did|is|are|was|were|wo|would|could|should|has|have|had)nt|ohne|ne|pas|jamais"
    r"|sans|non|nunca|sin|não|sem|niet|geen|inte|ikke|не|нет|ни|[不没沒未无非别안못])\b"
)
# Every sign counts as a word, but for the punctuation of prose. So ":)" is not ":(".
_WORD = re.compile(
    rf"(?:(?<![\w.])\.)?\d+(?:[.,:/-]\d+)*{LETTER}*|{LETTER}+(?:'{LETTER}+)*|(?<!\S)-(?=[\w$€£.])"
    r"|!=|(?<=\d) ?[-*] ?(?=\d)|[^\s.,;:!?'\"`_*\u2010-\u201f«»¿¡、。،؛؟।-]"
)
_UNSEEN = re.compile("(?m)[\xad\u200b-\u200d\u2060\ufe0f\ufeff]|^[ \t]*+>[> ]*")
_POLITE = re.compile(r"^(?:(?:re|fwd?|hi|hello|hey) )+| (?:thanks|thanks in advance|please help)$")
_ANNOUNCED = re.compile(rf"(?i)\W*(?:{THANKS}|sent |get )|\s*--")
_SAID = ("markup", "stack frames", "log lines")  # another link or frame makes another text
# The one slip that makes no other word: a consonant doubled or not, inside a long English stem.
_DOUBLED = re.compile(r"([b-df-hj-np-tv-z])\1(?!(?:ed|ing|er|e|y|ie[rd]?|ess)?s?$)")
_ENGLISH = frozenset(["the", "my", "and", "have", "with", "you", "not", "this", "it"])
# It means what it answers: a few words, or a short text that points at something.
_ANSWER = re.compile(r"(?is)(?:\S++\s*+){0,6}\Z|(?!.{200}).*\b(?:it|th(?:is|at|ese|ose|em)|yes)\b")
_FILLERS, _LONGEST_PHRASE = ("the", "please"), 15  # words


class Reading(NamedTuple):
    """
    Attributes:
        wording: What the text says: its words, joined by spaces.
        details: (key, value) for what it says in passing, such as the message that it answers. A
            copy may lack a detail, but not give it another value.
    """

    wording: str
    details: tuple[tuple[str, str], ...]


def words_of(text: str) -> list[str]:
    """
    >>> words_of("Can't pay $10.50 for it, at -5% :(")
    ['cant', 'pay', '$', '10.50', 'for', 'it', 'at', '-', '5', '%', '(']
    """
    text = re.sub("[¹²³⁰-⁹]+", r"^\g<0>", _UNSEEN.sub("", text))  # else 10² would become 102
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2212", "-").replace("’", "'")
    return _WORD.findall(text.replace("n't", "nt"))


def read(text: str, cleaner: Cleaner) -> Reading:
    marks = [mark for mark in cleaner.set_aside(text) if mark[2] not in _SAID]
    said = without(text, marks)
    details = dict(pair for a, b, reason in marks for pair in _details(text[a:b], reason))
    answered = ["quotation", "earlier message"] if _ANSWER.match(said) else []
    for reasons in (answered, ["follow-up"]):
        if passed := " ".join(text[a:b] for a, b, reason in marks if reason in reasons):
            details[reasons[0].upper()] = " ".join(words_of(passed))
    if said.endswith((".", "?")):  # "Refunded." is not "Refunded?"
        details["ENDS"] = said[-1]
    words = _POLITE.sub("", " ".join(words_of(said))).split()
    if not _ENGLISH.isdisjoint(words):
        words = list(map(_undoubled, words))
        names = map(str.lower, re.findall(r"\b[A-Z][a-z]{5,}", said))  # Philips is not Phillips
        details |= {_undoubled(name): name for name in names}
    return Reading(" ".join(word for word in words if word not in _FILLERS), tuple(details.items()))


def _undoubled(word: str) -> str:
    plain = _DOUBLED.sub(r"\1", word)
    return plain if len(plain) > 5 and word.isalpha() and not word.startswith("dessert") else word


def _details(piece: str, reason: str) -> Iterator[tuple[str, str]]:
    """A stock phrase with another number, a negation or one other word is another statement."""
    if reason == "signature" and not _ANNOUNCED.match(piece):  # it may be an address
        yield "SIGNED", " ".join(words_of(piece))
    elif reason == "signature" or reason == "boilerplate":
        for phrase in re.split(r"\n|[.!?]\s", piece) if reason == "boilerplate" else [piece]:
            said = " ".join(words := words_of(phrase))
            yield " ".join(re.sub(r"\S*\d\S*", "", _NEGATION.sub("", said)).split()), said
            if reason == "boilerplate" and 1 < len(words) <= _LONGEST_PHRASE:
                for n in (n for n, word in enumerate(words) if word in phrase):  # in lower case
                    yield " ".join([*words[:n], "*", *words[n + 1 :]]), words[n]


def are_copies(a: str, b: str, threshold: float) -> bool:
    """Whether two wordings differ in few words, and in none that matters at this threshold."""
    if threshold >= STRICT:
        return a == b
    words_a, words_b = a.split(), b.split()
    edits = Levenshtein.editops(words_a, words_b, score_hint=32)
    differing = [words_a[edit.src_pos] for edit in edits if edit.tag != "insert"]
    differing += [words_b[edit.dest_pos] for edit in edits if edit.tag != "delete"]
    is_few = len(edits) <= (1 - threshold) * max(len(words_a), len(words_b)) + 1e-9
    return is_few and not any(_NEGATION.search(w) or re.search(r"\d", w) for w in differing)
