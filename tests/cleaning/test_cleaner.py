import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import synthetic, tickets
from docrnn import tokenize
from docrnn.cleaning import Cleaner, cleaner

SAVED = Path(__file__).with_name("boilerplate-1.json")
COMPLAINT = "My card has not arrived."


def questions(count=300, unspaced=False):
    """(subject, text): half of the words are the subject's own."""
    rng, made = random.Random(0), []
    for n in range(count):
        codes = [
            rng.randrange(20) + 20 * rng.choice((n % 5, rng.randrange(5, 20))) for _ in range(9)
        ]
        if unspaced:
            made.append((n % 5, "".join(chr(0x6000 + c) + chr(0x7000 + c) for c in codes) + "。"))
        else:
            words = (f"w{chr(97 + code // 20)}{chr(97 + code % 20)}" for code in codes)
            made.append((n % 5, " ".join(words).capitalize() + "?"))
    return made


def dressed(dressing="letters"):
    return tickets.tickets(questions(500, unspaced=dressing == "Chinese"), dressing=dressing)


@pytest.fixture(scope="module")
def letters():
    return Cleaner.learn(each.text for each in dressed())


@pytest.mark.parametrize("dressing", tickets.DRESSINGS)
def test_dressed_texts_that_it_never_saw_are_stripped_bare(dressing):
    made = dressed(dressing)
    boilerplate = Cleaner.learn(each.text for each in made[:450])
    unseen = made[450:]
    assert [tokenize(boilerplate.strip(t.text)) for t in unseen] == [
        tokenize(t.bare) for t in unseen
    ]
    assert sum(each.text == each.bare for each in unseen) < 10


def test_short_phrases_go_from_texts_without_punctuation():
    rng = random.Random(0)
    bare = [f"{rng.choice(['my', 'why', 'the'])} {text[:-1].lower()}" for _, text in questions()]
    bare += [f"how many {text[:-1].lower()}" for _, text in questions(360)[300:]]
    texts = [
        rng.choice(["", "hi guys "]) + text + rng.choice(["", " bye now", f" cheers n{n}x"])
        for n, text in enumerate(bare)
    ]
    assert list(map(Cleaner.learn(texts).strip, texts)) == bare


def test_a_new_name_goes_and_a_postscript_stays(letters):
    text = "Dear Zyx,\n\nThe lift is stuck.\n\nMany thanks,\nQuo Vex\nPS the stairs are wet too"
    assert letters.strip(text) == "The lift is stuck.\n\nPS the stairs are wet too"
    assert [text[a:b].strip() for a, b in letters.kept(text)] == letters.strip(text).split("\n\n")


@pytest.mark.parametrize("text", ["", " ", "?!", "Hello,", "Get Mail for Android", "\ud800", "> "])
def test_no_text_is_stripped_to_nothing(letters, text):
    assert letters.strip(text) == text


def test_a_text_of_only_boilerplate_stands_for_what_it_quotes(letters):
    text = "Hello,\n\nOn 3 May, Desk wrote:\n> The lift is stuck."
    assert tokenize(letters.strip(text)) == ["the", "lift", "is", "stuck"]


@pytest.mark.parametrize("details", ["none", "stock", "on one subject", "unrelated, mostly"])
def test_a_frequent_complaint_is_not_boilerplate(details):
    rng, pairs = random.Random(0), questions(600)
    extra = {
        "none": [""] * 100,
        "stock": [f" I ordered it {n} days ago." for n in range(100)],
        "on one subject": [f" {text}" for subject, text in pairs[300:] if subject == 0],
        "unrelated, mostly": [""] * 20 + [f" {text}" for _, text in pairs[300:380]],
    }[details]
    texts = [text for _, text in pairs[:300]] + [COMPLAINT + each for each in extra]
    boilerplate = Cleaner.learn(tickets.dress(text, rng) for text in texts)
    assert boilerplate.strip(f"Hello,\n{COMPLAINT} I live abroad.") == f"{COMPLAINT} I live abroad."


def test_one_of_several_statements_is_not_boilerplate():
    things = ["lamp", "chair", "desk", "kettle"] * 75
    texts = [f"My {a} has broken. {b}" for a, (_, b) in zip(things, questions(), strict=True)]
    assert list(map(Cleaner.learn(texts).strip, texts)) == texts


