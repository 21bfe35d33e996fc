"""What the commands share: arguments, loading, and checks on what they write."""

import argparse
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from docrnn.readers.options import FORMATS
from docrnn.tokenizer import Tokens
from docrnn.utils.files import check_writable, is_compressed, local_path

if TYPE_CHECKING:
    from docrnn.model import DocRNN

logger = logging.getLogger(__name__)


class Command(NamedTuple):
    """A subcommand. Its module is imported at every start, so slow imports go inside `run`."""

    name: str
    summary: str
    add_arguments: Callable[[ArgumentParser], None]
    run: Callable[[Namespace], None]


def model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model: a path or URL")


def corpus_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="files, URLs, folders or patterns")
    add("--text", action="append", metavar="FIELD", help="the text's field; repeat to join several")
    add("--tag", action="append", metavar="FIELD", help="the tag's field (default: number them)")
    pretokenized_argument(parser)
    file_arguments(parser)


def pretokenized_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pretokenized", action="store_true", help="split on whitespace and change nothing"
    )


def file_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading files (found out by default)").add_argument
    add("--format", choices=FORMATS, help="lines and files hold one document each")
    add("--encoding", help="for example cp1251 or shift_jis")
    add("--delimiter", type=_delimiter, metavar="CHARACTER", help="of a table; 'tab' for a tab")
    add(
        "--header-line",
        type=int,
        metavar="N",
        help="the line of a table's header; with 0 there is none, and fields are numbers from 0",
    )
    add("--sheet", metavar="NAME", help="of a workbook that has several")
    add("--quoted", action=argparse.BooleanOptionalAction, help="whether quotes enclose fields")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, received {text!r}")
    return int(text)


def load_model(location: str) -> "DocRNN":
    from docrnn.model import DocRNN

    # Mapped where it can be, since `dv` may be larger than memory.
    mappable = local_path(location) is not None and not is_compressed(location)
    return DocRNN.load(location, mmap="r" if mappable else None, verify=True)


def check_output(output: str, others: Iterable[str | None]) -> None:
    """Fail before the work starts if its result can't be kept, or would overwrite an input."""
    if any(other and _overlaps(output, other) for other in others):
        raise ValueError(f"{output} is already in use by this command. Choose another name.")
    check_writable(output)


def _overlaps(output: str, other: str) -> bool:
    """Whether writing would change `other`: the same file by any name, or one in that folder."""
    written, used = local_path(output), local_path(other)
    if written is None or used is None:
        return output == other
    if not (written.exists() and used.exists()):
        return written.resolve() == used.resolve()
    return written.is_file() and (
        written.samefile(used) or used.resolve() in written.resolve().parents
    )


def check_tokenizer(model: "DocRNN", pretokenized: bool) -> bool:
    """Whether texts for this model are split on whitespace alone, as asked or as in `train`."""
    pretokenized |= model._read_with.get("pretokenized", False)
    if model.tokenizer != Tokens.tokenizer and not pretokenized:
        logger.warning(
            "This model's words came from another tokeniser, so some may not match. "
            "Tokenise the text as for training, join it with spaces, and pass --pretokenized."
        )
    return pretokenized
