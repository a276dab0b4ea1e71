"""The test's functions and the few objects of its own that can be made again on the student's side.

There they run at full speed and within the student's limits. Any other function is called back.
"""

import builtins
import dis
import functools
import importlib
import inspect
import marshal
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .source import is_library


def describe(thing: Any) -> tuple[Any, ...] | None:
    if isinstance(thing, ModuleType):
        return ("import", thing.__name__, "") if is_library(thing.__name__) else None
    if isinstance(thing, np.random.Generator):
        return "generator", thing.bit_generator.state
    if isinstance(thing, np.random.RandomState):
        return "legacy generator", thing.get_state()
    if type(thing) is random.Random:
        return "random", thing.getstate()
    if isinstance(thing, Path):
        return "path", str(thing)
    if isinstance(thing, Exception):
        kind = next(filter(None, map(describe, type(thing).__mro__)))
        return "error", kind, [each for each in thing.args if type(each) in (str, int, float)]
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", "")
    # Neither a ufunc nor a method of a built-in type need say where it is from.
    for module in getattr(thing, "__module__", None), "builtins", "numpy", "scipy.special":
        if name and is_library(module) and _attribute(sys.modules[str(module)], name) is thing:
            return "import", module, name
    return _as_code(thing) if isinstance(thing, FunctionType) else None


def make(description: tuple[Any, ...]) -> Any:
    match description:
        case "import", module, name:
            return _attribute(importlib.import_module(module), name)
        case "path", name:
            return Path(name)
        case "error", kind, args:
            return make(kind)(*args)
        case "generator", state:
            bits = getattr(np.random, state["bit_generator"])()
            bits.state = state
            return np.random.Generator(bits)
        case "legacy generator", state:
            (legacy := np.random.RandomState()).set_state(state)
            return legacy
        case "random", state:
            (generator := random.Random()).setstate(state)
            return generator
    _, text, used = description
    code, defaults, keyword_defaults = marshal.loads(bytes.fromhex(text))
    names = {name: make(each) for name, each in used.items()}
    cells = tuple(CellType(names[name]) for name in code.co_freevars)
    function = FunctionType(code, names | {"__builtins__": builtins}, None, defaults, cells)
    function.__kwdefaults__ = keyword_defaults
    return function


def _attribute(module: Any, name: str) -> Any:
    parts = filter(None, name.split("."))
    return functools.reduce(lambda owner, part: getattr(owner, part, None), parts, module)


def _as_code(function: FunctionType) -> tuple[Any, ...] | None:
    """For a function that uses only its arguments and libraries, and so keeps nothing."""
    code, defaults = function.__code__, (function.__defaults__, function.__kwdefaults__)
    steps = list(instructions(code))
    if vars(function) or any(i.opname in ("IMPORT_NAME", "STORE_GLOBAL") for i in steps):
        return None
    values = [*(defaults[0] or ()), *(defaults[1] or {}).values()]
    if not all(type(value) in (type(None), bool, int, float, str) for value in values):
        return None
    loaded = {i.argval for i in steps if i.opname == "LOAD_GLOBAL"}
    used = {name: function.__globals__[name] for name in loaded & function.__globals__.keys()}
    try:
        used |= inspect.getclosurevars(function).nonlocals
    except ValueError:
        return None
    imports = {
        name: found
        for name, value in used.items()
        if isinstance(value, ModuleType) and (found := describe(value))
    }
    if len(imports) < len(used):
        return None
    return "code", marshal.dumps((code, *defaults)).hex(), imports


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)
