"""One reading of the user's corpus, kept on disk so that any vocabulary can encode it later."""

import hashlib
import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from docrnn.text.checking import Document, Tag, check_tokens
from docrnn.utils.files import Folder
from docrnn.utils.hashing import scramble
from docrnn.utils.progress import progress_bar
from docrnn.utils.replay import Replay

CHUNK_TOKENS = 1 << 19
CHUNK_DOCUMENTS = 1 << 14


class Chunk(NamedTuple):
    """Consecutive tokens of the corpus, numbered by a word list of their own.

    A document longer than a chunk runs through several, and `lengths` gives each one's part.
    """

    words: list[str]
    ids: np.ndarray  # (tokens,), positions in `words`
    lengths: np.ndarray  # (documents,)
    unfinished: bool  # the last document goes on in the next chunk


def numbered(documents: Iterable[list[Tag] | None], first: int) -> Iterator[list[Tag]]:
    """Tag each document that came as a bare text with its position, counted from `first`."""
    return ([n] if tags is None else tags for n, tags in enumerate(documents, first))


class Spool:
    """The corpus as chunks in a temporary file. Memory holds one chunk at a time.

    Attributes:
        fingerprint: tells this set of texts from others, in whatever order they come.
        digest: also tells their order and their tags.
        tokenizer: the name that every document's tokens carried, if there is one.
        first_number: the tag of the first document, if they came `untagged`.
    """

    def __init__(self, documents: Iterable[Document], folder: Folder = None) -> None:
        self.folder = folder
        self.documents = self.tokens = self.first_number = 0
        self.tokenizer: str | None = None
        self.untagged = False
        self._chunks, self._tags = Replay[Chunk](folder), Replay[list[list[Tag] | None]](folder)
        self._sum, self._hash = 0, hashlib.blake2b(digest_size=16)
        self._start_chunk()
        try:
            with progress_bar(documents, desc="reading", unit=" documents") as bar:
                for words, tags in bar:
                    self._add(words, tags)
            self._flush(unfinished=False)
        except BaseException:
            self.close()
            raise
        self.fingerprint = f"{self.documents}-{self._sum % 2**64:016x}"
        self.digest = self._hash.hexdigest()

    def close(self) -> None:
        self._chunks.close()
        self._tags.close()

    def chunks(self) -> Iterator[Chunk]:
        return iter(self._chunks)

    def texts(self, wanted: np.ndarray | None = None) -> Iterator[list[str]]:
        """Yield the tokens of every document, or of those that the mask `wanted` marks."""
        number, begun = 0, []
        for chunk in self.chunks():
            words, ends = np.array(chunk.words, object)[chunk.ids], np.cumsum(chunk.lengths)
            for part, (start, stop) in enumerate(itertools.pairwise([0, *ends.tolist()]), 1):
                is_wanted = wanted is None or wanted[number]
                if is_wanted:
                    begun += words[start:stop].tolist()
                if part < len(ends) or not chunk.unfinished:
                    if is_wanted:
                        yield begun
                    number, begun = number + 1, []

    def tags(self) -> Iterator[list[Tag]]:
        """Yield each document's tags."""
        return numbered(itertools.chain.from_iterable(self._tags), self.first_number)

    def _start_chunk(self) -> None:
        self._index: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        self._parts: list[np.ndarray] = []
        self._pending_tags: list[list[Tag] | None] = []
        self._pending_tokens = 0

    def _add(self, words: Sequence[str], tags: list[Tag] | None) -> None:
        name = getattr(words, "tokenizer", None)
        if len(words):
            self.tokenizer = name if not self.tokens or name == self.tokenizer else None
        for start in range(0, max(1, len(words)), CHUNK_TOKENS):
            if start:
                self._flush(unfinished=True)
            check_tokens(part := words[start : start + CHUNK_TOKENS], self.documents)
            self._parts.append(np.fromiter(map(self._index.__getitem__, part), np.int32, len(part)))
            self._pending_tokens += len(part)
        self._pending_tags.append(tags)
        self.untagged |= tags is None
        self.documents += 1
        self.tokens += len(words)
        if self._pending_tokens >= CHUNK_TOKENS or len(self._parts) >= CHUNK_DOCUMENTS:
            self._flush(unfinished=False)

    def _flush(self, unfinished: bool) -> None:
        if not self._parts:
            return
        words = list(map(str.__str__, self._index))  # plain, if they were NumPy's
        lengths = np.array([len(part) for part in self._parts])
        chunk = Chunk(words, np.concatenate(self._parts), lengths, unfinished)
        self._chunks.extend([chunk])
        self._tags.extend([self._pending_tags])
        self._absorb(chunk)
        self._start_chunk()

    def _absorb(self, chunk: Chunk) -> None:
        codes = [zlib.crc32(word.encode("utf-8", "surrogatepass")) for word in chunk.words]
        starts = np.repeat(np.cumsum(chunk.lengths) - chunk.lengths, chunk.lengths)
        places = (np.arange(len(chunk.ids)) - starts).astype(np.uint64)
        placed_words = np.array(codes, np.uint64)[chunk.ids] | places << np.uint64(32)
        self._sum += int(scramble(placed_words).sum())
        self._hash.update(placed_words.tobytes() + chunk.lengths.astype("<i8").tobytes())
        self._hash.update(ascii(self._pending_tags).encode())
