"""`docrnn train`: from a corpus to a saved model."""

from argparse import ArgumentParser, Namespace

from docrnn.cli.arguments import (
    Command,
    corpus_arguments,
    encoder_of,
    training_arguments,
    training_settings,
)
from docrnn.cli.checks import check_output
from docrnn.cli.reading import given_options, open_corpus
from docrnn.model import DocRNN


def _train_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="where to save it")
    training_arguments(parser, files=True)


def train(args: Namespace) -> None:
    corpus = open_corpus(args)
    inputs = [args.pretrained, *(file.location for file in corpus.files)]
    written = [args.output, args.checkpoint, args.vectors_path]
    for position, output in enumerate(written):
        if output:
            check_output(output, inputs + written[:position])
    settings = training_settings(args)
    if isinstance(start := settings.get("pretrained"), DocRNN):
        args.pretokenized |= bool(start._read_with.get("pretokenized"))
        corpus = open_corpus(args, split=encoder_of(start, args).split)
    model = DocRNN(**settings)
    model._read_with = given_options(args)
    with model._trainer().between.keeping_checkpoint():  # until the model is safe
        model._trainer().build_and_train(corpus, None)
        model.save(args.output)
    print(
        f"Saved {args.output}: {model.corpus_count:,} documents, {len(model.wv):,} words, "
        f"{model.vector_size} dimensions."
    )


COMMANDS = (Command("train", "train a model on a corpus", _train_arguments, train),)
