"""Have the workers of a Dask cluster read files and infer their vectors."""

from collections import deque
from collections.abc import Iterator

from docrnn.cli.embedding import UnnumberedBatch, infer_batches
from docrnn.cli.reading import CountedCorpus, Tally
from docrnn.model import DocRNN
from docrnn.readers import FileCorpus

_CONNECT_SECONDS = 10
_WHOLE_FILES_PER_TASK = 256
_TASKS_AHEAD_PER_THREAD = 2


def infer_files(model: DocRNN, corpus: FileCorpus, scheduler: str) -> Iterator[UnnumberedBatch]:
    """Yield the workers' results in the order of the files."""
    from docrnn.dask import as_task  # first: it names the extra, if that is missing

    # isort: split
    from distributed import Client, KilledWorker

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise OSError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client:
        shared, parts, total = client.compute(as_task(model)), deque(_parts(corpus)), Tally()
        pending: deque = deque()
        while parts or pending:
            # Finished parts wait in the workers' memory, so only a few run ahead.
            ahead = _TASKS_AHEAD_PER_THREAD * sum(client.nthreads().values())
            while parts and len(pending) <= ahead:
                pending.append(client.submit(_infer_part, shared, parts.popleft(), pure=False))
            try:
                batches, tally = pending.popleft().result()
            except KilledWorker as error:
                raise RuntimeError(
                    "Workers died again and again on one file. Give them more memory, or split "
                    "the corpus into smaller files."
                ) from error
            total.add(tally)
            yield from batches
    total.report()


def _parts(corpus: FileCorpus) -> Iterator[FileCorpus]:
    whole_files = all(file.is_whole or file.unwanted for file in corpus.files)
    step = _WHOLE_FILES_PER_TASK if whole_files else 1
    for start in range(0, len(corpus.files), step):
        yield FileCorpus(corpus.files[start : start + step], corpus.options)


def _infer_part(model: DocRNN, part: FileCorpus) -> tuple[list[UnnumberedBatch], Tally | None]:
    corpus = CountedCorpus(part.files, part.options)
    corpus.quiet = True
    return list(infer_batches(model, corpus)), corpus.tally
