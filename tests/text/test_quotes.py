import pytest

from docrnn.cleaning.quotes import joined, layout

OWN, EARLIER = "The lift is stuck again.", "Please restart it."


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "lead",
    [
        "\n\nOn Mon, 3 May 2025 at 10:00, Desk <desk@example.com> wrote:\n> ",
        "\n\nOn Mon, 3 May 2025 at 10:00, Desk <\ndesk@example.com> wrote:\n\n> ",
        "\nOn Monday, Desk wrote:\n",
        " On 3 May 2025, Desk wrote: ",
        "\nAm 03.05.2025 um 10:00 schrieb Hilfe <hilfe@example.com>:\n",
        "\nLe 3 mai 2025, Aide a écrit :\n> ",
        "\nEl 3 may 2025, Ayuda escribió:\n",
        "\n3 мая 2025 г., 10:00 Поддержка <help@example.com>:\n> ",
        "\n在 2025年5月3日，客服 写道：\n",
        "\n2025年5月3日(土) 10:00 サポート <help@example.com>:\n> ",
        "\n-----Original Message-----\nFrom: Desk\nSubject: lift\n\n",
        "\n------------------ 原始邮件 ------------------\n",
        "\n________________\nFrom: Desk\nSent: 3 May 2025\nTo: Me\nSubject: lift\n\n",
        "\n\nVon: Hilfe\nGesendet: 3. Mai 2025\nBetreff: Lift\n\n",
    ],
)
def test_history_is_cut_at_its_marker(lead, newline):
    text = OWN + lead.replace("\n", newline) + EARLIER
    own, _, history = layout(text)
    assert joined(text, own).strip("\r\n _") == OWN
    assert joined(text, history).strip("\r\n >") == EARLIER


@pytest.mark.parametrize(
    "text",
    [
        f"{OWN}\nIn 1905 the engineer wrote:\n{EARLIER}",
        f"{OWN} On the form I wrote: {EARLIER}",
        f"From: Ann\nTo: Desk\nSubject: lift\n\n{OWN}",
        f"Ticket 1042\nPriority: high\nFrom: Ann\nTo: Desk\nSubject: lift\n\n{OWN}",
        f"Please book a train for me.\nFrom: Oslo\nTo: Bergen\nDate: 3 May\n{OWN}",
        f"Have a look at this\n---- Forwarded message ----\nFrom: A\nTo: B\nSubject: C\n\n{OWN}",
        f"{OWN}\nOn 3 May 1905, the engineer wrote:\n" + f"{EARLIER}\n" * 6000,
    ],
    ids=["prose", "form", "header", "fields", "journey", "forwarded", "book"],
)
def test_what_only_looks_like_history_stays(text):
    assert joined(text, layout(text).own) == text


def test_a_quote_that_is_answered_below_is_not_history():
    text = f"Hello\nOn 3 May, Desk wrote:\n> {EARLIER}\n{OWN}"
    assert [joined(text, part) for part in layout(text)] == [f"Hello\n{OWN}", f"> {EARLIER}\n", ""]
