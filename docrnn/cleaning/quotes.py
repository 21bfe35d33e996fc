"""Tell what a message says from the earlier messages that it quotes.

A saved `Cleaner` relies on these rules: a change needs a new version there.
"""

import re
from typing import NamedTuple

_WROTE = (
    r"wrote|schrieb|a[ \xa0]écrit|escribió|escreveu|ha[ ]scritto|schreef|skrev|kirjoitti"
    r"|napisał|napsal|pisze|írta|a[ ]scris|yazdı|menulis|đã[ ]viết|έγραψε|написал|написав|пишет"
    r"|كتب|כתב|लिखा|เขียนว่า|写道|寫道|書きました|のメール|작성"
)
_FROM = r"From|Von|De|Da|Van|Från|Fra|Od|Lähettäjä|Kimden|От|发件人|寄件者|差出人|보낸[ ]사람"
_SUBJECT = (
    r"Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Ämne|Emne|Temat|Předmět|Aihe|Konu"
    r"|Тема|主题|主旨|件名|제목"
)
_ORIGINAL = (
    r"original|origine|ursprüngl|oorspronkelijk|ursprunglig|opprinnelig|oprindelig|oryginaln"
    r"|исходное|原始邮件|原始郵件|元のメッセージ|원본"
)
_FORWARDED = re.compile(r"(?i)forwarded|weitergeleitet|transféré|reenviado|inoltrato|转发|転送")
# "In 1905 he wrote:" opens no mail, so a date, a time or an address must go with the verb.
_SENT = r"\d:\d\d|\w@\w|\d[./-]\d\d?[./-]\d|\d[ ]?[年년]|^(?:On|Am|Le|El|Em|Il|Op|Den)[ ]"
_ATTRIBUTION = re.compile(
    rf"(?:^(?=.{{0,200}}?(?:{_SENT}))(?:On[ ].{{0,200}}\n)??.{{0,200}}?(?:{_WROTE})[^\n:：]{{0,80}}"
    rf"[:：][ \t\r]*$|\bOn[ ](?=.{{0,30}}\d).{{0,120}}?[ ]wrote:)",
    re.MULTILINE,
)
_FIELD = r"[^\n:：]{2,15}[:：].*"
_HEADER = re.compile(
    rf"(?i:--[ ]?(?:[^\W\d][\w' ]{{0,20}}?)?(?:{_ORIGINAL})[\w ]{{0,20}}--+)(?:\s*^{_FIELD})*"
    rf"|^\*?(?:{_FROM})[ \xa0]?[:：].*(?:\n{_FIELD}){{1,4}}\n\*?(?:{_SUBJECT})[ \xa0]?[:：].*",
    re.MULTILINE,
)
_ONLY_FIELDS = re.compile(rf"(?:.{{0,12}}+\n|{_FIELD}\n)*+\Z")
_MAY_BE_MARKED = re.compile(rf"{_WROTE}|--|\n\*?(?:{_FROM})[ \xa0]?[:：]")
_MARKED = re.compile(r"(?:^[ \t]{0,8}[>＞].*\n?)+", re.MULTILINE)
_ANY_MARK = re.compile(r"^[ \t]{0,8}[>＞|:}]", re.MULTILINE)
_MARK = re.compile(r"^[ \t]*[>＞][>＞ ]*", re.MULTILINE)
# In any language, a line that ends in a colon and names a time or an address leads into a quote.
_LEAD = re.compile(rf"^(?=.*(?:{_SENT}|{_WROTE}|writes)).{{0,200}}[:：]\s*\Z", re.MULTILINE)
_LONGEST_MESSAGE = 100_000  # characters; a book may print a letter, and goes on after it
_LONGEST_LEAD = 220


Span = tuple[int, int]


class Layout(NamedTuple):
    """Where the parts of a message stand. The lines that introduce a quote are in none.

    Attributes:
        own: What its sender wrote.
        quoted: Lines marked with ">" that are answered below, or that nothing introduces.
        history: The earlier message that it ends with, if any.
    """

    own: list[Span]
    quoted: list[Span]
    history: list[Span]


def layout(text: str) -> Layout:
    """
    >>> layout("Still broken.\\nAm 3.5.2025 schrieb Hilfe:\\n> Bitte neu starten.")
    Layout(own=[(0, 14)], quoted=[], history=[(41, 61)])
    """
    history = _history(text)
    last = history[0] if history else len(text)
    own, quoted, end = [], [], 0
    for block in _MARKED.finditer(text, 0, last) if ">" in text or "＞" in text else ():
        own.append((end, _start_of_lead(text, end, block.start())))
        quoted.append(block.span())
        end = block.end()
    return Layout([*own, (end, last)], quoted, [(history[1], len(text))] if history else [])


def joined(text: str, spans: list[Span]) -> str:
    return "".join([text[start:end] for start, end in spans])


def _history(text: str) -> Span | None:
    """The span of what introduces the earlier message that a text ends with."""
    if len(text) > _LONGEST_MESSAGE or not (":" in text or "：" in text or "--" in text):
        return None
    leads = []
    if _MAY_BE_MARKED.search(text):
        header, lead = _HEADER.search(text), _ATTRIBUTION.search(text)
        # Under a title or other fields, a header is the message's own.
        if header and (header[0][0] == "-" or not _ONLY_FIELDS.match(text, 0, header.start())):
            leads.append(header.span())
        if lead and not _ANY_MARK.search(text, lead.end()):
            leads.append(lead.span())
    if _MARK.match(text.rstrip().rpartition("\n")[2]):
        quote = _start_of_last_quote(text)
        if (start := _start_of_lead(text, 0, quote)) < quote:
            leads.append((start, quote))
    if not leads:
        return None
    start, end = min(leads)
    own = text[:start].rstrip("-_#*")
    return (len(own), end) if own.strip() and not _FORWARDED.search(own[-80:]) else None


def _start_of_last_quote(text: str) -> int:
    start = len(text)
    for line in reversed(text.splitlines(keepends=True)):
        if line.strip() and not _MARK.match(line):
            break
        start -= len(line)
    return start


def _start_of_lead(text: str, least: int, quote: int) -> int:
    """Where the line that introduces the quote at `quote` starts, or `quote` without one."""
    lead = _LEAD.search(text, max(least, quote - _LONGEST_LEAD), quote)
    if not lead:
        return quote
    # An attribution may follow the sender's last words on their line, or be folded over two.
    inner = _ATTRIBUTION.search(text, max(least, lead.start() - _LONGEST_LEAD), quote)
    return inner.start() if inner and inner.end() > lead.start() else lead.start()
