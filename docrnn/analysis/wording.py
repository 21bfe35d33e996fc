"""Compare two texts word by word: which differences are slips, and which change the meaning."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from rapidfuzz.distance import OSA, Levenshtein

from docrnn.cleaning.clauses import LETTER, UNSPACED
from docrnn.text.languages import stop_words, unaccented

STRICT = 0.95  # from this threshold up, one content word tells two texts apart

_NEGATIONS = """
    no not never none nothing nobody nowhere nor neither without cannot cant dont doesnt didnt isnt
    arent wasnt werent wont wouldnt couldnt shouldnt hasnt havent hadnt nicht kein keine keinen nie
    ohne ne pas jamais sans non nunca sin nao sem niet geen inte ikke не нет ни
    不 没 沒 未 无 非 别 안 못
"""
NEGATIONS = frozenset(_NEGATIONS.split())
_FILLERS = frozenset(["a", "an", "the", "please", "just", "really", "very", "so", "also", "that"])
_WORD = re.compile(
    rf"(?:(?<![\w.])-?\.?)?\d+(?:[.,:/-]\d+)*{LETTER}*|{LETTER}+(?:\+\+?|#)?|!="
    rf"|(?:(?<!\w)-)?[$¢£¥₠-₿]|[{UNSPACED}%<>=\u2600-\u27bf⭐]"
)
_APOSTROPHE = re.compile("(?<=\\w)['’`](?=\\w)|[\xad\u200b-\u200d\u2060\ufeff]")
_DIGIT = re.compile(r"\d")
_DICTIONARIES = {
    "spanish": "es",
    "french": "fr",
    "italian": "it",
    "portuguese": "pt",
    "german": "de",
    "dutch": "nl",
    "russian": "ru",
    "arabic": "ar",
    "persian": "fa",
}
_OBSCURE = 100  # uses in the English dictionary's sources; "ard" and "th" are more often slips
_ESTABLISHED = 3  # texts
_SHORT, _LONG = 3, 7  # letters
_MOST_TYPOS = 0.3  # as a share of the words
_LONGEST_TYPO = 6  # words in a row


def words_of(text: str) -> list[str]:
    """
    >>> words_of("Can't pay $10.50 for the café's C++ book, at -5%")
    ['cant', 'pay', '$', '10.50', 'for', 'the', 'cafes', 'c++', 'book', 'at', '-5', '%']
    """
    if text.isascii():
        return _WORD.findall(_APOSTROPHE.sub("", text).lower())
    text = unicodedata.normalize("NFKC", _APOSTROPHE.sub("", text)).lower().replace("\u2212", "-")
    return list(map(unaccented, _WORD.findall(text)))


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


class Comparer:
    """Compares the wordings of one collection, which shows it the words that are in use."""

    def __init__(self, wordings: Iterable[str], language: str, threshold: float) -> None:
        self.language, self.threshold = language, threshold
        self.uses = Counter(word for wording in wordings for word in set(wording.split()))

    def are_copies(self, a: str, b: str) -> bool:
        if a == b:
            return True
        words_a, words_b = a.split(), b.split()
        longest = max(len(words_a), len(words_b))
        allowed = (1 - self.threshold) * longest + 1e-9
        most = int(allowed + _MOST_TYPOS * longest) + 3
        if Levenshtein.distance(words_a, words_b, score_cutoff=most, score_hint=32) > most:
            return False
        end_a = end_b = 0
        blocks = Levenshtein.editops(words_a, words_b, score_hint=32).as_matching_blocks()
        for start_a, start_b, size in blocks:
            allowed -= self._cost(words_a[end_a:start_a], words_b[end_b:start_b])
            if allowed < 0:
                return False
            end_a, end_b = start_a + size, start_b + size
        return True

    def _cost(self, a: list[str], b: list[str]) -> float:
        """How many words differ, in a stretch where none is the same; infinite if one matters."""
        if a == b or self._is_slip(a, b):
            return 0
        if len(a) == len(b) > 1:
            return sum(self._cost([x], [y]) for x, y in zip(a, b, strict=True))
        words = {*a, *b}
        if self.threshold >= STRICT:
            matters = not words <= _FILLERS
        else:
            matters = not NEGATIONS.isdisjoint(words) or any(map(has_digit, words))
        return float("inf") if matters else max(len(a), len(b))

    def _is_slip(self, a: list[str], b: list[str]) -> bool:
        """Whether a space has moved, or one letter has made a word into something that is none."""
        text_a, text_b = "".join(a), "".join(b)
        if not a or not b or max(len(a), len(b)) > _LONGEST_TYPO:
            return False
        if NEGATIONS.isdisjoint(a) != NEGATIONS.isdisjoint(b) and (
            text_a[1:] == text_b or text_b[1:] == text_a or self._are_real(a + b, a + b)
        ):
            return False  # "keine" and "eine", in a collection of any language; "now here"
        if text_a == text_b:
            return not has_digit(text_a) or re.findall(r"\d+", " ".join(a)) == re.findall(
                r"\d+", " ".join(b)
            )
        if OSA.distance(" ".join(a), " ".join(b), score_cutoff=1) > 1 or len(a) == len(b) > 1:
            return False
        if max(text_a + text_b) >= "\u2e80" or not (text_a + text_b).isalpha():
            return False  # one digit makes another order, and one Chinese character another word
        real_a, real_b = self._are_real(a, b), self._are_real(b, a)
        if real_a == real_b:
            # Where there is a dictionary, two words that it lacks are likely two names.
            has_dictionary = self.language in ("english", *_DICTIONARIES)
            return not (real_a or has_dictionary) and min(len(text_a), len(text_b)) >= _LONG
        right = text_a if real_a else text_b
        # Short words are often codes and initials.
        return len(right) > _SHORT or (
            max(len(text_a), len(text_b)) > 1
            and (right in stop_words(self.language) or self.uses[right] > _ESTABLISHED)
        )

    def _are_real(self, words: list[str], rivals: list[str]) -> bool:
        # A misspelling that many make is still far rarer than its word.
        least = max(_ESTABLISHED, min(map(self.uses.__getitem__, rivals)) / 20)
        return all(
            self.uses[word] >= least or word in NEGATIONS or word in _dictionary(self.language)
            for word in words
        )


@functools.lru_cache(maxsize=1)
def _dictionary(language: str) -> frozenset[str]:
    """The words of English, which turn up everywhere, and of `language` if it has a list."""
    from spellchecker import SpellChecker

    words = [word for word, uses in SpellChecker("en").word_frequency.items() if uses > _OBSCURE]
    if language in _DICTIONARIES:
        words += SpellChecker(_DICTIONARIES[language]).word_frequency.keys()
    return frozenset(unaccented(word.replace("'", "")) for word in words)
