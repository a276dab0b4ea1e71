"""Values as version 1 of the records knew them. Its tests count on getting no other types."""

import itertools
import numbers
from decimal import Decimal
from typing import Any

import numpy as np

from .arrays import LETTERS
from .forms import Opaque
from .plain import MAX_ITEMS
from .value_types import type_of


def as_version_1(item: Any) -> Any:
    """For `plain.encode` to convert each part with. A table becomes an array, without labels."""
    if isinstance(item, str | int | float | complex | list | zip):
        return item
    for container in tuple, dict, set:
        if isinstance(item, container):
            return container(item)
    if isinstance(item, frozenset):
        return set(item)
    if isinstance(item, np.ndarray) and item.dtype.kind in LETTERS:
        return np.asarray(item, LETTERS[item.dtype.kind])
    if isinstance(item, np.integer) and not isinstance(item, np.timedelta64):
        return int(item)
    if isinstance(item, numbers.Real | Decimal):
        return float(item)
    if isinstance(item, np.complexfloating):
        return complex(item)
    if isinstance(item, range):
        return list(itertools.islice(item, MAX_ITEMS))
    if isinstance(item, np.ndarray | np.generic):
        # Dates in nanoseconds become integers.
        return as_version_1(item.tolist())
    own: type = type(item)
    if hasattr(own, "__array__"):
        return as_version_1(np.asarray(item))
    return Opaque(f"a {own.__name__[:60]} object") if type_of(own) else item
