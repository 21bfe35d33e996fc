"""Everything that a command says on standard error is one line."""

import contextlib
import json
import logging
import re
import shlex
import sys
import warnings
from collections.abc import Iterator

from tqdm import tqdm

from docrnn.utils.progress import notices

logger = logging.getLogger(__name__)

# The library spells an option for both kinds of user, as `header_line=3 (--header-line 3)`.
_BOTH_SPELLINGS = re.compile(r"""\b\w+=(?:'[^']*'|"[^"]*"|\S*) \((--[^()]*)\)""")
_SET_TYPES = re.compile(r'index\.set_types\(\{("(?:[^"\\]|\\.)*"): "([\w-]+)"\}\)')


def printable(text: str) -> str:
    """Escape line breaks and control codes, so that users' text can't disturb the output."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    message = _BOTH_SPELLINGS.sub(r"\1", message)
    message = _SET_TYPES.sub(
        lambda m: "--type " + shlex.quote(f"{json.loads(m[1])}={m[2]}"), message
    )
    # tqdm moves a progress bar out of the way.
    tqdm.write("docrnn: " + printable(" ".join(message.splitlines())), file=sys.stderr)


class _OneLineHandler(logging.Handler):
    """Gives each warning once, though a file may be read several times."""

    def __init__(self) -> None:
        super().__init__()
        self._given: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            say(message)
        elif message not in self._given:
            self._given.add(message)
            say(f"warning: {message}")


@contextlib.contextmanager
def logging_to_stderr(verbose: bool) -> Iterator[None]:
    package, handler = logging.getLogger("docrnn"), _OneLineHandler()
    level = package.level
    package.addHandler(handler)
    notices.setLevel(logging.INFO)
    package.setLevel(logging.INFO if verbose else logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: logger.warning("%s", message)
            yield
    finally:
        package.removeHandler(handler)
        package.setLevel(level)
        notices.setLevel(logging.NOTSET)
