"""Keeps a library from loading slow modules that our use of it never reaches."""

import functools
import importlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# Comes with JupyterLab. jsonschema, and so nbformat, then spends a second compiling its grammar.
UNDER_NBFORMAT = {"rfc3987_syntax": ("is_valid_syntax",)}


@contextmanager
def lazy_imports(modules: Mapping[str, tuple[str, ...]]) -> Iterator[None]:
    """Whatever imports these modules here gets a placeholder, which loads the module on first use.

    `modules` gives for each the functions that are taken by `from module import function`.
    """
    absent = [name for name in modules if name not in sys.modules and find_spec(name)]
    sys.modules.update({name: _LazyModule(name, modules[name]) for name in absent})
    try:
        yield
    finally:
        for name in absent:
            _remove_placeholder(name)


def _remove_placeholder(name: str) -> None:
    if isinstance(sys.modules.get(name), _LazyModule):
        del sys.modules[name]


class _LazyModule(ModuleType):
    def __init__(self, name: str, functions: tuple[str, ...]) -> None:
        super().__init__(name)
        vars(self).update({each: functools.partial(self._call, each) for each in functions})

    def _call(self, function: str, /, *args: Any, **kwargs: Any) -> Any:
        return self.__getattr__(function)(*args, **kwargs)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        _remove_placeholder(self.__name__)
        return getattr(importlib.import_module(self.__name__), attribute)
