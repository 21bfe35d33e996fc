"""The `docrnn` command: its arguments, messages and exit codes."""

import argparse
import contextlib
import io
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from tqdm import tqdm

import docrnn
from docrnn.cli import commands
from docrnn.cli.writers import WRITERS
from docrnn.plotting import METHODS
from docrnn.readers.options import FORMATS

logger = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, 1 for a failure or 130 for Ctrl-C; bad usage exits with 2."""
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # tags may not fit the locale
    try:
        with _messages_on_stderr(args.verbose):
            args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if args.verbose:
            traceback.print_exc()
        _say(f"error: {_describe(error)}")
        return 1
    return 0


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a similar option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"docrnn: error: {message}. See `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="docrnn", description="Train document vectors, and use them.")
    parser.add_argument("--version", action="version", version=f"docrnn {docrnn.__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for run, summary, add_arguments in (
        (commands.train, "train a model on a corpus", _train_arguments),
        (commands.infer, "write the vectors of a corpus", _infer_arguments),
        (commands.similar, "list the documents nearest to a text or a tag", _similar_arguments),
        (commands.info, "describe a model", _info_arguments),
        (commands.plot, "draw a map of a model's documents", _plot_arguments),
    ):
        command = subparsers.add_parser(
            run.__name__, help=summary, description=f"{summary.capitalize()}."
        )
        command.set_defaults(run=run)
        if run is not commands.train:
            command.add_argument("model", metavar="MODEL", help="a saved model: a path or URL")
        add_arguments(command)
        command.add_argument(
            "-v", "--verbose", action="store_true", help="log each step, and show tracebacks"
        )
    return parser


def _train_arguments(parser: argparse.ArgumentParser) -> None:
    _corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="where to save it")
    group = parser.add_argument_group("training")
    for name, (kind, metavar, text) in commands.TRAINING_OPTIONS.items():
        group.add_argument("--" + name.replace("_", "-"), type=kind, metavar=metavar, help=text)


def _infer_arguments(parser: argparse.ArgumentParser) -> None:
    _corpus_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help=".npy, .csv, .jsonl or .txt")
    add("--output-format", choices=WRITERS, help="if the name of the output doesn't say")
    add("--scheduler", metavar="ADDRESS", help="spread the files over this Dask cluster")
    add("--temp-dir", metavar="FOLDER", help="where to keep temporary files")


def _similar_arguments(parser: argparse.ArgumentParser) -> None:
    query = parser.add_mutually_exclusive_group(required=True)
    query.add_argument("query", nargs="?", metavar="TEXT", help="the text to look for")
    query.add_argument("--tag", help="look for documents like the one with this tag")
    parser.add_argument("-n", "--topn", type=_positive, default=10, help="how many (default: 10)")
    _pretokenized_argument(parser)


def _info_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _plot_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="IMAGE", help=".png, .svg, .pdf, ...")
    add("--method", choices=METHODS, default="pca", help="how to flatten it (default: pca)")
    add("--max-points", type=_positive, default=5000, metavar="N", help="sample (default: 5000)")
    add("--seed", type=int, default=1, metavar="N", help="for the sample and t-SNE (default: 1)")
    add("--labels", metavar="FILE", help="colour by these: one a line, or a table or JSON Lines")
    add("--label", metavar="FIELD", help="the field of that file that holds the label")
    add("--tag", metavar="FIELD", help="the field that holds the tag (default: match by order)")
    _file_arguments(parser)


def _corpus_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="files, URLs, folders or patterns")
    add("--text", action="append", metavar="FIELD", help="the text's field; repeat to join several")
    add("--tag", action="append", metavar="FIELD", help="the tag's field (default: number them)")
    _pretokenized_argument(parser)
    _file_arguments(parser)


def _pretokenized_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pretokenized", action="store_true", help="split on whitespace and change nothing"
    )


def _file_arguments(parser: argparse.ArgumentParser) -> None:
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
    add("--quoted", action=argparse.BooleanOptionalAction, help="whether quotes enclose fields")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, received {text!r}")
    return int(text)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, OSError | ValueError | TypeError | RuntimeError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def _say(message: str) -> None:
    # Through tqdm, which moves a progress bar out of the way.
    tqdm.write("docrnn: " + commands.printable(" ".join(message.splitlines())), file=sys.stderr)


class _OneLineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextlib.contextmanager
def _messages_on_stderr(verbose: bool) -> Iterator[None]:
    package, handler = logging.getLogger("docrnn"), _OneLineHandler()
    level = package.level
    package.addHandler(handler)
    package.setLevel(logging.INFO if verbose else logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: logger.warning("%s", message)
            yield
    finally:
        package.removeHandler(handler)
        package.setLevel(level)
