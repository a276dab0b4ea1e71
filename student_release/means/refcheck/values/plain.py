"""Values as plain, size-bounded data: what is recorded, and what leaves a student's process.

Decoding trusts nothing, and builds only what `value_types` lists.
"""

import itertools
import math
import numbers
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from . import arrays
from .forms import NotPlain, Opaque, Unordered
from .value_types import BY_TAG, MAX_HASHING_SECONDS, SLOW_KEYS, ValueType, type_of

__all__ = ["NotPlain", "Opaque", "decode", "encode"]

MAX_DEPTH = 100
MAX_ITEMS = 800_000
MAX_BYTES = 96 << 20
MAX_ROWS = 3_000_000
MIN_GRID = 50
TOO_LARGE = "a value too large or too deeply nested to check"
_SIMPLEST = (int, float, str)
Hook = Callable[[Any], Any]


class _Budget:
    def __init__(self) -> None:
        self.items, self.size = MAX_ITEMS, MAX_BYTES

    def spend(self, items: int, size: int = 0, depth: int = 0) -> None:
        self.items -= items
        self.size -= size
        if depth > MAX_DEPTH or self.items < 0 or self.size < 0:
            raise NotPlain(TOO_LARGE)

    def spend_on(self, kind: ValueType, parts: Any) -> None:
        if kind.cost or kind.size:
            self.spend(kind.cost, kind.size(parts) if kind.size else 0)


def _within_rows(kind: ValueType, value: Any) -> Any:
    if kind.rows and kind.rows(value) > MAX_ROWS:
        raise NotPlain(f"a table of more than {MAX_ROWS:,} rows, which is too large to check")
    return value


def encode(
    value: object,
    *,
    binary: bool = False,
    exact: bool = False,
    default: Hook | None = None,
    convert: Hook | None = None,
) -> Any:
    """JSON-ready data, or with `binary` arrays as bytes.

    With `exact`, NumPy's scalars keep their types, and an object that is not data raises
    `NotPlain`; otherwise it becomes `Opaque`. `default` is first asked for a plain value to stand
    for such an object, which `decode` hands to `object_hook`. It declines with None. `convert`
    replaces each part before anything else is done with it.
    """
    return _Encoder(binary, exact, default, convert).visit(value, 0)


class _Encoder(_Budget):
    def __init__(
        self, binary: bool, exact: bool, default: Hook | None, convert: Hook | None
    ) -> None:
        super().__init__()
        self.binary, self.exact, self.default, self.convert = binary, exact, default, convert

    def visit(self, item: Any, depth: int) -> Any:
        if self.convert:
            item = self.convert(item)
        self.spend(1, len(item) if isinstance(item, str) else 0, depth)
        # The parts of nearly every call, which the tests below would be slow to reach.
        if type(item) is np.ndarray:
            return self._array(item, depth)
        if type(item) is tuple:
            return {"tuple": [self.visit(part, depth + 1) for part in item]}
        if isinstance(item, np.generic):
            if item.dtype.kind in "Mm" or (self.exact and item.dtype.kind in "biufc"):
                return self._typed(item, depth)
            item = float(item) if isinstance(item, np.floating) else item.item()
        if item is None or isinstance(item, bool):
            return item
        if isinstance(item, str):
            return item.encode(errors="replace").decode()
        if isinstance(item, int):
            whole = int(item)
            self.spend(0, whole.bit_length() // 4)
            return whole if abs(whole) < 2**63 else {"int": hex(whole)}
        if isinstance(item, float):
            return float(item) if math.isfinite(item) else {"float": repr(float(item))}
        if self.binary and type(item) is list and _is_grid_of_floats(item):
            return {"list": self.visit(np.array(item), depth)}
        if isinstance(item, list):
            parts = [self.visit(part, depth + 1) for part in item]
            return sorted(parts, key=repr) if type(item) is Unordered else parts
        return self._typed(item, depth)

    def _typed(self, item: Any, depth: int) -> Any:
        own: type = type(item)
        if kind := type_of(own):
            parts = kind.parts(_within_rows(kind, item))
            self.spend_on(kind, parts)
            self.items += 1
            return {kind.tag: self.visit(parts, depth)}
        if isinstance(item, np.ndarray):
            return self._array(np.asarray(item), depth)
        if isinstance(item, Opaque) and not self.exact:
            return {"opaque": item.description}
        resembles_data = isinstance(item, numbers.Real) or hasattr(own, "__array__")
        is_converted = resembles_data and not self.exact
        if self.default and not (is_converted or item is ... or isinstance(item, Opaque)):
            stand_in = self.default(item)
            if stand_in is not None:
                return {"object": self.visit(stand_in, depth + 1)}
        description = repr(item) if isinstance(item, Opaque) else object_of(own)
        if self.exact:
            raise NotPlain(description)
        if resembles_data:
            converted = float(item) if isinstance(item, numbers.Real) else np.asarray(item)
            return self.visit(converted, depth + 1)
        return {"opaque": "..." if item is ... else description}

    def _array(self, array: Any, depth: int) -> Any:
        self.spend(5)
        if array.dtype.names:
            fields = {name: array[name] for name in array.dtype.names}
            self.spend(array.size * len(fields))
            return {"structured": [array.ndim, self.visit(fields, depth + 1)]}
        if array.dtype.kind in "biufcSUMm":
            return {"array": arrays.encode_array(array, self.binary, self.spend)}
        objects = array.astype(object, copy=False)
        return {
            "objects": arrays.encode_objects(
                objects, self.binary, self.spend, lambda part: self.visit(part, depth + 1)
            )
        }


def object_of(kind: type) -> str:
    name = "object" if kind is object else f"{kind.__name__[:60]} object"
    return f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}"


