"""The commands that write an index: index, add, rebuild and remove."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace

from docrnn.cli.arguments import (
    Command,
    corpus_arguments,
    index_argument,
    load_model,
    training_arguments,
    training_settings,
)
from docrnn.cli.outputs import check_apart, check_output, output_argument
from docrnn.cli.reading import given_options, open_corpus
from docrnn.cli.stderr import say
from docrnn.cli.where import check_types, settle_types, type_argument
from docrnn.search import Index
from docrnn.search.indexing import building, ids, importing, updating
from docrnn.search.storage.database import index_path
from docrnn.text import languages

_KEEP_HELP = "let the model see greetings, signatures, footers and quoted history"
_LANGUAGE_HELP = "of stems and stop words, such as german or de, or none (default: detected)"


def _adding_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    parser.add_argument("--language", metavar="NAME", help=_LANGUAGE_HELP)
    type_argument(parser)


def _index_arguments(parser: ArgumentParser) -> None:
    _adding_arguments(parser)
    output_argument(parser, "INDEX", "the index file to write")
    add = parser.add_argument
    add("--replace", action="store_true", dest="force", help=SUPPRESS)
    add("--update", action="store_true", help="add to the index, as `docrnn add` does")
    add("--model", metavar="MODEL", help="use this saved model, and train none")
    add("--keep-boilerplate", action="store_true", help=_KEEP_HELP)
    training_arguments(parser, vector_size="300, or 100 if memory is short")


def index(args: Namespace) -> None:
    training, target = training_settings(args), index_path(args.output)
    if sum(map(bool, (args.update, args.model, training))) > 1:
        args.parser.error("give only one of --update, --model and the training options")
    if args.update and (args.force or args.keep_boilerplate):
        args.parser.error("--update takes neither --force nor --keep-boilerplate")
    if args.update:
        return add(Namespace(**vars(args), index=args.output))
    languages.checked(args.language)
    check_output(args, args.model, args.pretrained, *(f.location for f in open_corpus(args).files))
    building.check_free(target, replace=True)
    model = load_model(args.model) if args.model else None
    earlier = dict(getattr(model or training.get("pretrained"), "_read_with", {}))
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
        summary = building.build(target, rows, recipe, replace=args.force, first=rows.reading.save)
    with Index.open(target) as opened:
        _settle(args, opened)
    _report(summary)
    print(f"Saved {args.output}: {summary.documents:,} documents.")


def _add_arguments(parser: ArgumentParser) -> None:
    index_argument(parser)
    _adding_arguments(parser)


def add(args: Namespace) -> None:
    languages.checked(args.language)
    files, given = open_corpus(args).files, given_options(args)
    check_apart(args.index, *(file.location for file in files))
    with Index.open(args.index) as opened:
        old = importing.reading_of(opened)
        forced = old.field_options | (old.layout if files[0].format == old.format else {})
        try:
            corpus = open_corpus(Namespace(**vars(args) | forced | given), old.layout)
            with importing.rows(corpus, old.layout | given, index_path(args.index).parent) as rows:
                check_types(args, [*old.metadata, *rows.reading.metadata])
                changes = updating.update(opened._store, corpus, rows, old)
        except ValueError as error:
            if forced and any(str(error).startswith(file.location) for file in files):
                raise ValueError(f"The index has its {old}. {error}") from error
            raise
        _settle(args, opened)
        unchanged = f", {changes.unchanged:,} unchanged" if changes.unchanged else ""
        print(
            f"Saved {args.index}: {len(opened):,} documents. {changes.added:,} added, "
            f"{changes.replaced:,} replaced{unchanged}."
        )


def _settle(args: Namespace, opened: Index) -> None:
    if args.language:
        opened.language = args.language
    settle_types(args, opened)


def _report(summary: building.Summary) -> None:
    if summary.set_aside >= 0.0005:
        say(
            f"set aside {summary.set_aside:.1%} of the text as boilerplate, quotations and markup; "
            "`docrnn info` shows it, and --keep-boilerplate keeps it"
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
        print(f"Removed {count:,}; {len(opened):,} remain.")


COMMANDS = (
    Command("index", "make a corpus searchable", _index_arguments, index),
    Command("add", "add documents to an index, and replace known ids", _add_arguments, add),
    Command(
        "rebuild", "train an index's model again on its documents", _rebuild_arguments, rebuild
    ),
    Command("remove", "erase documents from an index", _remove_arguments, remove),
)
