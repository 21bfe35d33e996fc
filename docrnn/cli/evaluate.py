"""`docrnn evaluate`: compare methods on labelled texts."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from docrnn import analysis
from docrnn.cli.arguments import (
    Command,
    corpus_arguments,
    positive,
    training_arguments,
    training_settings,
)
from docrnn.cli.reading import open_corpus
from docrnn.cli.reports import check_report, report, report_arguments

_LEAST_GAP = 0.005  # closer scores are a tie


def _evaluate_arguments(parser: ArgumentParser) -> None:
    corpus_arguments(parser)
    add = parser.add_argument
    add("--label", default="label", metavar="FIELD", help="the label's field (default: label)")
    add("--max-documents", type=positive, default=10_000, metavar="N", help="default: 10000")
    training_arguments(parser)
    report_arguments(parser)


def evaluate(args: Namespace) -> None:
    corpus = open_corpus(args)
    check_report(args, *(file.location for file in corpus.files))
    texts, labels, names = [], [], dict[str, None]()
    for _, text, fields in corpus.records():
        folded = {name.strip().casefold(): value for name, value in fields.items()}
        names |= dict.fromkeys(fields)
        texts.append(text)
        labels.append(fields.get(args.label, folded.get(args.label.casefold())))
    if labels.count(None) == len(labels):
        raise ValueError(
            f"No document has the field {args.label!r}. Name one with --label, from: "
            f"{', '.join(list(names)[:20]) or '(there is only text)'}."
        )
    options = {"max_documents": args.max_documents, "tokenizer": corpus.options.tokenizer}
    scores = analysis.evaluate(texts, labels, **options | training_settings(args))

    def lines() -> Iterator[str]:
        yield f"{'':8} {'F1':>6} {'P@10':>6} {'seconds':>8}"
        yield from (f"{s.method:8} {s.f1:6.3f} {s.p10:6.3f} {s.seconds:8.1f}" for s in scores)
        yield from ("", *verdicts(scores))

    rows = [
        {k: v if k == "method" else round(v, 4) for k, v in s._asdict().items()} for s in scores
    ]
    report(args, analysis.Score._fields, rows, lines)


def verdicts(scores: list[analysis.Score]) -> Iterator[str]:
    """Say how the first method did against the best of the others, on each measure."""
    ours, *others = scores
    for measure, task in (("f1", "Classifying (F1)"), ("p10", "Finding similar texts (P@10)")):
        rival = max(others, key=lambda score: getattr(score, measure))
        gap = getattr(ours, measure) - getattr(rival, measure)
        if abs(gap) < _LEAST_GAP:
            yield f"{task}: {ours.method} ties with {rival.method}."
        else:
            outcome = "beats" if gap > 0 else "loses to"
            yield f"{task}: {ours.method} {outcome} {rival.method} by {abs(gap):.3f}."


COMMANDS = (
    Command("evaluate", "compare methods on your labelled texts", _evaluate_arguments, evaluate),
)
