"""Fetch the public corpora and GloVe into a folder, in the layout that `datasets` reads."""

from __future__ import annotations

import gzip
import importlib.util
import json
import os
import re
import tarfile
import urllib.request
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from benchmarks.datasets import BenchmarkError, Row, files_of
from benchmarks.embedders import MINILM, MINILM_FILES
from benchmarks.methods import GLOVE

IMDB_URL = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
GLOVE_WORDS = 100_000


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "docrnn" / "data"


def require(file: str, folder: Path, download: bool) -> None:
    """Make sure that `file` is in `folder`, or say why it is not."""
    if (folder / file).is_file():
        return
    if not download:
        raise BenchmarkError(
            f"{folder / file} is missing. Put it there, or leave out --data and DOCRNN_DATA "
            "to download it."
        )
    fetch = {"20ng": _newsgroups, "imdb": _imdb, "glove": _glove}[file.partition("-")[0]]
    print(f"Downloading {file} to {folder}", flush=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        fetch(folder)
    except Exception as error:  # each client has its own errors, and gensim's are bare Exceptions
        raise BenchmarkError(
            f"{file} is missing and could not be downloaded ({error}). "
            "Go online, or name a folder that holds it with --data."
        ) from error


def folder_with(corpus: str, data: Path | None) -> Path:
    """The folder that holds a corpus's files; without `data`, they are downloaded."""
    folder = data or cache_folder()
    for file in files_of(corpus):
        require(file, folder, download=data is None)
    return folder


def require_minilm() -> None:
    """Make sure that MiniLM and the libraries that run it are at hand."""
    packages = ("onnxruntime", "tokenizers", "huggingface_hub")
    if not all(map(importlib.util.find_spec, packages)):
        raise BenchmarkError(
            'MiniLM needs the minilm extra. In a checkout: pip install ".[minilm]"'
        )
    from huggingface_hub import hf_hub_download

    try:
        for file in MINILM_FILES:
            hf_hub_download(MINILM, file)
    except Exception as error:
        raise BenchmarkError(f"{MINILM} could not be downloaded ({error}).") from error


def _newsgroups(folder: Path) -> None:
    from sklearn.datasets import fetch_20newsgroups

    for split in ("train", "test"):
        posts = fetch_20newsgroups(subset=split, shuffle=False)
        paths = map(Path, posts.filenames)
        rows = [
            Row(f"{path.parent.name}/{path.name}", path.parent.name, text)
            for path, text in zip(paths, posts.data, strict=True)
        ]
        _write_rows(folder / f"20ng-{split}.jsonl.gz", rows)


def _imdb(folder: Path) -> None:
    rows: dict[str, list[Row]] = {"train": [], "test": []}
    with (
        urllib.request.urlopen(IMDB_URL, timeout=60) as response,
        tarfile.open(fileobj=response, mode="r|gz") as archive,
    ):
        for member in archive:
            match = re.fullmatch(r"aclImdb/((train|test)/(neg|pos)/\w+)\.txt", member.name)
            if match and (file := archive.extractfile(member)):
                rows[match[2]].append(Row(match[1], match[3], file.read().decode("utf8")))
    if not all(rows.values()):
        raise ValueError("the archive lacks the reviews")
    for split, reviews in rows.items():
        _write_rows(folder / f"imdb-{split}.jsonl.gz", reviews)


def _glove(folder: Path) -> None:
    from gensim import downloader

    path = downloader.load("glove-wiki-gigaword-100", return_path=True)
    with gzip.open(path, "rt", encoding="utf8") as lines:
        _write(folder / GLOVE, islice(lines, 1, 1 + GLOVE_WORDS))  # without word2vec's header


def _write_rows(path: Path, rows: list[Row]) -> None:
    _write(path, (json.dumps(row._asdict()) + "\n" for row in sorted(rows)))


def _write(path: Path, lines: Iterable[str]) -> None:
    partial = path.with_suffix(".partial")  # a broken download must not look complete
    with gzip.open(partial, "wt", compresslevel=1, encoding="utf8") as file:
        file.writelines(lines)
    partial.replace(path)
