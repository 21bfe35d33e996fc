"""The words that set a group of texts apart, and a short name from its own phrases."""

import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from docrnn.text import languages
from docrnn.tokenizer import tokenize

MOST_READ = 1_000  # texts of a group
_WORDS, _LONGEST_PHRASE, _LONGEST_NAME = 8, 4, 40
_FULLNESS = (0.35, 1.0, 1.1)  # of a phrase of one, two or more words that mean something
_CLAUSE_END = re.compile(r"(?<!\S)\S*(?:@|://)\S+|[.:](?!\w)|[,;!?\n()\[\]<>{}\"|=。，！？；：、]")
# Without these, what follows means something else. "didn't" ends in the token "t".
_LEADING = {"how", "no", "not", "never", "cannot", "t"}
_HALVES = "aren couldn d didn doesn don hadn hasn haven isn ll m re s shouldn t ve wasn won wouldn"
CONTRACTIONS = frozenset(_HALVES.split())  # English turns up in every collection
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # tokens are overlapping pairs

Phrase = tuple[str, ...]


class Describer:
    """Describes groups of texts against a sample of the collection that they come from."""

    def __init__(
        self, background: Iterable[str], stop_words: frozenset[str], language: str
    ) -> None:
        self._untelling, self._stem = stop_words | CONTRACTIONS, stemmer(language)
        self._counts, self._size = _holders(background)

    def words(self, texts: Sequence[str]) -> list[str]:
        """The most telling words, one for each stem."""
        gains, by_stem = self._gains(texts), dict[str, str]()
        for word in sorted(filter(gains.get, gains), key=gains.__getitem__, reverse=True):
            by_stem.setdefault(self._stem(word), word)
            if len(by_stem) == _WORDS:
                break
        return list(by_stem.values())

    def name(self, texts: Sequence[str], taken: Iterable[str] = ()) -> str | None:
        """A frequent phrase of telling words, which is no part of a taken name and holds none."""
        gains = self._gains(texts)
        found = Counter(p for text in texts for p in dict.fromkeys(_phrases(text, gains)))

        def worth(phrase: Phrase) -> tuple[bool, float]:
            told = [gains[word] for word in dict.fromkeys(phrase) if word in gains]
            fullness = _FULLNESS[min(len(told), len(_FULLNESS)) - 1]
            return found[phrase] > 1, sum(told) * found[phrase] ** 0.4 * fullness

        others = [stems for name in taken if (stems := self._stems(tokenize(name)))]
        for phrase in sorted(found, key=worth, reverse=True):
            own = self._stems(phrase)
            if not any(own <= other or other <= own for other in others):
                name = _as_written(phrase, texts)
                if len(name) <= _LONGEST_NAME:
                    return name
        return None

    def _stems(self, words: Iterable[str]) -> set[str]:
        return {self._stem(word) for word in words if word not in self._untelling}

    def _gains(self, texts: Sequence[str]) -> dict[str, float]:
        """p log(p / q), or 0: the shares of the group and of the sample that hold each word."""
        counts, size = _holders(texts)
        gains = {}
        for word, count in counts.items():
            if word not in self._untelling and not word.isdigit():
                # The small term lets a group that is the whole collection show its commonest.
                p, q = count / size, max(1, self._counts[word]) / max(1, self._size)
                gains[word] = max(0.0, p * (math.log(p / q) + 1e-6))
        return gains


def stemmer(language: str) -> Callable[[str], str]:
    return functools.cache(lambda word: min(languages.query_stems(word, language), key=len))


def holds(text: str, name: str) -> bool:
    """Whether a name could have come from this text."""
    return name in " ".join(text.lower().split())


def _holders(texts: Iterable[str]) -> tuple[Counter[str], int]:
    """How many of the texts hold each word, and how many texts there are."""
    counts, size = Counter[str](), 0
    for text in texts:
        counts.update(dict.fromkeys(tokenize(text), 1).keys())
        size += 1
    return counts, size


def _phrases(text: str, meaningful: Collection[str]) -> Iterator[Phrase]:
    """Runs inside a clause, from one meaningful word to another, with any negation."""
    for clause in _CLAUSE_END.split(text):
        words = tokenize(clause)
        for start in (at for at, word in enumerate(words) if word in meaningful):
            before = words[start - 1] if start else ""
            first = max(0, start - (before in _LEADING) - (before == "t"))
            for end in range(start, min(len(words), start + _LONGEST_PHRASE)):
                if words[end] in meaningful:
                    yield tuple(words[first : end + 1])


def _as_written(phrase: Phrase, texts: Sequence[str]) -> str:
    """Tokens have lost their hyphens and apostrophes: take the commonest spelling in the texts."""
    pieces = [phrase[0]]
    for before, word in zip(phrase, phrase[1:], strict=False):
        overlaps = _UNSPACED.match(word) and before[-1] == word[0]
        pieces.append(word[1:] if overlaps else word)
    written = re.compile(r"\W{0,3}".join(map(re.escape, pieces)))
    matches = (written.search(" ".join(text.lower().split())) for text in texts)
    spellings = Counter(match[0] for match in matches if match)
    return spellings.most_common(1)[0][0] if spellings else " ".join(phrase)
