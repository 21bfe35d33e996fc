"""Plant copies in a corpus, and score the groups that are found against them."""

from __future__ import annotations

import itertools
import random
import string
from collections.abc import Iterable

from benchmarks.corpora import words

_GREETINGS = [
    "Hi,",
    "Hello there.",
    "Dear Sir or Madam,\n",
    "Good morning!",
    "Hey Sam,\n\n",
    "Ahoy,",
]
_SIGN_OFFS = ["", "", " Thanks!", "\n\nKind regards,\nMaria", " Thank you for your help."]
_REPLIES = ["Any news on this?", "Same problem here.", "See below.", "Sending this again."]
_CHARACTERS_PER_TYPO = 50


def _typos(text: str, other: str, rng: random.Random) -> str:
    for _ in range(max(1, min(len(text) // _CHARACTERS_PER_TYPO, 20))):
        at, letter = rng.randrange(len(text) - 1), rng.choice(string.ascii_lowercase)
        a, b = text[at], text[at + 1]
        text = text[:at] + rng.choice([b + a, b, letter + b, letter + a + b]) + text[at + 2 :]
    return text


def _greeting(text: str, other: str, rng: random.Random) -> str:
    return f"{rng.choice(_GREETINGS)} {text}{rng.choice(_SIGN_OFFS)}"


def _quote(text: str) -> str:
    return "\n\nOn Monday, Alex wrote:\n" + "\n".join(f"> {line}" for line in text.splitlines())


CHANGES = {
    "typos": _typos,
    "greeting": _greeting,
    "quotes another": lambda text, other, rng: text + _quote(other),
    "is quoted": lambda text, other, rng: rng.choice(_REPLIES) + _quote(text),
}


def plant(texts: list[str], copies: int, seed: int) -> tuple[list[str], list[tuple[int, int, str]]]:
    """Return the distinct texts and then their copies; and (original, copy, change) for each."""
    rng = random.Random(seed)
    texts = list({" ".join(words(text)): text for text in texts if len(words(text)) > 2}.values())
    chosen, planted = rng.sample(range(len(texts)), min(copies, len(texts) // 4)), []
    originals = list(texts)
    for original, change in zip(chosen, itertools.cycle(CHANGES)):
        planted.append((original, len(texts), change))
        texts.append(CHANGES[change](texts[original], rng.choice(originals), rng))
    return texts, planted


def score(groups: Iterable[list[int]], planted: list[tuple[int, int, str]]) -> dict[str, float]:
    """`precision` judges the pairs that hold a copy. `strict` counts unplanted pairs as wrong."""
    found = {pair for group in groups for pair in itertools.combinations(sorted(group), 2)}
    right = found & {(original, copy) for original, copy, _ in planted}
    with_copy = [pair for pair in found if pair[1] >= planted[0][1]]
    by_change = {
        name: [(original, copy) in right for original, copy, change in planted if change == name]
        for name in CHANGES
    }
    return {
        "precision": len(right) / max(1, len(with_copy)),
        "strict": len(right) / max(1, len(found)),
        "recall": len(right) / len(planted),
        "unplanted_pairs": len(found) - len(with_copy),
    } | {name: sum(each) / len(each) for name, each in by_change.items()}
