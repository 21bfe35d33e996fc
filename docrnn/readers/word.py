"""The text that a Word file shows: its body, then its notes, headers and footers.

python-docx gives only paragraphs, and refuses macros, the Strict format and dangling links.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from docrnn.readers.decoding import decode
from docrnn.readers.mail import read_message
from docrnn.readers.markup import read_saved_page
from docrnn.readers.options import Unreadable, check_size

_PARTS = ("document", "footnotes", "endnotes", "header", "footer")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A text box's second copy, what tracked changes took away, reading aids, and tab stops.
_UNSEEN = ("{*}Fallback", "{*}del", "{*}moveFrom", "{*}rt", "{*}tabs", "{*}rPrChange")


def read_word(data: bytes) -> tuple[str, str]:
    """The text, with tracked changes accepted; and the title."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(sum(member.file_size for member in archive.infolist()))
        styles = _xml(archive, "word/styles.xml").iter("{*}style")
        hidden = {_value(style, "styleId") for style in styles if _is_hidden(style, set())}
        names = sorted(archive.namelist())
        parts = [n for kind in _PARTS for n in names if re.fullmatch(rf"word/{kind}\d*\.xml", n)]
        found = (p for part in parts for p in _paragraphs(archive, part, hidden))
        return "\n\n".join(found), _xml(archive, "docProps/core.xml").findtext("{*}title") or ""
    except (zipfile.BadZipFile, SyntaxError, KeyError, RuntimeError):
        cause = "is damaged, locked with a password, or in the old .doc format"
        raise Unreadable(f"{cause}. Save it again as .docx, without a password.") from None


def _paragraphs(archive: zipfile.ZipFile, part: str, hidden: set[str]) -> Iterator[str]:
    root, paragraphs = _xml(archive, part), dict[Any, list[str]]()
    for unseen in list(root.iter(*_UNSEEN)):
        unseen.clear()
    for element in list(root.iter("{*}r", "{*}sdt")):
        if _is_hidden(element, hidden) or _is_on(element.find("{*}sdtPr/{*}showingPlcHdr")):
            element.clear()
    for leaf in root.iter("{*}t", "{*}altChunk", *(f"{{*}}{name}" for name in _CHARACTERS)):
        text = _CHARACTERS.get(name := leaf.tag.rpartition("}")[2], leaf.text or "")
        if name == "altChunk":
            path = _linked(archive, part, _value(leaf, "id"))
            text = _embedded(path, archive.read(path))
        paragraphs.setdefault(next(leaf.iterancestors("{*}p"), leaf), []).append(text)
    return filter(None, ("".join(texts).strip() for texts in paragraphs.values()))


def _embedded(path: str, data: bytes) -> str:
    """Report generators leave the body as a file of another kind, for Word to convert."""
    if data.startswith(b"{\\rtf"):
        raise Unreadable("embeds Rich Text. Open it in Word, and save it again.")
    if data.startswith(b"PK"):
        return read_word(data)[0]
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*(mime-version|content-type|from):", data):
        return read_message(data, None)[0]
    return decode(data, None) if path.endswith(".txt") else read_saved_page(data, None)[0]


def _is_hidden(element: Any, styles: set[str]) -> bool:
    if (own := element.find("{*}rPr/{*}vanish")) is not None:
        return _is_on(own)
    named = map(element.find, ("{*}rPr/{*}rStyle", "../{*}pPr/{*}pStyle") if styles else ())
    return any(style is not None and _value(style, "val") in styles for style in named)


def _is_on(switch: Any) -> bool:
    return switch is not None and _value(switch, "val") not in ("0", "false", "off")


def _value(element: Any, name: str) -> str:
    """An attribute in whichever namespace: the Strict format has its own."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _linked(archive: zipfile.ZipFile, part: str, id: str) -> str:
    links = _xml(archive, part.replace("/", "/_rels/") + ".rels").iter("{*}Relationship")
    target = next(link.get("Target", "") for link in links if link.get("Id") == id)
    return str(posixpath.normpath(posixpath.join("word", target))).lstrip("/")


def _xml(archive: zipfile.ZipFile, part: str) -> Any:
    from lxml import etree

    data = archive.read(part) if part in archive.NameToInfo else b"<absent/>"
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))
