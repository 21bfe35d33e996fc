"""`docrnn infer`: write the vectors of a corpus."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from docrnn.cli.arguments import Command, corpus_arguments, encoder_of, load_model, model_argument
from docrnn.cli.checks import check_output
from docrnn.cli.cluster import infer_files
from docrnn.cli.embedding import infer_batches, numbered
from docrnn.cli.reading import open_corpus
from docrnn.cli.writers import WRITERS, Batch, format_of, write_vectors
from docrnn.utils.progress import progress_bar

logger = logging.getLogger(__name__)


def _infer_arguments(parser: ArgumentParser) -> None:
    model_argument(parser)
    corpus_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help=".npy, .csv, .jsonl or .txt")
    add("--output-format", choices=WRITERS, help="if the name of the output doesn't say")
    add("--scheduler", metavar="ADDRESS", help="spread the files over this Dask cluster")
    add("--temp-dir", metavar="FOLDER", help="where to keep temporary files")


def infer(args: Namespace) -> None:
    format = args.output_format or format_of(args.output)
    check_output(args.output, [args.model, *(file.location for file in open_corpus(args).files)])
    model = load_model(args.model)
    corpus = open_corpus(args, model._read_with, encoder_of(model, args).split)
    if args.scheduler:
        batches = infer_files(model, corpus, args.scheduler)
    else:
        batches = infer_batches(model, corpus)
    reported = _reporting(numbered(batches))
    write_vectors(reported, model.vector_size, args.output, format, args.temp_dir)


def _reporting(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Pass the batches on, with a progress bar and one warning for all the zero vectors."""
    documents, zeros, first_zero = 0, 0, None
    with progress_bar(desc="inferring", unit=" documents") as bar:
        for tags, vectors in batches:
            is_zero = ~vectors.any(axis=1)
            if not zeros and is_zero.any():
                first_zero = tags[is_zero.argmax()]
            documents, zeros = documents + len(vectors), zeros + int(is_zero.sum())
            bar.update(len(vectors))
            yield tags, vectors
    if not documents:
        raise ValueError("The corpus holds no documents, so nothing was written.")
    if zeros:
        logger.warning(
            "%d of %d documents have no known word and got a zero vector; the first is tagged %s.",
            zeros,
            documents,
            first_zero,
        )


COMMANDS = (Command("infer", "write the vectors of a corpus", _infer_arguments, infer),)
