"""Text to the words that keyword search stores: its tokens, and compounds as they are typed.

Saved indexes hold these words, so a change here needs a new index format.
"""

import functools
import itertools
import re
import unicodedata
from typing import NamedTuple

from docrnn.tokenizer import tokenize

SIGNS = "-_./:@+#"  # that a word may hold

_LONGEST_WORD, _LONGEST_CACHED = 200, 40
# Letters and digits, but for the scripts from Thai on, which run straight into an address.
RUN = r"(?:[^\W_\u0e00-\U0010ffff]|[\u0300-\u036f])++"
_COMPOUND = re.compile(rf"(?:(?<![\w.])\.)?{RUN}(?:[-_./:@+]{RUN})*")
_DOTTED = re.compile(rf"^\.{RUN}|{RUN}(?:\.{RUN})*")
_VERSION = re.compile(r"\d+(?:\.\d+)*")
_LANGUAGE = re.compile(r"(?<![a-z0-9])([a-z](?:\+\+|#))(?![a-z])")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # full-width signs, and hyphens
_NARROW |= dict.fromkeys([0x2010, 0x2011, 0x2013], ord("-"))
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_HANGUL = re.compile("[\uac00-\ud7a3]{3,}")


class Piece(NamedTuple):
    """What stands between two spaces.

    Attributes:
        tokens: As `tokenize` gives them, except that C++ and C# keep their signs.
        literals: Its versions, addresses and file names.
        hyphenated: Its words such as wi-fi, which are also written without the hyphen.
    """

    tokens: list[str]
    literals: list[str]
    hyphenated: list[str]


def piece_of(text: str) -> Piece:
    """Read a text that has no space in it.

    >>> piece_of("C++/Wi-Fi"), piece_of("(v4.4.7)").literals
    (Piece(tokens=['c++', 'wi', 'fi'], literals=[], hyphenated=['wi-fi']), ['v4.4.7', '4.4.7'])
    """
    if text.lstrip("\"'(").rstrip("\"'),.;:!?").isalnum():  # as most are
        return Piece([token[:_LONGEST_WORD] for token in tokenize(text)], [], [])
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
        for run in re.split(r"[_./:@+]", compound):
            parts = run.split("-")
            joined = ["-".join(pair) for pair in itertools.pairwise(parts)] + [run]
            hyphenated += [each for each in joined if "-" in each and not re.search(r"\d-\d", each)]
    return Piece(tokens, list(dict.fromkeys(literals)), list(dict.fromkeys(hyphenated)))


def parts_of(token: str) -> list[str]:
    """The words that may hide in a token: a Han character, or a part of a Korean compound."""
    if token.isascii() or len(token) < 2:
        return []
    if _HANGUL.fullmatch(token):
        return [token[i : i + 2] for i in range(len(token) - 1)]
    return _HAN.findall(token)


def words_of(text: str) -> str:
    """Return a document's words, in order, joined by spaces.

    >>> words_of("Refunded at the Café, 東京")
    'refunded at the café 東京 東 京'
    """
    pieces = (_cached(p) if len(p) <= _LONGEST_CACHED else _joined(p) for p in text.split())
    return " ".join(filter(None, pieces))


def _joined(text: str) -> str:
    tokens, literals, hyphenated = piece_of(text)
    with_parts = (each for token in tokens for each in (token, *parts_of(token)))
    return " ".join([*with_parts, *literals, *hyphenated])


_cached = functools.lru_cache(maxsize=2**16)(_joined)
