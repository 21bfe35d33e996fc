"""Replies and forwards, as mail programs lay them out."""

import pytest

from docrnn.cleaning import Cleaner

strip = Cleaner().strip
OWN, EARLIER = "The lift is stuck again.", "Please restart it from the basement."
OUTLOOK = "From: Desk\nSent: Monday, May 3, 2025 10:00 AM\nTo: Ann\nSubject: lift\n\n"
NOTES = "To: Ann Lee/Oslo/Example@Example\ncc:  \nSubject: lift\n\n"
MANY = ", \n".join(["Ann Lee/Oslo/Example@Example, Bo Ek/Rome/Example@Example"] * 30)
ATTRIBUTIONS = [
    "\n\nOn Mon, 3 May 2025 at 10:00, Desk <desk@example.com> wrote:\n> ",
    "\n\nOn Mon, 3 May 2025 at 10:00, Desk <\ndesk@example.com> wrote:\n\n> ",
    "\n\nOn Mon, May 3, 2025 at 10:00 AM, The Service Desk <desk@example.com>\nwrote:\n> ",
    "\nOn Monday, May 3, Desk wrote:\n",
    " On 3 May 2025, Desk wrote: ",
    "\nAm 03.05.2025 um 10:00 schrieb Hilfe <hilfe@example.com>:\n",
    "\nAm Montag, den 03.05.2025, 10:00 +0200 schrieb die Hilfe der\nExample GmbH:\n> ",
    "\nLe 3 mai 2025, Aide a écrit :\n> ",
    "\nLe lundi 3 mai 2025 à 10:00 +0200, Service Aide <aide@example.com> a\nécrit :\n> ",
    "\nEl 3/5/2025, Ayuda escribió:\n",
    "\n3 мая 2025 г., 10:00 Поддержка <help@example.com>:\n> ",
    "\n在 2025年5月3日，客服 写道：\n",
    "\n2025年5月3日(土) 10:00 サポート <help@example.com>:\n> ",
    "\n* Desk <desk@example.com> [250503 10:00]\n> ",
    "\n\n--- desk@example.com wrote:\n> ",
    "\n\nQuoting Desk <desk@example.com>:\n\n> ",
    "\nDesk (desk@example.com) wrote:\n: ",
    '\n>>>>> "D" == Desk <desk@example.com> writes:\n\n    D> ',
    "\n\n2025/5/3 Desk <desk@example.com>\n\n> ",
    "\n\nOn Mon, 3 May 2025 10:00:00 +0200\nDesk <desk@example.com> wrote:\n\n> ",
    "\n\nDesk wrote:\n\xa0> ",
    "\n\n>>> <desk@example.com> 05/03/25 10:00AM >>>\n",
]
HEADERS = [
    "\n-----Original Message-----\nFrom: Desk\nSubject: lift\n\n",
    "\n\n -----Original Message-----\nFrom: \tDesk  \nSent:\tMay 3\nTo:\tAnn\nSubject:\tlift\n\n",
    "\n\n----- Original Message ----- \nFrom: Desk\nTo: Ann\nSent: May 3\nSubject: lift\n\n\n> ",
    "\n\n> -----Original Message-----\n> From: Desk\n> Subject: lift\n>\n> ",
    "\n------------------ 原始邮件 ------------------\n",
    f"\n________________\n{OUTLOOK}",
    " From: Desk Sent: Monday, May 3, 2025 To: Ann Subject: lift ",
    "\n\n*From:* Desk\n*Sent:* 3 May 2025\n*To:* Ann\n*Subject:* lift\n\n",
    "\n\nFrom: Desk\n\nSent: 3 May 2025\n\nTo: Ann\n\nSubject: lift\n\n",
    "\n\nVon: Hilfe\nGesendet: 3. Mai 2025\nBetreff: Lift\n\n",
    "\n\nDe : Aide\nEnvoyé : 3 mai 2025\nÀ : Ann\nObjet : ascenseur\n\n",
    f"\n\n\nBo Ek@EXAMPLE\n05/03/2001 10:00 AM\n{NOTES}",
    f'\n\n\n"Ek, Bo" <bo@example.com> on 05/03/2001 10:00:21 AM\nPlease respond to Bo\n{NOTES}',
    f"\n\n\nFrom: Bo Ek on 05/03/2001 10:00 AM\nSent by: Cy Fox\n{NOTES}",
    f"\n\n\tFrom:  Bo Ek          05/03/2001 10:00 AM\n\t\n\n{NOTES}",
    f"\n\nBo Ek\n05/03/2001 10:00 AM\nTo: {MANY}\ncc: {MANY}\n\nSubject: lift\n\n",
    "\n\n\tBo Ek\n\tSent by: Cy\n\t05/03/2001 10:00 AM\n\t\t \n"
    "\t\t To: Ann\n\t\t cc: \n\t\t Subject: lift\n\n",
    "\n\n\tBo Ek@EXAMPLE 05/03/2001 10:00 AM \t   To: Ann  cc: Cy  Subject: lift\n\n",
    "\n\n_______Reply Separator_______\nSubject: lift\nAuthor: Bo\nDate: 5/3/2001 10:00 AM\n\n",
]
FORWARDS = [
    "---------- Forwarded message ---------\nFrom: Bo\nDate: 3 May\nSubject: lift\nTo: Ann\n\n",
    "---------------------- Forwarded by Ann Lee/Oslo/Example on 05/03/2001 \n"
    f"01:42 PM ---------------------------\n\n\nBo Ek\n05/03/2001 10:00 AM\n{NOTES}",
    "Begin forwarded message:\n\n> From: Bo\n> Subject: lift\n> Date: 3 May 2025\n> To: Ann\n>\n> ",
    "-------- Weitergeleitete Nachricht --------\nBetreff: lift\nDatum: 3.5.2025\nVon: Bo\n\n",
]


