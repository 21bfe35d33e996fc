"""Text to the terms that keyword search matches: tokens without accents or English endings.

Saved indexes hold these terms, so a change here needs a new index format.
"""

import functools
import re
import unicodedata

import Stemmer

from docrnn.tokenizer import tokenize

_STOP_WORDS = """
    a about after all also am an and any are as at be because been before being between both but by
    can could did do does doing during each for from had has have having he her here him his how i
    if in into is it its me more most my no nor not of on or other our s she should so some such t
    than that the their them then there these they this those through to very was we were what when
    where which while who whom why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_LONGEST_TERM = 200
# Porter's first algorithm, because later ones still change between releases. It is given no cache
# of its own, which threads could not share.
_stem = Stemmer.Stemmer("porter", 0).stemWord
# Accents, and the optional vowels of Hebrew and Arabic. Other scripts' marks are parts of letters.
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x656)])
_PLAIN = _ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_HANGUL = re.compile("[\uac00-\ud7a3]{3,}")


def unaccented(token: str) -> str:
    if token.isascii():
        return token
    decomposed = unicodedata.normalize("NFD", token.casefold())
    return unicodedata.normalize("NFC", decomposed.translate(_PLAIN)) or token


def term_of(token: str) -> str:
    word = unaccented(token[:_LONGEST_TERM])
    return _stem(word) if len(word) > 2 and word.isascii() and word.isalpha() else word


def parts_of(token: str) -> list[str]:
    """The words that may hide in a token: a Han character, or a Korean noun before its particle."""
    if token.isascii() or len(token) < 2:
        return []
    if _HANGUL.fullmatch(token):
        return [token[i : i + 2] for i in range(len(token) - 1)]
    return _HAN.findall(token)


def terms_of(text: str) -> str:
    """Return a document's terms, in order, joined by spaces.

    >>> terms_of("Refunded at the Café, 東京")
    'refund at the cafe 東京 東 京'
    """
    return " ".join(map(_with_parts, tokenize(text)))


@functools.lru_cache(maxsize=2**15)
def _with_parts(token: str) -> str:
    return " ".join([term_of(token), *parts_of(token)])
