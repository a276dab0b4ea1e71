"""Imports parts of otter without the rest of it.

`import otter` also loads pandas and nbconvert, which takes longer than grading twenty
submissions. The package is therefore registered without running its `__init__`, which runs when
something first asks for one of its names.
"""

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from autograder.lazy_import import lazy_imports

TEST_FILES = "otter.test_files"
# Otter's test files import these, and use them for type annotations at most.
_UNUSED_BY_TEST_FILES = {"nbformat": ("NotebookNode",), "frontmatter": ()}


def import_module(name: str) -> ModuleType:
    """Like `importlib.import_module`, for otter's modules or any others."""
    if "otter" not in sys.modules:
        spec = importlib.util.find_spec("otter")
        assert spec and spec.loader
        package, loader = importlib.util.module_from_spec(spec), spec.loader

        def finish_import(attribute: str) -> Any:
            if attribute.startswith("__") and attribute not in ("__version__", "__all__"):
                raise AttributeError(attribute)
            if importlib.util.find_spec(f"otter.{attribute}"):
                return importlib.import_module(f"otter.{attribute}")
            del vars(package)["__getattr__"]
            kept = {key: value for key, value in vars(package).items() if key == "Notebook"}
            loader.exec_module(package)
            vars(package).update(kept)
            return getattr(package, attribute)

        vars(package)["__getattr__"] = finish_import
        sys.modules["otter"] = package
    if name.startswith(TEST_FILES) and name not in sys.modules:
        with lazy_imports(_UNUSED_BY_TEST_FILES):
            importlib.import_module(name)
    return importlib.import_module(name)


def replace_notebook_class(replacement: type) -> None:
    """A notebook's `otter.Notebook()` then makes one of these."""
    vars(import_module("otter"))["Notebook"] = replacement


@contextlib.contextmanager
def hide_outputs() -> Iterator[None]:
    """Otter runs doctests with `display` silenced.

    It takes IPython's formatters away, which fails a notebook's first plot. We switch them off.
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not (shown := shell and shell.display_formatter.active_types):
        yield
        return
    shell.display_formatter.active_types = []
    try:
        yield
    finally:
        shell.display_formatter.active_types = shown
