"""Infer the vectors of a corpus of files, a batch at a time."""

from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from docrnn.cli.writers import Batch, Tags
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus

# None stands for a document's number, which is known only once all earlier files are counted.
UnnumberedBatch = tuple[list[Tags | None], np.ndarray]

_BATCH_DOCUMENTS = 2048
_BATCH_TOKENS = 500_000


def infer_batches(model: DocRNN, corpus: FileCorpus) -> Iterator[UnnumberedBatch]:
    """Yield the tags and vectors of every document, in order and in bounded memory."""
    encode = model._encoder().encode  # the caller warns: it sees more than one batch
    texts: list[list[str]] = []
    tags: list[Tags | None] = []
    tokens = 0
    for words, document_tags in corpus.unnumbered():
        texts.append(words)
        tags.append(document_tags)
        tokens += len(words)
        if len(texts) == _BATCH_DOCUMENTS or tokens >= _BATCH_TOKENS:
            yield tags, encode(texts, warn=False)
            texts, tags, tokens = [], [], 0
    if texts:
        yield tags, encode(texts, warn=False)


def numbered(batches: Iterable[UnnumberedBatch]) -> Iterator[Batch]:
    """Tag the untagged documents with their position in the whole corpus."""
    numbers = count()
    for tags, vectors in batches:
        yield [[n] if t is None else t for t, n in zip(tags, numbers, strict=False)], vectors
