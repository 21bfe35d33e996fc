"""Bytes to text: UTF-8 where they are that, and else what is named, declared or detected."""

import io
import json
import logging
import re
from collections.abc import Iterator

import webencodings

from docrnn.readers.options import Unreadable, is_encoding, option

logger = logging.getLogger(__name__)

# Python's codecs of these names lack letters that the WHATWG's have.
_SUPERSETS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext"}
# Those of Windows and the web. Rarer ones, such as the Mac's, would win on a lone "é" or "’".
_CODE_PAGES = [*(f"cp{number}" for number in range(1250, 1258)), "cp874", "koi8-r", "koi8-u"]
_CODE_PAGES += ["iso-8859-2", "iso-8859-5", "iso-8859-7"]
_CODE_PAGES += ["cp932", "euc-jp", "gb18030", "big5", "cp949"]
_BLOCK, _SAMPLE = 1 << 16, 1 << 23  # characters

_UNDECODED = re.compile("[\udc80-\udcff]")
# A few bytes of a code page can be UTF-8 by chance, as those of "SPÓŁKA" are in Windows-1250.
_BY_CHANCE = re.compile("[\0-\x7f]*+(?:[\u0180-\u07ff][\0-\x7f]*+){1,4}").fullmatch


def read_lines(file: str, stream: io.BufferedReader, encoding: str | None) -> Iterator[str]:
    """Yield a stream's lines, with their line ends and without byte-order marks."""
    head = stream.peek()[:4096]
    encoding = encoding or _wide(head)
    if not encoding and b"\0" in head and _UNDECODED.search(_utf8(head[:-3])):
        fix = f"Export text, CSV or .xlsx, or pass {option('encoding')}"
        raise Unreadable(f"holds binary data. {fix}.")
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
            cause = f"the text is not valid {encoding or found or 'UTF-8'}, or is binary data"
            raise Unreadable(f"{cause}. {fix}.", number + 1) from None


def decode(data: bytes, declared: str | None, encoding: str | None = None) -> str:
    """The text of a page or of a part of a message. What is `declared` is often wrong."""
    text, label = _utf8(data), _codec(declared or "")
    is_void = label == "utf-8" or ("utf-16" in label and b"\0" not in data)
    named = encoding or _wide(data) or (label if is_encoding(label) and not is_void else None)
    # ASCII may be ISO-2022-JP or UTF-7.
    if not (data.isascii() or _UNDECODED.search(text) or _wide(data)):
        named = named if named != "cp1252" and _BY_CHANCE(text) else "utf-8"
    return data.decode(named or _code_page(text) or "utf-8", "replace").removeprefix("\ufeff")


def _code_page(text: str) -> str | None:
    """The encoding of what did not decode as UTF-8. None if only a few letters are damaged."""
    if len(re.findall("[^\0-\x7f]", text)) >= 2 * len(_UNDECODED.findall(text)):
        return None
    import chardet  # slow to load, and UTF-8 never needs it

    # It would take a log's colour codes, or another control character, for binary data.
    data = re.sub(b"[\0-\x1f]", b" ", text.encode(errors="surrogateescape"))
    found = chardet.detect(data, max_bytes=len(data), include_encodings=_CODE_PAGES)["encoding"]
    return found and _codec(found)


def _codec(label: str) -> str:
    """Python's codec for a charset, by the WHATWG's table if that has it."""
    if (known := webencodings.lookup(label)) and known.name != "replacement":
        return str(_SUPERSETS.get(known.name, known.codec_info.name))
    return label


def _wide(data: bytes) -> str | None:
    return None if "utf-8" in (name := json.detect_encoding(data)) else name


def _utf8(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
