"""Stream the user's documents, and name what is wrong with them."""

import io
import itertools
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from docrnn.errors import NotTextsError
from docrnn.readers.fields import positions
from docrnn.tokenizer import tokenize

Tag = int | str
Document = tuple[Sequence[str], list[Tag] | None]  # None for a text that is to be numbered
Splitter = Callable[[str], Sequence[str]]

_UNDECODED = re.compile("[\udc80-\udcff]")


def choose_source(
    iterable: Any, corpus_file: Any, split: Splitter = tokenize
) -> Iterator[Document]:
    """Return the checked documents of whichever source was given."""
    if (iterable is None) == (corpus_file is None):
        given = "neither" if iterable is None else "both"
        raise TypeError(f"Give either an iterable of documents or corpus_file; received {given}.")
    if corpus_file is None:
        return tagged_documents(iterable, split)
    if not isinstance(corpus_file, str | os.PathLike):
        raise TypeError(
            f"corpus_file must be a path, received {type(corpus_file).__name__}. "
            "Pass an iterable of documents as the first argument instead."
        )
    return _lines(os.fspath(corpus_file))


def tagged_documents(documents: Any, split: Splitter = tokenize) -> Iterator[Document]:
    """Yield (words, tags) for each TaggedDocument or string.

    Strings are `split`, and tagged with their key in a dict if they come in one.
    """
    if isinstance(documents, Mapping):
        return (_keyed(tag, text, n, split) for n, (tag, text) in enumerate(documents.items()))
    found = _iterate(text_column(documents), "strings or TaggedDocuments")
    return (_tagged(document, n, split) for n, document in enumerate(found))


def text_column(documents: Any) -> Any:
    """Of a DataFrame or an array, the only column, or the one that `read_corpus` would choose."""
    shape: Sequence[int] = getattr(documents, "shape", ())
    if len(shape) != 2:
        return documents
    names = list(getattr(documents, "columns", ()))
    found = [0] if shape[1] == 1 else positions(None, [str(name) for name in names])
    if len(found) != 1:
        raise TypeError(
            f"Cannot tell which of the {shape[1]} columns holds the text. Pass that one, as in "
            'table["body"], or dict(zip(table["id"], table["body"])) to tag the texts.'
        )
    return documents[names[found[0]]] if names else documents[:, 0]


def _keyed(tag: Any, text: Any, position: int, split: Splitter) -> Document:
    if not isinstance(text, str):
        raise TypeError(
            f"Document {position}: expected a dict from tags to strings, but its value is "
            f"{type(text).__name__}. Pass the texts or the TaggedDocuments themselves."
        )
    return split(text), _tags([tag], position)


def _tagged(document: Any, position: int, split: Splitter) -> Document:
    if isinstance(document, str):
        return split(document), None
    if not (hasattr(document, "words") and hasattr(document, "tags")):
        fix = "Replace missing texts with '', as fillna('') does"
        if isinstance(document, Iterable):
            fix = f"Wrap it: TaggedDocument(tokens, [{position}])"
        raise TypeError(
            f"Document {position}: expected a TaggedDocument or a str, received "
            f"{type(document).__name__}. {fix}."
        )
    return words_of(document, position), _tags(document.tags, position)


def texts(documents: Any) -> Iterator[Sequence[str]]:
    """Yield the words of each token list or TaggedDocument."""
    return map(words_of, _iterate(documents, "token lists or TaggedDocuments"), itertools.count())


def texts_or_strings(documents: Any) -> Iterator[str | Sequence[str]]:
    """Yield each string as it is, and the words of each token list or TaggedDocument."""
    if isinstance(documents, Mapping):
        raise NotTextsError("Expected texts, received a dict. Pass its values().")
    return map(_text, _iterate(text_column(documents), "texts"), itertools.count())


def _text(text: Any, position: int) -> str | Sequence[str]:
    if isinstance(text := getattr(text, "words", text), str):
        return text
    if isinstance(text, bytes | Mapping) or not isinstance(text, Iterable):
        raise NotTextsError(
            f"Text {position}: expected a str or a list of tokens, received "
            f"{type(text).__name__}. Replace missing texts with '', as fillna('') does."
        )
    return words_of(text, position)


