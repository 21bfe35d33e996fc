"""An index and its answers as plain rows, for the commands to print."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from docrnn.readers import FileCorpus
from docrnn.readers.fields import usual_subject
from docrnn.readers.markup import readable
from docrnn.search.documents import Document, Hit, Pair
from docrnn.search.fields import columns
from docrnn.search.fields.filters import Where
from docrnn.search.index import Index, view
from docrnn.search.indexing.importing import Reading
from docrnn.search.storage.database import FORMAT_VERSION
from docrnn.text.remembering import read_alike
from docrnn.themes import saved
from docrnn.utils.matrices import sample
from docrnn.writers.tables import Annotated, annotate

logger = logging.getLogger(__name__)

PAIR_COLUMNS = ("id", "match_id", "score", "opening", "match_opening", "words")

_BATCH, _OPENING = 128, 160  # texts; characters
_SAMPLE = 2000  # documents, in which to look for boilerplate


def describe(index: Index) -> dict[str, Any]:
    """What `docrnn info` tells."""
    with view(index) as now:
        layout, state = now.layout, now.embedder.encoder.state
        slots, reading = sample(now.slots, _SAMPLE), Reading.of(now)
        texts, cleaner = list(now.readable(slots)), now.cleaner
        aside = sum(end - start for text in texts for start, end, _ in cleaner.set_aside(text))
        return {
            "documents": len(index),
            "long_documents": len(np.unique(layout.owners[layout.passages])),
            "passages": len(layout.passages),
            "format": FORMAT_VERSION,
            "bytes": index._store.database.path.stat().st_size,
            "vector_size": state.config.vector_size,
            "words": len(state.vocabulary.words),
            "tokenizer": now.setting("tokenizer") or state.tokenizer,
            "teacher": state.teacher and state.teacher["name"],
            "fingerprint": index.fingerprint,
            "language": index.language,
            "fields": index.fields,
            "themes": len(saved.names(now.sql)),
            "read_with": reading and dataclasses.asdict(reading),
            "set_aside": aside / (sum(map(len, texts)) or 1),
            "boilerplate": [
                {"text": text, "share": n / len(texts)} for text, n in cleaner.pieces(texts)
            ],
        }


def matched_rows(
    index: Index, corpus: FileCorpus, topn: int = 3, where: Where | None = None
) -> Iterator[Annotated]:
    """Each row with `match_1_id`, `match_1_score`, `match_1_opening`, `match_1_words` and so on."""

    def answers(texts: Iterator[str]) -> Iterator[dict[str, list[Hit]]]:
        while batch := list(itertools.islice(texts, _BATCH)):
            yield from ({"hits": hits} for hits in index.match(batch, topn + 1, where))

    def identity(id: Any, text: str, fields: dict[str, Any]) -> tuple[str, str]:
        """An export may overlap with the index, and a report's details may have been edited."""
        return str(id), str(fields.get(usual_subject(tuple(fields)) or "") or text)

    with index._store.reading() as now:
        old = Reading.of(now) or Reading()
    earlier = old.options | old.field_options | {"titled": "text" not in old.options}
    chance, weak = index.chance(), 0
    for row in annotate(read_alike(corpus, earlier), answers):
        itself = identity(*row.record)
        hits = [h for h in row.added["hits"] if identity(h.id, h.text, h.metadata) != itself][:topn]
        weak += not hits or hits[0].score <= chance
        added = {}
        for place, hit in itertools.zip_longest(range(1, topn + 1), hits):
            cells = (hit.id, round(hit.score, 4), opening(hit.text), hit.words) if hit else ()
            for name, cell in itertools.zip_longest(("id", "score", "opening", "words"), cells):
                added[f"match_{place}_{name}"] = cell
        yield row._replace(added=added)
    if weak:
        message = "%d of the rows have no match better than chance, which scores %.3f here."
        logger.warning(message, weak, chance)


def pair_row(pair: Pair) -> dict[str, Any]:
    a, b, score, words = pair
    cells = a.id, b.id, round(score, 4), opening(a.text), opening(b.text), ", ".join(words)
    return dict(zip(PAIR_COLUMNS, cells, strict=True))


def add_themes(index: Index, found: Iterable[Document | Hit]) -> None:
    """Put each document's saved theme and subtheme among its metadata, for an export."""
    with index._store.reading() as now:
        levels = [n for n in saved.FIELDS if saved.names(now.sql) and not columns.find(now, n)]
        for document in found if levels else ():
            names = saved.names_of(now.sql, now.slot_of(document.id))
            document.metadata.update((level, names[level]) for level in levels)


def opening(text: str) -> str:
    """The start of a text, on one line."""
    line = " ".join(readable(text)[: 4 * _OPENING].split())
    return line if len(line) <= _OPENING else line[: _OPENING - 1] + "…"
