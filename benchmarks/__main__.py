"""The command: ``python -m benchmarks [SUITE] [options]``."""

from __future__ import annotations

import argparse
import hashlib
import importlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import datasets, machine, report, run, suites
from benchmarks.datasets import BenchmarkError
from benchmarks.methods import METHODS


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _execute(options)
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nStopped. The same command resumes from the last finished job.", file=sys.stderr)
        return 130


def _execute(options: argparse.Namespace) -> int:
    suite, data = options.suite, options.data
    out = options.out / "quick" if options.quick else options.out
    if data and not data.is_dir():
        raise BenchmarkError(f"The data folder {data} does not exist. Check --data or DOCRNN_DATA.")
    failed = []
    if suite in report.OWN_TABLES:
        out.mkdir(parents=True, exist_ok=True)
        table = importlib.import_module(f"benchmarks.{suite}").run(data, out, options.quick)
        (out / f"{suite}.md").write_text(table, "utf8")
    elif suite != "report":
        jobs = suites.plan(suite, _choice(options))
        if not jobs:
            raise BenchmarkError(f"The {suite} suite has no such job. Leave out --methods.")
        if suite == "speed":  # a ratio holds only if both sides come from one run
            if options.methods:
                raise BenchmarkError("The speed suite always runs both sides. Leave out --methods.")
            for path in out.glob("jobs/speed.*.json"):
                path.unlink()
        failed = run.run(jobs, data, out, options.workers, options.force)
    sections = report.write(out, options.docs)
    print(f"\n{sections.get(suite, sections['corpora'])}\n\nThe report is {out / 'report.md'}")
    for job in failed:
        print(f"failed: {job}", file=sys.stderr)
    return 1 if failed else 0


def _choice(options: argparse.Namespace) -> suites.Choice:
    corpora, own = list(options.corpora), {}
    if options.test and not options.train:
        raise BenchmarkError("--test needs --train: the file to train on.")
    if options.settings and not options.methods and options.suite != "speed":
        raise BenchmarkError("--settings needs --methods: the methods that take those settings.")
    if options.train:
        files = [str(path.resolve()) for path in (options.train, options.test) if path]
        datasets.load("own", Path(), files)  # one clear error now, not one for each job
        # Results are stored under the content, so that an edited file is measured again.
        digest = hashlib.sha256(b"".join(Path(file).read_bytes() for file in files))
        own = {"files": files, "digest": digest.hexdigest()[:8]}
        corpora.append("own")
    return suites.Choice(
        corpora, options.methods, options.seeds, options.sizes, options.settings, own, options.quick
    )


def _settings(text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text)
    except ValueError:
        settings = None
    if not isinstance(settings, dict):
        raise argparse.ArgumentTypeError("""expected a JSON object, such as '{"passes": 5}'""")
    return settings


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, received {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Measure DocRNN against Doc2Vec and classic baselines. "
        "Finished jobs are stored, so the same command resumes a stopped run.",
    )
    add = parser.add_argument
    names = [*suites.SUITES, *report.OWN_TABLES, "report"]
    corpora = [name for name in datasets.TITLES if name != "own"]
    many: dict[str, Any] = {"nargs": "+", "default": []}
    add("suite", nargs="?", default="main", choices=names, help="default: main")
    add("--quick", action="store_true", help="small data; results go to OUT/quick")
    add("--corpora", choices=corpora, metavar="NAME", help="from: %(choices)s", **many)
    add("--methods", choices=list(METHODS), metavar="NAME", help="from: %(choices)s", **many)
    add("--seeds", type=_positive, metavar="N", help="run every job with these seeds", **many)
    add("--sizes", type=_positive, metavar="N", help="documents, for pretrained and scale", **many)
    add("--settings", type=_settings, default={}, metavar="JSON", help="change those of --methods")
    add("--train", type=Path, metavar="FILE", help="your own JSONL, CSV or TSV: label and text")
    add("--test", type=Path, metavar="FILE", help="default: the last 30%% of each label in --train")
    add(
        "--data",
        type=Path,
        default=os.environ.get("DOCRNN_DATA") or None,
        help="the folder with the corpora (default: DOCRNN_DATA, or else download them)",
    )
    add("--out", type=Path, default=Path(__file__).parent / "results", help="the results folder")
    add("--docs", type=Path, help="rewrite the tables and figures in this docs folder")
    add("--workers", type=_positive, default=machine.cores(), help="cores for every method")
    add("--force", action="store_true", help="measure again, even if a result is stored")
    return parser


if __name__ == "__main__":
    sys.exit(main())
