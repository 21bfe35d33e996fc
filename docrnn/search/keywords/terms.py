"""Text to the words that keyword search stores: its tokens, and compounds as they are typed.

Saved indexes hold these words, so a change here needs a new index format.
"""

import functools
import itertools
import re
import unicodedata
from typing import NamedTuple

from docrnn.tokenizer import tokenize

_LONGEST_WORD, _LONGEST_NAME, _LONGEST_CACHED = 200, 80, 80
# Letters and digits, but for the scripts from Thai on, which run straight into an address. A
# class that named all those would take milliseconds to compile, in each pattern.
RUN = r"(?:(?=[\0-\u0dff])[^\W_]|[\u0300-\u036f])++"
_COMPOUND = re.compile(rf"(?:(?<![\w.])\.)?{RUN}(?:[-_./:@+]{RUN})*")
_DOTTED = re.compile(rf"^\.{RUN}|{RUN}(?:\.{RUN})*")
_VERSION = re.compile(r"\d+(?:\.\d+)*")
_LANGUAGE = re.compile(r"(?<![a-z0-9])([a-z](?:\+\+|#))(?![a-z])")
_UNDERSCORED = re.compile(rf"(?<![^\W_]){RUN}(?:_{RUN})+")
_NAME = re.compile(r"[A-Za-z0-9]+")
_HUMP = re.compile(r"[A-Z]+\d*[A-Z]*s?(?![a-z])|[A-Z]?[a-z]+\d*")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # full-width signs, and hyphens
_NARROW |= dict.fromkeys([0x2010, 0x2011, 0x2013], ord("-"))
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_HANGUL = re.compile("[\uac00-\ud7a3]{3,}")


class Piece(NamedTuple):
    """What stands between two spaces.

    Attributes:
        tokens: As `tokenize` gives them, except that C++ and C# keep their signs.
        literals: Its versions, addresses, file names and names such as max_retries.
        hyphenated: Its words such as wi-fi, which are also written without the hyphen.
        humps: The words inside its names such as NullPointerException.
    """

    tokens: list[str]
    literals: list[str]
    hyphenated: list[str]
    humps: list[str]


def piece_of(text: str) -> Piece:
    """Read a text that has no space in it.

    >>> piece_of("C++/Wi-Fi").tokens, piece_of("(v4.4.7)").literals, piece_of("TestS3AInput").humps
    (['c++', 'wi', 'fi'], ['v4.4.7', '4.4.7'], ['test', 's3a', 'input'])
    """
    humps = [] if text[1:] == text[1:].lower() else _humps(text)
    if text.lstrip("\"'(").rstrip("\"'),.;:!?").isalnum():  # as most are
        return Piece([token[:_LONGEST_WORD] for token in tokenize(text)], [], [], humps)
    text = text.translate(_NARROW).lower()
    tokens = [
        token[:_LONGEST_WORD]
        for position, part in enumerate(_LANGUAGE.split(text))
        for token in ([part] if position % 2 else tokenize(part))
    ]
    literals, hyphenated = [], []
    for compound in _COMPOUND.findall(text):
        if compound.isalnum() or len(compound) > _LONGEST_WORD:
            continue
        compound = unicodedata.normalize("NFC", compound)
        inner = [compound, *_DOTTED.findall(compound), *_VERSION.findall(compound)]
        literals += [each for each in inner if "." in each or "@" in each]
        literals += _UNDERSCORED.findall(compound)
        for run in re.split(r"[_./:@+]", compound):
            parts = run.split("-")
            joined = ["-".join(pair) for pair in itertools.pairwise(parts)] + [run]
            hyphenated += [each for each in joined if "-" in each and not re.search(r"\d-\d", each)]
    return Piece(tokens, list(dict.fromkeys(literals)), list(dict.fromkeys(hyphenated)), humps)


def _humps(text: str) -> list[str]:
    names = (name for name in _NAME.findall(text) if len(name) <= _LONGEST_NAME)
    parted = (_HUMP.findall(name) for name in names if not name.isupper())
    return [part.lower() for parts in parted if parts[1:] for part in parts if part[1:]]


def parts_of(token: str) -> list[str]:
    """The words that may hide in a token: a Han character, or a part of a Korean compound."""
    if token.isascii() or len(token) < 2:
        return []
    if _HANGUL.fullmatch(token):
        return [token[i : i + 2] for i in range(len(token) - 1)]
    return _HAN.findall(token)


def words_of(text: str) -> list[str]:
    """Return a document's words, in order.

    >>> words_of("Refunded at the Café, 東京")
    ['refunded', 'at', 'the', 'café', '東京', '東', '京']
    """
    pieces = (_cached(p) if len(p) <= _LONGEST_CACHED else _words(p) for p in text.split())
    return list(itertools.chain.from_iterable(pieces))


def _words(piece: str) -> tuple[str, ...]:
    tokens, literals, hyphenated, humps = piece_of(piece)
    with_parts = (each for token in tokens for each in (token, *parts_of(token)))
    return *with_parts, *literals, *hyphenated, *humps


_cached = functools.lru_cache(maxsize=2**16)(_words)
