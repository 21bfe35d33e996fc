import pytest

from docrnn.cleaning import Cleaner

strip = Cleaner().strip
OWN = "The lift is stuck again, and nobody has come."
CARD = (
    "Ann Lee\nSenior Counsel\nExample Corp.\n1400 Main Street, Room 38\n"
    "Austin, Texas  78701\n555-010-0199 (fax)"
)
LIST = (
    "_" * 47 + "\nLifts mailing list\nlifts@example.org\nhttps://example.org/mailman/listinfo/lifts"
)
ADVERT = (
    "-" * 70 + "\nStill grepping through log files to find problems? Stop.\n"
    "Download your free copy now:\nhttp://ads.example.com/click"
)
LEGAL = (
    "*" * 70 + "\nThis e-mail is the property of Example Corp. and may contain confidential\n"
    "material for the sole use of the intended recipient. Any review by others is\n"
    "strictly prohibited. Please contact the sender and delete all copies.\n" + "*" * 70
)
ENDINGS = [
    "\n\nThanks,\nAnn",
    " Thanks in advance!",
    "\n\nBest regards,\n\nAnn Lee\n\nHead of Sales\n\nExample",
    "\n\nMit freundlichen Grüßen\nAnn Lee",
    "\n\n-Ann",
    "\n-- \nAnn Lee\nI never think of the future; it comes soon enough.",
    "\n--\nAnn Lee | ann@example.com",
    f"\n\n{CARD}",
    "\n\nAnn Lee | ann@example.com\nMake it right before you make it faster.",
    f"\n\nCheers\nAnn\n\n{CARD}\n\n{LEGAL}",
    "\n\n+------------------+\n| Ann Lee |  ann@example.com |\n+------------------+",
    "\n\nSent from my iPhone",
    "\n\nBest wishes,\nAnn Lee\nWe make lifts that last\nTel: +47 22 00 00 00",
    "\n--\nThis message was sent by the tracker\n(v6.3)",
    f"\n{LIST}",
    f"\n\n-- \nAnn\n\n{ADVERT}\n{LIST}",
    "\n-\nTo unsubscribe from this list: send the line\nto majordomo@example.org",
    "\n\nYahoo! Groups Links\n\n<*> Your email settings:\n    Individual Email | Traditional",
    "\n-----BEGIN PGP SIGNATURE-----\nVersion: 1\n\niD8DBQFE\n=x9Zk\n-----END PGP SIGNATURE-----",
    "\n-------------- next part --------------\nAn HTML attachment was scrubbed...\nURL: <a.html>",
    "\n\nCe message est confidentiel et établi à l'intention exclusive de ses destinataires.",
    f"\n\nRegards\n{CARD}\n\nOn 3 May 2025, Bo wrote:\n> Is it?\n\n{LIST}",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_what_stands_under_a_message_goes(ending, newline):
    assert strip(OWN + ending.replace("\n", newline)) == OWN


@pytest.mark.parametrize("greeting", ["Hi,\n", "Dear Mr. Lee:\n\n", "Hello team, ", "Bonjour,\n"])
@pytest.mark.parametrize("title", ["", "Lift\n\n"])
def test_a_greeting_goes(title, greeting):
    assert strip(title + greeting + OWN) == title + OWN


@pytest.mark.parametrize(
    "ending",
    [
        "\n\nCanon Pixma",
        "\n\nCVE-2024-47561\n\nReported by ann@example.com",
        f"\n\nPlease write to:\n\n{CARD}",
        "\n\nLinks\n--------\nAsk ann@example.com for the codes that it shows.",
        "\n\n----------\nWhen I call 555-010-0199 nobody answers.",
        "\n\n----------\nLiftError: stuck, mail ann@example.com",
        "\n\nTo unsubscribe I clicked twice, and the mails keep coming.",
        "\n\nI got this email in error. It is confidential, so should I delete it?",
        "\n\n---\n\nThe cause is a worn cable, and ann@example.com can order a new one.",
        " It broke thanks to Bo",
    ],
)
def test_what_only_looks_like_a_signature_stays(ending):
    assert strip(OWN + ending) == OWN + ending


def test_a_form_under_a_rule_stays():
    text = f"New request\n\n{'-' * 30}\nName: Ann\nMail: ann@example.com\nText: {OWN}"
    assert strip(text) == text


@pytest.mark.parametrize(
    "between", ["Thanks,\nAnn\nann@example.com", "Thanks!", "Sent from my iPhone"]
)
def test_what_follows_a_sign_off_stays(between):
    more = "Also the stairs are wet and slippery."
    assert strip(f"{OWN}\n\n{between}\n\n{more}").split() == f"{OWN} {more}".split()
