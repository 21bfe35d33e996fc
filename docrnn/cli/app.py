"""The `docrnn` command: its arguments and exit codes."""

import argparse
import contextlib
import importlib
import io
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from threading import current_thread, main_thread
from typing import Any, NoReturn

import docrnn
from docrnn.cli.stderr import logging_to_stderr, say

# Each command's job, module and summary. The module has NAME_options(parser) and NAME(args), and is
# imported only to run it.
_COMMANDS = {
    "index": ("Index", "index", "make a corpus searchable"),
    "add": ("Index", "index", "add documents to an index, and replace known ids"),
    "rebuild": ("Index", "index", "train an index's model again"),
    "remove": ("Index", "index", "erase documents from an index"),
    "info": ("Index", "info", "describe an index or a model"),
    "search": ("Search", "search", "find documents in an index"),
    "match": ("Search", "search", "find earlier reports of new ones, or of each other"),
    "duplicates": ("Search", "search", "list the documents that are copies of each other"),
    "outliers": ("Search", "search", "list the documents least like the rest"),
    "themes": ("Explore", "themes", "divide an index's documents into themes"),
    "trends": ("Explore", "themes", "say what is new, rising or falling"),
    "plot": ("Explore", "plot", "draw a map of an index or a model"),
    "learn": ("Label", "learn", "train a classifier on labelled texts"),
    "classify": ("Label", "classify", "label new texts with a classifier"),
    "review": ("Label", "learn", "list doubtful labels, and rows to label next"),
    "evaluate": ("Label", "evaluate", "compare methods on your labelled texts"),
    "train": ("Model", "models", "train a model on a corpus"),
    "infer": ("Model", "models", "write the vector of each document in a corpus"),
    "similar": ("Model", "models", "list a model's documents nearest to a text"),
    "score": ("Model", "score", "rank documents by how odd they are to a model"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, 1 for a failure or 130 for Ctrl-C; bad usage exits with 2."""
    args = _parse(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # tags may not fit the locale
    try:
        with logging_to_stderr(args.verbose), _stopping_cleanly():
            args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if args.verbose:
            traceback.print_exc()
        say(f"error: {_describe(error)}")
        return 1
    return 0


@contextlib.contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Treat `kill` and a closed terminal as Ctrl-C, so that no half-written file stays behind."""
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            # Under nohup it is ignored; and only the main thread may set a handler.
            if signal.getsignal(number) == signal.SIG_DFL and current_thread() is main_thread():
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a similar option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"docrnn: error: {message}. See `{self.prog} --help`.\n")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    if not argv or argv[0] not in _COMMANDS:
        parser = _Parser(prog="docrnn", add_help=False)
        parser.add_argument("--version", action="version", version=f"docrnn {docrnn.__version__}")
        parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND")
        if argv and argv[0] in ("-h", "--help"):
            print(*_overview(), sep="\n")
            parser.exit()
        parser.parse_args(argv[:1])  # prints the version or the mistake, and exits
    name, (_, home, summary) = argv[0], _COMMANDS[argv[0]]
    module = importlib.import_module(f"docrnn.cli.{home}")
    parser = _Parser(prog=f"docrnn {name}", description=f"{summary.capitalize()}.")
    parser.set_defaults(run=getattr(module, name), parser=parser)
    getattr(module, f"{name}_options")(parser)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="log each step, and show tracebacks"
    )
    return parser.parse_intermixed_args(argv[1:])


def _overview() -> Iterator[str]:
    yield "usage: docrnn COMMAND [options]\n"
    above = None
    for name, (job, _, summary) in _COMMANDS.items():
        yield f"{'' if job == above else job:9}{name:12}{summary}"
        above = job
    yield "\nSee `docrnn COMMAND --help` for its options, and `docrnn --version`."


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, OSError | ValueError | TypeError | RuntimeError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"
