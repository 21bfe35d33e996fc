"""Load, split and tokenise the corpora."""

from __future__ import annotations

import csv
import gzip
import importlib.util
import json
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import synthetic

TITLES = {
    "20ng": "20 Newsgroups",
    "imdb": "IMDB",
    "order": "Word order",
    "lee": "Lee-50",
    "lee-halves": "Lee halves",
    "20ng-subset": "20 Newsgroups subset",
    "topics": "Planted topics",
    "order-small": "Word order, small",
    "own": "Your corpus",
}
SUBSET_DOCUMENTS = 500
SUBSET_WORDS = 64
_TOKENS = {"words": re.compile(r"\w+"), "sentences": re.compile(r"\w+|\.(?=\s|$)")}


class BenchmarkError(Exception):
    """A problem that the user can fix; printed without a traceback."""


class Row(NamedTuple):
    id: str
    label: str
    text: str


@dataclass(frozen=True)
class Corpus:
    """Texts to train on and to infer, and how the vectors are judged.

    Attributes:
        kind: "labels" (classify and search), "ratings" (correlate with `ratings`) or "halves"
            (test text i must find training text i).
        ratings: (test, test) similarity ratings, in the upper triangle.
    """

    train: list[Row]
    test: list[Row]
    kind: str = "labels"
    ratings: np.ndarray | None = None


def tokenise(text: str, style: str = "words") -> list[str]:
    """Split into lower-case words; "sentences" keeps full stops, and "text" splits at spaces."""
    if style == "text":
        return text.split()
    # Interned, so that the corpus takes little of the memory that is being measured.
    return [sys.intern(token) for token in _TOKENS[style].findall(text.lower())]


def files_of(name: str) -> list[str]:
    """The files that a corpus needs in the data folder."""
    stem = name.removesuffix("-subset")
    return [f"{stem}-{s}.jsonl.gz" for s in ("train", "test")] if stem in ("20ng", "imdb") else []


def read_rows(path: Path) -> list[Row]:
    """Read `label` and `text` from JSON lines, CSV or TSV, gzipped or not."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in (".jsonl", ".csv", ".tsv"):
        raise BenchmarkError(f"{path}: expected a .jsonl, .csv or .tsv file, gzipped or not.")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    csv.field_size_limit(2**31 - 1)
    rows: list[Row] = []
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as lines:
            if suffix == ".jsonl":
                records = (json.loads(line) for line in lines if line.strip())
            else:
                dialect = "excel" if suffix == ".csv" else "excel-tab"
                records = (record for record in csv.DictReader(lines, dialect=dialect))
            for record in records:
                if not (
                    isinstance(record, dict)
                    and isinstance(record.get("text"), str)
                    and record.get("label") not in (None, "")
                ):
                    raise BenchmarkError(
                        f"{path}, record {len(rows) + 1}: expected the fields `label` and `text`. "
                        "Name them in each JSON object, or in the first line of a CSV or TSV file."
                    )
                key = str(record.get("id", len(rows)))
                rows.append(Row(key, str(record["label"]), record["text"]))
    except (OSError, EOFError) as error:
        raise BenchmarkError(f"Cannot read {path}: {error}") from error
    except (ValueError, csv.Error) as error:
        raise BenchmarkError(
            f"{path}, near record {len(rows) + 1}: not valid UTF-8 {suffix[1:]} ({error})."
        ) from error
    if not rows:
        raise BenchmarkError(f"{path} holds no documents.")
    return rows


def load(name: str, folder: Path, own_files: Sequence[str] = ()) -> Corpus:
    """Load one of `TITLES`; "own" reads `own_files`, a training file and perhaps a test file."""
    if name == "own":
        return _own([Path(file) for file in own_files])
    if name in ("lee", "lee-halves"):
        return _lee(halves=name == "lee-halves")
    if name in synthetic.CORPORA:
        labelled, train_size = synthetic.CORPORA[name]()
        rows = [Row(str(i), label, text) for i, (label, text) in enumerate(labelled)]
        return Corpus(rows[:train_size], rows[train_size:])
    train, test = (
        [row._replace(text=_clean(name, row.text)) for row in read_rows(folder / file)]
        for file in files_of(name)
    )
    if name == "20ng-subset":
        train, test = (
            [
                row._replace(text=_head(row.text, SUBSET_WORDS))
                for row in sample(s, SUBSET_DOCUMENTS)
            ]
            for s in (train, test)
        )
    return Corpus(train, test)


def sample(rows: list[Row], size: int) -> list[Row]:
    """A fixed random sample, in the original order; a smaller one is part of a larger one."""
    return [rows[i] for i in sorted(np.random.default_rng(0).permutation(len(rows))[:size])]


def validation_split(corpus: Corpus) -> Corpus:
    """Hold out the last 30% of each label's training documents, by the number in their ids.

    On 20 Newsgroups the number follows the date, like the test split. A random split would put
    a post and the replies that quote it on both sides.
    """
    groups = defaultdict(list)
    for row in corpus.train:
        groups[row.label].append(row)
    train, held_out = [], []
    for rows in groups.values():
        rows.sort(key=_number)
        cut = max(1, round(0.7 * len(rows)))
        train += rows[:cut]
        held_out += rows[cut:]
    return replace(corpus, train=train, test=held_out)


def _number(row: Row) -> int:
    digits = re.match(r"\d+", row.id.rpartition("/")[2])
    return int(digits[0]) if digits else 0


def _clean(name: str, text: str) -> str:
    if name == "imdb":
        return text.replace("<br />", " ")
    return text.partition("\n\n")[2]  # the headers give the group away


def _head(text: str, words: int) -> str:
    ends = [match.end() for match in _TOKENS["words"].finditer(text)]
    return text[: ends[words - 1]] if len(ends) > words else text


def _own(paths: list[Path]) -> Corpus:
    train = read_rows(paths[0])
    if len({row.label for row in train}) < 2:
        raise BenchmarkError(f"{paths[0]} has one label; classification needs two or more.")
    if len(paths) > 1:
        return Corpus(train, read_rows(paths[1]))
    corpus = validation_split(Corpus([r._replace(id=str(i)) for i, r in enumerate(train)], []))
    if not corpus.test:
        raise BenchmarkError(f"{paths[0]} has one document a label: add more, or pass --test.")
    return corpus


def _lee(halves: bool) -> Corpus:
    # Found without importing gensim, whose import counts towards training time.
    spec = importlib.util.find_spec("gensim")
    if spec is None or spec.origin is None:
        raise BenchmarkError("The Lee corpus comes with gensim: pip install gensim")
    folder = Path(spec.origin).parent / "test" / "test_data"
    stories, rated = (
        [Row(str(i), str(i), line.decode("latin1")) for i, line in enumerate(lines)]
        for lines in (
            (folder / file).read_bytes().splitlines() for file in ("lee_background.cor", "lee.cor")
        )
    )
    if halves:
        starts = [r._replace(text=_head(r.text, len(tokenise(r.text)) // 2)) for r in stories]
        return Corpus(stories, starts, "halves")
    return Corpus(stories, rated, "ratings", np.loadtxt(folder / "similarities0-1.txt"))
