"""Read texts with their labels: from a field, or from the subfolders that hold them."""

import os
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from docrnn.readers import FileCorpus
from docrnn.readers.fields import positions
from docrnn.readers.options import option
from docrnn.search import Index
from docrnn.writers.tables import with_cells

_NAMES_SHOWN = 20


class Labelled(NamedTuple):
    ids: list[Any]
    texts: list[str]
    labels: list[Any]  # None or blank where there is none, and a list where there are several


def read_labelled(
    source: FileCorpus | Index, label: str | None = None, *, blank_is_none: bool = False
) -> Labelled:
    """Read ids, texts and labels as `docrnn learn` does. Columns of one name give a list.

    Args:
        label: The labels' field. By default it is "label", or else a file's subfolder.
        blank_is_none: An empty cell means that no label applies, rather than that none was given.
    """
    records: Any = source if isinstance(source, Index) else (r for r, *_ in with_cells(source))
    ids, texts, labels, places, seen = [], [], [], [], dict[str, None]()
    for id, text, fields in records:
        seen |= dict.fromkeys(names := list(fields))
        labels.append(next((fields[names[n]] for n in positions(label or "label", names)), None))
        places.append(str(fields.get("mailbox", id)))
        ids.append(id)
        texts.append(text)
    if label is None and not positions("label", list(seen)):
        paths = [place for place in places if PurePosixPath(place).suffix]
        paths = paths if isinstance(source, Index) else [file.name for file in source.files]
        labels = list(map(_subfolders(paths).get, places))
    if labels.count(None) == len(labels):
        raise ValueError(
            f"No document has the field {label or 'label'!r}. Name one with {option('label')}, "
            f"from: {', '.join(list(seen)[:_NAMES_SHOWN]) or '(there is only text)'}. Or give a "
            "folder that has a subfolder for each label."
        )
    if blank_is_none:
        labels = [[] if cell is None or not str(cell).strip() else cell for cell in labels]
    return Labelled(ids, texts, labels)


def _subfolders(paths: list[str]) -> dict[str, str]:
    """For each file, the first folder that not all of them are in."""
    folders = [PurePosixPath(path).parent.parts for path in paths]
    shared = len(os.path.commonprefix(folders))
    return {path: own[shared] for path, own in zip(paths, folders, strict=True) if own[shared:]}
