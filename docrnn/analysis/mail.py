"""Read a message for what it says, without its boilerplate, courtesies and quotes.

The usual courtesies are known beforehand, since a few copies are too few to learn them from.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docrnn.analysis.wording import NEGATIONS, has_digit, words_of
from docrnn.cleaning.clauses import Clause, clauses
from docrnn.cleaning.cleaner import Cleaner, Kind
from docrnn.cleaning.quotes import joined, layout
from docrnn.search.view import View

_HELLO = (
    r"hi|hiya|hello|hey|dear|greetings|good[ ](?:morning|afternoon|evening|day)|hallo|liebe[rs]?"
    r"|to[ ]whom[ ]it[ ]may[ ]concern|guten[ ](?:tag|morgen|abend)|sehr[ ]geehrter?|bonjour|bonsoir"
    r"|hola|buen[oa]s[ ](?:d[ií]as|tardes|noches)|estimad[oa]s?|olá|bom[ ]dia|boa[ ]tarde|ciao"
    r"|buongiorno|hej|beste|dzień[ ]dobry|здравствуйте|привет|добрый[ ]день|merhaba"
    r"|مرحبا|안녕하세요"
)
_ADDRESSEE = r"[ ]+(?:there|all|everyone|folks|team|support|sirs?|or|madam|customer|service|guys)\b"
_NAME = r"[ ]+(?-i:(?:M[rsx]s?|Dr)\.|[A-ZÀ-ÞА-Я][\w'-]*)"
_GREETING = re.compile(
    rf"""\s*(?: (?:re|fwd?|aw): | 您好 | 你好 | こんにちは | (?:{_HELLO})\b(?!-\w) (?:
        (?P<whom>(?:{_ADDRESSEE}|{_NAME}){{1,4}})[ ]*[,.!:\r\n]
        | (?:(?:[ ]+\w+){{2,3}},|[ ]+\w+[,!]?)[ \r]*\n
        | (?:{_ADDRESSEE})*
    ))[\s,.!:，！。、]*""",
    re.IGNORECASE | re.VERBOSE,
)
_THANKS = (
    r"thanks|thank[ ]?you|thx|regards|rgds|(?-i:BR)(?=,)|cheers|sincerely|faithfully"
    r"|(?<=best[ ])wishes|danke"
    r"|vielen[ ]dank|(?:mit[ ])?(?:freundlichen|viele|beste)[ ]grü(?:ß|ss)en?|merci|cordialement"
    r"|gracias|saludos|obrigad[oa]|grazie|спасибо|с[ ]уважением"
)
_PLEA = (
    r"please[ ](?:help|advise)|(?:can|could)[ ]you[ ](?:please[ ])?help|best(?=,|\r?\n)"
    r"|any[ ]help[ ](?:is|would[ ]be)[ ](?:\w+[ ])?appreciated"
)
_SIGN_OFF = re.compile(
    rf"""(?:(?:
        \b(?: (?:(?:many|kind|best|warm|with|yours|all[ ]the)[ ]){{0,2}}(?:{_THANKS})
            | (?:(?<![\w,][ ])|(?-i:(?=[A-Z])))(?:{_PLEA}) )  # a plea must start a sentence
        (?:[ ](?:so|very|much|a|lot|in|advance|again|for|your|the|help|time|me))*\b
        | 谢谢 | ^--[ ]?\r?$
    )\W*)+""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_UNANNOUNCED = re.compile(r"\n\r?\n(?=[-–—] ?[A-Z]|[A-Z]\w+ [A-Z]\w+\r?\n\w)")  # a signature
_DEVICE = r"i(?:phone|pad|os)|android|samsung|galaxy|pixel|huawei|blackberry|mobile|(?:smart)?phone"
_FOOTER = re.compile(
    rf"\b(?:(?-i:Sent)|(?<![\w,][ ])sent|(?-i:Get))[ ](?:from[ ]my[ ](?:\w+[ ])?(?:{_DEVICE})"
    r"(?-i:[ ][A-Z\d]\w*|[ ]smartphone|[ ]device){0,3}|(?:from[ ])?(?:\w+[ ])?(?:outlook|mail)[ ]"
    r"(?:for|on)[ ]\w+(?:[ ]\d+)?|from[ ]outlook)\W*\Z"
    r"|\n(?:\w+[ ]?\w*:\s*)?this[ ](?:e-?mail|message|communication)\b.{0,60}"
    r"\b(?:is|are|may[ ]be|contains?)[ ](?:\w+[ ])?confidential(?s:.*)",
    re.IGNORECASE,
)
_ONE_MARK = re.compile(r"^[ \t]*[>＞] ?", re.MULTILINE)
_REACH = 1500  # characters from the end
_LONGEST_SIGNATURE = 10  # clauses
_FOLLOW_UP = """
    above again below bump following forwarding fwd fyi help issue just message news once original
    please previous problem re reply resending same see sending still thank thanks update updates
    waiting yet
"""
_FOLLOW_UP_WORDS = frozenset(_FOLLOW_UP.split())
_LONGEST_ANSWER = 6  # words, of which those with a meaning of their own count twice
_ALTERNATIVES = range(3, 16)  # words in a clause


