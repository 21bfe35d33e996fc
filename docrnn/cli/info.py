"""`docrnn info`: look into a model, an index or one of its documents."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from docrnn import model_files
from docrnn.cli.stderr import printable
from docrnn.search import Index, exports
from docrnn.search.indexing import ids
from docrnn.search.indexing.importing import Reading
from docrnn.search.storage.database import is_sqlite
from docrnn.writers.tables import as_json

_MOST_PIECES = 40


def info_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a saved model, or an index")
    parser.add_argument("--id", help="show this document of an index, and what was set aside")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def info(args: Namespace) -> None:
    if args.id is None and not is_sqlite(args.file):
        return _model_info(args)
    with Index.open(args.file) as index:
        (_index_info if args.id is None else _document_info)(args, index)


def _model_info(args: Namespace) -> None:
    facts = model_files.describe(model := model_files.load_model(args.file))
    if args.json:
        return print(json.dumps(facts, default=str))
    del facts["choices"]
    facts["coverage"] = model.coverage and f"{model.coverage:.1%} of the tokens"
    facts["tokenizer"] = model.tokenizer or "the user's own"
    facts["read_with"] = ", ".join(f"{k}={v!r}" for k, v in facts["read_with"].items()) or None
    _print(facts | model.choices)


def _index_info(args: Namespace, index: Index) -> None:
    facts = exports.describe(index)
    if args.json:
        return print(json.dumps(facts))
    pieces, reading, share = facts.pop("boilerplate"), facts["read_with"], facts["set_aside"]
    facts["read_with"] = reading and str(Reading(**reading))
    facts["fields"] = ", ".join(f"{k} ({kind})" for k, kind in facts["fields"].items()) or None
    facts["set_aside"] = f"{share:.1%} of the text"
    _print(facts)
    if pieces:
        print("\nBoilerplate, and the share of the documents that hold it:")
    for piece in pieces[:_MOST_PIECES]:
        print(f"{piece['share']:6.1%}  {printable(piece['text'])}")
    if more := pieces[_MOST_PIECES:]:
        print(f"... and {len(more):,} rarer pieces, which --json lists.")


def _document_info(args: Namespace, index: Index) -> None:
    id = ids.required(index, args.id)
    document, pieces = index[id], index.set_aside(id)
    if args.json:
        aside = [{"text": text, "reason": reason} for text, reason in pieces if reason]
        return print(
            as_json(document._asdict() | {"cleaned": index.cleaned(id), "set_aside": aside})
        )
    _print({"id": id} | document.metadata)
    print("\nThe text, with the reason beside each part that is set aside:")
    for text, reason in pieces:
        for each in filter(str.strip, text.splitlines()):
            print(f"{reason or '':>15} | {printable(each.expandtabs())}")


def _print(facts: dict[str, Any]) -> None:
    width = max(map(len, facts))
    for name, value in facts.items():
        text = f"{value:.6g}" if isinstance(value, float) else "-" if value is None else str(value)
        print(printable(f"{name:<{width}}  {text}"))
