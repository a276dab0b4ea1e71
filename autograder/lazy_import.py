"""Keeps a library from loading slow modules that our use of it never reaches."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

# Comes with JupyterLab. jsonschema, and so nbformat, then spends a second compiling its grammar.
UNDER_NBFORMAT = {"rfc3987_syntax": ("is_valid_syntax",)}


@contextmanager
def lazy_imports(modules: Mapping[str, tuple[str, ...]]) -> Iterator[None]:
    """Whatever imports these modules here gets a placeholder, which loads the module on first use.

    Each comes with the functions that are imported from it by name.
    """
    absent = [name for name in modules if name not in sys.modules and _exists(name)]
    placeholders = {name: _lazy_module(name, modules[name]) for name in absent}
    sys.modules.update(placeholders)
    try:
        yield
    finally:
        for name in absent:
            _withdraw(name)


def _exists(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def _withdraw(name: str) -> None:
    if isinstance(sys.modules.get(name), _LazyModule):
        del sys.modules[name]


class _LazyModule(ModuleType):
    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        _withdraw(self.__name__)
        return getattr(importlib.import_module(self.__name__), attribute)


def _lazy_module(name: str, functions: tuple[str, ...]) -> ModuleType:
    module = _LazyModule(name)

    def forward(function: str, /, *args: Any, **kwargs: Any) -> Any:
        return module.__getattr__(function)(*args, **kwargs)

    vars(module).update({each: functools.partial(forward, each) for each in functions})
    return module
