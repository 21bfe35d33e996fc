"""`docrnn plot`: draw a map of an index's or a model's documents."""

from argparse import ArgumentParser, Namespace
from typing import Any

from docrnn.analysis import maps, picture, save_map
from docrnn.cli.arguments import file_arguments, load_model, positive
from docrnn.cli.outputs import check_output, output_argument
from docrnn.cli.reading import read
from docrnn.cli.where import where_argument, where_of
from docrnn.plotting import save_plot
from docrnn.readers.sources import find_files
from docrnn.search import Index
from docrnn.search.storage.database import is_sqlite


def plot_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="FILE", help="an index or a saved model")
    output_argument(parser, "MAP", "a page or a picture: .html, .png, .svg or .pdf")
    add("--method", choices=maps.METHODS, help="default: tsne for an index, pca for a model")
    add("--max-points", type=positive, metavar="N", help="default: 100000, or 5000 of a model")
    add("--seed", type=int, default=1, metavar="N", help="for the sample and t-SNE (default: 1)")
    add("--label", metavar="FIELD", help="colour by this field (default for an index: by theme)")
    add("-n", "--count", type=positive, help="how many themes (default: the saved ones)")
    where_argument(parser)
    add = parser.add_argument_group("for a model, which holds no labels or texts").add_argument
    add("--labels", metavar="FILE", help="colour by these: one a line, or a table or JSON Lines")
    add("--tag", metavar="FIELD", help="the field that holds the tag (default: match by order)")
    add("--text", metavar="FIELD", help="the field to show on hover")
    file_arguments(parser)


def plot(args: Namespace) -> None:
    picture.figure_for(args.output)
    check_output(args, args.model, args.labels)
    options = {name: getattr(args, name) for name in ("method", "max_points", "seed")}
    options = {name: value for name, value in options.items() if value is not None}
    if is_sqlite(args.model):
        if args.labels or args.tag or args.text:
            raise ValueError("An index has its own labels and texts. Give --label alone.")
        with Index.open(args.model) as index:
            options |= {"count": args.count, "where": where_of(args, index)}
            return save_map(index, args.output, args.label, **options)
    if args.count or args.where or args.type:
        raise ValueError("--count, --where and --type need an index. Make one with `docrnn index`.")
    if args.labels is None and (args.label or args.tag or args.text):
        raise ValueError("--label, --tag and --text name fields of a file. Give it with --labels.")
    model, labels = load_model(args.model), None
    if args.labels:
        has_fields = find_files(args.labels, args.format)[0].format not in ("lines", "files")
        named = args.label or args.tag or has_fields
        labels = _column(args, [args.label or "label"] if named else [], model.dv.index_to_key)
    texts = _column(args, [args.text], model.dv.index_to_key) if args.text else None
    save_plot(model, args.output, labels, texts, **options)


def _column(args: Namespace, field: list[str], tags: list[Any]) -> Any:
    """A field of the file of labels: a list in its order, or with --tag a dict by tag."""
    corpus = read(args, args.labels, field, [args.tag] if args.tag else [], str.split)
    rows = [(document.tags, " ".join(document.words) or None) for document in corpus]
    if not args.tag:
        return [value for _, value in rows]
    # A table has only text, so its "7" stands for the tag 7 too.
    by_name = {str(tag): value for own, value in rows for tag in own}
    return {tag: by_name[str(tag)] for tag in tags if str(tag) in by_name}
