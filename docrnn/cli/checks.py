"""Checks that a command makes before its work starts."""

import logging
from collections.abc import Iterable

from docrnn.model import DocRNN
from docrnn.tokenizer import Tokens
from docrnn.utils.files import check_writable, local_path

logger = logging.getLogger(__name__)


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


def check_tokenizer(model: DocRNN, pretokenized: bool) -> bool:
    """Whether texts for this model are split on whitespace alone, as asked or as in `train`."""
    pretokenized |= model._read_with.get("pretokenized", False)
    if model.tokenizer != Tokens.tokenizer and not pretokenized:
        logger.warning(
            "This model's words came from another tokeniser, so some may not match. "
            "Tokenise the text as for training, join it with spaces, and pass --pretokenized."
        )
    return pretokenized
