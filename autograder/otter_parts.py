"""Otter's test files, loaded without the rest of otter.

`import otter` also loads pandas and nbconvert, which takes longer than grading twenty
submissions. The package is therefore registered without running its `__init__`, which runs when
something first asks for one of its names.
"""

import importlib
import importlib.util
import sys
from types import ModuleType
from typing import Any

from autograder.lazy_import import lazy_imports

# Otter's test files import these, and use them for type annotations at most.
_UNUSED_BY_TEST_FILES = {"nbformat": ("NotebookNode",), "frontmatter": ()}


def otter_module(name: str = "otter") -> ModuleType:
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
    if name.startswith("otter.test_files") and name not in sys.modules:
        with lazy_imports(_UNUSED_BY_TEST_FILES):
            importlib.import_module(name)
    return importlib.import_module(name)


def parse_test_file(source: str, path: str) -> Any:
    """Otter's `TestFile` for this text, with its points shared out. This runs the text."""
    test_files = otter_module("otter.test_files")
    names: dict[str, Any] = {}
    exec(compile(source, path, "exec"), names)
    if "OK_FORMAT" not in names:
        raise ValueError(
            "it does not set OK_FORMAT, so an old otter made it. Make it again with otter 7, or "
            "add `OK_FORMAT = True` to each test file."
        )
    if names["OK_FORMAT"]:
        return test_files.OKTestFile.from_spec(names["test"], path=path)
    return test_files.ExceptionTestFile.from_string(source, path=path)
