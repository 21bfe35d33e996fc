"""Find the data's files, and download those that have a public home."""

from __future__ import annotations

import gzip
import json
import os
import re
import tarfile
import urllib.request
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.options import BenchmarkError, Unavailable

IMDB_URL = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
GLOVE = "glove-6b-100d.txt.gz"
GLOVE_WORDS = 100_000


def cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "docrnn" / "data"


def locate(file: str, data: Path | None) -> Path:
    """The file in the folder `data`; without a folder, in the cache, downloaded if need be."""
    folder = data or cache()
    if (folder / file).is_file():
        return folder / file
    fetch = {"20ng": _newsgroups, "imdb": _imdb, "glove": _glove}.get(file.partition("-")[0])
    if data or not fetch:
        raise Unavailable(f"{file} is not in {folder}. Put it there, or name a folder with --data.")
    print(f"Downloading {file} to {folder}", flush=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        fetch(folder)
    except Exception as error:  # each client has its own errors, and gensim's are bare Exceptions
        raise Unavailable(
            f"{file} could not be downloaded ({error}). "
            "Go online, or name a folder that holds it with --data."
        ) from error
    return folder / file


def records(file: str, data: Path | None) -> list[dict[str, Any]]:
    path = locate(file, data)
    try:
        with gzip.open(path, "rt", encoding="utf8") as lines:
            return [json.loads(line) for line in lines]
    except (OSError, EOFError, ValueError) as error:
        raise BenchmarkError(f"{path} is not gzipped JSON lines ({error}).") from error


def _newsgroups(folder: Path) -> None:
    from sklearn.datasets import fetch_20newsgroups

    for split in ("train", "test"):
        posts = fetch_20newsgroups(subset=split, shuffle=False)
        paths = map(Path, posts.filenames)
        rows = [
            (f"{path.parent.name}/{path.name}", path.parent.name, text)
            for path, text in zip(paths, posts.data, strict=True)
        ]
        _write_rows(folder / f"20ng-{split}.jsonl.gz", rows)


def _imdb(folder: Path) -> None:
    rows: dict[str, list[tuple[str, str, str]]] = {"train": [], "test": []}
    with (
        urllib.request.urlopen(IMDB_URL, timeout=60) as response,
        tarfile.open(fileobj=response, mode="r|gz") as archive,
    ):
        for member in archive:
            match = re.fullmatch(r"aclImdb/((train|test)/(neg|pos)/\w+)\.txt", member.name)
            if match and (file := archive.extractfile(member)):
                rows[match[2]].append((match[1], match[3], file.read().decode("utf8")))
    if not all(rows.values()):
        raise ValueError("the archive lacks the reviews")
    for split, reviews in rows.items():
        _write_rows(folder / f"imdb-{split}.jsonl.gz", reviews)


def _glove(folder: Path) -> None:
    from gensim import downloader

    path = downloader.load("glove-wiki-gigaword-100", return_path=True)
    with gzip.open(path, "rt", encoding="utf8") as lines:
        _write(folder / GLOVE, islice(lines, 1, 1 + GLOVE_WORDS))  # without word2vec's header


def _write_rows(path: Path, rows: list[tuple[str, str, str]]) -> None:
    _write(
        path,
        (
            json.dumps(dict(zip(("id", "label", "text"), row, strict=True))) + "\n"
            for row in sorted(rows)
        ),
    )


def _write(path: Path, lines: Iterable[str]) -> None:
    partial = path.with_suffix(".partial")  # a broken download must not look complete
    with gzip.open(partial, "wt", compresslevel=1, encoding="utf8") as file:
        file.writelines(lines)
    partial.replace(path)
