"""HTML as it reads: a line for each block, "> " before a quotation, and nothing that is hidden."""

import html
import re
from collections.abc import Mapping
from html.entities import html5
from typing import NamedTuple

from docrnn.readers.decoding import decode

_PARAGRAPHS = "blockquote|dl|figure|h[1-6]|hr|ol|p|pre|table|ul"
_LINES = (
    "address|article|aside|caption|center|dd|details|div|dt|fieldset|figcaption|footer|form"
    "|header|legend|li|main|nav|option|section|summary|tr"
)
_UNSEEN = "audio|canvas|datalist|iframe|noscript|rp|rt|script|style|svg|template|title|video|xml"
_OTHERS = (
    "a|abbr|area|b|base|bdi|bdo|big|body|br|button|cite|code|col|colgroup|del|dfn|em|font|head"
    "|html|i|img|input|ins|kbd|label|link|map|mark|meta|nobr|path|picture|q|s|samp|select"
    "|small|source|span|strike|strong|sub|sup|tbody|td|textarea|tfoot|th|thead|time|tt|u|var"
    "|dialog|ruby|wbr"
)
_ELEMENT = f"(?:{_PARAGRAPHS}|{_LINES}|{_UNSEEN}|{_OTHERS})"
_TAG = re.compile(rf"<(/?)({_ELEMENT})(?:[\s/][^<>]*)?>", re.IGNORECASE)
_NEVER_CLOSED = re.compile(
    r"""<(?:br\s*/?>|hr\s*/>|img\s+[\w-]+=["']|!doctype html)|\A\s*<(?:p|html)>""", re.IGNORECASE
)
# Left open, each of these would swallow the rest of a text that merely mentions it.
_SWALLOWING = {*_UNSEEN.split("|"), "textarea"}
# A bug report's code shows its tags.
_CODE = re.compile(r"(?s)(```|\{code|\{noformat)[^\n<`]{0,100}\n(?:(?!\1).)*+\1|`<[^`\n]{0,100}`")
_BRACKET = re.compile(r"<(/?([\w:-]+)(?:[\s/][^<>]*)?>|!--|[!?][^<>]*>)?")
_IS_ELEMENT = re.compile(rf"{_ELEMENT}|[a-z]\w*[:-][\w-]+").fullmatch
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});")
_BREAKS = re.compile(f"({_PARAGRAPHS})|{_LINES}")
_IS_UNSEEN = re.compile(_UNSEEN).fullmatch
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
_CHARSET = re.compile(
    rb"""(?i)<(?:meta|\?xml)[^<>]{0,200}(?:charset|encoding)\s*=["'\s]*([\w:.-]+)"""
)
_HIDING = re.compile(
    r"(?<![\w-])(display:none|visibility:(hidden|collapse)|max-height:0(px)?;.{0,80}overflow:hidden)"
)
_EMPTY = ("embed", "source", "track")  # never closed, though lxml waits for their end
_DEEPEST = 1000
_DEEPEST_QUOTE = 5


def readable(text: str) -> str:
    """A cell's HTML as it reads. Any other text comes back as it is.

    >>> readable("<p>The caf&eacute; was <b>closed</b></p><p>Sorry</p>")
    'The café was closed\\n\\nSorry'
    >>> readable("Is a < b in a List<String>?")
    'Is a < b in a List<String>?'
    """
    if "<" in text:
        text = _CODE.sub(lambda code: code[0].replace("<", "&lt;"), text)
        # One tag alone proves nothing: "How do I centre a <div>?", "List<B>".
        tags = {(slash, name.lower()) for slash, name in _TAG.findall(text)}
        paired = {name for slash, name in tags if slash and ("", name) in tags}
        if paired or _NEVER_CLOSED.search(text):
            return read_page(_with_only_tags(text, paired))[0]
    return _ENTITY.sub(_character, text) if "&" in text else text


def read_saved_page(data: bytes, encoding: str | None) -> tuple[str, str]:
    """As `read_page`, from the bytes of a page that may declare its charset."""
    declared = _CHARSET.search(re.sub(rb"(?s)<!--.*?(-->|$)", b"", data[:16384]))
    return read_page(decode(data, declared[1].decode() if declared else None, encoding))


