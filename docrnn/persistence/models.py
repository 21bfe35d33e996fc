"""A model to and from its file, or its pickle."""

import contextlib
import os
import pickle
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from docrnn.errors import ModelFileError
from docrnn.persistence import container, schema, verifying
from docrnn.persistence.schema import Saved
from docrnn.utils.files import Folder, Location


def save(destination: Location, saved: Saved, temp_dir: Folder) -> None:
    container.write(destination, *schema.pack(saved)[1:], temp_dir)


def load(source: Location, mmap: str | None, verify: bool) -> Saved:
    if mmap not in (None, "r", "c"):
        raise ValueError(f'mmap must be None, "r" or "c", received {mmap!r}.')
    with naming(source):
        saved = schema.unpack(verifying.read(source, mmap, schema.LARGE_ARRAYS, verify))
        if mmap:
            return saved
        tags = saved.contents.tags()  # a full load finds every fault now
    return saved._replace(contents=saved.contents._replace(tags=tags.copy))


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


def to_pickle(saved: Saved) -> dict[str, Any]:
    version, content, arrays = schema.pack(saved)
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    arrays["dv/vectors"] = arrays["dv/vectors"].copy()  # the one array that changes in place
    return {"format": version, "file": (content, arrays)}


def from_pickle(pickled: Mapping[str, Any]) -> Saved:
    container.check_version(pickled["format"])
    return schema.unpack(container.File(pickled["format"], *pickled["file"]))


def picklable(model: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the arguments that can be pickled, and warn of the others."""

    class Trial(pickle.Pickler):
        def persistent_id(self, value: Any) -> str | None:  # a callback may hold its model
            return "model" if value is model else None

    kept = {}
    for name, value in arguments.items():
        try:
            with open(os.devnull, "wb") as nowhere:
                Trial(nowhere, pickle.HIGHEST_PROTOCOL).dump(value)
            kept[name] = value
        except Exception:  # an object refuses in whatever way it likes
            message = f"The model's {name} cannot be pickled. Set it again on the unpickled model."
            warnings.warn(message, stacklevel=3)
    return kept


def plain(value: Any) -> Any:
    """`value` as JSON can hold it; an object that it cannot becomes its text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return value if value is None or isinstance(value, str | int | float) else str(value)
