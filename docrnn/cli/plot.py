"""`docrnn plot`: draw a map of a model's documents."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from docrnn import plotting
from docrnn.cli.shared import (
    Command,
    check_output,
    file_arguments,
    load_model,
    model_argument,
    positive,
    read,
)
from docrnn.readers.sources import extension, find_files
from docrnn.utils.files import replacing

if TYPE_CHECKING:
    from docrnn.model import DocRNN


def _plot_arguments(parser: ArgumentParser) -> None:
    model_argument(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="IMAGE", help=".png, .svg, .pdf, ...")
    add(
        "--method", choices=plotting.METHODS, default="pca", help="how to flatten it (default: pca)"
    )
    add("--max-points", type=positive, default=5000, metavar="N", help="sample (default: 5000)")
    add("--seed", type=int, default=1, metavar="N", help="for the sample and t-SNE (default: 1)")
    add("--labels", metavar="FILE", help="colour by these: one a line, or a table or JSON Lines")
    add("--label", metavar="FIELD", help="the field of that file that holds the label")
    add("--tag", metavar="FIELD", help="the field that holds the tag (default: match by order)")
    file_arguments(parser)


def plot(args: Namespace) -> None:
    plotting.require_matplotlib()
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), dpi=150, layout="constrained")
    format = extension(args.output).lstrip(".")
    if format not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"Cannot tell the format of {args.output}. End it in .png, .svg or .pdf.")
    check_output(args.output, [args.model, args.labels])
    model = load_model(args.model)
    plotting.plot(
        model,
        _labels(args, model),
        method=args.method,
        max_points=args.max_points,
        seed=args.seed,
        ax=figure.add_subplot(),
    )
    with replacing(args.output) as path:
        figure.savefig(path, format=format)


def _labels(args: Namespace, model: "DocRNN") -> Any:
    if args.labels is None:
        if args.label or args.tag:
            raise ValueError("--label and --tag name fields of a file. Give it with --labels.")
        return None
    has_fields = find_files(args.labels, args.format)[0].format in ("csv", "tsv", "jsonl")
    field = [args.label or "label"] if args.label or args.tag or has_fields else []
    corpus = read(args, args.labels, field, [args.tag] if args.tag else [], str.split)
    rows = [(document.tags, " ".join(document.words) or None) for document in corpus]
    if not args.tag:
        return [label for _, label in rows]
    # A table has only text, so its "7" stands for the tag 7 too.
    by_name = {str(tag): label for tags, label in rows for tag in tags}
    return {tag: by_name[str(tag)] for tag in model.dv.index_to_key if str(tag) in by_name}


COMMANDS = (Command("plot", "draw a map of a model's documents", _plot_arguments, plot),)