def words(text):
    return text.replace(">", " ").split()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("lead", ATTRIBUTIONS + HEADERS)
def test_the_earlier_message_under_a_reply_goes(lead, newline):
    assert strip(OWN + lead.replace("\n", newline) + EARLIER) == OWN


def test_a_short_earlier_message_goes_though_it_quotes_another():
    text = f"{OWN}\n\n{OUTLOOK}{EARLIER}{ATTRIBUTIONS[0]}Is it stuck?"
    assert [why for *_, why in Cleaner().set_aside(text)] == ["earlier message"]
    assert strip(text) == OWN


@pytest.mark.parametrize(
    "header",
    [
        "Bo Ek <bo@example.com>\n03.05.2011 10:00\n\nTo\nAnn Lee\ncc\n\nSubject\nRe: lift\n\n",
        "    Bo Ek\n    <bo@example.com>         To \n              Ann Lee\n"
        "    05/03/2006 10:00         cc \n    AM\n                  Subject \n        lift\n\n",
    ],
)
def test_a_header_without_colons_starts_a_message(header):
    assert strip(f"{OWN}\n\n\n{header}{EARLIER}") == OWN
    forward = strip(f"FYI\n----- Forwarded by Ann on 05/03/2011 -----\n\n{header}{EARLIER}")
    assert forward.endswith(EARLIER) and "Bo" not in forward


@pytest.mark.parametrize("note", ["", "Could somebody take this over today?\n\n"])
@pytest.mark.parametrize("header", FORWARDS)
def test_a_forward_under_a_short_note_stays_without_its_own_history(header, note):
    history = f"\n\n-----Original Message-----\n{OUTLOOK}{EARLIER}"
    if header.endswith("> "):
        history = history.replace("\n", "\n> ")
    assert words(strip(note + header + OWN + history)) == words(f"{note} lift {OWN}")


@pytest.mark.parametrize("note", ["See below.", "FYI", "Any update on this?", "+1"])
@pytest.mark.parametrize("lead", [f"\n\n{OUTLOOK}", ATTRIBUTIONS[0]])
def test_a_note_that_says_nothing_stands_for_the_message_under_it(note, lead):
    assert words(strip(note + lead + OWN))[-5:] == words(OWN)


@pytest.mark.parametrize("mark", ["> ", "|> ", "| ", "Desk> "])
def test_answers_between_quotations_stay(mark):
    text = (
        f"On 3 May, Desk wrote:\n{mark}Which model?\n\nCanon Pixma\n\n{mark}And?\n{OWN}\n{mark}Bye"
    )
    assert words(strip(text)) == words(f"Canon Pixma {OWN}")


def test_an_answer_under_an_indented_quotation_stays():
    assert strip(f"Here goes.\nOn 3 May 10:00, Desk wrote:\n    {EARLIER}\n\n{OWN}").endswith(OWN)


@pytest.mark.parametrize(
    "text",
    [
        f"{OWN}\nIn 1905 the engineer wrote:\n{EARLIER}",
        f"{OWN} On the form I wrote: {EARLIER}",
        f"From: Ann\nTo: Desk\nSubject: lift\n\n{OWN}",
        f"Ticket 1042\nPriority: high\nFrom: Ann\nTo: Desk\nDate: 3/5/2025\nSubject: lift\n\n{OWN}",
        f"Memorandum\n\nTo: All staff\nFrom: Ann\nDate: 3 May 2025\nSubject: lift\n\n{OWN}",
        f"Please book a train for me.\nFrom: Oslo\nTo: Bergen\nDate: 3 May\n{OWN}",
        f"{OWN}\nOn 3 May 1905, the engineer wrote:\n" + f"{EARLIER}\n" * 99 + OWN,
        f"{OWN}\n| floor | stuck |\n| 3 | yes |",
        "It says:\n> Access denied",
        "I ran the build.\n\n> Task :app:compileJava FAILED",
        "Version 2.4.0 of the tool that I wrote has these faults:\n> Access denied",
        "This fails for me:\n>>> import lift\nImportError: no lift",
        f"{OWN * 9}\n\n> Never use it in a fire.\n\n{OWN * 9}",
    ],
    ids=lambda text: text[-30:],
)
def test_what_only_looks_like_a_reply_stays(text):
    assert strip(text) == text


def test_a_long_text_is_cleaned_like_any_other():
    own = f"{OWN}\n" * 5000
    text = f"{own}\nThanks,\nAnn\n\n{OUTLOOK}" + f"{EARLIER}\n" * 5000
    assert strip(text) == own.strip()
    assert [why for *_, why in Cleaner().set_aside(text)] == ["signature", "earlier message"]