def strings(given: Any) -> Iterator[str]:
    """Yield one string, or each of an iterable of them."""
    for position, text in enumerate([given] if isinstance(given, str) else texts_or_strings(given)):
        if not isinstance(text, str):
            raise TypeError(f"Text {position}: expected a str. For tokens, call infer_vectors.")
        yield text


def words_of(document: Any, position: int = 0) -> Sequence[str]:
    """Return the tokens of a token list or a TaggedDocument."""
    words = document.words if hasattr(document, "tags") else document
    if isinstance(words, list | tuple):
        return words
    if isinstance(words, str | bytes | Mapping) or not isinstance(words, Iterable):
        raise TypeError(
            f"Document {position}: expected a list of tokens, received {type(words).__name__}. "
            "Tokenise it first, for example with docrnn.tokenize(text)."
        )
    if isinstance(words, Set):  # its order changes from one process to the next
        return sorted(words, key=str)
    return words.tolist() if isinstance(words, np.ndarray) else list(words)


def check_tokens(words: Sequence[Any], position: int) -> None:
    try:
        "".join(words)  # the quickest test that all are strings
    except TypeError:
        kind = next(type(word).__name__ for word in words if not isinstance(word, str))
        raise TypeError(
            f"Document {position}: tokens must be strings, received {kind}. "
            "Pass one flat list of str for each document."
        ) from None


def as_tag(tag: Any) -> Tag | None:
    """Return `tag` as a plain int or str, or None if it can be neither."""
    if isinstance(tag, str):
        return str.__str__(tag)
    if isinstance(tag, int | np.integer) and not isinstance(tag, bool):
        return int(tag)
    if isinstance(tag, float | np.floating):  # pandas makes floats of a column that had a gap
        exact = tag.is_integer() and abs(np.spacing(tag)) <= 1  # larger ids have lost digits
        return int(tag) if exact else None
    if isinstance(tag, os.PathLike):
        return os.fsdecode(tag)
    return str(tag) if isinstance(tag, uuid.UUID) else None


def _tags(tags: Any, position: int) -> list[Tag]:
    if isinstance(tags, str | bytes) or not isinstance(tags, Iterable):
        raise TypeError(
            f"Document {position}: expected a list as `tags`, received {type(tags).__name__}. "
            "Put the tag in a list: TaggedDocument(words, [tag])."
        )
    checked: dict[Tag, None] = {}
    for given in sorted(tags, key=repr) if isinstance(tags, Set) else tags:
        tag = as_tag(given)
        if tag is None:
            raise TypeError(
                f"Document {position}: a tag must be a str or an int, received "
                f"{type(given).__name__}. Convert it, for example with str(tag)."
            )
        checked[tag] = None
    return list(checked)


def _iterate(documents: Any, expected: str) -> Iterator[Any]:
    kind, fix = type(documents).__name__, ""
    if isinstance(documents, str | bytes | os.PathLike):
        fix = " Put a single text in a list. To read a file, use docrnn.read_corpus(path)."
    elif isinstance(documents, tuple) and hasattr(documents, "tags"):
        kind, fix = "one", " Put it in a list."
    elif isinstance(documents, Iterable) or hasattr(documents, "__getitem__"):
        return iter(documents)
    raise NotTextsError(f"Expected an iterable of {expected}, received {kind}.{fix}")


def _lines(path: str) -> Iterator[Document]:
    """One document a line, split on whitespace, tagged with its line number."""
    import smart_open

    # As in Doc2Vec, a stray carriage return is whitespace: a line break would shift the tags.
    with smart_open.open(
        path, encoding="utf-8-sig", errors="surrogateescape", newline="\n"
    ) as file:
        first = file.readline()
        # Only in a file without a line feed do carriage returns end the lines.
        start = [first] if first.endswith("\n") else io.StringIO(first, newline="\r")
        for number, line in enumerate(itertools.chain(start, file)):
            if "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                raise ValueError(
                    f"{path}, line {number + 1}: corpus_file must be UTF-8 text. For other "
                    "encodings use docrnn.read_corpus(path)."
                )
            yield line.split(), [number]
