"""The commands that write an index: index, rebuild and remove."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from docrnn.cli.arguments import (
    Command,
    corpus_arguments,
    index_argument,
    load_model,
    training_arguments,
    training_settings,
)
from docrnn.cli.checks import check_output
from docrnn.cli.reading import given_options, open_corpus
from docrnn.cli.stderr import say
from docrnn.cli.where import check_types, settle_types, type_argument
from docrnn.search import Index
from docrnn.search.indexing import building, ids, importing, updating
from docrnn.search.storage.database import check_sqlite, index_path
from docrnn.text import languages

_KEEP_HELP = "let the model see greetings, signatures, footers and quoted history"
_LANGUAGE_HELP = "of stems and stop words, such as german or de, or none (default: detected)"


def _index_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="INDEX", help="the index file to write")
    add("--model", metavar="MODEL", help="use this saved model, and train none")
    add("--update", action="store_true", help="add to the index, and replace known ids")
    add("--replace", action="store_true", help="do not ask before replacing an index")
    add("--keep-boilerplate", action="store_true", help=_KEEP_HELP)
    add("--language", metavar="NAME", help=_LANGUAGE_HELP)
    type_argument(parser)
    training_arguments(parser, vector_size="300, or 100 if memory is short")


def index(args: Namespace) -> None:
    training, target = training_settings(args), index_path(args.output)
    if sum(map(bool, (args.update, args.model, training))) > 1:
        args.parser.error("give only one of --update, --model and the training options")
    if args.update and (args.replace or args.keep_boilerplate):
        args.parser.error("--update takes neither --replace nor --keep-boilerplate")
    check_sqlite()
    languages.checked(args.language)
    inputs = [file.location for file in open_corpus(args).files]
    check_output(args.output, [args.model, args.pretrained, *inputs])
    if args.update:
        return _update(args, target)
    if (lost := _in_words(building.check_replaceable(target))) and not args.replace:
        _ask(f"Replace {args.output}, with its {lost}? To add to it, use --update. [y/N] ")
    model = load_model(args.model) if args.model else None
    start = model or training.get("pretrained")
    earlier = dict(getattr(start, "_read_with", {}))
    tags = earlier.pop("tag", [])  # those that trained a model may well be categories
    args.pretokenized |= earlier.get("pretokenized", False)
    corpus = open_corpus(args, earlier if model else None)
    tokenizer = str.split if args.pretokenized else None
    recipe = building.Recipe(model, training, tokenizer, args.keep_boilerplate)
    options = (earlier if model else {}) | given_options(args)
    with importing.rows(corpus, options, args.temp_dir or target.parent, tags) as rows:
        check_types(args, rows.reading.metadata)
        hint = ". Updates will need --tag" * rows.reading.has_numbers
        say(f"ids from {rows.reading.source_of_ids}{hint}")
        summary = building.build(target, rows, recipe, replace=True, first=rows.reading.save)
    with Index.open(target) as opened:
        _settle(args, opened)
    _report(summary)
    replaced = f" It replaced an index of {lost}; --update would have added to it." if lost else ""
    print(f"Saved {args.output}: {summary.documents:,} documents.{replaced}")


def _update(args: Namespace, target: Path) -> None:
    with Index.open(target) as opened:
        old, given = updating.remembered(opened._store), given_options(args)
        fields = {"text": old.text, "tag": [] if old.id_field is None else [old.id_field]}
        layout = {name: value for name, value in old.options.items() if name not in fields}
        files = open_corpus(args).files
        forced = {name: list(map(str, names)) for name, names in fields.items() if names}
        forced |= layout if files[0].format == old.format else {}
        try:
            corpus = open_corpus(Namespace(**vars(args) | forced | given), layout)
            with importing.rows(corpus, layout | given, target.parent) as rows:
                check_types(args, [*old.metadata, *rows.reading.metadata])
                changes = updating.update(opened._store, corpus, rows, old)
        except ValueError as error:
            if forced and any(str(error).startswith(file.location) for file in files):
                raise ValueError(f"The index has its {old}. {error}") from error
            raise
        _settle(args, opened)
        unchanged = f", {changes.unchanged:,} unchanged" if changes.unchanged else ""
        print(
            f"Saved {args.output}: {len(opened):,} documents. {changes.added:,} added, "
            f"{changes.replaced:,} replaced{unchanged}."
        )


def _settle(args: Namespace, opened: Index) -> None:
    if args.language:
        opened.language = args.language
    settle_types(args, opened)


def _in_words(counts: dict[str, int] | None) -> str | None:
    if counts is None:
        return None
    themes = f" and {counts['themes']:,} saved themes" if counts.get("themes") else ""
    return f"{counts['documents']:,} documents{themes}"


def _ask(question: str) -> None:
    """Only a person is asked: scripts rely on replacing."""
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        print(question, end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise ValueError("Nothing was changed. Pass --update to add, or --replace to replace.")


def _report(summary: building.Summary) -> None:
    if summary.set_aside >= 0.0005:
        say(
            f"set aside {summary.set_aside:.1%} of the text as boilerplate and quoted history; "
            "`docrnn info` lists it, and --keep-boilerplate keeps it"
        )
    if summary.long_documents:
        say(f"long documents: {summary.long_documents:,}, cut into {summary.passages:,} passages")


def _rebuild_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("--model", metavar="MODEL", help="use this saved model, and train none")
    add("--keep-boilerplate", action=BooleanOptionalAction, help=_KEEP_HELP)
    add("--language", metavar="NAME", help=_LANGUAGE_HELP)
    training_arguments(parser, vector_size="as given before, or 300")


def rebuild(args: Namespace) -> None:
    training = training_settings(args)
    if args.model and training:
        args.parser.error("give either --model or the training options")
    languages.checked(args.language)
    model = load_model(args.model) if args.model else None
    is_split = model and model._read_with.get("pretokenized")
    with Index.open(args.index, tokenizer=str.split if is_split else None) as opened:
        summary = building.rebuild(opened._store, model, training, args.keep_boilerplate)
        if args.language:
            opened.language = args.language
        _report(summary)
        print(f"Rebuilt {args.index}: {len(opened):,} documents.")


def _remove_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    parser.add_argument("ids", nargs="*", metavar="ID", help="the documents to erase")


def remove(args: Namespace) -> None:
    with Index.open(args.index) as opened:
        found = {typed: ids.stored(opened, typed) for typed in args.ids}
        if unknown := [typed for typed in found if not found[typed]]:
            opened.remove([])  # an earlier call may have been cut short before it had erased them
            raise ValueError(
                f"The index has no document with the id {unknown[0]!r}, so none was removed."
            )
        count = opened.remove(id for each in found.values() for id in each)
        print(
            f"Removed {count:,}; {len(opened):,} remain. The model may still know their words. "
            "`docrnn rebuild` ends that."
        )


COMMANDS = (
    Command("index", "make a corpus searchable", _index_arguments, index),
    Command(
        "rebuild", "train an index's model again on its documents", _rebuild_arguments, rebuild
    ),
    Command("remove", "erase documents from an index", _remove_arguments, remove),
)
