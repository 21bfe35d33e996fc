"""Plant copies and look-alikes in a corpus, and score the groups that are found against them."""

from __future__ import annotations

import itertools
import random
import re
import string
from collections.abc import Callable, Iterable
from typing import NamedTuple

from benchmarks.corpora import words

Change = Callable[[str, str, random.Random], str]  # from a text and another text

_GREETINGS = ["Hi,", "Hello there.", "Dear Sir or Madam,\n", "Good morning!", "Hey Sam,\n\n", ""]
_SIGN_OFFS = [
    " Thanks!",
    " Please help!",
    "\n\nKind regards,\nA. Customer\nExample Ltd",
    "\n\nSent from my iPhone",
    " Thank you for your help.",
]
_REPLIES = ["Any news on this?", "Same problem here.", "See below.", "Sending this again."]
_CHARACTERS_PER_TYPO, _MOST_TYPOS = 100, 3


class Planted(NamedTuple):
    original: int
    position: int
    change: str


def _typos(text: str, other: str, rng: random.Random) -> str:
    """Slips in the letters of words, whatever they make: a few make another word."""
    for _ in range(max(1, min(len(text) // _CHARACTERS_PER_TYPO, _MOST_TYPOS))):
        at = rng.choice([pair.start() for pair in re.finditer("(?=[A-Za-z]{2})", text)] or [0])
        a, b, letter = text[at], text[at + 1], rng.choice(string.ascii_lowercase)
        text = text[:at] + rng.choice([b + a, b, letter + b, letter + a + b]) + text[at + 2 :]
    return text


def _quote(text: str) -> str:
    return "\n\nOn Monday, Alex wrote:\n" + "\n".join(f"> {line}" for line in text.splitlines())


def _inserted(text: str, word: str, rng: random.Random) -> str:
    """Put a word into the line with most prose that quotes nobody, above any dashed signature."""
    lines = (text.partition("\n--")[0].strip() or text).splitlines()
    line = max(lines, key=lambda line: len(re.findall(" [a-z]", line)) * (">" not in line))
    at = rng.choice([space.start() for space in re.finditer(r"(?<=\w) (?=\w)", line)] or [0])
    return text.replace(line, f"{line[:at]} {word} {line[at:]}", 1)


COPIES: dict[str, Change] = {
    "the same": lambda text, other, rng: text,
    "typos": _typos,
    "greeting": lambda text, other, rng: f"{rng.choice(_GREETINGS)} {text}{rng.choice(_SIGN_OFFS)}",
    "quotes another": lambda text, other, rng: text + _quote(other),
    "is quoted": lambda text, other, rng: rng.choice(_REPLIES) + _quote(text),
}
# Each pair is put into one text, in turn.
LOOK_ALIKES = {
    "negation": [("", "not"), ("now", "not"), ("ever", "never")],
    "number": [("12", "13"), ("10.50", "1050"), ("1042", "1043")],
    "word": [("red", "blue"), ("cart", "card"), ("", "second"), ("hired", "fired")],
}


def plant(
    texts: list[str], count: int, seed: int, dress: Callable[[str], str] = str
) -> tuple[list[str], list[Planted]]:
    """Return the distinct texts and then those made from them, each dressed on its own."""
    rng = random.Random(seed)
    texts = list({" ".join(words(text)): text for text in texts if len(words(text)) > 2}.values())
    chosen = rng.sample(range(len(texts)), min(count, len(texts) // 3))
    made, planted = list(map(dress, texts)), []
    for original, change in zip(chosen, itertools.cycle([*COPIES, *LOOK_ALIKES])):
        planted.append(Planted(original, len(made), change))
        text = texts[original]
        if change in COPIES:
            copy = COPIES[change](text, rng.choice(texts), rng)
            made.append(dress(copy) if change in ("the same", "typos") else copy)
        else:
            place = rng.random()
            made[original], other = (
                dress(_inserted(text, word, random.Random(place)))
                for word in rng.choice(LOOK_ALIKES[change])
            )
            made.append(other)
    return made, planted


def score(groups: Iterable[list[int]], planted: list[Planted]) -> dict[str, float]:
    """`precision` judges the pairs that hold a planted text; `strict` wants none of the others."""
    found = {pair for group in groups for pair in itertools.combinations(sorted(group), 2)}
    copies = [each for each in planted if each.change in COPIES]
    right = found & {each[:2] for each in copies}
    with_planted = [pair for pair in found if pair[1] >= planted[0].position]
    joined = {
        name: [each[:2] in found for each in planted if each.change == name]
        for name in (*COPIES, *LOOK_ALIKES)
    }
    return {
        "precision": len(right) / max(1, len(with_planted)),
        "strict": len(right) / max(1, len(found)),
        "recall": len(right) / len(copies),
    } | {name: sum(each) / max(1, len(each)) for name, each in joined.items()}
