"""Find which of a collection's recurring patterns say nothing of their texts' subjects.

A text's body is what is left of it without any recurring pattern. Boilerplate stands beside a
body, and the bodies that it stands beside are no more alike than any others. A frequent complaint
fails one test or the other.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from docrnn.cleaning.marks import between
from docrnn.cleaning.patterns import LETTER, UNSPACED, Pattern, clauses, patterns

_FEWEST_TEXTS, _FEWEST_CHOICES, _LEAST_BODY = 5, 4, 3  # texts; patterns; words
_LEAST_SHARES = (0.005, 0.015, 0.045, 0.135)  # of the texts: the first that leaves most a body
_PART_RARITY = 3  # part of a clause must be so much commoner, since no punctuation vouches for it
_MORE, _OFTEN, _MOSTLY = 0.1, 0.3, 0.7  # shares of a pattern's uses
_ALIKE, _NOISE = 0.01, 0.2  # a mean product of bodies; two standard errors of one pair's
_REAL_WORD = re.compile(rf"[{UNSPACED}] [{UNSPACED}]|[^\W\d]{{2}}\S*")  # notes and acids are none
_TOKEN, _TAG = re.compile(f"{LETTER}+|[{UNSPACED}]"), re.compile(r"\[\w+\]|\w+:")  # as in "[iOS]"
_Uses = dict[str, dict[int, Pattern]]  # by key, then by the number of the text


def find(texts: list[str]) -> set[str]:
    """Return the keys of the boilerplate."""
    fitting = [list(patterns(text)) for text in texts]
    every = _recurring(fitting)
    for least in (share * len(texts) for share in _LEAST_SHARES if every):
        uses = {k: v for k, v in every.items() if len(v) >= least * _PART_RARITY ** (k[0] in "…~")}
        bodies = [_body(text, each, uses) for text, each in zip(texts, fitting, strict=True)]
        if 2 * sum(map(bool, bodies)) >= len(texts):
            found = uses.keys() - _choices(uses) - set(_telling(uses, bodies, texts))
            # Where little recurs, a short phrase such as "Highly recommended" is part of the prose.
            is_dressed = any(len(uses[key]) >= _PART_RARITY * least + 3 for key in found)
            return {k for k in found if is_dressed or k[0] != "~" and _REAL_WORD.findall(k)[3:]}
    return set()  # they are logs, or few things said many times


def _recurring(fitting: list[list[Pattern]]) -> _Uses:
    uses: _Uses = defaultdict(dict)
    for number, pattern in ((n, each) for n, of_text in enumerate(fitting) for each in of_text):
        uses[pattern[0]][number] = pattern
    uses = {k: v for k, v in uses.items() if len(v) >= _FEWEST_TEXTS and _REAL_WORD.search(k)}
    # A run that is much rarer than its neighbour has reached into the sender's own words.
    overlaps = {k: (k.partition(" ")[2], k[1:].rpartition(" ")[0]) for k in uses if k[0] == "~"}
    rarest_first = sorted(overlaps, key=lambda key: len(uses[key]))
    most = {words: len(uses[key]) for key in rarest_first for words in overlaps[key]}
    return {
        key: each
        for key, each in uses.items()
        if all(len(each) >= _MOSTLY * most[words] for words in overlaps.get(key, ()))
        # A "*" stands for one of many names. A few words in its place are a choice, and mean much.
        and ("*" not in key or len({name for *_, name in each.values()}) >= _FEWEST_TEXTS)
    }


def _body(text: str, fitting: list[Pattern], keys: Container[str]) -> dict[int, str]:
    """The words of each clause that these patterns leave, by its start."""
    marks = [(start, end, "") for key, start, end, _ in fitting if key in keys]
    left = ((a, each) for a, b in between(marks, len(text)) for each in clauses(text[a:b]))
    own = ((a, each) for a, each in left if each.size >= _LEAST_BODY and not each.may_be_name)
    return {a + each.start: " ".join(each.words).lower() for a, each in own}


def _choices(keys: Iterable[str]) -> set[str]:
    """Those of several that differ in one word: "Your lamp has shipped", and your chair."""
    by_frame = defaultdict(list)
    for words in (key.split(" ") for key in keys if "*" not in key and key[0] != "~"):
        for n in range(len(words)) if len(words) >= _LEAST_BODY or ":" in words[0] else ():
            by_frame[" ".join([*words[:n], "*", *words[n + 1 :]])].append(" ".join(words))
    return {key for keys in by_frame.values() if len(keys) >= _FEWEST_CHOICES for key in keys}


def _telling(uses: _Uses, bodies: list[dict[int, str]], texts: list[str]) -> Iterator[str]:
    """Those that stand alone or inside bodies, share their words, or go with bodies alike."""
    held = [set(_TOKEN.findall(" ".join(body.values()))) for body in bodies]
    holding = Counter(word for words in held for word in words)
    rows = TfidfVectorizer(analyzer=list).fit_transform(held)
    mean = np.ravel(rows.sum(axis=0)) / (with_body := sum(map(bool, bodies)))

    def are_alike(groups: Iterable[list[int]]) -> bool:
        """Whether the mean product of two centred bodies of one group is above chance."""
        sums = [(len(each), np.ravel(rows[each].sum(axis=0))) for each in groups if len(each) > 2]
        pairs = sum(n * (n - 1) for n, _ in sums)
        products = sum(total @ (total - 2 * (n - 1) * mean) - n for n, total in sums)
        return pairs > 0 and products / pairs + mean @ mean > _ALIKE + _NOISE / pairs**0.5

    for key, each in uses.items():
        beside = {n: use for n, use in each.items() if bodies[n]}
        inside = sum(min(bodies[n]) < use[1] < max(bodies[n]) for n, use in beside.items())
        names = Counter(word for *_, name in each.values() for word in _TOKEN.findall(name.lower()))
        known = sum(count for word, count in names.items() if holding[word] >= count)
        rarest = min(_TOKEN.findall(key), key=lambda word: holding[word] if word != "0" else np.inf)
        echoed = sum(rarest in held[n] for n in each) / len(each) - holding[rarest] / len(held)
        by_value = defaultdict(list)  # "Trouble with Outlook", "Error 404"
        for n in (distinct := list({texts[n]: n for n in beside}.values())):
            by_value[texts[n][each[n][1] : each[n][2]].strip()].append(n)
        is_tag = len(each) < _MORE * len(texts) and any(map(_TAG.fullmatch, by_value))
        is_alone = len(beside) / len(each) < with_body / len(bodies) - _MORE
        is_prose = inside > _OFTEN * len(beside) or known > _OFTEN * names.total()
        is_subject = echoed > _MORE or are_alike([distinct]) or are_alike(by_value.values())
        if is_alone or is_prose or is_subject or is_tag or holding[rarest] >= len(each):
            yield key
