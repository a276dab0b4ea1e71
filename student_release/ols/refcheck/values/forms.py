"""The forms in which values are compared, whichever library made them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Array = np.ndarray[Any, Any]
NUMERIC = "biufc"


class NotPlain(ValueError):
    """A value is not plain data, or is past the limits. The message is a noun phrase for it."""


@dataclass(frozen=True)
class Opaque:
    """Stands for an object that is not plain data."""

    description: str

    def __repr__(self) -> str:
        return self.description


@dataclass(frozen=True)
class Scalar:
    """A date, an interval or the like. `key` must be equal, and `parts` match as values do."""

    noun: str
    key: Any = None
    parts: tuple[Any, ...] = ()


class Unordered(list[Any]):
    """Items whose order means nothing."""


@dataclass(frozen=True, eq=False)
class Column:
    values: Any
    # If given, row i holds `values[codes[i]]`, or nothing if that code is -1.
    codes: Array | None = None
    # For times in a zone: `values` are in UTC, and these are the seconds that the zone is ahead.
    offsets: Array | None = None

    @classmethod
    def of(cls, items: Any) -> "Column":
        return cls(np.fromiter(items, object, len(items)))

    @classmethod
    def masked(cls, values: Array, missing: Array) -> "Column":
        if not missing.any():
            return cls(values)
        return cls(values, np.where(missing, -1, np.arange(len(values), dtype=np.int32)))

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    def cell(self, row: int) -> Any:
        place = row if self.codes is None else self.codes[row]
        if place < 0:
            return np.nan
        if self.offsets is None or np.isnat(self.values[place]):
            return self.values[place]
        return Zoned(self.values[place], int(self.offsets[place]))

    def numbers(self) -> Array | None:
        plain = self.codes is None and isinstance(self.values, np.ndarray)
        return self.values if plain and self.values.dtype.kind in NUMERIC else None


@dataclass(frozen=True)
class Zoned:
    """One cell of a column of times in a zone."""

    utc: np.datetime64
    offset: int


@dataclass(frozen=True, eq=False)
class Field:
    # None for an index or a Series that has no name.
    name: Any
    column: Column
    role: Literal["index", "column", "series"] = "column"


@dataclass(frozen=True, eq=False)
class Table:
    fields: list[Field]
    rows: int
    # An unnamed integer index. It counts only where the other table has labels in its place.
    row_numbers: Column | None = None

    @property
    def is_series(self) -> bool:
        return bool(self.fields) and self.fields[-1].role == "series"

    @property
    def is_array(self) -> bool:
        return self.is_series and len(self.fields) == 1

    def data(self) -> list[Column]:
        return [field.column for field in self.fields if field.role != "index"]


@dataclass(frozen=True, eq=False)
class Sparse:
    """A matrix by its stored entries. A place may be listed twice; its entries add up."""

    shape: tuple[int, ...]
    places: tuple[Array, ...]
    values: Array


@dataclass(frozen=True, eq=False)
class Sketch:
    """Enough of a large value to check an answer against it: see `sketches`."""

    kind: str
    start: str
    # "table", "dict", "set", or an array's shape.
    layout: Any
    # Each column's name, its role, and whether its numbers are integers.
    columns: list[tuple[Any, Any, bool]]
    rows: int
    # The fields of the `Tolerance` for which it was made.
    tolerance: tuple[Any, ...]
    parities: dict[Any, Array]
    digests: dict[Any, str]
    products: list[float]
