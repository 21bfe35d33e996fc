"""The commands that write an index: index, add, rebuild and remove."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from docrnn.cli import arguments
from docrnn.cli.arguments import index_argument, load_model, training_settings
from docrnn.cli.outputs import check_apart, check_output, output_argument
from docrnn.cli.reading import files_of, open_corpus
from docrnn.cli.where import type_argument
from docrnn.search import Index
from docrnn.search.indexing import ids
from docrnn.text import languages

_KEEP_HELP = "let the model see greetings, signatures, footers and quoted history"
_LANGUAGE_HELP = "of stems and stop words, such as german or de, or none (default: detected)"


def _adding_arguments(parser: ArgumentParser) -> None:
    arguments.corpus_arguments(parser)
    parser.add_argument("--language", metavar="NAME", help=_LANGUAGE_HELP)
    type_argument(parser)


def index_options(parser: ArgumentParser) -> None:
    _adding_arguments(parser)
    output_argument(parser, "INDEX", "the index file to write")
    add = parser.add_argument
    add("--replace", action="store_true", dest="force", help="the same as --force")
    add("--update", action="store_true", help="add to the index, as `docrnn add` does")
    add("--model", metavar="MODEL", help="use this saved model, and train none")
    add("--keep-boilerplate", action="store_true", help=_KEEP_HELP)
    arguments.training_arguments(parser, vector_size="300, or 100 if memory is short")


def index(args: Namespace) -> None:
    settings = training_settings(args)
    if sum(map(bool, (args.update, args.model, settings))) > 1:
        args.parser.error("give only one of --update, --model and the training options")
    if args.update and (args.force or args.keep_boilerplate):
        args.parser.error("--update takes neither --force nor --keep-boilerplate")
    if args.update:
        return add(Namespace(**vars(args), index=args.output))
    check_output(args, args.model, args.pretrained, *files_of(args))
    settings |= {name: vars(args)[name] for name in ("language", "keep_boilerplate")}
    settings |= {"model": args.model and load_model(args.model), "types": dict(args.type)}
    with Index.from_corpus(
        args.output, open_corpus(args, {}), replace=args.force, **settings
    ) as new:
        print(f"Saved {args.output}: {len(new):,} documents.")


def add_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    _adding_arguments(parser)


def add(args: Namespace) -> None:
    languages.checked(args.language)
    check_apart(args.index, *files_of(args))
    with Index.open(args.index) as opened:
        added, replaced, unchanged = opened.add_corpus(open_corpus(args, {}), types=dict(args.type))
        if args.language:
            opened.language = args.language
        counts = f"{added:,} added, {replaced:,} replaced"
        counts += f", {unchanged:,} unchanged" if unchanged else ""
        print(f"Saved {args.index}: {len(opened):,} documents. {counts}.")


def rebuild_options(parser: ArgumentParser) -> None:
    index_argument(parser)
    add = parser.add_argument
    add("--model", metavar="MODEL", help="use this saved model, and train none")
    add("--keep-boilerplate", action=BooleanOptionalAction, help=_KEEP_HELP)
    add("--language", metavar="NAME", help=_LANGUAGE_HELP)
    arguments.training_arguments(parser, vector_size="as given before, or 300")


def rebuild(args: Namespace) -> None:
    settings = training_settings(args)
    if args.model and settings:
        args.parser.error("give either --model or the training options")
    languages.checked(args.language)
    with Index.open(args.index) as opened:
        model = args.model and load_model(args.model)
        opened.rebuild(model, keep_boilerplate=args.keep_boilerplate, **settings)
        if args.language:
            opened.language = args.language
        print(f"Rebuilt {args.index}: {len(opened):,} documents.")


def remove_options(parser: ArgumentParser) -> None:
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
