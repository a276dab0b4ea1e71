"""Values as plain, size-bounded data: what is recorded, and what leaves a student's process.

Decoding trusts nothing, and builds only numbers, text, arrays and containers of them.
"""

import itertools
import math
import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

MAX_DEPTH = 20
MAX_ITEMS = 500_000
MAX_BYTES = 32 << 20
_DTYPES = {"b": "|b1", "i": "<i8", "u": "<u8", "f": "<f8", "c": "<c16"}


class NotPlain(ValueError):
    """A value is not plain data, or is past the limits."""


@dataclass(frozen=True)
class Opaque:
    """Stands for an object that is not plain data."""

    description: str

    def __repr__(self) -> str:
        return self.description


class _Budget:
    def __init__(self) -> None:
        self.items, self.size = MAX_ITEMS, MAX_BYTES

    def spend(self, depth: int, size: int = 0) -> None:
        self.items -= 1
        self.size -= size
        if depth > MAX_DEPTH or self.items < 0 or self.size < 0:
            raise NotPlain("a value too large or too deeply nested to check")


def encode(
    value: object,
    *,
    binary: bool = False,
    exact: bool = False,
    default: Callable[[Any], Any] | None = None,
) -> Any:
    """JSON-ready data, or with `binary` arrays as bytes.

    Things that merely resemble plain data (a Series, a Fraction) are converted and other objects
    become `Opaque`; with `exact`, both raise `NotPlain`. `default` is first asked for a plain value
    to stand for such an object, which `decode` hands to `object_hook`. It declines with None.
    """
    budget = _Budget()

    def visit(item: object, depth: int) -> Any:
        budget.spend(depth, len(item) if isinstance(item, str) else 0)
        if item is None:
            return None
        if isinstance(item, bool | np.bool_):
            return bool(item)
        if isinstance(item, str):
            return item.encode(errors="replace").decode()
        if isinstance(item, int | np.integer) and not isinstance(item, np.timedelta64):
            whole = int(item)
            budget.spend(depth, whole.bit_length() // 4)
            return whole if abs(whole) < 2**63 else {"int": hex(whole)}
        if isinstance(item, float | np.floating):
            return float(item) if math.isfinite(item) else {"float": repr(float(item))}
        if isinstance(item, complex | np.complexfloating):
            return {"complex": [visit(item.real, depth), visit(item.imag, depth)]}
        if binary and type(item) is list and _is_grid_of_floats(item):
            return {"list": visit(np.array(item), depth)}
        if isinstance(item, list):
            return [visit(part, depth + 1) for part in item]
        if isinstance(item, tuple):
            return {"tuple": [visit(part, depth + 1) for part in item]}
        if isinstance(item, set | frozenset):
            return {"set": sorted((visit(part, depth + 1) for part in item), key=repr)}
        if isinstance(item, dict):
            return {"dict": [[visit(part, depth + 1) for part in pair] for pair in item.items()]}
        if isinstance(item, np.ndarray) and item.dtype.kind in _DTYPES:
            budget.spend(depth, item.size * np.dtype(_DTYPES[item.dtype.kind]).itemsize)
            return _encode_array(item, binary)
        is_data = isinstance(item, numbers.Real | Decimal | range | zip) or item is ...
        is_data = is_data or hasattr(type(item), "__array__")
        if default and not is_data and (stand_in := default(item)) is not None:
            return {"object": visit(stand_in, depth + 1)}
        if exact:
            raise NotPlain(f"a {type(item).__name__} is not plain data")
        if isinstance(item, numbers.Real | Decimal):
            return visit(float(item), depth)
        if isinstance(item, range):
            budget.spend(depth, 8 * len(item))
            return visit(list(item), depth)
        if isinstance(item, zip):
            return visit(tuple(itertools.islice(item, MAX_ITEMS)), depth)
        if isinstance(item, np.ndarray | np.generic):
            return visit(item.tolist(), depth + 1)
        if hasattr(type(item), "__array__"):
            return visit(np.asarray(item), depth + 1)
        if isinstance(item, Opaque):
            return {"opaque": item.description}
        return {"opaque": "..." if item is ... else f"a {type(item).__name__[:60]} object"}

    return visit(value, 0)


def _is_grid_of_floats(items: list[Any]) -> bool:
    """Long lists of floats, or of equal rows of them, travel many times faster as arrays."""
    cells: Iterable[Any] = items
    if set(map(type, items)) == {list} and len(set(map(len, items))) == 1:
        cells = itertools.chain.from_iterable(items)
        count = len(items) * len(items[0])
    else:
        count = len(items)
    return 50 < count <= MAX_ITEMS and set(map(type, cells)) <= {float, np.float64}


def _encode_array(array: np.ndarray[Any, Any], binary: bool) -> dict[str, Any]:
    kind = array.dtype.kind
    flat = np.asarray(array).astype(_DTYPES[kind]).ravel()
    data: Any
    if binary:
        data = flat.tobytes()
    elif kind == "c" or not np.isfinite(flat).all():
        data = [repr(number) for number in flat.tolist()]
    else:
        data = flat.tolist()
    return {"array": [kind, list(array.shape), data]}


def decode(data: object, *, object_hook: Callable[[Any], Any] | None = None) -> Any:
    """A fresh value from `encode`'s output. Anything else raises `NotPlain`."""
    budget = _Budget()

    def visit(item: object, depth: int) -> Any:
        budget.spend(depth, len(item) if isinstance(item, str) else 0)
        match item:
            case None | bool() | int() | float() | str():
                return item
            case list():
                return [visit(part, depth + 1) for part in item]
            case {"int": str(digits)}:
                budget.spend(depth, len(digits))
                return int(digits, 16)
            case {"float": "nan" | "inf" | "-inf" as name}:
                return float(name)
            case {"complex": [real, imaginary]}:
                return complex(visit(real, depth + 1), visit(imaginary, depth + 1))
            case {"tuple": list(parts)}:
                return tuple(visit(parts, depth))
            case {"set": list(parts)}:
                return set(visit(parts, depth))
            case {"dict": list(pairs)}:
                return {visit(key, depth + 1): visit(part, depth + 1) for key, part in pairs}
            case {"array": [str(kind), list(shape), bytes() | list() as cells]}:
                dtype = np.dtype(_DTYPES[kind])
                if not all(type(length) is int and length >= 0 for length in shape[:65]):
                    raise NotPlain("a malformed shape")
                # An empty array can still claim billions of rows.
                claimed = math.prod(max(length, 1) for length in shape[:65])
                budget.spend(depth, claimed * dtype.itemsize)
                if isinstance(cells, bytes):
                    return np.frombuffer(cells, dtype).reshape(shape).copy()
                if cells and isinstance(cells[0], str):
                    cells = [(complex if kind == "c" else float)(cell) for cell in cells]
                return np.fromiter(cells, dtype).reshape(shape)
            case {"list": {"array": parts}}:
                array = visit({"array": parts}, depth + 1)
                # Each number becomes an object four times its size, and each row a list.
                budget.spend(depth, 24 * math.prod(max(n, 1) for n in array.shape))
                if array.ndim > 2:
                    raise NotPlain("a malformed list")
                return array.tolist()
            case {"object": stand_in} if object_hook:
                return object_hook(visit(stand_in, depth + 1))
            case {"opaque": str(description)}:
                return Opaque(description[:200])
        raise NotPlain("malformed data")

    try:
        return visit(data, 0)
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise NotPlain(str(error)) from error
