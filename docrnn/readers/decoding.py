"""Bytes to text: UTF-8 where they are that, and else what is named, declared or detected."""

import io
import logging
import re
from collections.abc import Iterator

import webencodings

from docrnn.readers.options import is_encoding, option, problem

logger = logging.getLogger(__name__)

_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1258), 850, 874, 932, 949)]
_CODE_PAGES += ["iso8859-2", "mac-roman", "koi8-r", "koi8-u", "euc-jp", "gb18030", "big5"]
# Python's codecs of these names lack letters that the WHATWG's have.
_SUPERSETS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext"}
_EDGE = 1.03
_BLOCK, _SAMPLE = 1 << 16, 1 << 23  # characters

_IS_WIDE = re.compile(rb"\xff\xfe|\xfe\xff|[^\0]{0,4096}+\0").match
_UNDECODED = re.compile("[\udc80-\udcff]")
_AROUND_LETTERS = re.compile(rb".{0,30}[\x80-\xff](?:.{0,30}[\x80-\xff]){0,99}.{0,30}")
# A few bytes of a code page can be UTF-8 by chance, as those of "SPÓŁKA" are in Windows-1250.
_BY_CHANCE = re.compile("[\0-\x7f]*+(?:[\u0180-\u07ff][\0-\x7f]*+){1,4}").fullmatch


def read_lines(file: str, stream: io.BufferedReader, encoding: str | None) -> Iterator[str]:
    """Yield a stream's lines, with their line ends and without byte-order marks."""
    if not encoding and _IS_WIDE(head := stream.peek()[:4096]):
        encoding = _detected(head, _WIDE)
        if not encoding and (b"\0" in head[:8] or _UNDECODED.search(_utf8(head[:-3]))):
            fix = f"Export text, CSV or .xlsx, or pass {option('encoding')}"
            raise ValueError(f"{file} holds binary data. {fix}.")
    number, found = 0, None
    # Bad bytes are let through as surrogates, so that their line can be named.
    with io.TextIOWrapper(stream, encoding or "utf-8", "surrogateescape", newline="") as text:
        try:
            while block := text.readlines(_BLOCK):
                is_other = not all(map(str.isascii, block)) and _UNDECODED.search("".join(block))
                if is_other and not (encoding or found):
                    block += text.readlines(_SAMPLE)
                    if found := _code_page("".join(filter(_UNDECODED.search, block))):
                        logger.warning("%s: read as %s. See %s.", file, found, option("encoding"))
                for line in block:
                    if (is_other and _UNDECODED.search(line)) or (found and _BY_CHANCE(line)):
                        line = line.encode(errors="surrogateescape").decode(found or "ascii")
                    number += 1
                    if line := line.removeprefix("\ufeff"):
                        yield line
        except UnicodeError:
            fix = f"Repair it, or name its encoding, as in {option('encoding', 'cp1251')}"
            cause = f"the text is not valid {encoding or found or 'UTF-8'}"
            raise problem(file, number + 1, f"{cause}. {fix}.") from None


def decode(data: bytes, declared: str | None, encoding: str | None = None) -> str:
    """The text of a page or of a part of a message. What is `declared` is often wrong."""
    text, label = _utf8(data), declared or ""
    if (known := webencodings.lookup(label)) and known.name != "replacement":
        label = _SUPERSETS.get(known.name, known.codec_info.name)
        label = "" if label == "utf-8" or ("utf" in label and b"\0" not in data) else label
    if label == "iso2022_jp_ext" and b"\x1b(I" not in data:  # only JIS X 0213 has Windows's ①
        data, label = data.replace(b"\x1b$B", b"\x1b$(Q"), "iso2022_jp_2004"
    named = encoding or (label if is_encoding(label) else None)
    if _IS_WIDE(data):
        named = _detected(data[:4096], _WIDE) or named
    elif not (data.isascii() or _UNDECODED.search(text)):  # ASCII may be ISO-2022-JP or UTF-7
        named = named if named != "cp1252" and _BY_CHANCE(text) else "utf-8"
    return data.decode(named or _code_page(text) or "utf-8", "replace").removeprefix("\ufeff")


def _code_page(text: str) -> str | None:
    """The encoding of what did not decode as UTF-8. None if only a few letters are damaged."""
    if len(re.findall("[^\0-\x7f]", text)) >= 2 * len(_UNDECODED.findall(text)):
        return None
    around = _AROUND_LETTERS.findall(text.encode(errors="surrogateescape"))
    return _detected(b"\n".join(around), _CODE_PAGES)  # plain English would dilute the sample


def _detected(data: bytes, among: list[str]) -> str | None:
    import chardet  # slow to load, and UTF-8 never needs it

    guesses = chardet.detect_all(data, True, include_encodings=among, no_match_encoding=None)
    # English with one "cliché" fits many code pages almost alike, so the commonest gets an edge.
    best = max(guesses, key=lambda g: g["confidence"] * _EDGE ** (g["encoding"] == "Windows-1252"))
    return best["encoding"] and best["encoding"].lower()


def _utf8(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
