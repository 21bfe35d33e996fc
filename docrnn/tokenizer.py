"""Split text in any script into lower-case tokens.

Saved models name this tokeniser and rely on it for their vectors. Its behaviour is frozen:
a different rule needs a new function with a new name in `Tokens.tokenizer`.
"""

import functools
import itertools
import re
import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple


class Tokens(list[str]):
    """A list of tokens that says which tokeniser made it, so that a model can record that."""

    __slots__ = ()
    tokenizer = "docrnn-1"


# For UTF-8: lowers ASCII letters, and turns all else in ASCII but digits into spaces.
WORD_BYTES = bytes(c if c > 127 or chr(c).isalnum() else ord(" ") for c in range(256)).lower()
_LONGEST_CACHED = 32
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")  # in logs; its digits would join the next word
_LONG_RUN = 64  # of combining marks
_REPAIRS = (
    ("i\u0307", "i"),  # the lower case of Turkish İ gains a second dot
    ("\u0e4d\u0e32", "\u0e33"),  # NFKC takes the Thai and Lao vowel AM apart
    ("\u0ecd\u0eb2", "\u0eb3"),
)


class _Patterns(NamedTuple):
    token: re.Pattern[str]
    character: re.Pattern[str]
    symbol: re.Pattern[str]
    invisible: re.Pattern[str]
    long_run: re.Pattern[str]


@functools.cache
def _patterns() -> _Patterns:
    """Built from a fixed table: a library's classes grow with each version of Unicode."""
    import tomllib

    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("ascii"))
    letter, mark, unspaced, emoji, symbol, invisible = (
        re.sub(r"\s*(\w+)\s*", lambda code: re.escape(chr(int(code[1], 16))), table[name])
        for name in ("letter", "mark", "unspaced", "emoji", "symbol", "invisible")
    )
    return _Patterns(
        token=re.compile(
            f"([{letter}][{letter}{mark}]*|[{emoji}])|([{unspaced}][{unspaced}{mark}]*)"
        ),
        character=re.compile(f"(?s).[{mark}]*"),
        symbol=re.compile(f"[{symbol}]"),
        invisible=re.compile(f"[{invisible}]"),  # soft hyphens, joiners and direction marks
        long_run=re.compile(
            f"[{mark}\uff9e\uff9f]{{{_LONG_RUN}}}"
        ),  # NFKC makes marks of those two
    )


def tokenize(text: str) -> Tokens:
    """Split a text into lower-case words.

    A word is a run of letters and digits, with their combining marks. Scripts written without
    spaces become overlapping pairs of characters, and each emoji is a token. Composed,
    decomposed and full-width spellings give the same tokens.

    >>> tokenize("Déjà vu, in 東京都!")
    ['déjà', 'vu', 'in', '東京', '京都']
    """
    if not isinstance(text, str):
        raise TypeError(f"Expected a str to tokenise, received {type(text).__name__}.")
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    spaced = text.encode(errors="surrogatepass").translate(WORD_BYTES)
    pieces = spaced.decode(errors="surrogatepass").split()
    if text.isascii():
        return Tokens(pieces)
    # The full rule is slow, so it sees only the pieces that need it, and most of those once.
    tokens = Tokens()
    for piece in pieces:
        if piece.isascii():
            tokens.append(piece)
        else:
            tokens += _split_cached(piece) if len(piece) <= _LONGEST_CACHED else _split(piece)
    return tokens


def _split(text: str) -> list[str]:
    tokens = []
    for word, unspaced in _patterns().token.findall(_normalize(text)):
        if word:
            tokens.append(word)
        else:
            characters = _patterns().character.findall(unspaced)
            pairs = [a + b for a, b in zip(characters, characters[1:], strict=False)]
            tokens.extend(pairs or characters)
    return tokens


_split_cached = functools.lru_cache(maxsize=2**15)(_split)


def _normalize(text: str) -> str:
    # Symbols go first, or NFKC would turn "Acme™" into the word "acmetm".
    text = _patterns().symbol.sub(" ", _composed("NFC", _patterns().invisible.sub("", text)))
    text = _composed("NFKC", text).lower()
    for broken, whole in _REPAIRS:
        text = text.replace(broken, whole)
    return _composed("NFC", text)


def _composed(form: Literal["NFC", "NFKC"], text: str) -> str:
    if len(text) >= _LONG_RUN and _patterns().long_run.search(text):
        # Python sorts a run of marks by insertion, in quadratic time, unless it is sorted already.
        apart = "".join(unicodedata.normalize("NFD" if form == "NFC" else "NFKD", c) for c in text)
        runs = itertools.groupby(apart, lambda c: unicodedata.combining(c) > 0)
        text = "".join(c for _, run in runs for c in sorted(run, key=unicodedata.combining))
    return unicodedata.normalize(form, text)


Tokens.__module__ = tokenize.__module__ = "docrnn"  # their names in pickles
