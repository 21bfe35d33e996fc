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
from docrnn.cli.arguments import Command
from docrnn.cli.stderr import logging_to_stderr, say

# For each job, its commands. Only the module that holds the one that is run is imported.
_JOBS = {
    "Index": "index add rebuild remove info",
    "Search": "search match duplicates outliers",
    "Explore": "themes trends plot",
    "Label": "learn classify review evaluate",
    "Model": "train infer similar score",
}
_SHARED = {  # the others have a module of their own name
    "index": "add rebuild remove",
    "search": "match duplicates outliers",
    "themes": "trends",
    "learn": "review",
    "models": "train infer similar",
}
_MODULES = {name: name for names in _JOBS.values() for name in names.split()}
_MODULES |= {name: module for module, names in _SHARED.items() for name in names.split()}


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
    if not argv or argv[0] not in _MODULES:
        parser = _Parser(prog="docrnn", add_help=False)
        parser.add_argument("--version", action="version", version=f"docrnn {docrnn.__version__}")
        parser.add_argument("command", choices=_MODULES, metavar="COMMAND")
        if argv and argv[0] in ("-h", "--help"):
            print(*_overview(), sep="\n")
            parser.exit()
        parser.parse_args(argv[:1])  # prints the version or the mistake, and exits
    name, summary, add_arguments, run = _command(argv[0])
    parser = _Parser(prog=f"docrnn {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(run=run, parser=parser, force=False)
    add_arguments(parser)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="log each step, and show tracebacks"
    )
    return parser.parse_intermixed_args(argv[1:])


def _command(name: str) -> Command:
    module = importlib.import_module(f"docrnn.cli.{_MODULES[name]}")
    return next(command for command in module.COMMANDS if command.name == name)


def _overview() -> Iterator[str]:
    yield from ("usage: docrnn COMMAND [options]", "")
    for job, names in _JOBS.items():
        for position, name in enumerate(names.split()):
            yield f"{'' if position else job:9}{name:12}{_command(name).summary}"
    yield from ("", "See `docrnn COMMAND --help` for its options, and `docrnn --version`.")


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, OSError | ValueError | TypeError | RuntimeError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"
