"""The commands for a saved model and its vectors: train, infer and similar."""

from argparse import ArgumentParser, Namespace

from docrnn.cli import arguments
from docrnn.cli.arguments import encoder_of
from docrnn.cli.outputs import check_apart, check_output, output_argument
from docrnn.cli.reading import files_of, open_corpus
from docrnn.cli.stderr import printable, say
from docrnn.model import DocRNN
from docrnn.model_files import nearest, train_to_file
from docrnn.writers.vector_files import FORMATS, format_of, write_vectors


def train_options(parser: ArgumentParser) -> None:
    arguments.corpus_arguments(parser)
    output_argument(parser, "MODEL", "the model file to write")
    arguments.training_arguments(parser, files=True)


def train(args: Namespace) -> None:
    inputs = [args.pretrained, *files_of(args)]
    check_output(args, *inputs, remakes="a model")
    if args.checkpoint:  # training itself refuses a file that is no checkpoint
        check_apart(args.checkpoint, *inputs, args.output)
    if args.vectors_path:
        vectors = Namespace(output=args.vectors_path, force=args.force)
        check_output(vectors, *inputs, args.output, args.checkpoint)
    settings, split = arguments.training_settings(args), None
    if isinstance(start := settings.get("pretrained"), DocRNN):
        split = encoder_of(start, args).split
    model = train_to_file(open_corpus(args, split=split), args.output, **settings)
    print(
        f"Saved {args.output}: {model.corpus_count:,} documents, {len(model.wv):,} words, "
        f"{model.vector_size} dimensions."
    )


def infer_options(parser: ArgumentParser) -> None:
    arguments.model_argument(parser)
    arguments.corpus_arguments(parser)
    output_argument(parser, "FILE", "write .npy, .csv, .jsonl or .txt (word2vec text)")
    add = parser.add_argument
    add("--output-format", choices=FORMATS, help="if the name of the output doesn't say")
    add("--scheduler", metavar="ADDRESS", help="spread the files over this Dask cluster")
    add("--temp-dir", metavar="FOLDER", help="where to keep temporary files")


def infer(args: Namespace) -> None:
    format_of(args.output, args.output_format)
    check_output(args, args.model, *files_of(args))
    model = arguments.load_model(args.model)
    corpus = open_corpus(args, model._read_with, encoder_of(model, args).split)
    options = {name: vars(args)[name] for name in ("output_format", "scheduler", "temp_dir")}
    count = write_vectors(model, corpus, args.output, **options)
    if args.scheduler:  # the workers did the reading
        say(f"documents read: {count:,}")


def similar_options(parser: ArgumentParser) -> None:
    arguments.model_argument(parser)
    parser.add_argument("query", nargs="?", metavar="TEXT", help="the text to look for")
    parser.add_argument("--tag", help="look for documents like the one with this tag")
    arguments.topn_argument(parser)
    arguments.pretokenized_argument(parser)


def similar(args: Namespace) -> None:
    if (args.query is None) == (args.tag is None):
        args.parser.error("give either TEXT or --tag")
    model, split = arguments.load_model(args.model), str.split if args.pretokenized else None
    for tag, cosine in nearest(model, args.query, args.tag, args.topn, split):
        print(f"{printable(str(tag))}\t{cosine:.4f}")