def _is_grid_of_floats(items: list[Any]) -> bool:
    """Long lists of floats, or of equal rows of them, travel many times faster as arrays."""
    if not items or (len(items) <= MIN_GRID and type(items[0]) is not list):
        return False
    cells: Iterable[Any] = items
    if set(map(type, items)) == {list} and len(set(map(len, items))) == 1:
        cells = itertools.chain.from_iterable(items)
        count = len(items) * len(items[0])
    else:
        count = len(items)
    return MIN_GRID < count <= MAX_ITEMS and set(map(type, cells)) <= {float, np.float64}


def decode(data: object, *, object_hook: Hook | None = None) -> Any:
    """A fresh value from `encode`'s output. Anything else raises `NotPlain`."""
    try:
        return _Decoder(object_hook).visit(data, 0)
    except NotPlain:
        raise
    except Exception as error:
        # Each library has errors of its own for parts that do not fit together.
        raise NotPlain(f"data that cannot be read ({type(error).__name__}: {error})") from error


class _Decoder(_Budget):
    def __init__(self, object_hook: Hook | None) -> None:
        super().__init__()
        self.object_hook, self.hashing_seconds = object_hook, 0.0

    def visit(self, item: Any, depth: int) -> Any:
        self.spend(1, len(item) if type(item) is str else 0, depth)
        if isinstance(item, list):
            return [self.visit(part, depth + 1) for part in item]
        if item is None or isinstance(item, _SIMPLEST):
            return item
        ((tag, data),) = item.items()
        if tag == "tuple" and type(data) is list:
            return tuple([self.visit(part, depth + 1) for part in data])
        if kind := BY_TAG.get(tag):
            self.items += 1
            parts = self.visit(data, depth + 1 if isinstance(data, dict) else depth)
            self.spend_on(kind, parts)
            value = self._build_hashed(kind, parts) if kind.is_hashed else kind.build(parts)
            return _within_rows(kind, value)
        match tag, data:
            case "int", str(digits):
                self.spend(0, len(digits))
                return int(digits, 16)
            case "float", "nan" | "inf" | "-inf":
                return float(data)
            case "array", [str(name), list(shape), cells]:
                self.spend(5)
                return arrays.decode_array(name, shape, cells, self.spend)
            case "objects", [str(separator), texts, list(others), codes]:
                joined = arrays.unpack(texts, self.size)
                others, codes = self.visit(others, depth + 1), self.visit({"array": codes}, depth)
                return arrays.decode_objects(separator, joined, others, codes, self.spend)
            case "structured", [int(ndim), {"dict": _} as fields]:
                return self._structured(ndim, self.visit(fields, depth + 1))
            case "list", {"array": _}:
                array = self.visit(data, depth + 1)
                if array.ndim > 2 or array.dtype != float:
                    raise NotPlain("a malformed list")
                # Each number becomes an object four times its size, and each row a list.
                self.spend(len(array) if array.ndim == 2 else 0, 24 * array.size)
                return array.tolist()
            case "object", _ if self.object_hook:
                return self.object_hook(self.visit(data, depth + 1))
            case "opaque", str(description):
                return Opaque(description[:200])
        raise NotPlain("malformed data")

    def _build_hashed(self, kind: ValueType, parts: list[Any]) -> Any:
        if len(parts) < 20 and kind.tag in ("dict", "set"):
            return kind.build(parts)
        started = time.thread_time()
        value = kind.build(parts)
        self.hashing_seconds += time.thread_time() - started
        if self.hashing_seconds > 2 * MAX_HASHING_SECONDS:
            raise NotPlain(SLOW_KEYS)
        return value

    def _structured(self, ndim: int, fields: dict[str, Any]) -> Any:
        (shape,) = {field.shape[:ndim] for field in fields.values()}
        self.spend(math.prod(filter(None, shape)) * len(fields))
        array = np.empty(shape, [(name, f.dtype, f.shape[ndim:]) for name, f in fields.items()])
        for name, field in fields.items():
            array[name] = field
        return array
