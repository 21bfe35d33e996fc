"""Keep a run of training in one file, and find it again."""

import contextlib
import dataclasses
import hashlib
import json
import logging
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docrnn.config import Config
from docrnn.errors import ModelFileError
from docrnn.persistence import container, migrations, verifying
from docrnn.persistence.arrays import checked_array
from docrnn.persistence.schema import LARGE_ARRAYS
from docrnn.state import State
from docrnn.text.spool import Spool
from docrnn.training.schedule import Schedule
from docrnn.utils.files import remove_partial_files
from docrnn.utils.matrices import Arrays, Rows, row_blocks
from docrnn.utils.scratch import ScratchArray

logger = logging.getLogger(__name__)


class Position(NamedTuple):
    """How far a call of `train` has come."""

    update: int
    totals: list[float]  # of the epoch under way
    history: list[dict[str, Any]]  # of this call's finished epochs


def describe_run(state: State, spool: Spool, schedule: Schedule) -> dict[str, Any]:
    """Everything that decides how a call of `train` ends."""
    settings = {**dataclasses.asdict(state.config), "epochs": schedule.epochs, "workers": None}
    # Trained weights are told by their count of updates: a GPU does not repeat them bit for bit.
    start = state.updates or zlib.crc32(np.ascontiguousarray(state.weights["G"]).data)
    return {
        "corpus": spool.digest,
        "settings": settings,
        "start": [start, state.vocabulary.size],
        "vocabulary": state.vocabulary.digest(),
        "batch": schedule.batch_pieces,
    }


def run_name(run: dict[str, Any], like: dict[str, Any] | None = None) -> str:
    """With `like`, a description by an older release, name only what that one described."""
    if like is not None:
        settings = {name: run["settings"].get(name) for name in like["settings"]}
        run = {name: run.get(name) for name in like} | {"settings": settings}
    return hashlib.blake2b(json.dumps(run, sort_keys=True).encode(), digest_size=16).hexdigest()


def config_to_resume(config: Config, path: Path | None) -> Config:
    """Return `config`, in the form that a run waiting at `path` needs."""
    if path is not None and path.is_file():
        with contextlib.suppress(ModelFileError):  # `begin` will word that
            return migrations.resuming(config, verifying.read(path, "r", ["own", *LARGE_ARRAYS]))
    return config


class Checkpoint:
    """The checkpoint of one run. With no `path`, it does nothing.

    `runs` describes this model's previous calls of `train`, and gains this one. A script that calls
    it several times and is run again repeats those calls, and must leave a later one's file alone.
    """

    def __init__(self, path: Path | None, seconds: float, runs: list[dict[str, Any]]) -> None:
        self._path, self._seconds, self._runs, self._earlier = path, seconds, runs, list(runs)
        self._saved_at = time.monotonic()

    def begin(
        self, run: dict[str, Any], is_chief: bool, arrays: Arrays, own: ScratchArray
    ) -> tuple[Arrays, Position]:
        """Return these arrays; or else the saved ones, with `own` refilled."""
        self._run, at = run, Position(0, [], [])
        if self._path is None:
            return arrays, at
        if self._path.exists() and (found := self._read(self._path)):
            at, saved = found
            logger.info("resuming from %s at update %d", self._path, at.update)
            for start, rows in row_blocks(saved["own"]):
                own.write(start, rows)
            arrays = {n: checked_array(_stored(n), saved, "f4", a.shape) for n, a in arrays.items()}
        self._runs.append(run)
        self._path = self._path if is_chief else None  # from here on, where to write
        if self._path:
            remove_partial_files(self._path)
        return arrays, at

    def is_due(self, epoch_ended: bool) -> bool:
        waited = time.monotonic() - self._saved_at
        return self._path is not None and (epoch_ended or waited >= self._seconds)

    def save(self, arrays: Mapping[str, Rows], own: Rows, at: Position) -> None:
        assert self._path is not None
        earlier = list(map(run_name, self._earlier))
        content = {"kind": "checkpoint", "run": self._run, "earlier": earlier, "position": at}
        stored = {_stored(name): array for name, array in arrays.items()}
        container.write(self._path, content, {**stored, "own": own})
        self._saved_at = time.monotonic()

    def remove(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)

    def _read(self, path: Path) -> tuple[Position, Arrays] | None:
        """None if the file is from another of this model's calls."""
        try:
            _, content, arrays = verifying.read(path, "r", ["own"], verify=True)
        except ModelFileError as error:
            raise self._refusal(f"it cannot be read. {error}") from error
        if content.get("kind") != "checkpoint":
            raise self._refusal("it is a saved model.")
        ours, theirs = run_name(self._run, content["run"]), run_name(content["run"])
        if ours == theirs:
            return Position(*content["position"]), arrays
        if any(theirs == run_name(run, content["run"]) for run in self._earlier):
            return None  # an interrupted call, which the model has outgrown
        if ours not in content["earlier"]:
            raise self._refusal(self._difference(content["run"]))
        self._path = None  # a later call will need it
        return None

    def _difference(self, saved: dict[str, Any]) -> str:
        if saved["corpus"] != self._run["corpus"]:
            return "it is from another corpus: the texts, tags or their order differ."
        changed = [
            f"{name} was {saved['settings'].get(name)!r} and is now {value!r}"
            for name, value in self._run["settings"].items()
            if saved["settings"].get(name, value) != value
        ]
        if changed:
            return f"it has other settings: {', '.join(changed)}."
        if saved.get("batch", self._run["batch"]) != self._run["batch"]:
            return "its batches were sized for another device. Give that one as device=."
        return "its run started from other weights or another vocabulary."

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"Cannot resume from the checkpoint {str(self._path)!r}: {reason} "
            "To start afresh, delete it or choose another path."
        )


def _stored(name: str) -> str:
    return f"optimizer/{name}" if name.endswith(("_mean", "_squares")) else f"weights/{name}"
