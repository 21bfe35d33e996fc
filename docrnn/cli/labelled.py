"""The options that name labelled texts, in files or in an index."""

from argparse import ArgumentParser, Namespace

from docrnn.analysis.labelled import Labelled, read_labelled
from docrnn.cli.arguments import corpus_arguments
from docrnn.cli.reading import given_options, open_corpus
from docrnn.search import Index
from docrnn.search.index import view
from docrnn.search.storage.database import is_sqlite


def labelled_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    text = "the label's field (default: label, or the subfolder that a file is in)"
    add = parser.add_argument
    add("--label", metavar="FIELD", help=text)
    add("--label-separator", metavar="MARK", help="between labels, or none (default: found out)")


def inputs(args: Namespace) -> list[str]:
    return args.corpus if _is_index(args) else [f.location for f in open_corpus(args).files]


def labelled_rows(args: Namespace, blank_is_none: bool = False) -> Labelled:
    if not _is_index(args):
        return read_labelled(open_corpus(args), args.label, blank_is_none=blank_is_none)
    if given_options(args).keys() - {"pretokenized", "titled"}:
        args.parser.error("an index has been read already: leave out the options for files")
    with Index.open(args.corpus[0]) as index, view(index) as now:
        args.pretokenized |= now.embedder.encoder.split is str.split
        return read_labelled(index, args.label, blank_is_none=blank_is_none)


def _is_index(args: Namespace) -> bool:
    return len(args.corpus) == 1 and is_sqlite(args.corpus[0])
