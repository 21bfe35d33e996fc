import random

import pytest

from docrnn.analysis import copies, duplicates
from docrnn.analysis.wording import are_copies
from docrnn.cleaning import Cleaner

pytestmark = pytest.mark.filterwarnings("ignore:.*no word that the model knows")

TICKET = "I was charged twice for order 1042 and would like my money back"
OTHER = "The courier left the parcel in the rain and the box fell apart"
REQUESTS = [
    f"The {thing} {fault}."
    for thing in ("lamp", "chair", "desk", "kettle", "heater", "blind")
    for fault in ("arrived late", "makes a noise", "has a scratch", "smells of smoke")
]


def groups(texts, threshold=0.95):
    return copies.groups(texts, threshold, Cleaner.learn(texts))


@pytest.mark.parametrize(
    "copy",
    [
        TICKET.upper() + "!!",
        TICKET.replace("charged", "charrged"),
        f"Dear Sir or Madam,\r\n\r\n{TICKET}.\r\n\r\nKind regards,\r\nAnn Lee",
        f"hello {TICKET} thanks in advance",
        f"Hello team, {TICKET} Please help!",
        f"Re: {TICKET}. Could you please help me?",
        f"{TICKET}\n\nAnn Lee\nExample Ltd",
        f"Buenos días, {TICKET}",
        f"{TICKET}\n\nSent from my iPhone",
        f"{TICKET}\n\nBR,\nAnn\n\nSent from Yahoo Mail on Android",
        f"{TICKET}. Sent from my Samsung Galaxy smartphone.",
        f"{TICKET}\n\nBest,\nAnn\nThis email and its attachments are confidential. Delete it.",
        f"{TICKET}\n-- \nAnn Lee, Head of Sales\nTel +1 555 0100",
        f"{TICKET}\n\nOn Monday, Bo wrote:\n> {OTHER}",
        f"{TICKET} On 3 May Bo <bo@example.com> wrote: {OTHER}",
        f"{TICKET}\n-----Original Message-----\nFrom: Bo\nSubject: parcel\n\n{OTHER}",
        f"Any update on this?\n\n> {TICKET}",
        f"Forwarding once more\n> {TICKET}\n>> {OTHER}",
    ],
)
def test_a_copy_joins_its_original_and_nothing_else(copy):
    assert groups([TICKET, OTHER, copy]) == [[0, 2]]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("1042", "1043"),
        ("10.50", "1050"),
        ("-5", "5"),
        ("\u22125", "5"),
        ("-$5", "$5"),
        (".5", "5"),
        ("$5", "€5"),
        ("5 ₽", "5 ₩"),
        ("x != y", "x = y"),
        ("eine", "keine"),
        ("now here", "nowhere"),
        ("", "not"),
        ("can", "can't"),
        ("now", "not"),
        ("block A", "block B"),
        ("gate XQ", "gate XZ"),
        ("card", "cart"),
        ("form", "from"),
        ("Dovuxeth", "Dovuxath"),
        ("C++", "C#"),
        ("10²", "102"),
        ("(500)", "500"),
        ("5 * 3", "5 - 3"),
        ("we're", "were"),
        ("👍", "👎"),
        ("^_^", "-_-"),
        ("", "second"),
        ("desert", "dessert"),
        ("hoping", "hopping"),
        ("scared", "scarred"),
        ("Philips", "Phillips"),
        ("退款", "贷款"),
    ],
)
def test_one_word_tells_two_long_texts_apart(a, b):
    letter = f"{OTHER}. " * 5 + "{} " + f"{TICKET}. " * 5
    assert groups([letter.format(word) for word in (a, b, a)]) == [[0, 2]]


@pytest.mark.parametrize(
    "texts",
    [
        [TICKET, " ".join(reversed(TICKET.split()))],
        [f"Order 1042, {OTHER}", f"Order 1043, {OTHER}"],
        [f"{OTHER}. Thanks. Order 1042", f"{OTHER}. Thanks. Order 1043"],
        [f"{OTHER}. Thanks, refund wanted", OTHER],
        ["Hello Kitty Backpack - pink, new", "Hello Kitty Lunchbox - pink, new"],
        ["Hello Kitty Backpack, pink", "Hello Kitty Lunchbox, pink"],
        ["The app crashes thanks to Alpha", "The app crashes thanks to Beta"],
        ["Hi printer broken\nplease fix it", "Hi scanner broken\nplease fix it"],
        [f"Send it here:\n\nAnn Lee\n{town}" for town in ("Oslo", "Rome")],
        ["The money was sent from my phone", "The money was sent from my account"],
        [TICKET, f"We have sent the money, and it should reach you by Friday\n> {TICKET}"],
        [TICKET, f"Cancel it\n> {TICKET}"],
        [f"Sending this again\n> {TICKET}", f"Sending this again\n> {OTHER}"],
        [f"Yes, cancel it\n> {TICKET}", f"Yes, cancel it\n> {OTHER}"],
        [f"Please cancel this and send my money back today\n> {each}" for each in (TICKET, OTHER)],
        [f"{own}\n> {'Thank you for contacting the help desk. ' * 60}" for own in (TICKET, OTHER)],
        [f"{OTHER}. " * 2000 + end for end in ("Refund it", "Replace it")],
        ["Hello", "Thanks", "", "", "?!"],
    ],
)
def test_texts_that_only_resemble_each_other_stay_apart(texts):
    assert groups(texts) == []


