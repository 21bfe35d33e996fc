"""The user's texts, checked and cleaned."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from docrnn.classification.features import Text
from docrnn.cleaning import Cleaner
from docrnn.readers.markup import readable
from docrnn.text import checking
from docrnn.tokenizer import Tokens


def checked(texts: Any) -> Iterator[Text]:
    """Yield each text as it reads, or a copy of its tokens."""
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


def cleaned(text: Text, boilerplate: Cleaner) -> str:
    return boilerplate.strip(text if isinstance(text, str) else " ".join(text))