class Reading(NamedTuple):
    """
    Attributes:
        wording: What the text says: its words, joined by spaces.
        details: (key, value) for what it says in passing, such as the number in "Order 1042." A
            copy may lack a detail, but not give it another value.
    """

    wording: str
    details: tuple[tuple[str, str], ...] = ()


def boilerplate_of(now: View) -> Cleaner:
    """The index's boilerplate, which may be none or old, with what its documents repeat today."""
    return now.boilerplate | Cleaner.learn(now.readable(now.slots))


def read(text: str, boilerplate: Cleaner, stop_words: frozenset[str]) -> Reading:
    """
    >>> read("Hi,\\nMy card broke.\\nThanks", Cleaner.none(), frozenset()).wording
    'my card broke'
    """
    said, details, quotes = _own_and_quotes(text, boilerplate)
    if quotes:
        quoted, quoted_details, _ = _own_and_quotes(_ONE_MARK.sub("", quotes), boilerplate)
        meant = set(said) - stop_words - _FOLLOW_UP_WORDS
        if not meant and NEGATIONS.isdisjoint(said) and (not said or _FOLLOW_UP_WORDS & {*said}):
            said, details = quoted, quoted_details  # "Any update?" sends its quote again
        elif len(said) + len(meant) <= _LONGEST_ANSWER:
            details["answers"] = " ".join(quoted)  # "Yes, cancel it" means what it answers
    return Reading(" ".join(said or words_of(text)), tuple(details.items()))


def _own_and_quotes(text: str, boilerplate: Cleaner) -> tuple[list[str], dict[str, str], str]:
    own, quoted, history = layout(text)
    said, details = _said(joined(text, own), boilerplate)
    if quoted and joined(text, own[:1]).rstrip().endswith(":"):  # "I get this error:"
        details["shows"] = " ".join(words_of(joined(text, quoted)))
    return said, details, joined(text, quoted + history)


def _said(text: str, boilerplate: Cleaner) -> tuple[list[str], dict[str, str]]:
    details: dict[str, str] = {}
    first, last = _without_courtesies(text, details)
    if boilerplate.digests or boilerplate.run_digests:
        own, start, signature = [], 0, []
        for clause, kind in boilerplate.marked(text):
            inside = clause.text[max(0, first - start) : max(0, last - start)]
            start += len(clause.text)
            if kind is Kind.OWN:
                own.append(inside)
            elif kind is Kind.SIGNATURE:
                signature.append(clause)
            elif inside:
                own.append("\n")
                details.update(_choices(clause))
        details.update(_numbers(signature))
        text = " ".join(own)
        first, last = _without_courtesies(text, details)
    return words_of(text[first:last]), details


def _without_courtesies(text: str, details: dict[str, str]) -> tuple[int, int]:
    """Return where the rest starts and ends, and add to `details`."""
    first, last = 0, len(text)
    while greeting := _GREETING.match(text, first):
        # "Hello Kitty Backpack, pink" reads as a greeting too.
        if len(whom := words_of(greeting["whom"] or "")) > 1 and "\n" not in greeting[0]:
            details[f"greets {whom[0]}"] = " ".join(whom)
        first = greeting.end()
    reach = max(first, last - _REACH)
    while footer := _FOOTER.search(text, reach, last):
        last = footer.start()
    for sign_off in _SIGN_OFF.finditer(text, reach, last):
        if _is_signature(below := clauses(text[sign_off.end() : last])):
            details.update(_numbers(below))
            return first, sign_off.start()
    for gap in _UNANNOUNCED.finditer(text, reach, last):
        if _is_signature(clauses(text[gap.end() : last])):
            details["signed"] = " ".join(words_of(text[gap.end() : last]))  # it may be an address
            return first, gap.start()
    return first, last


def _is_signature(below: list[Clause]) -> bool:
    """Whether these can stand under a sign-off, as in "Thanks, card blocked" they cannot."""

    def is_prose(words: list[str]) -> bool:
        plain = [word.isalpha() and word.islower() for word in words]
        return len(plain) > 1 and (plain[0] or all(plain[1:]))

    if below and below[0].text.rstrip().endswith(":"):  # "Thanks. Account: Ann"
        return False
    return len(below) <= _LONGEST_SIGNATURE and all(
        each.may_be_name and not is_prose(each.words) for each in below if each.words
    )


def _numbers(signature: list[Clause]) -> Iterator[tuple[str, str]]:
    """Under one name, another number is more likely an order's than a telephone's."""
    words = [word for clause in signature for word in words_of(clause.text)]
    if numbers := list(filter(has_digit, words)):
        yield " ".join(word for word in words if not has_digit(word)), " ".join(numbers)


def _choices(clause: Clause) -> Iterator[tuple[str, str]]:
    """A stock phrase with another number, a negation or one other word is another statement."""
    words = words_of(clause.text)
    plain = [word for word in words if not has_digit(word) and word not in NEGATIONS]
    yield " ".join(plain), " ".join(words)
    if len(clause.words) in _ALTERNATIVES:
        keys = clause.key.split()
        for n, word in enumerate(keys if len(keys) == len(clause.words) else ()):
            if clause.words[n].islower():
                yield " ".join([*keys[:n], "*", *keys[n + 1 :]]), word
