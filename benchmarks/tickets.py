"""Dress labelled texts as a help desk receives them. The dressings and the names are generated."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from benchmarks import corpora
from benchmarks.options import Options

_SPELLED = str.maketrans("0123456789_", "aeioubdgkmx")
FIRST_DAY, DAYS = datetime(2025, 1, 6), 56  # eight weeks, from a Monday


class Ticket(NamedTuple):
    id: str
    created: datetime
    text: str
    bare: str
    label: str


class Dressing(NamedTuple):
    """A text gets one of each. `{earlier}` is another customer's question."""

    openings: tuple[str, ...]
    closings: tuple[str, ...]
    quotes: tuple[str, ...]


_NOTICE = (
    "The contents of this message are private. Should it have reached you by accident, "
    "kindly let us know and destroy all copies."
)
DRESSINGS = {
    "letters": Dressing(
        ("", "", "Hello,\n\n", "Dear {first},\n\n", "Hi there, ", "To the service desk:\n"),
        (
            "",
            "",
            "\n\nMany thanks,\n{name}",
            "\n\nGet Mail for Android",
            " I look forward to your answer.\n\nYours sincerely,\n{name}",
            "\n\n--\n{name} | {title}\n{firm}\nPhone: +1 555 01{number}\n{address}",
            "\n\nCheers\n{first}\n\n" + _NOTICE,
        ),
        (
            *[""] * 8,
            "\n\nOn {day:%d %B %Y at %H:%M}, Desk <desk@example.com> wrote:\n"
            "> We have opened case {number} for you,\n> and will be in touch shortly.",
            "\n\n-----Original Message-----\nFrom: Desk\nSent: {day:%A %d %B %Y}\n"
            "Subject: Case {number}\n\n{earlier}",
        ),
    ),
    "one line": Dressing(
        (
            "",
            "Hi, this is {name} from {firm}. ",
            "[Web form {number}] ",
            "{first} here, a loyal customer since {year}: ",
            "Good afternoon {first}! ",
        ),
        (
            "",
            " Thanks a lot, {name}",
            " You can reach {name} on 555 01{number} during office hours.",
            " (written on the move, so excuse any slips)",
            " - {name}, {title}",
            " " + _NOTICE,
        ),
        (*[""] * 4, " On {day:%d/%m/%Y} Desk wrote: {earlier}"),
    ),
    "chat": Dressing(
        ("", "hey there hope you are having a nice day ", "sorry to bother you folks again but "),
        (
            "",
            " thx in advance for looking into it",
            " cheers {small}",
            " sent with the chat widget",
        ),
        ("",),
    ),
    "German": Dressing(
        ("", "Sehr geehrte Damen und Herren,\n\n", "Hallo {first},\n", "Guten Tag, "),
        (
            "",
            "\n\nMit freundlichen Grüßen\n{name}",
            "\n\nVielen Dank im Voraus!\n{name}\n{firm}\nTel. 0555 01{number}",
            "\n\nVon meinem Telefon gesendet",
        ),
        (
            *[""] * 4,
            "\n\nAm {day:%d.%m.%Y um %H:%M} schrieb Hilfe <hilfe@example.com>:\n> {earlier}",
            "\n\nVon: Hilfe\nGesendet: {day:%d.%m.%Y}\nBetreff: Fall {number}\n\n{earlier}",
        ),
    ),
    "Chinese": Dressing(
        ("", "您好，", "尊敬的客服：\n", "你好，我是{han}。"),
        (
            "",
            "谢谢！{han}",
            "\n\n此致\n敬礼\n{han}",
            "\n发自我的手机",
            "本邮件含有保密信息，如误收请立即删除。",
        ),
        (*[""] * 4, "\n\n在 {day:%Y-%m-%d %H:%M}，客服 写道：\n> {earlier}"),
    ),
}
_NAMES = [
    a + b for a in ("Ad", "Bel", "Cor", "Dov", "El", "Fen") for b in ("ia", "on", "ux", "eth")
]
_TITLES = ("Office Manager", "Head of Sales", "Field Engineer", "Buyer", "Team Lead", "Analyst")
_HAN = "甲乙丙丁戊己庚辛"


def tickets(
    pairs: Iterable[tuple[str, str]], intents: int = 17, seed: int = 0, dressing: str = "letters"
) -> list[Ticket]:
    """Dress the (label, text) pairs of the commonest labels, and date them at random."""
    pairs, rng = list(pairs), random.Random(seed)
    commonest = dict(Counter(label for label, _ in pairs).most_common(intents))
    chosen = [pair for pair in pairs if pair[0] in commonest]
    rng.shuffle(chosen)
    return [
        Ticket(
            f"T{number}",
            FIRST_DAY + timedelta(minutes=rng.randrange(DAYS * 24 * 60)),
            dress(bare, rng, dressing, earlier=rng.choice(chosen)[1]),
            bare,
            label,
        )
        for number, (label, bare) in enumerate(chosen, 1)
    ]


def of_questions(dressing: str, options: Options) -> list[Ticket]:
    """The tickets that the suites use: `banking77` in a dressing, or "bare"."""
    train = corpora.load("topics" if options.quick else "banking77", options).train
    pairs = zip(train.answers, worded(train, options), strict=True)
    if dressing == "bare":
        return [each._replace(text=each.bare) for each in tickets(pairs, seed=options.seed)]
    return tickets(pairs, seed=options.seed, dressing=dressing)


def worded(split: corpora.Split, options: Options) -> list[str]:
    """The texts; generated ones without digits, since a word that has one counts as a number."""
    return [text.translate(_SPELLED) + "." if options.quick else text for text in split.texts]


def dress(
    text: str, rng: random.Random, dressing: str = "letters", earlier: str = "How can we help?"
) -> str:
    first, last, firm = rng.sample(_NAMES, 3)
    fields = {
        "first": first,
        "small": first.lower(),
        "name": f"{first} {last}",
        "han": "".join(rng.choices(_HAN, k=rng.choice((2, 3)))),
        "title": rng.choice(_TITLES),
        "firm": f"{firm} Example Inc",
        "address": f"{first}.{last}@example.com".lower(),
        "number": rng.randrange(10, 100),
        "year": rng.randrange(2000, 2025),
        "day": FIRST_DAY - timedelta(minutes=rng.randrange(DAYS * 24 * 60)),
        "earlier": " ".join(earlier.split()),
    }
    opening, closing, quote = (rng.choice(each).format(**fields) for each in DRESSINGS[dressing])
    return opening + text + closing + quote
