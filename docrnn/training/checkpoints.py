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
from docrnn.persistence.arrays import from_group, in_group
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
        with contextlib.suppress(ModelFileError):  # `resume` will word that
            return migrations.resuming(config, verifying.read(path, "r", ["own", *LARGE_ARRAYS]))
    return config


class Checkpoint:
    """The checkpoint of one run.

    `earlier` describes this model's previous calls of `train`. A script that calls it several times
    and is run again repeats those calls, and must leave a later call's checkpoint alone.
    """

    def __init__(
        self, path: Path, seconds: float, run: dict[str, Any], earlier: list[dict[str, Any]]
    ) -> None:
        self._path = path
        self._seconds, self._run, self._earlier = seconds, run, earlier
        self._writes = False
        self._saved_at = time.monotonic()

    def resume(
        self, weights: Arrays, optimizer: Arrays, own: ScratchArray
    ) -> tuple[Arrays, Arrays, Position] | None:
        """Return saved arrays like these, with the position, and refill `own`."""
        self._writes = True
        if not self._path.exists():
            return None
        try:
            _, content, arrays = verifying.read(self._path, "r", ["own"], verify=True)
        except ModelFileError as error:
            raise self._refusal(f"it cannot be read. {error}") from error
        if content.get("kind") != "checkpoint":
            raise self._refusal("it is a saved model.")
        ours, theirs = run_name(self._run, content["run"]), run_name(content["run"])
        if ours != theirs:
            if any(theirs == run_name(run, content["run"]) for run in self._earlier):
                return None  # this model's own interrupted call, which it has outgrown
            if ours in content["earlier"]:
                self._writes = False
                return None
            raise self._refusal(self._difference(content["run"]))
        for start, rows in row_blocks(arrays["own"]):
            own.write(start, rows)
        weights, optimizer = (
            from_group(group, {name: array.shape for name, array in like.items()}, arrays)
            for group, like in (("weights", weights), ("optimizer", optimizer))
        )
        position = Position(*content["position"])
        logger.info("resuming from %s at update %d", self._path, position.update)
        return weights, optimizer, position

    def begin(self, is_chief: bool) -> None:
        self._writes &= is_chief
        if self._writes:
            remove_partial_files(self._path)

    def is_due(self, epoch_ended: bool) -> bool:
        return self._writes and (epoch_ended or time.monotonic() - self._saved_at >= self._seconds)

    def save(
        self, weights: Mapping[str, Rows], optimizer: Mapping[str, Rows], own: Rows, at: Position
    ) -> None:
        earlier = list(map(run_name, self._earlier))
        content = {"kind": "checkpoint", "run": self._run, "earlier": earlier, "position": at}
        arrays = in_group("weights", weights) | in_group("optimizer", optimizer)
        container.write(self._path, content, {**arrays, "own": own})
        self._saved_at = time.monotonic()

    def remove(self) -> None:
        if self._writes:
            self._path.unlink(missing_ok=True)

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
