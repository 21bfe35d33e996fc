"""The commands that make and use a model: train, infer, similar and info."""

import json
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

import smart_open

from docrnn.cli.cluster import infer_files
from docrnn.cli.embedding import embed, infer_batches, numbered
from docrnn.cli.messages import printable
from docrnn.cli.reading import open_corpus
from docrnn.cli.shared import (
    Command,
    check_output,
    check_tokenizer,
    corpus_arguments,
    find_tag,
    load_model,
    model_argument,
    positive,
    pretokenized_argument,
)
from docrnn.cli.writers import WRITERS, Batch, format_of, write_vectors
from docrnn.tokenizer import tokenize
from docrnn.utils.files import MODEL_MAGIC
from docrnn.utils.progress import progress_bar

logger = logging.getLogger(__name__)

# The arguments of DocRNN that `train` offers: type, placeholder and help.
TRAINING_OPTIONS: dict[str, tuple[type, str, str]] = {
    "vector_size": (int, "N", "dimensions of each vector (default: 100)"),
    "min_count": (int, "N", "ignore words rarer than this (default: 2)"),
    "ngrams": (int, "N", "also learn frequent phrases of up to N words (default: 1)"),
    "passes": (float, "N", "passes over the corpus (default: chosen from its size)"),
    "epochs": (int, "N", "rounds to divide the passes into, for losses and checkpoints"),
    "seed": (int, "N", "the random seed (default: 1)"),
    "workers": (int, "N", "the most threads to use (default: every core)"),
    "pretrained": (str, "FILE", "start from GloVe or word2vec vectors, or a saved model"),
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
        check_tokenizer(settings["pretrained"], args.pretokenized)
    model = DocRNN(corpus, **{name: value for name, value in settings.items() if value is not None})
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
    corpus = open_corpus(args)
    check_output(args.output, [args.model, *(file.location for file in corpus.files)])
    model = load_model(args.model)
    check_tokenizer(model, args.pretokenized)
    if args.scheduler:
        batches = infer_files(model, corpus, args.scheduler)
    else:
        batches = infer_batches(model, corpus)
    reported = _reporting(numbered(batches))
    write_vectors(reported, model.vector_size, args.output, format, args.temp_dir)


def _similar_arguments(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("query", nargs="?", metavar="TEXT", help="the text to look for")
    parser.add_argument("--tag", help="look for documents like the one with this tag")
    parser.add_argument("-n", "--topn", type=positive, default=10, help="how many (default: 10)")
    pretokenized_argument(parser)


def similar(args: Namespace) -> None:
    if (args.query is None) == (args.tag is None):
        args.parser.error("give either TEXT or --tag")
    model = load_model(args.model)
    if args.tag is None:
        check_tokenizer(model, args.pretokenized)
        words = args.query.split() if args.pretokenized else tokenize(args.query)
        query = vector = embed(model, [words])[0]
    else:
        query = find_tag(model, args.tag)
        vector = model.dv[query]
    if not vector.any():
        raise ValueError("The model knows none of this text's words, so nothing is like it.")
    for tag, similarity in model.dv.most_similar([query], topn=args.topn):
        print(f"{printable(str(tag))}\t{similarity:.4f}")


def _info_arguments(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def info(args: Namespace) -> None:
    model = load_model(args.model)
    facts = {
        "documents": model.corpus_count,
        "tokens": model.corpus_total_words,
        "tags": len(model.dv),
        "words": len(model.wv),
        "tokenizer": model.tokenizer,
        "epochs_trained": len(model.history),
        "loss": model.history[-1]["loss"] if model.history else None,
        **model.settings,
    }
    if args.json:
        print(json.dumps(facts, default=str))
        return
    facts["tokenizer"] = model.tokenizer or "the user's own"
    width = max(map(len, facts))
    for name, value in facts.items():
        text = f"{value:.6g}" if isinstance(value, float) else "-" if value is None else str(value)
        print(f"{name:<{width}}  {printable(text)}")


def _is_model(location: str) -> bool:
    with smart_open.open(location, "rb") as file:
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
    Command(
        "similar", "list the documents nearest to a text or a tag", _similar_arguments, similar
    ),
    Command("info", "describe a model", _info_arguments, info),
)
