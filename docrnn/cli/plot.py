"""`docrnn plot`: draw a map of an index's or a model's documents."""

import itertools
from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from docrnn import plotting
from docrnn.analysis import maps
from docrnn.cli.arguments import Command, file_arguments, load_model, positive
from docrnn.cli.checks import check_output
from docrnn.cli.reading import read
from docrnn.readers.sources import extension, find_files
from docrnn.search import Index
from docrnn.search.database import is_sqlite
from docrnn.utils.files import replacing

Layout = tuple[np.ndarray, list[tuple[Any, str]], list[Any] | None, str]


def _plot_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="FILE", help="an index or a saved model")
    add("-o", "--output", required=True, metavar="MAP", help=".html, .png, .svg, .pdf, ...")
    add("--method", choices=maps.METHODS, help="default: tsne for an index, pca for a model")
    add("--max-points", type=positive, default=5000, metavar="N", help="sample (default: 5000)")
    add("--seed", type=int, default=1, metavar="N", help="for the sample and t-SNE (default: 1)")
    add("--label", metavar="FIELD", help="colour by this field (default for an index: by theme)")
    add = parser.add_argument_group("for a model, which holds no labels or texts").add_argument
    add("--labels", metavar="FILE", help="colour by these: one a line, or a table or JSON Lines")
    add("--tag", metavar="FIELD", help="the field that holds the tag (default: match by order)")
    add("--text", metavar="FIELD", help="the field to show on hover")
    file_arguments(parser)


def plot(args: Namespace) -> None:
    format = extension(args.output).lstrip(".")
    figure = None if format in ("html", "htm") else _figure(args.output, format)
    if figure is None:
        maps.require("plotly")
    check_output(args.output, [args.model, args.labels])
    points, texts, labels, title = (_of_index if is_sqlite(args.model) else _of_model)(args)
    if figure is None:
        maps.write_page(args.output, points, texts, labels or [None] * len(points), title)
    else:
        plotting.draw(points, labels, title, figure.add_subplot())
        with replacing(args.output) as path:
            figure.savefig(path, format=format)


def _figure(output: str, format: str) -> Any:
    maps.require("matplotlib")
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), dpi=150, layout="constrained")
    if format not in figure.canvas.get_supported_filetypes():
        raise ValueError(
            f"Cannot tell the format of {output}. End it in .html, .png, .svg or .pdf."
        )
    return figure


def _of_index(args: Namespace) -> Layout:
    if args.labels or args.tag or args.text:
        raise ValueError("An index has its own labels and texts. Name a field with --label alone.")
    with Index.open(args.model) as index:
        options = args.label, args.method or "tsne", args.max_points, args.seed
        points, documents, labels, title = maps.lay_out(index, *options)
    return points, [(document.id, document.text) for document in documents], labels, title


def _of_model(args: Namespace) -> Layout:
    if args.labels is None and (args.label or args.tag or args.text):
        raise ValueError("--label, --tag and --text name fields of a file. Give it with --labels.")
    model = load_model(args.model)
    tags, labels = model.dv.index_to_key, None
    if args.labels:
        has_fields = find_files(args.labels, args.format)[0].format not in ("lines", "files")
        named = args.label or args.tag or has_fields
        labels = _column(args, [args.label or "label"] if named else [], tags)
    options = args.method or "pca", args.max_points, args.seed
    points, rows, labels, title = plotting.lay_out(model, labels, *options)
    texts = plotting.labels_of(rows, _column(args, [args.text], tags), tags) if args.text else []
    pairs = itertools.zip_longest(rows, texts)
    return points, [(tags[row], text or "") for row, text in pairs], labels, title


def _column(args: Namespace, field: list[str], tags: list[Any]) -> Any:
    """A field of the file of labels: a list in its order, or with --tag a dict by tag."""
    corpus = read(args, args.labels, field, [args.tag] if args.tag else [], str.split)
    rows = [(document.tags, " ".join(document.words) or None) for document in corpus]
    if not args.tag:
        return [value for _, value in rows]
    # A table has only text, so its "7" stands for the tag 7 too.
    by_name = {str(tag): value for own, value in rows for tag in own}
    return {tag: by_name[str(tag)] for tag in tags if str(tag) in by_name}


COMMANDS = (Command("plot", "draw a map of an index or a model", _plot_arguments, plot),)