def test_a_text_that_stands_by_itself_is_a_copy_whatever_it_quotes():
    assert groups([f"{TICKET}\n\nBo wrote:\n> Request {n} is open" for n in (7, 8)]) == [[0, 1]]


def test_other_typos_need_a_lower_threshold():
    texts = [TICKET, TICKET.replace("charged", "chraged")]
    assert (groups(texts), groups(texts, 0.9)) == ([], [[0, 1]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("El {} llegó ayer sin la caja", ("pasta", "pasto")),
        ("Когда будет {} товара на склад", ("поставка", "доставка")),
        ("Wir haben das {} gemacht", ("schön", "schon")),
        ("Il {} è arrivato rotto", ("capello", "cappello")),
        ("Tengo un {} de garantía", ("año", "ano")),
        ("Please refund {} today", ("Miller", "Milner")),
        ("The order is refunded{}", (".", "?")),
        ("The parcel came today{}", (" :)", " :(")),
        ("The parcel came today{}", (":-)", ":-(")),
        ("The page at https://{}.example/a is down", ("shop", "mail")),
    ],
)
def test_a_small_difference_that_may_change_the_meaning_is_no_slip(text, words):
    assert groups([text.format(word) for word in (*words, words[0])]) == [[0, 2]]


def test_a_learned_footer_neither_makes_nor_hides_a_copy(empty_index):
    footer = "\n\nAlle Angaben ohne Gewähr. Sitz der Gesellschaft ist Musterstadt. " * 3
    texts = [*(request + footer for request in REQUESTS[:12]), *REQUESTS[11:]]
    empty_index.add(range(len(texts)), texts)
    assert [[each.id for each in group] for group in duplicates(empty_index)] == [[11, 12]]


def test_a_number_or_a_negation_in_boilerplate_still_counts():
    texts = [f"{request} Case number {n}." for n, request in enumerate(REQUESTS)]
    texts += [f"{OTHER}. Case number {n}." for n in (7, 8, 7)]
    assert Cleaner.learn(texts).strip(texts[-1]) == f"{OTHER}."
    assert groups(texts) == [[24, 26]]


def test_groups_come_largest_first_and_follow_the_threshold(index):
    changes = ("twice", "twice"), ("twice", "thrice again"), ("1042", "1043"), ("was", "was not")
    index.add(list("abcdef"), [index[5].text, TICKET, *(TICKET.replace(*c) for c in changes)])
    found = [[[d.id for d in group] for group in duplicates(index, t)] for t in (0.95, 0.8)]
    assert found == [[[5, "a"], ["b", "c"]], [["b", "c", "d"], [5, "a"]]]


def test_a_filter_chooses_the_documents_compared(index):
    index.add(list("abc"), [TICKET] * 3, [{"topic": n} for n in (0, 1, 1)])
    assert [[d.id for d in g] for g in duplicates(index, where={"topic": 1})] == [["b", "c"]]


@pytest.mark.parametrize("alphabet", ["0123456789", "abcdefghijklmnopqrstuvwxyz"])
def test_notices_from_one_template_cost_a_few_comparisons_each(monkeypatch, alphabet):
    rng, calls = random.Random(0), []
    monkeypatch.setattr(copies, "are_copies", lambda *a: calls.append(1) or are_copies(*a))
    codes = ["".join(rng.choices(alphabet, k=12)) for _ in range(600)]
    notices = [
        f"Your parcel {code} has left our depot and is on its way to the address that you gave us"
        for code in codes
    ]
    assert groups([*notices, notices[7] + " please"]) == [[7, 600]]
    assert len(calls) <= 4 * len(notices)


def test_bad_arguments(empty_index):
    assert duplicates(empty_index) == []
    with pytest.raises(ValueError, match="from 0.5 to 1"):
        duplicates(empty_index, 95)
    with pytest.raises(TypeError, match="Index.create"):
        duplicates([TICKET])


@pytest.mark.parametrize(
    "form",
    [
        "Please unlock the account. Thanks. User: {}",
        "I get this error:\n> {} is missing\nWhat should be done about it on our machine?",
    ],
)
def test_what_a_colon_announces_is_part_of_the_message(form):
    assert groups([form.format(word) for word in ("Ann", "Bo", "Ann")]) == [[0, 2]]
