"""The user's texts, checked and cleaned."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from docrnn.classification.features import Text
from docrnn.cleaning import Cleaner
from docrnn.cleaning.marks import Mark, without
from docrnn.readers.markup import readable
from docrnn.text import checking
from docrnn.tokenizer import Tokens


class Cleaning(NamedTuple):
    cleaner: Cleaner
    spared: tuple[str, ...] = ()  # the cleaner's reasons that are overruled

    def __call__(self, text: Text) -> str:
        return self.apply(text := as_string(text), self.cleaner.set_aside(text))

    def apply(self, text: str, marks: list[Mark]) -> str:
        marks = [mark for mark in marks if mark[2] not in self.spared]
        return without(text, marks) if marks else text


def as_string(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(text)


def checked(texts: Any) -> Iterator[Text]:
    """Yield each of the user's texts as it reads, or a copy of its tokens."""
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise ValueError(
            f"Expected a list of texts, received one {type(texts).__name__}. Put a single text in "
            "a list, and pass a dict's values."
        )
    for position, text in enumerate(checking._text_column(texts)):
        if isinstance(text, str):
            yield readable(str(text))
        elif isinstance(text, Iterable) and not isinstance(text, bytes | Mapping):
            words = checking.words_of(text, position)
            checking.check_tokens(words, position)
            yield Tokens(words) if isinstance(words, Tokens) else list(words)
        else:
            raise ValueError(
                f"Text {position}: expected a str or a list of tokens, received "
                f"{type(text).__name__}. Replace missing texts with '', as fillna('') does."
            )
