"""Bring an index up to date from files: read as before, and replace only the same documents."""

import dataclasses
import itertools
import json
import logging
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from docrnn.readers import FileCorpus
from docrnn.readers.fields import loose, positions, usual_id
from docrnn.search.documents import Document, Id
from docrnn.search.fields import columns
from docrnn.search.indexing import ids, writing
from docrnn.search.indexing.importing import Reading, Rows, Types
from docrnn.search.storage.store import Store
from docrnn.search.storage.view import View
from docrnn.text.remembering import options_of, read_alike, with_options
from docrnn.utils.replay import Replay
from docrnn.utils.sql import storable

logger = logging.getLogger(__name__)

_MOST_READ, _OPENING = 5000, 5000  # in search of drift: documents, and characters of each
# A word seen once in training is unknown, and so is one seen never: texts of the same kind as the
# training texts have about twice their share of unknown words.
_USUAL_RISE, _MARGIN, _DEVIATIONS = 2, 0.01, 3
_UNSTATED_COVERAGE = 0.95


class Changes(NamedTuple):
    added: int
    replaced: int
    unchanged: int


def update(store: Store, corpus: FileCorpus, types: Types) -> Changes:
    """Read the fields that the index was made from, unless the corpus names its own."""
    with store.reading() as now:
        old = Reading.of(now) or Reading()
    forced = old.field_options | (old.layout if corpus.files[0].format == old.format else {})
    given = options_of(corpus)
    options = forced | given | {"titled": old.options.get("titled")}
    corpus = read_alike(with_options(corpus, options), old.layout)
    with Replay[list[Document]](store.database.path.parent) as stored:
        try:
            rows = Rows(stored, corpus)
        except ValueError as error:
            raise ValueError(f"The index has its {old}. " * bool(forced) + str(error)) from error
        rows.reading.options = old.layout | given
        _check_alike(old, rows)
        chosen = columns.checked_types(types, [*rows.reading.metadata, *old.metadata])
        return _write(store, corpus, rows, old, chosen)


def _write(store: Store, corpus: FileCorpus, rows: Rows, old: Reading, types: dict) -> Changes:
    new, counts = rows.reading, Counter[str]()
    spelling = {loose(name): name for name in old.metadata if name not in new.metadata}
    renamed = {n: spelling.pop(loose(n), n) for n in new.metadata if n not in old.metadata}
    names = [renamed.get(name, name) for name in new.metadata]
    paths = _paths(corpus, old.folder) if old.folder and old.folder != new.folder else {}
    second = None if "tag" in new.options else usual_id(names)  # `id` may only count the rows
    seen, superseded = dict[Id, None](), set[Id]()

    def changed() -> Iterator[Document]:
        with store.reading() as now:
            numbered = _numbered_rows(now, new) if old.has_numbers else {}
            for id, text, fields in rows:
                fields = {renamed.get(name, name): value for name, value in fields.items()}
                id = paths.get(id, id)
                held: list[Id]
                if old.has_numbers:  # text, so that it cannot be taken for a row's number
                    id = str(id)
                    held = [id] if now.slot_of(id) is not None else []
                else:
                    held = ids.held(now, id)
                document = Document(held[0] if held else id, text, fields)
                is_first = document.id not in seen
                stored = now.document(now.known_slot(held[0])) if held and is_first else None
                if document == stored:
                    counts["unchanged"] += 1
                    continue
                if stored and second and stored.text != text:
                    values = {str(each.get(second) or "") for each in (fields, stored.metadata)}
                    counts["strangers"] += len(values) == 2 and "" not in values
                if len(row := numbered.pop(str(id), [])) == 1:
                    superseded.update(row)
                if is_first:
                    counts["replaced" if held or len(row) == 1 else "added"] += 1
                seen[document.id] = None
                yield document
        _check_folder(old, new, counts, bool(paths))
        if 2 * counts["strangers"] > counts["replaced"] + counts["unchanged"]:
            raise ValueError(
                f"{counts['strangers']:,} rows would replace documents with the same "
                f"{new.id_field!r}, but another text and another {second!r}. If that is meant, "
                f"pass --tag {new.id_field!r}. If not, make the index again with --tag {second!r}."
            )

    def finish(now: View) -> None:
        writing.delete(now, now.slots_of(superseded))
        kept = dataclasses.replace(new if old.ids in (None, "numbers") else old)
        kept.metadata, kept.has_numbers = [*dict.fromkeys(old.metadata + names)], old.has_numbers
        if new.folder and not paths and counts["unchanged"]:  # it has moved
            kept.folder = new.folder
        kept.save(now, types)

    writing.add(store, changed(), finish)
    absent = [name for name in old.metadata if name not in names]
    if absent and seen and new.ids != "paths":
        message = "These documents lack fields that others have, so filters on them will miss: %s."
        logger.warning(message, ", ".join(map(repr, absent[:10])))
    with store.reading() as now:
        if old.folder and old.folder == new.folder and new.format != "mbox":
            _mention_others(now, corpus)
        _warn_of_drift(now, itertools.islice(seen, _MOST_READ))
        columns.warn_of_doubts(now)
    return Changes(counts["added"], counts["replaced"], counts["unchanged"])


