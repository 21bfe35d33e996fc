"""Infer the documents that are to join `dv`."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from docrnn.errors import warn_of_empty
from docrnn.inference.encoder import Encoder
from docrnn.text.checking import Tag, tagged_documents
from docrnn.utils.files import Folder
from docrnn.utils.matrices import Rows
from docrnn.utils.scratch import ScratchArray


@contextlib.contextmanager
def inferred(
    encoder: Encoder, documents: Any, folder: Folder
) -> Iterator[tuple[list[list[Tag] | None], Rows]]:
    """Yield their tags and vectors. These wait in a file, so a late fault leaves `dv` alone."""
    tags: list[list[Tag] | None] = []
    size = encoder.state.config.vector_size

    def texts() -> Iterator[Sequence[str]]:
        for words, own in tagged_documents(documents, encoder.tokens):
            tags.append(own)
            yield words

    with contextlib.closing(ScratchArray(np.float32, size, folder)) as rows:
        empty = 0
        for vectors, _ in encoder.blocks(texts()):
            rows.append(vectors)
            empty += int((~vectors.any(1)).sum())
        warn_of_empty(empty, len(rows), stacklevel=5)
        yield tags, rows
