"""Stems and stop words, in the language of a collection.

The collection's language applies to the words in its script. A word in another script takes that
script's commonest language, so that a few Russian tickets among English ones are found too.
"""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import Stemmer
import stop_words as more_lists

from docrnn.tokenizer import tokenize

# The first language of each script is its default.
_SCRIPTS = {
    "CYRILLIC": ("russian", "serbian", "bulgarian", "ukrainian"),
    "ARABIC": ("arabic", "persian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "HEBREW": ("hebrew", "yiddish"),
    "GREEK": ("greek",),
    "ARMENIAN": ("armenian",),
    "TAMIL": ("tamil",),
    "GUJARATI": ("gujarati",),
    "HANGUL": ("korean",),
    "CJK": ("chinese", "japanese"),
}
_NOT_LATIN = {name for names in _SCRIPTS.values() for name in names} - {"serbian"}
_STEMMED = {name for name in Stemmer.algorithms() if "porter" not in name}
LANGUAGES = (*sorted(_STEMMED | set(more_lists.AVAILABLE_LANGUAGES)), "none")
STEMMER = Stemmer.version()

# One stemmer serves Serbian, Croatian and Bosnian.
_CODES = more_lists.LANGUAGE_MAPPING | {
    "bs": "serbian", "eo": "esperanto", "et": "estonian", "eu": "basque", "ga": "irish",
    "hr": "serbian", "hy": "armenian", "lt": "lithuanian", "ne": "nepali", "nn": "norwegian",
    "no": "norwegian", "sr": "serbian", "st": "sesotho", "ta": "tamil", "yi": "yiddish",
}  # fmt: skip
_CODE = re.compile(r"(?<!\S)(?:\S*[\d_/@]\S*|[!-~])(?!\S)")
_OPENING, _FEWEST_WORDS, _FEWEST_STOP_WORDS = 400, 6, 3
_LEAST_SHARE, _ENGLISH_SHARE = 0.06, 0.2  # of stop words: in any prose, and in plain English
# Accents, and the optional vowels of Hebrew and Arabic. Other scripts' marks are parts of letters.
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x656), 0x640])
_PLAIN = _ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ARABIC_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)(?=..)")
_ARABIC_PARTICLES = re.compile("^[وفبكل](?=...)"), re.compile("^[وف][بكل](?=...)")
_ARABIC_OWNER = re.compile("(?<=...)(?:ي|ك|ه|ها|نا|كم|هم)$")
_KOREAN_PARTICLES = re.compile(
    "들?(?:에서|에게|한테|께서|으로|로|부터|까지|처럼|보다|마다|이랑|랑|이나|하고|에|와|과|만)?"
    "(?:이|가|은|는|을|를|의|도|만|입니다|이에요|예요|인데)?$"
)


def checked(language: str | None) -> str | None:
    """Return a language's name, given that or its two letters."""
    if language is None:
        return None
    name = _CODES.get(str(language).lower(), str(language).lower())
    if name not in LANGUAGES:
        raise ValueError(f"Unknown language {language!r}. Choose one of: {', '.join(LANGUAGES)}.")
    return name


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    """A language's stop words, as tokens. Some languages have no list."""
    from bm25s import stopwords

    # The lists of `stop_words` take in words such as "account", and bm25s's Chinese one "problem".
    words = getattr(stopwords, f"STOPWORDS_{language.upper().replace('ENGLISH', 'EN_PLUS')}", ())
    if (not words or language == "chinese") and language in more_lists.AVAILABLE_LANGUAGES:
        words = more_lists.get_stop_words(language)
    own = frozenset(tokens[0] for tokens in map(tokenize, words) if len(tokens) == 1)
    return own | stop_words("english") if language in _NOT_LATIN else own


def detected(texts: Sequence[str]) -> str:
    """The language of most of these texts. Logs, notes and codes count as English."""
    openings = [_CODE.sub("", text[:_OPENING]).strip() for text in texts]
    words = tokenize(" ".join(openings))

    def is_common(language: str, share: float) -> bool:
        found = list(filter(stop_words(language).__contains__, words))
        return len(found) >= share * len(words) and len(set(found)) >= _FEWEST_STOP_WORDS

    if len(words) < _FEWEST_WORDS or is_common("english", _ENGLISH_SHARE):
        return "english"
    import py3langid  # which takes a second to load

    votes = Counter[str]()
    for opening in filter(None, openings):
        ranked = (code for code, _ in py3langid.rank(opening) if code in _CODES)
        votes[_CODES[next(ranked)]] += len(opening)
    [(name, count)] = votes.most_common(1)
    is_prose = name in _NOT_LATIN or not stop_words(name) or is_common(name, _LEAST_SHARE)
    return name if is_prose and 2 * count > votes.total() else "english"


def unaccented(word: str) -> str:
    if word.isascii():
        return word
    decomposed = unicodedata.normalize("NFD", word.casefold())
    return unicodedata.normalize("NFC", decomposed.translate(_PLAIN)) or word


def stems(word: str, language: str) -> set[str]:
    """Every stem under which a word of a document is found."""
    return {*query_stems(word, language), *other_stems(word, language)}


def query_stems(word: str, language: str) -> set[str]:
    """The stems that a word of a query asks for.

    >>> query_stems("wi-fi", "english"), query_stems("доставки", "english")
    ({'wifi'}, {'доставк'})
    """
    if word.replace("-", "").isalnum():
        word = word.replace("-", "")
    plain, own = unaccented(word), _language_of(word, language)
    if own == "arabic":
        return {_arabic_stem(_ARABIC_ARTICLE.sub("", plain))}
    if own == "korean":
        # The last syllable of a short noun may only look like a particle, as in 사과.
        noun = _korean_noun(word)
        return {word, noun} if len(noun) > 1 or word[1:] in ("은", "는", "을", "를") else {word}
    if own not in _STEMMED or len(word) < 3 or re.search(r"[\d.@+#]", word):
        return {plain}
    # A stemmer needs the accents, and people leave them out.
    return {unaccented(_stemmer(own)(each)) for each in {word, plain}}


def other_stems(word: str, language: str) -> set[str]:
    """Its stems if what may be a particle is one. A query tries them when it finds nothing."""
    own = _language_of(word, language)
    if own == "arabic" and not _ARABIC_ARTICLE.match(plain := unaccented(word)):
        nouns = {plain, *(particle.sub("", plain) for particle in _ARABIC_PARTICLES)}
        return {_arabic_stem(each) for n in nouns for each in (n, _ARABIC_OWNER.sub("", n))}
    if own != "korean":
        return set()
    noun = _korean_noun(word)
    return query_stems(noun, language) if noun.isascii() else {noun}


def _language_of(word: str, language: str) -> str:
    if language == "none":
        return language
    script = "" if word[-1].isascii() else unicodedata.name(word[-1], "").partition(" ")[0]
    if script in _SCRIPTS:
        return language if language in _SCRIPTS[script] else _SCRIPTS[script][0]
    return "english" if language in _NOT_LATIN else language


@functools.cache
def _stemmer(language: str) -> Callable[[str], str]:
    return Stemmer.Stemmer(language, 0).stemWord  # no cache of its own: threads could not share it


def _arabic_stem(noun: str) -> str:
    # Given the article, Snowball leaves a noun's first letter alone. Else بطاقة would become طاق.
    return _stemmer("arabic")("ال" + re.sub("ت$", "ة", noun) if noun[-2:] != "ات" else "ال" + noun)


def _korean_noun(word: str) -> str:
    ending = _KOREAN_PARTICLES.search(word, 1)
    return word[: ending.start()] if ending else word