def read_page(page: str) -> tuple[str, str]:
    """The text of what is known to be HTML, and its title."""
    from lxml import etree

    # Events rather than a tree, which lxml would cut off at a certain depth.
    parser = etree.HTMLParser(target=(target := _Page()), encoding="utf-8", huge_tree=True)
    parser.feed(b"<body>")
    for piece in re.findall(rb"(?s).{1,4096}[^<]*", page.encode(errors="replace")):
        if len(target.open) > _DEEPEST:  # lxml searches every open element for each end tag
            parser.close()
            parser.feed(b"<body>")
        parser.feed(piece)
    parser.close()
    return "\n".join(target.lines).strip(), " ".join("".join(target.title).split())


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
    keeps_lines: bool = True  # text outside every block is often plain, as that in <pre> is
    preformatted: bool = False
    quotes: int = 0  # how many quotations it stands in


class _Page:
    """Receives a parser's events, and lays the text out in lines."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.title: list[str] = []
        self.open = [_Style()]
        self._line: list[str] = []
        self._after_break = False
        self._sheet: list[str] = []
        self._hidden: set[str] = set()  # the ".class" and "#id" that the page's own styles hide
        self._shown: set[str] = set()  # those that some rule shows, which is given the benefit

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        outer, css = self.open[-1], "".join(attributes.get("style", "").lower().split())
        unseen = outer.unseen or (tag if self._hides(tag, attributes, css) else "")
        block = not unseen and self._break_at(tag)
        if tag == "br" and not unseen:
            self._end_line(even_empty=True)
            self._after_break = True
        # Gmail indents with a blockquote that has no border. Yahoo and GMX quote in a <div>.
        quote = tag == "blockquote" and "border:none;padding:0" not in css
        quote |= "yahoo_quoted" in attributes.get("class", "") or attributes.get("name") == "quote"
        preformatted = outer.preformatted or tag == "pre" or "white-space:pre" in css
        keeps_lines = preformatted or (outer.keeps_lines and not block)
        self.open.append(
            _Style(unseen, keeps_lines, preformatted, outer.quotes + (block and quote))
        )

    def end(self, tag: str) -> None:
        if not self.open[-1].unseen:
            self._break_at(tag)
        if tag == "style":
            self._read_sheet()
        self.open.pop()

    def data(self, text: str) -> None:
        style = self.open[-1]
        if style.unseen:
            {"title": self.title, "style": self._sheet}.get(style.unseen, []).append(text)
            return
        text, self._after_break = text.lstrip() if self._after_break else text, False
        first, *others = text.split("\n") if style.keeps_lines else [text]
        self._line.append(first)
        for line in others:
            self._end_line(even_empty=not text.isspace())
            self._line.append(line)

    def close(self) -> None:
        self._end_line()

    def _hides(self, tag: str, attributes: Mapping[str, str], css: str) -> bool:
        if _IS_UNSEEN(tag) or (tag == "dialog" and "open" not in attributes):
            return True
        names = {f".{name}" for name in attributes.get("class", "").split()}
        names.add(f"#{attributes.get('id')}")
        hidden = (names | {tag + name for name in names}) & self._hidden
        by_sheet = hidden and not names & self._shown and "display:" not in css
        is_marked = attributes.get("hidden", "until-found") != "until-found"
        return tag not in _EMPTY and bool(is_marked or _HIDING.search(css) or by_sheet)

    def _read_sheet(self) -> None:
        """Only a rule for a lone class or id hides, and none that depends on the medium."""
        sheet, self._sheet, depth = re.sub(r"(?s)/\*.*?(\*/|$)", "", "".join(self._sheet)), [], 0
        for rule in sheet.split("}"):
            *selectors, css = rule.split("{")
            css, depth = "".join(css.lower().split()), depth + len(selectors) - 1
            if selectors and depth == 0 and _HIDING.search(css):
                self._hidden.update(map(str.strip, selectors[-1].split(",")))
            elif selectors and re.search("display:(?!none)|visibility:visible", css):
                self._shown.update(re.findall(r"[.#][\w-]+", selectors[-1]))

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
        if line or (even_empty and self.lines and self.lines[-1]):
            self.lines.append(line and "> " * min(self.open[-1].quotes, _DEEPEST_QUOTE) + line)
