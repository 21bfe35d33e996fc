"""The commands that look into a file: similar and info. They start fast, without gensim."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from docrnn.cli.arguments import (
    Command,
    encoder_of,
    load_model,
    model_argument,
    positive,
    pretokenized_argument,
)
from docrnn.cli.stderr import printable
from docrnn.search import Index
from docrnn.search.indexing import ids
from docrnn.search.indexing.importing import Reading
from docrnn.search.storage.database import is_sqlite
from docrnn.search.summary import describe
from docrnn.utils.matrices import lengths
from docrnn.writers.tables import as_json

_MOST_PIECES = 40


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
    with model._holdings.snapshot() as contents:
        tags, vectors = contents.tags(), contents.vectors
        norms = np.array(lengths(vectors))
        if args.tag is None:
            (query,) = encoder_of(model, args).encode([args.query], warn=False)
        else:
            own = _row_of(args.tag, tags)
            query, norms[own] = vectors[own], 0  # left out, as the zero vectors are
        if not query.any():
            raise ValueError("The model knows none of this text's words, so nothing is like it.")
        rows = np.flatnonzero(norms)
        cosines = (vectors @ query)[rows] / norms[rows] / np.linalg.norm(query)
    for place in np.argsort(-cosines, kind="stable")[: args.topn]:
        print(f"{printable(str(tags[rows[place]]))}\t{cosines[place]:.4f}")


def _row_of(name: str, tags: list[Any]) -> int:
    """A command line has only text: "7" is the tag "7" if there is one, or else the tag 7."""
    for tag in [name, int(name)] if name.removeprefix("-").isdecimal() else [name]:
        if tag in tags:
            return tags.index(tag)
    examples = ", ".join(map(repr, tags[:3]))
    raise ValueError(f"The model has no tag {name!r}. Its first tags are: {examples}.")


def _info_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="FILE", help="a saved model, or an index")
    parser.add_argument("--id", help="show this document of an index, and what was set aside")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def info(args: Namespace) -> None:
    if args.id is not None:
        return _document_info(args)
    if is_sqlite(args.model):
        return _index_info(args)
    model = load_model(args.model)
    with model._holdings.snapshot() as contents:
        state, tags = contents.state, len(contents.vectors)
    choices = {name: line for name, line in model.choices.items() if name != "teacher"}
    facts = {
        "documents": model.corpus_count,
        "tokens": model.corpus_total_words,
        "tags": tags,
        "words": len(state.vocabulary.words) if state else 0,
        "coverage": model.coverage,
        "tokenizer": model.tokenizer,
        "teacher": state and state.teacher,
        "fingerprint": model.fingerprint if state and state.vocabulary.words else None,
        "read_with": model._read_with,
        "epochs_trained": len(model.history),
        "loss": model.history[-1]["loss"] if model.history else None,
        **model.settings,
    }
    if args.json:
        print(json.dumps({**facts, "choices": choices}, default=str))
        return
    facts |= {
        "coverage": model.coverage and f"{model.coverage:.1%} of the tokens",
        "tokenizer": model.tokenizer or "the user's own",
        "teacher": model.choices.get("teacher"),
        "read_with": ", ".join(f"{k}={v!r}" for k, v in model._read_with.items()) or None,
        **choices,
    }
    _print(facts)


def _index_info(args: Namespace) -> None:
    with Index.open(args.model) as index:
        facts = describe(index)
    if args.json:
        print(json.dumps(facts))
        return
    pieces, reading, share = facts.pop("boilerplate"), facts["read_with"], facts["set_aside"]
    facts["read_with"] = reading and str(Reading(**reading))
    facts["fields"] = (
        ", ".join(f"{name} ({kind})" for name, kind in facts["fields"].items()) or None
    )
    facts["set_aside"] = None if share is None else f"{share:.1%} of the text"
    _print(facts)
    if pieces:
        print("\nBoilerplate, and the share of the documents that hold it:")
    for piece in pieces[:_MOST_PIECES]:
        print(f"{piece['share']:6.1%}  {printable(piece['text'])}")
    if more := pieces[_MOST_PIECES:]:
        print(f"... and {len(more):,} rarer pieces, which --json lists.")


def _document_info(args: Namespace) -> None:
    with Index.open(args.model) as index:
        id = ids.required(index, args.id)
        document, cleaned, pieces = index[id], index.cleaned(id), index.set_aside(id)
    if args.json:
        aside = [{"text": text, "reason": reason} for text, reason in pieces if reason]
        print(as_json(document._asdict() | {"cleaned": cleaned, "set_aside": aside}))
        return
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


COMMANDS = (
    Command(
        "similar", "list the documents nearest to a text or a tag", _similar_arguments, similar
    ),
    Command("info", "describe a model or an index", _info_arguments, info),
)
