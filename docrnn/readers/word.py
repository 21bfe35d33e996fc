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
from docrnn.readers.options import check_size

_MARGINS = ("footnotes", "endnotes", "header", "footer")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A text box's second copy, what tracked changes took away, reading aids, and tab stops.
_UNSEEN = ("{*}Fallback", "{*}del", "{*}moveFrom", "{*}rt", "{*}tabs", "{*}rPrChange")


def read_word(file: str, data: bytes) -> tuple[str, str]:
    """The text, with tracked changes accepted; and the title."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(file, sum(member.file_size for member in archive.infolist()))
        main = next(path for kind, path in _links(archive, "").values() if kind == "officeDocument")
        links = _links(archive, main)
        styles = _xml(archive, "word/styles.xml").iter("{*}style")
        hidden = {_value(style, "styleId") for style in styles if _is_hidden(style, set())}
        parts = [main, *(path for kind, path in links.values() if kind in _MARGINS)]
        found = (p for part in parts for p in _paragraphs(file, archive, part, hidden))
        return "\n\n".join(found), _xml(archive, "docProps/core.xml").findtext("{*}title") or ""
    except (zipfile.BadZipFile, SyntaxError, KeyError, StopIteration, RuntimeError):
        cause = "is damaged, locked with a password, or in the old .doc format"
        raise ValueError(f"{file} {cause}. Save it again as .docx, without a password.") from None


def _paragraphs(file: str, archive: zipfile.ZipFile, part: str, hidden: set[str]) -> Iterator[str]:
    root, links, paragraphs = _xml(archive, part), _links(archive, part), dict[Any, list[str]]()
    for unseen in list(root.iter(*_UNSEEN)):
        unseen.clear()
    for element in list(root.iter("{*}r", "{*}sdt")):
        if _is_hidden(element, hidden) or _is_on(element.find("{*}sdtPr/{*}showingPlcHdr")):
            element.clear()
    for leaf in root.iter("{*}t", "{*}altChunk", *(f"{{*}}{name}" for name in _CHARACTERS)):
        text = _CHARACTERS.get(name := leaf.tag.rpartition("}")[2], leaf.text or "")
        if name == "altChunk":
            text = _embedded(file, path := links[_value(leaf, "id")][1], archive.read(path))
        paragraphs.setdefault(next(leaf.iterancestors("{*}p"), leaf), []).append(text)
    return filter(None, ("".join(texts).strip() for texts in paragraphs.values()))


def _embedded(file: str, path: str, data: bytes) -> str:
    """Report generators leave the body as a file of another kind, for Word to convert."""
    if data.startswith(b"{\\rtf"):
        raise ValueError(f"{file} embeds Rich Text. Open it in Word, and save it again.")
    if data.startswith(b"PK"):
        return read_word(file, data)[0]
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*(mime-version|content-type|from):", data):
        return read_message(file, data, None)[0]
    return decode(data, None) if path.endswith(".txt") else read_saved_page(data, None)[0]


def _is_hidden(element: Any, styles: set[str]) -> bool:
    if (own := element.find("{*}rPr/{*}vanish")) is not None:
        return _is_on(own)
    named = (
        [element.find("{*}rPr/{*}rStyle"), element.find("../{*}pPr/{*}pStyle")] if styles else []
    )
    return any(style is not None and _value(style, "val") in styles for style in named)


def _is_on(switch: Any) -> bool:
    return switch is not None and _value(switch, "val") not in ("0", "false", "off")


def _value(element: Any, name: str) -> str:
    """An attribute in whichever namespace: the Strict format has its own."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _links(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the path of each part that this one names, by id."""
    folder, name = posixpath.split(part)
    links = _xml(archive, posixpath.join(folder, "_rels", f"{name}.rels")).iter("{*}Relationship")
    return {
        link.get("Id"): (
            posixpath.basename(link.get("Type", "")),
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
        )
        for link in links
    }


def _xml(archive: zipfile.ZipFile, part: str) -> Any:
    from lxml import etree

    data = archive.read(part) if part in archive.NameToInfo else b"<absent/>"
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))
