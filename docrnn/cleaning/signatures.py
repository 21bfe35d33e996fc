"""Mark a message's greeting, sign-off, signature and footers.

Each of its last lines gets a letter for its kind, and a signature is a pattern of those letters.
"""

import re
from collections.abc import Iterator

from docrnn.cleaning.marks import Mark
from docrnn.cleaning.phrases import EVERYONE, HELLO, LEGAL, NOTICE, SENT_FROM, THANKS, THIS_MAIL

_REACH, _LAST_WORDS, _TITLE, _MOST_LINES = 5000, 150, 80, 80  # characters, but for the last
_NAME = r"[A-ZÀ-ÞА-Я](?:[^\W\d_]|[.'’-])*+"
_GREETING = re.compile(  # it may follow a subject line
    rf"(?:.{{1,200}}\n[ \r]*\n)??\s*+((?i:{HELLO})(?:(?i: (?:{EVERYONE})\b)++"
    rf"|[,.!:，！]|(?: {_NAME}){{0,3}}(?=[,!:]?[ \r]*\n)| \w+(?=[,!][ \r]*\n))[,.!:]*\s*)"
)
_SIGN_OFF = rf"(?:(?i:{THANKS})(?:[,.!]++(?: ++-?{_NAME}){{0,3}})?|{SENT_FROM})\W*\Z"
_LAST_COURTESY = re.compile(rf"(?:(?<=[.!?])\s++|(?<=[a-z\d]) ++(?=[AC-SU-Z]|Th|Be.+ )){_SIGN_OFF}")
_PERSON = rf"[-–—~*|/_ ]*+{_NAME}(?: {_NAME}| of| &){{0,4}}(?:$|,| [-|<(]|\s\s|\t| \S+@)"
_CONTACT = (
    r".*?(?:\w@[\w-]+\.\w|\d{3}\)?[ ./-]\d{3,4}[ .-]?\d{4}\b|\+\d[\d ()./-]{8}|\b(?:Inc\b|Ltd"
    r"|LL[CP]|GmbH|Corp|Universit|[A-Z]{2},? +\d{5}\b|(?i:tel|phone|fax|mobile)\b\W*\d))"
)
_PLAIN = r"(?>.*?(?<!\S)(?!(?:of|and|for|the|at|de)\b)[a-zß-ÿа-я']{2,}[,.?!]?(?!\S))"  # a word
_KINDS = {  # of a line: the first that fits. "D" is the standard "-- ".
    "_": r"$",
    "d": r"(?:--|__|==)$",
    "r": r"\W{20,}$|[-_=]{20}(?:.*[-_=])?$",
    "u": r"[-_=*~+#]{3,}$|-$",  # a short rule, which may underline a heading
    "f": rf"(?!.*\bI\b|to )\W*?(?i:{NOTICE})",
    "s": rf"\W{{0,3}}{_SIGN_OFF}",
    "e": r".*(?:Error|Exception|ERROR|WARN|[{};]$|\d:\d\d:\d\d)|P\.?S\b|(?:Message|Detail)s?:",
    "N": rf"(?={_PERSON})(?!{_PLAIN}{{4}}(?!.*(?:\s\s\s|\|))){_CONTACT}",
    "c": rf"(?:(?!{_PLAIN}{{4}}|.* I )|(?=.*(?:\s\s\s|\|))){_CONTACT}",
    "t": r'.*(?:\s\s\s\s|\||\t)|"',  # a column of a box, or a motto
    "i": rf"(?={_PLAIN}{{2}}).*\b(?:I|[Mm]y|me|[Ii]ch|[Jj]e)\b(?![./@-]\w)",  # in the first person
    "P": rf"(?={_PLAIN}{{4}})(?:{_CONTACT}|.*(?:://|www\.))",
    "w": r".*(?:://|www\.)",
    "a": r".*:$",  # it announces what follows
    "p": rf"{_PLAIN}{{2}}|.{{120}}|.*(?:[。？，]|[\u0590-\u1dff\u3040-\ud7af].{{12}})",  # prose
    "m": rf"(?:--? ?|~){_NAME}(?: {_NAME})?$",
    "n": _PERSON,
}
_KIND = re.compile("|".join(f"(?P<{letter}>{pattern})" for letter, pattern in _KINDS.items()))
_CARD = r"[Nncwmt]{0,12}+(?:_+[Nnmc][Nncwmt]{0,12}+){0,6}+"  # a name and its details
_RULE = r"(?:r|(?<=[_pim])u(?!_+[pP])|[ud]_*$)"  # a short one between paragraphs is Markdown's
_BLOCKS = [
    ("footer", r"f[^_]*"),
    ("signature", r"D(?:_*[^_]){0,24}_*$"),
    ("signature", r"s_*[Nnm](?:(?!_[pP])[^eiru]){0,12}[Ncw][^_ei]{0,2}"),
    ("signature", rf"(?<=[_pi])(?=N|[nm][_nwt]*[Nc]){_CARD}(?:[^_e]{{0,2}}|_[tmn]+)_*$|m_*$"),
    ("signature", rf"s_*(?:(?=[^t]|t[_Nc]|t$){_CARD})?"),
    ("signature", r"d(?=_*[Nnm]|.*[Ncw]|[^_]{1,4}_*$)(?:_*[^_e]){0,12}_*$"),
    ("footer", rf"(?:{_RULE}_*+(?:(?=.*[NPcw])(?:_*[^_ruei]){{1,12}}+_*+)?)+$"),
]
_IN_MAIL = [("signature", r"(?<=[_pi])(?:n[nt]{0,3}w+|c[ct]*|(?:(?<=[pi]_)|(?<!_))n)_*$")]


def courtesies(text: str, start: int, end: int, is_mail: bool) -> Iterator[Mark]:
    """Mark them in a stretch between quotations. A message's first line is no signature."""
    if greeting := _GREETING.match(text, start, end):
        yield *greeting.span(1), "greeting"
        start, is_mail = greeting.end(), True
    lines = [*re.compile(r".*\n|.+").finditer(text, max(start, end - _REACH), end)][-_MOST_LINES:]
    kinds = "".join(_kind(line) if line.start() else "p" for line in lines)
    kinds = re.sub(r"(?<=a)(_*)[Nncdru]", r"\1e", kinds)
    for reason, pattern in (_BLOCKS + _IN_MAIL * is_mail) * 2 if kinds != "p" else ():
        for block in re.finditer(pattern, kinds):
            a, b = lines[block.start()].start(), lines[block.end() - 1].end()
            # Under a title, a rule may open what a form or a report has to say.
            if is_mail or a > _TITLE or not re.match("[ru].*[pP]", block[0]):
                yield a, b, reason
                kinds = kinds[: block.start()] + "_" * len(block[0]) + kinds[block.end() :]
    end = lines[len(kinds.rstrip("_")) - 1].end() if kinds.strip("_") else start
    while found := _LAST_COURTESY.search(text, max(start, end - _LAST_WORDS), end):
        yield found.start(), end, "signature"
        end = found.start()


def _kind(line: re.Match[str]) -> str:
    if line[0].rstrip("\r\n") in ("-- ", "- -- ", "--=20"):
        return "D"
    if re.search(f"{THIS_MAIL}|{LEGAL}", line[0].lower()) and not re.search(r"\bI\b", line[0]):
        rest = re.split(r"\n\s*\n", line.string[line.start() : line.start() + 999].lower())[0]
        if re.search(THIS_MAIL, rest) and len(set(re.findall(LEGAL, rest))) > 2:
            return "f"
    return str(kind.lastgroup) if (kind := _KIND.match(line[0].strip())) else "t"
