"""Tell what a message says from its greeting, its sign-off and what it quotes."""

import re
from typing import NamedTuple

from docrnn.search.languages import stop_words, unaccented
from docrnn.tokenizer import tokenize

_ADDRESSEE = r"(?:[ ]+(?:there|all|everyone|folks|team|support|sir|or|madam|customer|service))"
_NAME = r"(?-i:[ ]+[A-Z][\w.]*)"
_GREETING = re.compile(
    r"\s*(?:hi|hiya|hello|hey|dear|greetings|good[ ](?:morning|afternoon|evening|day)"
    rf"|to[ ]whom[ ]it[ ]may[ ]concern)\b(?:(?:{_ADDRESSEE}|{_NAME}){{1,4}}[ ]*[,.!:;\r\n-]"
    rf"|(?:[ ]+\w+){{1,2}}[,\r\n]|{_ADDRESSEE}*\b)",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\s*\w+(?:[ ]\w+){0,2}[,!]\s")  # perhaps a greeting in another language
_SIGN_OFF = re.compile(
    r"\b(?:(?:(?:many|kind|best|warm|yours)[ ])?"
    r"(?:thanks|thank[ ]you|regards|wishes|cheers|sincerely)"
    r"(?:[ ](?:so|very|much|a|lot|in|advance|again|for|your|the|help))*\W*)+"
    r"(?-i:[A-Z]\w*\W*){0,3}\Z",
    re.IGNORECASE,
)
_SIGN_OFF_REACH = 80  # characters
_SIGNATURE = re.compile(r"^-- ?\r?\n(?:.*\n){0,8}.*\Z", re.MULTILINE)
# What follows one of these is an earlier message, though no ">" marks it.
_HISTORY = re.compile(
    r"\bOn .{0,120}?\bwrote:(?![ \r]{0,9}\n\s{0,9}>)|-- ?(?i:original|forwarded) (?i:message) ?--+"
    r"(?:\s*(?:From|Sent|Date|To|Cc|Subject):.*)*"
)
_QUOTED = re.compile(r"^[ \t]*[|:]?> ?(.*)\n?", re.MULTILINE)
_ATTRIBUTION = re.compile(r"^.{0,200}\b(?:wrote|writes):[ \r]*\n(?=[ \r\n]{0,9}>)", re.MULTILINE)
_FOLLOW_UP = """
    above agree agreed again below bump following fwd fyi help issue just message news noted ok okay
    original please previous problem re reply same see still thank thanks too up update updates yes
    yet waiting
"""
_SMALL_TALK = stop_words("english") | set(_FOLLOW_UP.split())
_SLIGHT_WORDS, _SLIGHT_SHARE = 6, 0.1


class Message(NamedTuple):
    """Three readings of a text, each its words joined by spaces.

    Attributes:
        whole: All but the greeting and the sign-off.
        own: What a reply adds to its quotes, unless that is small talk; or what follows an opening
            that may be a greeting.
        quoted: What a reply quotes, if it adds little.
    """

    whole: str
    own: str = ""
    quoted: str = ""


def read_message(text: str) -> Message:
    """Read a text that may be a letter or a reply.

    >>> read_message("Hi Ann,\\nMy card broke.\\nThanks, Bo").whole
    'my card broke'
    >>> read_message("Any update?\\n> My card broke.")
    Message(whole='any update my card broke', own='', quoted='my card broke')
    """
    whole = " ".join(_words(text) or _plain(text))
    body, *history = _HISTORY.split(text, maxsplit=1)
    quoted = _words("\n".join([*_QUOTED.findall(body), *history]))
    if not quoted:
        opening = None if _GREETING.match(text) else _OPENING.match(text)
        return Message(whole, " ".join(_words(text[opening.end() :])) if opening else "")
    own = _words(_QUOTED.sub("", _ATTRIBUTION.sub("", body)))
    own = [] if _SMALL_TALK.issuperset(own) else own
    is_slight = len(own) <= max(_SLIGHT_WORDS, _SLIGHT_SHARE * len(quoted))
    return Message(whole, " ".join(own), " ".join(quoted) if is_slight else "")


def _words(text: str) -> list[str]:
    greeting = _GREETING.match(text)
    text = _SIGNATURE.sub("", text[greeting.end() if greeting else 0 :].rstrip())
    sign_off = _SIGN_OFF.search(text, max(0, len(text) - _SIGN_OFF_REACH))
    return _plain(text[: sign_off.start()] if sign_off else text)


def _plain(text: str) -> list[str]:
    return tokenize(text) if text.isascii() else list(map(unaccented, tokenize(text)))
