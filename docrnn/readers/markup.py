"""HTML as it reads: without tags, scripts and styles, and with a line break for each block."""

import html
import re
from collections.abc import Mapping
from html.entities import html5
from typing import NamedTuple

_PARAGRAPHS = "blockquote|dl|figure|h[1-6]|hr|ol|p|pre|table|ul"
_LINES = (
    "address|article|aside|caption|center|dd|details|div|dt|fieldset|figcaption|footer|form"
    "|header|legend|li|main|nav|option|section|summary|tr"
)
_UNSEEN = "noscript|script|style|svg|template|title|xml"
_OTHERS = (
    "a|abbr|area|audio|b|base|bdi|bdo|big|body|br|button|cite|code|col|colgroup|del|dfn|em|font|head"
    "|html|i|iframe|img|input|ins|kbd|label|link|map|mark|meta|nobr|path|picture|q|s|samp|select"
    "|small|source|span|strike|strong|sub|sup|tbody|td|textarea|tfoot|th|thead|time|tt|u|var"
    "|video|wbr"
)
_ELEMENT = f"(?:{_PARAGRAPHS}|{_LINES}|{_UNSEEN}|{_OTHERS})"
_TAG = re.compile(rf"<(/?)({_ELEMENT})(?:[\s/][^<>]*)?>", re.IGNORECASE)
_NEVER_CLOSED = re.compile(
    r"""<(?:br\s*/?>|hr\s*/>|img\s+[\w-]+=["']|!doctype html)|\A\s*<(?:p|html)>""", re.IGNORECASE
)
# Left open, each of these would swallow the rest of a text that merely mentions it.
_SWALLOWING = {*_UNSEEN.split("|"), "iframe", "textarea"}
_BRACKET = re.compile(r"<(/?([\w:-]+)(?:[\s/][^<>]*)?>|!--|[!?][^<>]*>)?")
_IS_ELEMENT = re.compile(rf"{_ELEMENT}|[a-z]\w*[:-][\w-]+").fullmatch
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});")
_BREAKS = re.compile(f"({_PARAGRAPHS})|{_LINES}")
_IS_UNSEEN = re.compile(_UNSEEN).fullmatch
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")


def readable(text: str) -> str:
    """A cell's HTML as it reads. Any other text comes back as it is.

    >>> readable("<p>The caf&eacute; was <b>closed</b></p><p>Sorry</p>")
    'The café was closed\\n\\nSorry'
    >>> readable("Is a < b in a List<String>?")
    'Is a < b in a List<String>?'
    """
    if "<" in text:
        # One tag alone proves nothing: "How do I centre a <div>?", "List<B>".
        tags = {(slash, name.lower()) for slash, name in _TAG.findall(text)}
        paired = {name for slash, name in tags if slash and ("", name) in tags}
        if paired or _NEVER_CLOSED.search(text):
            return read_page(_with_only_tags(text, paired))[0]
    return _ENTITY.sub(_character, text) if "&" in text else text


def read_page(page: str) -> tuple[str, str]:
    """The text of what is known to be HTML, and its title."""
    from lxml import etree

    # Events rather than a tree, which lxml would cut off at a certain depth.
    parser = etree.HTMLParser(target=_Page(), encoding="utf-8", huge_tree=True)
    parser.feed(b"<body>" + page.encode(errors="replace"))
    text, title = parser.close()
    return text, title


def _with_only_tags(text: str, paired: set[str]) -> str:
    """Escape every other bracket: in a cell, "<name@example.org>" and "a<b" are text."""
    last_comment_end = text.rfind("-->")

    def escaped(found: re.Match[str]) -> str:
        if name := (found[2] or "").lower():
            is_tag = bool(_IS_ELEMENT(name)) and (name in paired or name not in _SWALLOWING)
        else:
            is_tag = found.start() < last_comment_end if found[1] == "!--" else bool(found[1])
        return found[0] if is_tag else "&lt;" + found[0][1:]

    return _BRACKET.sub(escaped, text)


def _character(entity: re.Match[str]) -> str:
    # `unescape` would also take the "&not" out of "&nothing;".
    known = entity[0][1] == "#" or entity[0][1:] in html5
    return html.unescape(entity[0]).replace("\xa0", " ") if known else entity[0]


class _Style(NamedTuple):
    """What an open element does to the text inside it."""

    unseen: str = ""  # the tag that hides it
    flowing: bool = False  # text outside every block is often plain, and keeps its line breaks
    preformatted: bool = False
    quoted: bool = False  # an earlier message, in a reply


class _Page:
    """Receives a parser's events, and lays the text out in lines."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line: list[str] = []
        self._title: list[str] = []
        self._open = [_Style()]
        self._after_break = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        outer, block = self._open[-1], self._break_at(tag)
        if tag == "br":
            self._end_line(even_empty=True)
            self._after_break = True
        cited = attributes.get("type") == "cite" or attributes.get("class") == "gmail_quote"
        style = _Style(
            outer.unseen or (tag if _IS_UNSEEN(tag) else ""),
            outer.flowing or block,
            outer.preformatted or tag == "pre",
            outer.quoted or (cited and tag == "blockquote"),
        )
        self._open.append(style)

    def end(self, tag: str) -> None:
        self._break_at(tag)
        self._open.pop()

    def data(self, text: str) -> None:
        style = self._open[-1]
        if style.unseen:
            self._title += [text] if style.unseen == "title" else []
            return
        text, self._after_break = text.lstrip() if self._after_break else text, False
        first, *others = text.split("\n") if style.preformatted or not style.flowing else [text]
        self._line.append(first)
        for line in others:
            self._end_line(even_empty=not text.isspace())
            self._line.append(line)

    def close(self) -> tuple[str, str]:
        self._end_line()
        return "\n".join(self._lines).strip(), " ".join("".join(self._title).split())

    def _break_at(self, tag: str) -> bool:
        if tag in ("td", "th", "button", "label"):
            self._line.append(" ")
        elif found := _BREAKS.fullmatch(tag):
            self._end_line()
            self._end_line(even_empty=bool(found[1]))
            return True
        return False

    def _end_line(self, even_empty: bool = False) -> None:
        line, self._line = _SPACES.sub(" ", "".join(self._line)).strip(), []
        if line or (even_empty and self._lines and self._lines[-1]):
            self._lines.append(f"> {line}" if line and self._open[-1].quoted else line)
