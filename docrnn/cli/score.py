"""`docrnn score`: rank documents by how much they surprise a model."""

import heapq
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from docrnn.cli import arguments, reports
from docrnn.cli.reading import files_of, open_corpus
from docrnn.writers.tables import Annotated, annotate


def score_options(parser: ArgumentParser) -> None:
    arguments.model_argument(parser)
    arguments.corpus_arguments(parser)
    text = "only the oddest N (default: all)"
    parser.add_argument("-n", "--topn", type=arguments.positive, metavar="N", help=text)
    reports.report_arguments(parser)


def score(args: Namespace) -> None:
    reports.check_report(args, args.model, *files_of(args))
    model = arguments.load_model(args.model)
    split = arguments.encoder_of(model, args).split

    def columns(runs: Iterator[list[str]]) -> Iterator[dict[str, Any]]:
        for score, position, token in model.surprise(runs, explain=True):
            yield {"surprise": round(score, 3), "position": position + 1, "token": token}

    rows = annotate(open_corpus(args, model._read_with, split), columns, as_tokens=True)
    oddest = heapq.nlargest(args.topn or sys.maxsize, rows, lambda row: row.added["surprise"])
    reports.report_annotated(args, oddest, "docrnn_", _shown)


def _shown(row: Annotated) -> str:
    score, position, token = row.added.values()
    where = f"{token} at {position}" if token else f"ends after {position - 1}"
    return reports.line(row.record.id, f"{score:.2f}", where, row.record.text)
