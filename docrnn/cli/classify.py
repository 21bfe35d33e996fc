"""`docrnn classify`: label new texts, and keep their columns."""

import collections
import contextlib
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from typing import Any

import docrnn
from docrnn.cli.arguments import corpus_arguments
from docrnn.cli.reading import open_corpus
from docrnn.cli.reports import check_report, line, report_annotated, report_arguments
from docrnn.cli.stderr import say
from docrnn.writers.tables import Annotated, annotate


def classify_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("classifier", metavar="CLASSIFIER", help="a file from `docrnn learn`")
    corpus_arguments(parser)
    add("--min-confidence", type=_share, default=0, metavar="P", help="give no label below this")
    add("--min-familiarity", type=_share, metavar="P", help="nor below this (default: 0.05)")
    add("--explain", action="store_true", help="add the words that decided")
    report_arguments(parser)


def _share(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"expected a number from 0 to 1, such as 0.9, received {text!r}")


def classify(args: Namespace) -> None:
    from docrnn.classification.features import batches

    classifier = docrnn.DocRNNClassifier.load(args.classifier)
    corpus = open_corpus(args, classifier._read_with)
    check_report(args, args.classifier, *(file.location for file in corpus.files))
    split = args.pretokenized or classifier._read_with.get("pretokenized")
    reasons, least = collections.Counter[Any](), (args.min_confidence, args.min_familiarity)

    def routed(texts: Iterator[str]) -> Iterator[dict[str, Any]]:
        for batch in batches(map(str.split, texts) if split else texts):
            for label, confidence, reason, words in classifier.route(batch, *least, args.explain):
                reasons[reason] += 1
                added = {"label": label, "confidence": round(confidence, 4), "reason": reason}
                yield added | ({"words": words} if args.explain else {})

    report_annotated(args, annotate(corpus, routed), "predicted_", _shown)
    left = "".join(f"; {count:,} {reason}" for reason, count in reasons.items() if reason)
    say(f"labelled {reasons[None]:,} of {reasons.total():,} documents{left}")


def _shown(row: Annotated) -> str:
    label, confidence, reason, *words = row.added.values()
    label = f"({reason})" if reason else label
    return line(row.record.id, label, f"{confidence:.2f}", *words, row.record.text)
