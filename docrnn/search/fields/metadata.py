"""Documents' metadata, as JSON holds it."""

import datetime
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """Return `value` as JSON holds it. Dates become ISO text."""
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]") if "ns" in value.dtype.name else value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat() if value == value else None  # pandas' NaT differs from itself
    if isinstance(value, Mapping):
        return {checked_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(plain, value))
    raise TypeError(
        f"Metadata holds text, numbers, dates, None, lists and dicts, not {type(value).__name__}."
    )


def checked_key(key: Any) -> str:
    if not isinstance(key, str):
        raise TypeError(f"Expected a str as a key of metadata, received {type(key).__name__}.")
    return key
