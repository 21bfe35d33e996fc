"""What each subcommand of `docrnn` does, given its parsed arguments."""

import errno
import json
import logging
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

import smart_open

from docrnn import plotting
from docrnn.cli.embedding import Embedder, infer_batches, numbered
from docrnn.cli.writers import Batch, format_of, write_vectors
from docrnn.errors import ModelFileError
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus, read_corpus
from docrnn.readers.sources import extension, find_files
from docrnn.tokenizer import Tokens, tokenize
from docrnn.utils.files import MODEL_MAGIC, is_compressed, local_path, replacing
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


def train(args: Namespace) -> None:
    corpus = _corpus(args)
    inputs = [file.location for file in corpus.files]
    written = [args.output, args.checkpoint, args.vectors_path]
    for position, output in enumerate(written):
        if output:
            _check_output(output, inputs + written[:position])
    settings = {name: getattr(args, name) for name in TRAINING_OPTIONS}
    if args.pretrained and _is_model(args.pretrained):
        settings["pretrained"] = _load(args.pretrained)
        _check_tokenizer(settings["pretrained"], args.pretokenized)
    model = DocRNN(corpus, **{name: value for name, value in settings.items() if value is not None})
    model.save(args.output)
    print(
        f"Saved {args.output}: {model.corpus_count:,} documents, {len(model.wv):,} words, "
        f"{model.vector_size} dimensions."
    )


def infer(args: Namespace) -> None:
    format = args.output_format or format_of(args.output)
    corpus = _corpus(args)
    _check_output(args.output, [args.model, *(file.location for file in corpus.files)])
    model = _load(args.model)
    _check_tokenizer(model, args.pretokenized)
    if args.scheduler:
        from docrnn.dask import infer_files

        batches = infer_files(model, corpus, args.scheduler)
    else:
        batches = infer_batches(Embedder(model), corpus)
    reported = _reporting(numbered(batches))
    write_vectors(reported, model.vector_size, args.output, format, args.temp_dir)


def similar(args: Namespace) -> None:
    model = _load(args.model)
    if args.tag is None:
        _check_tokenizer(model, args.pretokenized)
        words = args.query.split() if args.pretokenized else tokenize(args.query)
        query = vector = Embedder(model)([words])[0]
    else:
        query = _find_tag(model, args.tag)
        vector = model.dv[query]
    if not vector.any():
        raise ValueError("The model knows none of this text's words, so nothing is like it.")
    for tag, similarity in model.dv.most_similar([query], topn=args.topn):
        print(f"{printable(str(tag))}\t{similarity:.4f}")


def info(args: Namespace) -> None:
    model = _load(args.model)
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


def plot(args: Namespace) -> None:
    plotting.require_matplotlib()
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), dpi=150, layout="constrained")
    format = extension(args.output).lstrip(".")
    if format not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"Cannot tell the format of {args.output}. End it in .png, .svg or .pdf.")
    _check_output(args.output, [args.model, args.labels])
    model = _load(args.model)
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


def printable(text: str) -> str:
    """Escape line breaks and control codes, so that users' text can't disturb the output."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _is_model(location: str) -> bool:
    with smart_open.open(location, "rb") as file:
        return file.read(len(MODEL_MAGIC)) == MODEL_MAGIC


def _load(location: str) -> DocRNN:
    # Mapped where it can be, since `dv` may be larger than memory.
    mappable = local_path(location) is not None and not is_compressed(location)
    try:
        return DocRNN.load(location, mmap="r" if mappable else None, verify=True)
    except ModelFileError as error:
        raise ModelFileError(f"{location}: {error}") from error


def _corpus(args: Namespace) -> FileCorpus:
    tokenizer = str.split if args.pretokenized else tokenize
    return _read(args, args.corpus, args.text or [], args.tag or [], tokenizer)


def _read(
    args: Namespace, source: Any, text: list[str], tag: list[str], tokenizer: Any
) -> FileCorpus:
    def fields(names: list[str]) -> list[str | int]:
        if args.header_line != 0:
            return list(names)
        if not all(name.isdecimal() for name in names):
            raise ValueError("With --header-line 0, give fields as column numbers from 0.")
        return [int(name) for name in names]

    return read_corpus(
        source,
        fields(text),
        fields(tag),
        format=args.format,
        encoding=args.encoding,
        delimiter=args.delimiter,
        header_line=args.header_line,
        quoted=args.quoted,
        tokenizer=tokenizer,
    )


def _labels(args: Namespace, model: DocRNN) -> Any:
    if args.labels is None:
        if args.label or args.tag:
            raise ValueError("--label and --tag name fields of a file. Give it with --labels.")
        return None
    has_fields = find_files(args.labels, args.format)[0].format in ("csv", "tsv", "jsonl")
    field = [args.label or "label"] if args.label or args.tag or has_fields else []
    corpus = _read(args, args.labels, field, [args.tag] if args.tag else [], str.split)
    rows = [(document.tags, " ".join(document.words) or None) for document in corpus]
    if not args.tag:
        return [label for _, label in rows]
    # A table has only text, so its "7" stands for the tag 7 too.
    by_name = {str(tag): label for tags, label in rows for tag in tags}
    return {tag: by_name[str(tag)] for tag in model.dv.index_to_key if str(tag) in by_name}


def _check_output(output: str, others: Iterable[str | None]) -> None:
    """Fail before the work starts if its result can't be kept, or would overwrite an input."""
    if (path := local_path(output)) is None:
        return
    path = path.resolve()
    if any(other and (p := local_path(other)) and p.resolve() == path for other in others):
        raise ValueError(f"{output} is already in use by this command. Choose another name.")
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "Expected a file name, not a folder", output)
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder to write in", str(path.parent))
    if not os.access(path if path.exists() and not path.is_file() else path.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "No permission to write", output)


def _check_tokenizer(model: DocRNN, pretokenized: bool) -> None:
    if model.tokenizer != Tokens.tokenizer and not pretokenized:
        logger.warning(
            "This model's words came from another tokeniser, so some may not match. "
            "Tokenise the text as for training, join it with spaces, and pass --pretokenized."
        )


def _find_tag(model: DocRNN, name: str) -> str | int:
    """A command line has only text: "7" is the tag "7" if there is one, or else the tag 7."""
    tags = model.dv.key_to_index
    if name in tags:
        return name
    if name.removeprefix("-").isdecimal() and int(name) in tags:
        return int(name)
    examples = ", ".join(repr(tag) for tag in model.dv.index_to_key[:3])
    raise ValueError(f"The model has no tag {name!r}. Its first tags are: {examples}.")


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
