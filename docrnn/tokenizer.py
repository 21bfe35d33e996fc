"""Split text in any script into lower-case tokens.

Saved models name this tokeniser and rely on it for their vectors. Its behaviour is frozen:
a different rule needs a new function with a new name in `Tokens.tokenizer`.
"""

import functools
import unicodedata

import regex


class Tokens(list[str]):
    """A list of tokens that says which tokeniser made it, so that a model can record that."""

    __slots__ = ()
    tokenizer = "docrnn-1"


_ASCII = "".join(c.lower() if c.isalnum() else " " for c in map(chr, range(128)))
_UTF8 = _ASCII.encode() + bytes(range(128, 256))  # the same, leaving other characters alone
_LONGEST_CACHED = 32
_COLOUR_CODE = regex.compile(r"\x1b\[[0-9;]*m")  # in logs; its digits would join the next word

# Line_Break=SA is Thai, Lao, Khmer, Myanmar and their relatives. U+3006 and U+30FC are
# Japanese letters that Unicode files under no single script.
_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Javanese}\p{Balinese}"
    r"\p{Line_Break=SA}\u3006\u30fc]&&[\p{L}\p{Nl}]]"
)
# The lower bound leaves out signs such as © and ™, which Unicode also calls pictographs.
_EMOJI = r"[\p{Extended_Pictographic}--[\x00-\u22ff]]"
_TOKEN = regex.compile(
    rf"([[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]*|{_EMOJI})"
    rf"|((?:{_UNSPACED}\p{{M}}*)+)",
    regex.V1,
)
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_SYMBOL = regex.compile(rf"[\p{{S}}--{_EMOJI}]", regex.V1)
# Soft hyphens, joiners and direction marks sit inside words; a zero-width space ends one.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]", regex.V1)
_REPAIRS = (
    ("i\u0307", "i"),  # the lower case of Turkish İ gains a second dot
    ("\u0e4d\u0e32", "\u0e33"),  # NFKC takes the Thai and Lao vowel AM apart
    ("\u0ecd\u0eb2", "\u0eb3"),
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
    if text.isascii():
        return Tokens(text.translate(_ASCII).split())
    # The full rule is slow, so it sees only the pieces that need it, and most of those once.
    encoded = text.encode(errors="surrogatepass").translate(_UTF8)
    tokens = Tokens()
    for piece in encoded.decode(errors="surrogatepass").split():
        if piece.isascii():
            tokens.append(piece)
        else:
            tokens += _split_cached(piece) if len(piece) <= _LONGEST_CACHED else _split(piece)
    return tokens


def _split(text: str) -> list[str]:
    tokens = []
    for word, unspaced in _TOKEN.findall(_normalize(text)):
        if word:
            tokens.append(word)
        else:
            characters = _CHARACTER.findall(unspaced)
            pairs = [a + b for a, b in zip(characters, characters[1:], strict=False)]
            tokens.extend(pairs or characters)
    return tokens


_split_cached = functools.lru_cache(maxsize=2**15)(_split)


def _normalize(text: str) -> str:
    # Symbols go first, or NFKC would turn "Acme™" into the word "acmetm".
    text = _SYMBOL.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))
    text = unicodedata.normalize("NFKC", text).lower()
    for broken, whole in _REPAIRS:
        text = text.replace(broken, whole)
    return unicodedata.normalize("NFC", text)
