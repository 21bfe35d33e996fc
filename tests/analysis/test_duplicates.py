import random

import pytest

from docrnn.analysis import copies, duplicates

TICKET = "I was charged twice for order 1042 and would like my money back"
OTHER = "The courier left the parcel in the rain and the box fell apart"


@pytest.mark.parametrize(
    "copy",
    [
        TICKET.upper() + "!!",
        "I was chraged twice for order 1042 andwould like my mony back",
        f"Dear Sir or Madam,\r\n\r\n{TICKET}.\r\n\r\nKind regards,\r\nAnn Lee",
        f"hello {TICKET} thanks in advance",
        f"Buenos días, {TICKET}",
        f"{TICKET}\n-- \nAnn Lee, Head of Sales",
        f"{TICKET}\n\nOn Monday, Bo wrote:\n> {OTHER}",
        f"{TICKET} On 3 May Bo <bo@example.com> wrote: {OTHER}",
        f"{TICKET}\n-----Original Message-----\nFrom: Bo\nSubject: parcel\n\n{OTHER}",
        f"Any update on this?\n\n> {TICKET}",
        f"Forwarding once more\n> {TICKET}",
    ],
)
def test_a_copy_joins_its_original_and_nothing_else(copy):
    assert copies.groups([TICKET, OTHER, copy], 0.95) == [[0, 2]]


@pytest.mark.parametrize(
    "texts",
    [
        [f"{TICKET}. {OTHER}", f"{TICKET}. {OTHER}".replace("1042", "1043")],
        [TICKET, TICKET.replace("was", "was not")],
        [TICKET, " ".join(reversed(TICKET.split()))],
        [TICKET, f"We have sent the money, and it should reach you by Friday\n> {TICKET}"],
        [f"Sending this again\n> {TICKET}", f"Sending this again\n> {OTHER}"],
        [f"{own}\n> {'Thank you for contacting the help desk. ' * 60}" for own in (TICKET, OTHER)],
        ["我想申请退款", "我想申请贷款"],
        ["Hello", "Thanks", "", "", "?!"],
    ],
)
def test_texts_that_only_resemble_each_other_stay_apart(texts):
    assert copies.groups(texts, 0.95) == []


def test_groups_come_largest_first_and_follow_the_threshold(index):
    texts = [index[5].text, TICKET, TICKET, TICKET.replace("twice", "thrice again")]
    index.add(list("abcd"), texts)
    found = [[[d.id for d in group] for group in duplicates(index, t)] for t in (0.95, 0.8)]
    assert found == [[[5, "a"], ["b", "c"]], [["b", "c", "d"], [5, "a"]]]


def test_comparisons_grow_with_the_texts_and_not_with_their_pairs(monkeypatch):
    rng, calls, likeness = random.Random(0), [], copies.likeness
    monkeypatch.setattr(copies, "likeness", lambda *pair: calls.append(1) or likeness(*pair))
    template = [f"Your parcel number {rng.getrandbits(40)} is on its way" for _ in range(1500)]
    assert copies.groups(template + [TICKET] * 1500, 0.95) == [list(range(1500, 3000))]
    assert 0 < len(calls) < 1500 * 60


def test_bad_arguments(empty_index):
    assert duplicates(empty_index) == []
    with pytest.raises(ValueError, match="from 0.5 to 1"):
        duplicates(empty_index, 95)
    with pytest.raises(TypeError, match="Index.create"):
        duplicates([TICKET])
