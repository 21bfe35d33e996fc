"""`docrnn learn` and `docrnn review`: from labelled texts to a classifier, or to better labels."""

import json
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from docrnn.cli.arguments import (
    Command,
    load_model,
    positive,
    training_arguments,
    training_settings,
)
from docrnn.cli.checks import check_output
from docrnn.cli.labelled import Labelled, inputs, labelled_arguments, read_labelled
from docrnn.cli.reading import given_options
from docrnn.cli.reports import check_report, line, report, report_arguments
from docrnn.cli.stderr import printable

if TYPE_CHECKING:
    from docrnn.classification.classifier import DocRNNClassifier

_SETTINGS = ("vector_size", "seed", "workers", "pretrained", "device")
_REVIEWED = ("kind", "id", "label", "suggested", "confidence", "text")
_HEADINGS = {
    "suspect": "Labels that look wrong (id, label, suggested, confidence):",
    "unlabelled": "Most worth labelling next (id, suggested, confidence):",
}


def _fitting_arguments(parser: ArgumentParser) -> None:
    labelled_arguments(parser)
    add = parser.add_argument
    add("--model", metavar="MODEL", help="take the vectors from this saved model")
    add("--keep-boilerplate", action="store_true", help="read signatures and quoted history too")
    training_arguments(parser, vector_size="300", only=_SETTINGS)


def _fitted(args: Namespace, recurrent: bool | None) -> tuple["DocRNNClassifier", Labelled]:
    from docrnn.classification.classifier import DocRNNClassifier

    if args.model and (args.pretrained or args.vector_size):
        args.parser.error("--model is used as it is: leave out --pretrained and --vector-size")
    settings = training_settings(args) | {"keep_boilerplate": args.keep_boilerplate}
    model = load_model(args.model) if args.model else None
    classifier = DocRNNClassifier(model=model, recurrent=recurrent, **settings)
    rows = read_labelled(args)
    texts = map(str.split, rows.texts) if args.pretokenized else rows.texts
    return classifier.fit(texts, rows.labels), rows


def _learn_arguments(parser: ArgumentParser) -> None:
    _fitting_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="CLASSIFIER", help="the file to write")
    add("--recurrent", action=BooleanOptionalAction, help="the network (default: where it pays)")
    add("--json", action="store_true", help="print the report as JSON")


def learn(args: Namespace) -> None:
    check_output(args.output, [args.model, args.pretrained, *inputs(args)])
    classifier, rows = _fitted(args, args.recurrent)
    classifier._read_with = given_options(args)
    classifier.save(args.output)
    figures = classifier.report()
    if args.json:
        return print(json.dumps(figures, indent=2))
    print(*map(printable, _report_lines(figures)), sep="\n")
    counts = f"{len(classifier.classes_):,} classes, from {figures['labelled']:,} labelled rows"
    print(f"\nSaved {args.output}: {counts} of {len(rows.texts):,}.")


def _report_lines(figures: dict[str, Any]) -> Iterator[str]:
    if not figures["tested"]:
        yield "No row could be held out: that takes two different texts with the same label."
        return
    yield f"Weighted F1 on {figures['tested']:,} held-out rows: {figures['f1']:.3f}"
    yield from ("", f"{'F1':>8} {'rows':>7}  class")
    for each in figures["classes"]:
        f1 = "untested" if each["f1"] is None else f"{each['f1']:.3f}"
        yield f"{f1:>8} {each['labelled']:7,}  {each['label']}"
    yield from ("", "Commonest confusions:" if figures["confusions"] else "No confusions.")
    for each in figures["confusions"]:
        yield f"{each['count']:8,}  {each['label']} taken for {each['taken_for']}"
    yield ""
    for each in figures["routing"]:
        start, least = f"At {each['precision']:.0%} precision", each["min_confidence"]
        if least is None:
            yield f"{start}, nothing can be routed yet. More labels will help."
        else:
            yield f"{start}, {each['share']:.0%} can be routed: --min-confidence {least:.2f}"


def _review_arguments(parser: ArgumentParser) -> None:
    _fitting_arguments(parser)
    parser.add_argument("-n", "--topn", type=positive, default=20, help="of each (default: 20)")
    report_arguments(parser)


def review(args: Namespace) -> None:
    from docrnn.classification.labels import listed
    from docrnn.classification.review import worth_labelling

    check_report(args, *inputs(args))
    classifier, (ids, texts, labels) = _fitted(args, recurrent=False)
    rest = [n for n, label in enumerate(listed(labels)) if label is None]
    read = (texts[n].split() if args.pretokenized else texts[n] for n in rest)
    classes = classifier.classes_.tolist()
    found = [("suspect", *each) for each in classifier.suspects(args.topn) if each.confidence > 0.5]
    for n, guess, confidence in worth_labelling(classifier._router, read, args.topn):
        found.append(("unlabelled", rest[n], None, classes[guess], confidence))
    cells = ((kind, ids[n], old, new, round(p, 4), texts[n]) for kind, n, old, new, p in found)
    rows = [dict(zip(_REVIEWED, each, strict=True)) for each in cells]

    def lines() -> Iterator[str]:
        for kind, heading in _HEADINGS.items():
            own = [row for row in rows if row["kind"] == kind]
            yield heading if own else f"{heading.partition(' (')[0]}: none."
            for row in own:
                shown = (row[name] for name in _REVIEWED[1:4] if row[name] is not None)
                yield line("", *shown, f"{row['confidence']:.2f}", row["text"])

    report(args, _REVIEWED, rows, lines)


COMMANDS = (
    Command("learn", "train a classifier on labelled texts", _learn_arguments, learn),
    Command("review", "list doubtful labels, and rows to label next", _review_arguments, review),
)
