"""The commands that make a model and its vectors: train and infer."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from docrnn.cli.cluster import infer_files
from docrnn.cli.embedding import infer_batches, numbered
from docrnn.cli.reading import given_options, open_corpus
from docrnn.cli.shared import (
    Command,
    check_output,
    check_tokenizer,
    corpus_arguments,
    load_model,
    model_argument,
)
from docrnn.cli.writers import WRITERS, Batch, format_of, write_vectors
from docrnn.readers.lines import unpacked
from docrnn.utils.files import MODEL_MAGIC, local_path
from docrnn.utils.progress import progress_bar

logger = logging.getLogger(__name__)

# The arguments of DocRNN that `train` offers: type, placeholder and help.
TRAINING_OPTIONS: dict[str, tuple[type, str, str]] = {
    "vector_size": (int, "N", "dimensions of each vector (default: 100)"),
    "min_count": (int, "N", "ignore words rarer than this (default: 2)"),
    "ngrams": (int, "N", "also learn frequent phrases of up to N words (default: 1)"),
    "order": (float, "WEIGHT", "how much word order counts; 0 for none (default: by the corpus)"),
    "passes": (float, "N", "passes over the corpus (default: chosen from its size)"),
    "epochs": (int, "N", "rounds to divide the passes into, for losses and checkpoints"),
    "seed": (int, "N", "the random seed (default: 1)"),
    "workers": (int, "N", "the most threads to use (default: every core)"),
    "pretrained": (str, "SOURCE", "a teacher's name or folder, word vectors, or a saved model"),
    "device": (str, "{cpu,gpu}", "where to train (default: a GPU if there is one)"),
    "checkpoint": (str, "FILE", "save progress here, and resume from it if it exists"),
    "checkpoint_seconds": (float, "N", "time between checkpoints (default: 300)"),
    "vectors_path": (str, "FILE", "keep document vectors in this file, not in memory"),
    "temp_dir": (str, "FOLDER", "where to keep temporary files"),
}


def _train_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="where to save it")
    group = parser.add_argument_group("training")
    for name, (kind, metavar, text) in TRAINING_OPTIONS.items():
        group.add_argument("--" + name.replace("_", "-"), type=kind, metavar=metavar, help=text)


def train(args: Namespace) -> None:
    from docrnn.model import DocRNN

    corpus = open_corpus(args)
    inputs = [args.pretrained, *(file.location for file in corpus.files)]
    written = [args.output, args.checkpoint, args.vectors_path]
    for position, output in enumerate(written):
        if output:
            check_output(output, inputs + written[:position])
    settings = {name: getattr(args, name) for name in TRAINING_OPTIONS}
    if args.pretrained and _is_model(args.pretrained):
        settings["pretrained"] = load_model(args.pretrained)
        args.pretokenized = check_tokenizer(settings["pretrained"], args.pretokenized)
        corpus = open_corpus(args)
    model = DocRNN(**{name: value for name, value in settings.items() if value is not None})
    model._read_with = given_options(args)
    with model._keeping_checkpoint():  # until the model is safe
        model._build_and_train(corpus, None)
        model.save(args.output)
    print(
        f"Saved {args.output}: {model.corpus_count:,} documents, {len(model.wv):,} words, "
        f"{model.vector_size} dimensions."
    )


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
    args.pretokenized = check_tokenizer(model, args.pretokenized)
    corpus = open_corpus(args, model._read_with)
    if args.scheduler:
        batches = infer_files(model, corpus, args.scheduler)
    else:
        batches = infer_batches(model, corpus)
    reported = _reporting(numbered(batches))
    write_vectors(reported, model.vector_size, args.output, format, args.temp_dir)


def _is_model(pretrained: str) -> bool:
    path = local_path(pretrained)
    if path is not None and not path.is_file():  # a teacher, or a mistake that the model names
        return False
    with unpacked(pretrained) as (file, _):
        return file.read(len(MODEL_MAGIC)) == MODEL_MAGIC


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


COMMANDS = (
    Command("train", "train a model on a corpus", _train_arguments, train),
    Command("infer", "write the vectors of a corpus", _infer_arguments, infer),
)
