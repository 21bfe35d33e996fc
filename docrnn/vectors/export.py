"""Write `wv` and `dv` together in the word2vec format."""

import contextlib
from typing import Any

from docrnn.utils.files import Location, replacing


def save_word2vec(
    destination: Location, tables: list[tuple[Any, str]], fvocab: Location | None, binary: bool
) -> None:
    """Write several (table, key prefix) as one file, whole or not at all."""
    if not tables:
        raise ValueError("There is nothing to write: set word_vec or doctag_vec to True.")
    with contextlib.ExitStack() as stack:
        path = str(stack.enter_context(replacing(destination)))
        counts = None if fvocab is None else str(stack.enter_context(replacing(fvocab)))
        with contextlib.ExitStack() as reading:
            with tables[0][0]._guard.lock:  # which the tables share
                taken = [(reading.enter_context(table._snapshot()), p) for table, p in tables]
            total = sum(len(table) for table, _ in taken)
            for number, (table, prefix) in enumerate(taken):
                first = number == 0
                table.save_word2vec_format(path, counts, binary, total, first, prefix, not first)
