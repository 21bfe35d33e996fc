"""Find quoted lines, and the headers that mail programs put above an earlier message."""

import re
from collections.abc import Iterator

from docrnn.cleaning.marks import Mark
from docrnn.cleaning.phrases import FIELDS, FORWARDED, ORIGINAL, SENT, SUBJECT, WROTE

_NEAR, _CITED = 400, 0.1  # characters; a share of the text
_STAMP = r"\d:\d\d|\w@\w|\d/\d\d?/\d|\d{4}[.-]\d\d?[.-]\d|\d[.-]\d\d?[.-]\d{4}|\d ?[年년]"
SUBJECT_FIELD = re.compile(rf"(?:{SUBJECT})[ \xa0*]{{0,3}}[:：](.*)")
_LABEL = rf"(?<!\S)\*?(?:{FIELDS}|{SENT}|{SUBJECT})[ \xa0*]{{0,3}}[:：]"
# Fields may be wrapped, indented or all on one line, but a subject ends with its line.
_FIELD = rf"(?=\*?(?:{SUBJECT})){_LABEL}(?:(?!{_LABEL}).)*+|{_LABEL}(?s:(?!{_LABEL}|\n\s*\n).)*+"
_FIELDS = rf"(?:(?:{_FIELD})\s*+){{2,8}}{_LABEL}.*"
_DIVIDER = re.compile(
    rf"(?:--(?<!---)-*+ ?(?i:[\w' ]{{0,20}}?(?:{ORIGINAL}|{FORWARDED}))"
    r"(?:[\w ]{0,20}|(?: by| message from) .{1,120}?\s{0,3}.{0,40}?)--+|_(?<!__)_++ ?Reply Sep.*"
    rf"|Begin forwarded message:|>>> .{{1,100}} \d\d:\d\d.{{0,8}}>>>)\s*+(?:{_FIELDS})?"
)
_WRITTEN = re.compile(  # a book says "On 3 May she wrote:" too, but with no time, and goes on
    rf"(?m)\bOn (?=.{{0,30}}\d)(?=.{{0,150}}(?:{_STAMP})|(?s:.{{0,2000}}+)\Z)"
    rf"(?:.{{0,200}}[@<].{{0,80}}\n)??.{{0,120}}?(?:{WROTE})[^\n:：]{{0,80}}[:：]"
    rf"|^(?=.{{1,300}}[:：]\s*?$)(?=.*(?:{_STAMP}))(?!.*\bOn ).*(?:{WROTE}).{{0,80}}[:：]"
)
# Since Lotus Notes 6 the labels have no colons, and each ends a line.
_NOTES_TABLE = re.compile(
    r"(?s)To(?<=\sTo) *\r?\n(?>.{0,999}?\scc *\r?\n).{0,999}?\sSubject *\r?\n"
)
_ABOVE_TABLE = re.compile(r"(?m)^(?: *+\S.{0,79}(?<![.?!\s])[ \r]*\n){0,8}(?:\s*|.*)\Z")
_NOTES_SENDER = re.compile(  # Lotus Notes gives a name and a date no labels
    r"(?m)^(?:.{1,60}\n(?:.*Sent by:.*\n)?[ \t]*|.{0,120}\s)\d+/\d+/\d+\s+\d+:\d\d.{0,12}?"
    r"\s*+(?:(?:Please respond|Sent by:).*+\s*+){0,2}\Z"
)
_OWN_HEADER = re.compile(r"(?m)(?:^[\w-]+: .*\n|\A\S.*\w\s+)\Z")  # under a title or other fields
# Tables, prompts and comments have the `other` marks too, so an attribution must vouch for those.
MARK = r"[ \t\xa0]{0,8}((?:[|:] ?)?[>＞]|(?P<other>[|:}#%]|[\w.-]{1,16}>))"
_SPILLED = r"(?<=.{60}[^.?!:\n]\n)(?<![.?!:]\r\n)(?:[a-z].*|\S+(?: \S+)? ?\r?)\n"  # wrapped again
_QUOTATION = re.compile(rf"(?m)^(?!>>>>> .*:\s){MARK}.*\n?(?:(?:{_SPILLED})?\s*+\1.*\n?)*")
_OPENS = r"[^\w\n]*(?:On|In|At|Am|Le|El|Em|Il|Op|Den) .*[\d<]"
_ATTRIBUTION = re.compile(
    rf"(?m)^(?:(?:(?:{_OPENS}|.*\w@\w(?!.*\n.*@)).*+(?<=.{{45}}[^.?!])|On .*:\d\d [-+]\d{{4}}.*)\n"
    rf"(?!{_OPENS}).*(?:[:：]|{WROTE})"
    rf"|(?!.{{200}})(?:.*(?<!I )(?:{WROTE})(?:.{{0,80}}[:：]|\W{{0,4}})|.*(?:{_STAMP}).*[:：]"
    r"|\W*(?:Quoting|Zitat von) .*"
    r"|(?:On|In article|\*|[\d/]{8,10}) .*(?:\w@\w|\d:\d\d).*[]>),]))\s*\Z"
)
_SHOWN = re.compile(
    r"Error\b|Exception\b|ERROR|FAIL|error:| <- |\\\n|\A>>> \w|\A>.*(\w[(|_/]| -\w).*+\s*\Z"
)
_ANNOUNCES = re.compile(r"(?: \S+ \S+|says|get|shows|rror)(?<!said):\s*\Z")


def headers(text: str) -> Iterator[Mark]:
    """A memo's own header is none, nor are those of the messages in a digest."""
    yield from ((*m.span(), "header") for each in (_DIVIDER, _WRITTEN) for m in each.finditer(text))
    for table in _NOTES_TABLE.finditer(text):
        above = _ABOVE_TABLE.search(text, max(0, table.start() - 2 * _NEAR), table.start())
        yield (above or table).start(), table.end(), "header"
    for block in re.finditer(_FIELDS, text) if SUBJECT_FIELD.search(text) else ():
        (start, end), near = block.span(), max(0, block.start() - _NEAR)
        sender = block[0].startswith("To") and _NOTES_SENDER.search(text, near, start)
        is_sent = sender or re.search(rf"\b(?:{SENT})\W*[:：]|\AFrom:.{{,99}}/\d+ +\d+:", block[0])
        is_own = _OWN_HEADER.search(text, near, start) or "Message-I" in text[start : end + _NEAR]
        is_full = len(re.findall(_LABEL, block[0])) > 3 or "cc:" in block[0]
        if SUBJECT_FIELD.search(block[0]) and (is_sent or is_full and not is_own):
            yield sender.start() if sender else start, end, "header"


def quotations(text: str) -> list[Mark]:
    """Mark quoted lines and their attributions, but no citation, error or command that is shown."""
    marks, vouched, done = list[Mark](), set[str | None](), 0
    for block in _QUOTATION.finditer(text) if "\n" in text else ():
        near, done = max(done, block.start() - _NEAR), block.end()
        if attribution := _ATTRIBUTION.search(text, near, block.start()):
            marks.append((*attribution.span(), "header"))
            vouched.add(block["other"])
        is_shown = _ANNOUNCES.search(text, near, block.start()) or _SHOWN.search(block[0][:_NEAR])
        if block["other"] in vouched or not block["other"] and (vouched or not is_shown):
            marks.append((*block.span(), "quotation"))
    if marks and not vouched and text[: marks[0][0]].strip() and text[marks[-1][1] :].strip():
        return marks if sum(b - a for a, b, _ in marks) >= _CITED * len(text) else []
    return marks