def test_a_name_that_is_the_subject_stays():
    products = ["Alpha", "Beta", "Gamma", "Delta", "Omega"]
    texts = [f"Hello, I need help with {products[n]}. {text}" for n, text in questions()]
    assert Cleaner.learn(texts).strip(texts[0]) == texts[0].removeprefix("Hello, ")


def logs():
    rng = random.Random(0)
    levels, parts = ("INFO", "WARN", "ERROR"), ("auth", "db", "net")
    return [f"{rng.choice(levels)} [{rng.choice(parts)}] {text}" for _, text in questions()]


@pytest.mark.parametrize(
    "texts",
    [
        [text for _, text in questions()],
        [f"{text} However, {text}" for _, text in questions()],
        [text for _, text in synthetic.word_order(300)],
        [
            " ".join(random.Random(n).choices(["a", "b", "c", "d", "e", "|"], k=60))
            for n in range(300)
        ],
        logs(),
        [COMPLAINT] * 50,
        [],
    ],
    ids=["clean", "prose", "events", "notes", "logs", "one text", "no text"],
)
def test_nothing_is_learned_from(texts):
    boilerplate = Cleaner.learn(texts)
    assert boilerplate.pieces(texts) == []
    assert list(map(boilerplate.strip, texts)) == texts


def test_pieces_are_listed_as_written_with_their_counts(letters):
    texts = [each.text for each in dressed()]
    count = sum("Get Mail for Android" in text for text in texts)
    assert ("Get Mail for Android", count) in letters.pieces(texts)


def test_what_is_saved_holds_no_text(letters):
    saved = json.loads(letters.to_json())
    assert all(len(bytes.fromhex(each.lstrip("~"))) == 8 for each in saved["digests"])
    assert {type(value) for key, value in saved.items() if "digests" not in key} == {bool}
    assert Cleaner.from_json(letters.to_json()) == letters


def test_a_saved_boilerplate_strips_as_it_did():
    saved = json.loads(SAVED.read_text("utf8"))
    old = saved["boilerplate"]
    boilerplate = Cleaner(frozenset(old["digests"] + old["run_digests"]))
    assert {text: boilerplate.strip(text) for text in saved["stripped"]} == saved["stripped"]


def test_none_changes_nothing():
    text = dressed()[0].text + "\nOn 3 May, Desk wrote:\n> Hello"
    assert Cleaner.from_json(Cleaner.none().to_json()).strip(text) == text


def test_a_footer_that_only_the_last_texts_have_is_in_the_sample(monkeypatch):
    monkeypatch.setattr(cleaner, "_MOST_TEXTS", 200)
    bare = [text for _, text in questions(600)]
    texts = bare[:400] + [f"{text} Calls may be recorded for training." for text in bare[400:]]
    assert Cleaner.learn(iter(texts)).strip(texts[-1]) == bare[-1]


def test_what_no_text_holds_any_more_is_forgotten(letters):
    texts = [each.text for each in dressed() if "service desk" not in each.text]
    limited = letters.limited_to(texts)
    assert limited.digests < letters.digests
    assert list(map(limited.strip, texts)) == list(map(letters.strip, texts))
    text = f"To the service desk:\n{COMPLAINT}"
    assert limited.strip(text) == text != letters.strip(text)
    assert letters.limited_to([]) == Cleaner()


def test_stripping_loads_no_numerical_library():
    code = "import sys, docrnn.cleaning.cleaner; print({'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("piece", ["*", " ", "\n", "1", "-", "> a\nb\n", "To: Subject: ", "a@"])
def test_a_long_run_of_one_piece_is_read_to_its_end(letters, piece):
    """A pattern that backtracks would not finish."""
    text = f"Lift\n\n{piece * (110_000 // len(piece))} stuck\n\nThanks,\nAnn"
    assert letters.strip(text).endswith("stuck")


@pytest.mark.parametrize(("count", "mention"), [(20, " "), (60, " abfs ")])
def test_a_tag_stays_if_it_is_rare_or_its_texts_mention_it(count, mention):
    bare = [text for _, text in questions()]
    tagged = [f"ABFS: {t.replace(' ', mention, n % 3 == 0)}" for n, t in enumerate(bare[:count])]
    assert list(map(Cleaner.learn(tagged + bare[60:]).strip, tagged)) == tagged
