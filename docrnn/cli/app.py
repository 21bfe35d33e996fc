"""The `docrnn` command: its arguments and exit codes."""

import argparse
import contextlib
import io
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from threading import current_thread, main_thread
from typing import Any, NoReturn

import docrnn
from docrnn.cli import (
    classify,
    evaluate,
    index,
    infer,
    inspecting,
    learn,
    plot,
    questions,
    search,
    themes,
    train,
    trends,
)
from docrnn.cli.stderr import logging_to_stderr, say

# Each has a tuple, COMMANDS.
_MODULES = (
    index,
    search,
    themes,
    trends,
    questions,
    plot,
    learn,
    classify,
    evaluate,
    train,
    infer,
    inspecting,
)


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
    parser = _Parser(prog="docrnn", description="Train document vectors, and use them.")
    parser.add_argument("--version", action="version", version=f"docrnn {docrnn.__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary, add_arguments, run in (c for module in _MODULES for c in module.COMMANDS):
        description = f"{summary[0].upper()}{summary[1:]}."
        command = subparsers.add_parser(name, help=summary, description=description)
        command.set_defaults(run=run, parser=command)
        add_arguments(command)
        command.add_argument(
            "-v", "--verbose", action="store_true", help="log each step, and show tracebacks"
        )
    if argv and argv[0] in subparsers.choices:
        # Only a command's own parser can take options between its positional arguments.
        return subparsers.choices[argv[0]].parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, OSError | ValueError | TypeError | RuntimeError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"
