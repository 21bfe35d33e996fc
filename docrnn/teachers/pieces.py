"""The whole words among a tokeniser's pieces."""

import json
import unicodedata


def whole_words(tokenizer_json: str) -> list[str]:
    """The pieces that can stand alone, the most common first."""
    description = json.loads(tokenizer_json)
    model = description["model"]
    vocabulary = model.get("vocab", {})
    if isinstance(vocabulary, list):  # Unigram: pairs of a piece and its log probability
        pieces = [piece for piece, _ in sorted(vocabulary, key=lambda pair: -pair[1])]
    else:  # WordPiece and BPE number their pieces from the most common
        pieces = sorted(vocabulary, key=vocabulary.__getitem__)
    for mark in "▁Ġ":  # SentencePiece and byte-level BPE mark a word's start
        starts = [piece[1:] for piece in pieces if piece.startswith(mark)]
        if len(starts) > len(pieces) / 10:
            # Beyond ASCII, a byte-level piece's characters stand for bytes.
            pieces = [piece for piece in starts if mark == "▁" or piece.isascii()]
            break
    return [piece for piece in pieces if len(piece) > 1 and is_word(piece)]


def is_word(text: str) -> bool:
    """Letters and digits, with their marks: `str.isalnum` is false for Indian vowel signs."""
    return text[:1].isalnum() and all(unicodedata.category(c)[0] in "LNM" for c in text)