def _check_alike(old: Reading, rows: Rows) -> None:
    """Another field will do only in place of one that the file lacks, as after a renaming."""
    new = rows.reading
    if new.ids == "numbers":
        raise ValueError("Row numbers would replace other documents. Name the ids with --tag.")
    if old.ids == "numbers" and new.ids == "field" and "tag" not in new.options:
        raise ValueError(
            "The index's ids seem to be only the numbers of its rows, so it cannot tell which "
            f"documents these replace. Name their ids with --tag {new.id_field!r}."
        )
    if old.ids not in (None, new.ids) and "tag" not in new.options:
        raise ValueError(
            f"The index has its {old}, and these have their {new}. An update must be read the "
            "same way, unless --tag names the ids."
        )
    fields: dict[str, tuple[list, list]] = {
        "--text": (old.text, new.text),
        "--tag": ([old.id_field], [new.id_field]),
    }
    for option, (before, now) in fields.items():
        same = [loose(str(name)) for name in before] == [loose(str(name)) for name in now]
        is_there = all(name is not None and positions(name, rows.names) for name in before)
        if before and is_there and not same:
            raise ValueError(
                f"The index has its {old}, and an update must be read the same way. Leave out "
                f"{option}, or make the index again."
            )


def _check_folder(old: Reading, new: Reading, counts: Counter[str], is_inside: bool) -> None:
    """A folder that has moved still holds most files as they were. Another only shares names."""
    is_other = old.folder and new.folder and old.folder != new.folder and not is_inside
    if is_other and counts["replaced"] > counts["unchanged"]:
        raise ValueError(
            f"{counts['replaced']:,} files have the names of others in {old.folder}, from which "
            "the index was made, and would replace them. Move them there, or into a subfolder of "
            "it, and update from that folder."
        )


def _mention_others(now: View, corpus: FileCorpus) -> None:
    given = {storable(file.tag) for file in corpus.files}
    if others := [id for (id,) in now.sql.execute("SELECT id FROM documents") if id not in given]:
        message = "Indexed files that are not among these stay until `docrnn remove`: %d, like %r."
        logger.warning(message, len(others), others[0])


def _warn_of_drift(now: View, changed: Iterable[Id]) -> None:
    """Notice new documents that speak of what the model never saw."""
    encoder, strip, words = now.embedder.encoder, now.cleaner.strip, Counter[str]()
    for text in now.readable(now.slots_of(changed)):
        # Every day brings new order numbers, and no model is the better for knowing them.
        tokens = encoder.tokens(strip(text[:_OPENING]))
        words.update(word for word in tokens if not any(map(str.isdigit, word)))
    unknown = Counter({w: n for w, n in words.items() if w not in encoder.state.vocabulary.index})
    usual = 1 - (encoder.state.coverage or _UNSTATED_COVERAGE) ** _USUAL_RISE
    expected = (usual + _MARGIN) * words.total()
    if unknown.total() > max(9, expected + _DEVIATIONS * math.sqrt(expected)):
        examples = ", ".join(repr(word[:30]) for word, _ in unknown.most_common(5))
        logger.warning(
            "The new documents have drifted from what the model knows: it lacks "
            f"{unknown.total() / words.total():.0%} of their words, such as {examples}, where up "
            f"to {usual:.0%} is usual. Keywords still find them, but vectors may not. Run "
            "`docrnn rebuild` on the index."
        )


def _paths(corpus: FileCorpus, folder: str) -> dict[Id, Id]:
    """The ids of files inside the index's folder, however the command named them."""
    found: dict[Id, Id] = {}
    for file in corpus.files:
        parent = os.path.relpath(os.path.realpath(os.path.dirname(file.location)), folder)
        if parent.split(os.sep)[0] != os.pardir:
            own = Path(parent, file.name.rpartition("/")[2]).as_posix()
            found[file.tag] = file._replace(name=own).tag
    return found


def _numbered_rows(now: View, new: Reading) -> dict[str, list[Id]]:
    """For each value of the field that now gives the ids, the numbered rows that have it."""
    found, wanted = defaultdict(list), loose(str(new.id_field))
    query = "SELECT id, metadata FROM documents WHERE typeof(id) = 'integer'"
    for id, metadata in now.sql.execute(query):
        for name, value in json.loads(metadata).items():
            if loose(name) == wanted:
                found[str(value)].append(id)
    return found
