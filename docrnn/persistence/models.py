"""A model to and from its file, or its pickle."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from docrnn.errors import ModelFileError
from docrnn.persistence import container, migrations, schema, verifying
from docrnn.utils.files import Folder, Location
from docrnn.vectors.contents import Contents


def save(destination: Location, contents: Contents, temp_dir: Folder) -> None:
    container.write(destination, *schema.pack(contents)[1:], temp_dir)


def load(source: Location, mmap: str | None = None, verify: bool = False) -> Contents:
    if mmap not in (None, "r", "c"):
        raise ValueError(f'mmap must be None, "r" or "c", received {mmap!r}.')
    with naming(source):
        contents = schema.unpack(verifying.read(source, mmap, schema.LARGE_ARRAYS, verify))
        if mmap:
            return contents
        tags = contents.dv.keys()  # a full load finds every fault now
    return contents._replace(dv=contents.dv._replace(keys=tags.copy))


@contextlib.contextmanager
def naming(source: Location) -> Iterator[None]:
    """Put the file's name before what is wrong with it."""
    try:
        yield
    except ModelFileError as error:
        name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
        if isinstance(name, str | os.PathLike):
            error.args = (f"Cannot load {os.fspath(name)}. {error}",)
        raise


def to_pickle(contents: Contents, others: Mapping[str, Any]) -> dict[str, Any]:
    """The file's form, so that a pickle too outlives changes to the classes."""
    version, content, arrays = schema.pack(contents.copy())
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    return {"format": version, "file": (content, arrays), "others": others}


def from_pickle(pickled: Mapping[str, Any]) -> tuple[Contents, dict[str, Any]]:
    container.check_version(pickled["format"])
    contents = schema.unpack(container.File(pickled["format"], *pickled["file"]))
    return contents, migrations.other_attributes(pickled)


def plain(value: Any) -> Any:
    """`value` as JSON can hold it; an object that it cannot becomes its text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return value if value is None or isinstance(value, str | int | float) else str(value)
