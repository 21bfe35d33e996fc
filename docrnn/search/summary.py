"""What `docrnn info` tells of an index."""

import dataclasses
from typing import Any

import numpy as np

from docrnn.search.index import Index
from docrnn.search.indexing.importing import Reading
from docrnn.search.storage import settings
from docrnn.search.storage.database import FORMAT_VERSION
from docrnn.search.view import view
from docrnn.themes import saved
from docrnn.utils.matrices import sample

_SAMPLE = 2000  # documents, in which to look for boilerplate


def describe(index: Index) -> dict[str, Any]:
    with view(index) as now:
        layout, state = now.cache.layout(now.sql), now.encoder.state
        slots, reading = sample(now.slots, _SAMPLE), Reading.of(now.sql)
        texts, cleaner = list(now.readable(slots)), now.cleaner
        aside = sum(end - start for text in texts for start, end, _ in cleaner.set_aside(text))
        return {
            "documents": len(index),
            "long_documents": len(np.unique(layout.owners[layout.passages])),
            "passages": len(layout.passages),
            "format": FORMAT_VERSION,
            "bytes": index._store.database.path.stat().st_size,
            "vector_size": now.cache.vector_size,
            "words": len(state.vocabulary.words),
            "tokenizer": settings.get(now.sql, "tokenizer") or state.tokenizer,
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
