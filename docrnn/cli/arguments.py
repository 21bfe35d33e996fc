"""The arguments that several commands take, and the values that they stand for."""

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from docrnn.inference.encoder import Encoder
from docrnn.model import DocRNN
from docrnn.model_files import is_model
from docrnn.model_files import load_model as load_model
from docrnn.readers.options import FORMATS

# The arguments of DocRNN that commands offer: type, placeholder and help.
TRAINING_OPTIONS: dict[str, tuple[type, str, str]] = {
    "vector_size": (int, "N", "dimensions of each vector (default: {})"),
    "min_count": (int, "N", "ignore words rarer than this (default: 2)"),
    "ngrams": (int, "N", "also learn frequent phrases of up to N words (default: 1)"),
    "order": (float, "WEIGHT", "how much word order counts; 0 for none (default: by the corpus)"),
    "passes": (float, "N", "passes over the corpus (default: chosen from its size)"),
    "seed": (int, "N", "the random seed (default: 1)"),
    "workers": (int, "N", "the most threads to use (default: every core)"),
    "pretrained": (str, "SOURCE", "a teacher's name or folder, word vectors, or a saved model"),
    "device": (str, "{cpu,gpu}", "where to train (default: a GPU if there is one)"),
    "temp_dir": (str, "FOLDER", "where to keep temporary files"),
}
# These concern a model that is saved as a file of its own.
MODEL_FILE_OPTIONS: dict[str, tuple[type, str, str]] = {
    "epochs": (int, "N", "rounds to divide the passes into, for losses and checkpoints"),
    "checkpoint": (str, "FILE", "save progress here, and resume from it if it exists"),
    "checkpoint_seconds": (float, "N", "time between checkpoints (default: 300)"),
    "vectors_path": (str, "FILE", "keep document vectors in this file, not in memory"),
}


def model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model: a path or URL")


def index_argument(parser: ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="a file from `docrnn index`")


def corpus_arguments(parser: ArgumentParser, nargs: str = "+") -> None:
    add = parser.add_argument
    add("corpus", nargs=nargs, metavar="CORPUS", help="files, URLs, folders or patterns")
    add("--text", action="append", metavar="FIELD", help="repeat it to join several, title first")
    add("--tag", action="append", metavar="FIELD", help="the field that holds each document's id")
    pretokenized_argument(parser)
    file_arguments(parser)


def pretokenized_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pretokenized", action="store_true", help="split on whitespace and change nothing"
    )


def encoder_of(model: DocRNN, args: Namespace) -> Encoder:
    return model._encoder(str.split if args.pretokenized else None)


def file_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading files (found out by default)").add_argument
    add("--format", choices=FORMATS, metavar="NAME", help=", ".join(FORMATS))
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


def topn_argument(parser: ArgumentParser, default: int = 10, help: str = "how many") -> None:
    text = f"{help} (default: {default})"
    parser.add_argument("-n", "--topn", type=positive, default=default, metavar="N", help=text)


def training_arguments(
    parser: ArgumentParser,
    files: bool = False,
    vector_size: str = "100",
    only: Sequence[str] = (),
) -> None:
    group = parser.add_argument_group("training")
    offered = TRAINING_OPTIONS | (MODEL_FILE_OPTIONS if files else {})
    for name in only or offered:
        kind, metavar, text = offered[name]
        text = text.replace("{}", vector_size)
        group.add_argument("--" + name.replace("_", "-"), type=kind, metavar=metavar, help=text)


def training_settings(args: Namespace) -> dict[str, Any]:
    """The arguments for DocRNN that were given, with a saved model to start from loaded."""
    names = TRAINING_OPTIONS | MODEL_FILE_OPTIONS
    settings = {k: value for k, value in vars(args).items() if k in names and value is not None}
    if "pretrained" in settings and is_model(args.pretrained):
        settings["pretrained"] = load_model(args.pretrained)
    return settings
