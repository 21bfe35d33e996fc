"""Split a text into whole words as they are written, and tell which could describe a subject."""

import functools
import mimetypes
import re
from collections.abc import Callable

from docrnn.text import languages
from docrnn.tokenizer import tokenize

# What a piece is, if it has no stem. No phrase crosses a BREAK. One may open with a LEADER, such
# as "not", and close with a PARTICLE, such as "up".
BREAK, GAP, FILLER, LEADER, PARTICLE = STEMLESS = ".", " ", "_", "<", ">"

_LONGEST_WORD = 30
_NO_PROSE = re.compile(
    # An address, a link, or the path that cleaning leaves of one.
    r"(?<![!-~])(?=[!-~]*?(?:\w@\w|www\.|(?<!\w)/\w|/[!-.0-~]*/|\.[a-z]{2,4}/|[?&]\w+=))[!-~]+"
    r"|</?[a-zA-Z][^<>]{0,300}>|\{[a-z]+(?::[^{}]{0,80})?\}|&#?\w{2,8};"
    r"|(?<![a-zA-Z.])\.[a-z]\w{1,3}\b|(?<=\d)\.[A-Z]{3,4}\b"  # a file ending that would stand alone
    r"|[\ud800-\udfff]"  # half an emoji
)
_ENDINGS = {*mimetypes.types_map, ".com", ".org", ".edu", ".gov", ".io", ".java", ".log"} - {".js"}
_ELISION = re.compile(r"^(?:[cdjlmnst]|qu|[dn]?ell|all|un)'|'(?:s|d|m|ll|re|ve)$")
_LEADER = re.compile(r"not?|never|cannot|\w+n't|(?:ca|do|did|does|is|has|have|wo)nt|how|nicht")
_PARTICLES = ("up", "out", "off", "down")
# English turns up in every collection. The usual list lacks these, which fill mail and forums.
_CHATTER = """
    able ago already also anybody anyone anything appreciated around best better could easy even get
    gets getting go goes going gone good got gotten happened hello help hi im know let like lot made
    make making many maybe mean much need needs oh ok one people please possible really said say
    says seem seems someone something sorry still sure tell thank thanks thing things think today
    tried try trying two us use used using want wanted way well wondering would yes yet
"""

_KANJI, _HIRAGANA, _KATAKANA = "[\u3400-\u9fff々]", "[ぁ-ゟ]", "[ァ-ヺー]"
_NEEDS_MENDING = re.compile(f"{_HIRAGANA}|{_KATAKANA}")
_JOINED = re.compile(f"{_KATAKANA}+\n{_KATAKANA}+|{_KANJI}+\n{_KANJI}|{_KANJI}\n{_KANJI}+")
_INFLECTED = re.compile(f".*{_KANJI}\n(?![がをにはのでともへやかしさすだなまご]|お){_HIRAGANA}+")
_NO_SUBJECT = re.compile(f"{_HIRAGANA}+|[おご]願い|[\\W\\d_]+|.|\\d+(?:st|nd|rd|th|[.x]+)")


def without_markup(text: str) -> str:
    return _NO_PROSE.sub("|", text)


def pieces(text: str) -> list[str]:
    """Words, spaces and marks, without links and markup. ICU's dictionaries part Chinese and Thai.

    >>> pieces("Wi-Fi in C++"), pieces("請求書のサブスクリプション")
    (['Wi', '-', 'Fi', ' ', 'in', ' ', 'C++'], ['請求書', 'の', 'サブスクリプション'])
    """
    from icu4py.breakers import WordBreaker

    text = without_markup(text)
    found = list(WordBreaker(text, "en"))
    is_japanese = bool(_NEEDS_MENDING.search(text))
    if not (is_japanese or "++" in text or "#" in text):
        return found
    mended = found[:1]
    for piece in found[1:]:
        pair = f"{mended[-1]}\n{piece}"
        # ICU spells out the loan words that it lacks, and parts a compound from its affixes.
        if re.fullmatch(r"[a-zA-Z](\+?\n\+|\n#)", pair) or is_japanese and _JOINED.fullmatch(pair):
            mended[-1] += piece
        elif is_japanese and _INFLECTED.fullmatch(pair):
            mended[-1] += piece + GAP  # part of a verb, which must name nothing
        else:
            mended.append(piece)
    return mended


def stemmer(stop_words: frozenset[str], language: str) -> Callable[[str], str]:
    """Return a function from a piece to its stem, or to one of `STEMLESS`."""
    untelling = stop_words | languages.stop_words("english") | set(_CHATTER.split())

    @functools.cache
    def stem(piece: str) -> str:
        word = (piece[:-1] if re.fullmatch("[A-Z]{2,}s", piece) else piece).lower()  # "CVEs"
        word = word.replace("’", "'")
        if not word.strip(" -"):
            return GAP
        if _LEADER.fullmatch(word) or word in _PARTICLES:
            return PARTICLE if word in _PARTICLES else LEADER
        word, ending = _ELISION.sub("", word), word[word.rfind(".") :]
        is_name = word.count(".") > 1 or ending in _ENDINGS or len(word) > _LONGEST_WORD
        if is_name or not any(map(str.isalnum, word)):
            return BREAK
        tokens = tokenize(word)
        is_stop_word = len(tokens) == 1 and tokens[0] in untelling and word.isalnum()
        if is_stop_word or word[-1] == GAP or _NO_SUBJECT.fullmatch(word):
            return FILLER
        return min(languages.query_stems(word, language), key=lambda each: (len(each), each))

    return stem
