"""SciPy's sparse matrices, which are never made dense. SciPy is imported when one is met."""

import importlib
from typing import Any

import numpy as np

from .forms import Array, Sparse

# What each format spends on an entry, and on a row or column however empty.
BYTES = {"coo": (0, 0), "csr": (0, 8), "csc": (0, 8), "bsr": (0, 8), "dia": (0, 0)}
BYTES |= {"lil": (64, 128), "dok": (200, 0)}


def entries(matrix: Any) -> Sparse:
    listed = matrix.tocoo()
    return Sparse(tuple(map(int, listed.shape)), tuple(listed.coords), listed.data)


def parts(matrix: Any) -> list[Any]:
    found = entries(matrix)
    is_array = isinstance(matrix, importlib.import_module("scipy.sparse").sparray)
    return [matrix.format, is_array, found.shape, found.places, found.values]


def size(parts: list[Any]) -> int:
    layout, _, shape, places, values = parts
    if layout == "dia":
        return int(len(np.unique(places[1] - places[0])) * abs(shape[1]) * values.itemsize)
    per_entry, per_line = BYTES[layout]
    return int(per_entry * len(values) + per_line * abs(shape[1 if layout == "csc" else 0]))


def build(parts: list[Any]) -> Any:
    layout, is_array, shape, places, values = parts
    sparse = importlib.import_module("scipy.sparse")
    kind = sparse.coo_array if is_array else sparse.coo_matrix
    listed = kind((values, places), shape=shape)
    return listed.tobsr((1, 1)) if layout == "bsr" else listed.asformat(layout)


def from_dense(array: Array) -> Sparse:
    places = np.nonzero(array)
    return Sparse(array.shape, places, array[places])


def aligned(first: Sparse, second: Sparse) -> tuple[Array, Array]:
    """The values of two matrices of one shape, at each place where either has an entry."""
    axes = [np.concatenate(pair) for pair in zip(first.places, second.places, strict=True)]
    order = np.lexsort(axes)
    moves = np.any([np.diff(axis[order], prepend=-1) != 0 for axis in axes], axis=0)
    slots = np.empty(len(order), np.intp)
    slots[order] = np.cumsum(moves) - 1
    found = []
    for matrix, own in zip((first, second), np.split(slots, [len(first.values)]), strict=True):
        found.append(np.zeros(np.count_nonzero(moves), matrix.values.dtype))
        np.add.at(found[-1], own, matrix.values)
    return found[0], found[1]
