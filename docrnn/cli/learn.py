"""`docrnn learn` and `docrnn review`: from labelled texts to a classifier, or to better labels."""

import json
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from typing import Any

import docrnn
from docrnn.cli.arguments import load_model, topn_argument, training_arguments, training_settings
from docrnn.cli.labelled import inputs, labelled_arguments, labelled_rows
from docrnn.cli.outputs import check_output, output_argument
from docrnn.cli.reading import given_options
from docrnn.cli.reports import check_report, line, report, report_arguments
from docrnn.cli.stderr import printable, say

_SETTINGS = ("vector_size", "seed", "workers", "pretrained", "device")
_REVIEWED = ("kind", "id", "label", "suggested", "confidence", "text")
_HEADINGS = {
    "suspect": "Labels that look wrong (id, label, suggested, confidence):",
    "unlabelled": "Most worth labelling next (id, suggested, confidence):",
}


def _fitting_arguments(parser: ArgumentParser) -> None:
    labelled_arguments(parser)
    add = parser.add_argument
    add("--blank-is-none", action="store_true", help="an empty cell means that no label applies")
    add("--model", metavar="MODEL", help="take the vectors from this saved model")
    add("--keep-boilerplate", action="store_true", help="read signatures and quoted history too")
    training_arguments(parser, vector_size="300", only=_SETTINGS)


def _classifier(args: Namespace, recurrent: bool | None) -> "docrnn.DocRNNClassifier":
    if args.model and (args.pretrained or args.vector_size):
        args.parser.error("--model is used as it is: leave out --pretrained and --vector-size")
    return docrnn.DocRNNClassifier(
        model=load_model(args.model) if args.model else None,
        recurrent=recurrent,
        keep_boilerplate=args.keep_boilerplate,
        label_separator=args.label_separator,
        **training_settings(args),
    )


def learn_options(parser: ArgumentParser) -> None:
    _fitting_arguments(parser)
    output_argument(parser, "CLASSIFIER", "the file to write")
    add = parser.add_argument
    add("--recurrent", action=BooleanOptionalAction, help="the network (default: where it pays)")
    add("--json", action="store_true", help="print the report as JSON")


def learn(args: Namespace) -> None:
    check_output(args, args.model, args.pretrained, *inputs(args), remakes="a classifier")
    classifier = _classifier(args, args.recurrent)
    _, texts, labels = labelled_rows(args, args.blank_is_none)
    classifier.fit(map(str.split, texts) if args.pretokenized else texts, labels)
    classifier._read_with = given_options(args)
    classifier.save(args.output)
    figures = classifier.report()
    if figures["several_labels"] and (blank := len(texts) - figures["labelled"]):
        say(f"{blank:,} rows are unlabelled. If no label applies to them, pass --blank-is-none")
    if args.json:
        return print(json.dumps(figures, indent=2))
    print(*map(printable, _report_lines(figures)), sep="\n")
    counts = f"{len(classifier.classes_):,} classes, from {figures['labelled']:,} labelled rows"
    print(f"\nSaved {args.output}: {counts} of {len(texts):,}.")


def _report_lines(figures: dict[str, Any]) -> Iterator[str]:
    if figures["f1"] is None:
        yield "No row could be held out: that takes two different texts with the same label."
        return
    yield f"Weighted F1 on {figures['tested']:,} held-out rows: {figures['f1']:.3f}"
    if figures["several_labels"]:
        micro, macro = figures["micro_f1"], figures["macro_f1"]
        yield f"Several labels a row. Micro F1: {micro:.3f}, macro: {macro:.3f}"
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


def review_options(parser: ArgumentParser) -> None:
    _fitting_arguments(parser)
    topn_argument(parser, 20, "of each kind")
    report_arguments(parser)


def review(args: Namespace) -> None:
    check_report(args, *inputs(args))  # a sheet that is there may hold somebody's corrections
    classifier, rows = _classifier(args, recurrent=False), []
    ids, texts, labels = labelled_rows(args, args.blank_is_none)
    read = map(str.split, texts) if args.pretokenized else texts
    for n, label, suggested, confidence in classifier.review(read, labels, args.topn):
        kind = "unlabelled" if label is None else "suspect"
        cells = kind, ids[n], label, suggested, round(confidence, 4), texts[n]
        rows.append(dict(zip(_REVIEWED, cells, strict=True)))

    def lines() -> Iterator[str]:
        for kind, heading in _HEADINGS.items():
            own = [row for row in rows if row["kind"] == kind]
            yield heading if own else f"{heading.partition(' (')[0]}: none."
            for row in own:
                shown = (row[name] for name in _REVIEWED[1:4] if row[name] is not None)
                yield line("", *shown, f"{row['confidence']:.2f}", row["text"])

    report(args, _REVIEWED, rows, lines)
