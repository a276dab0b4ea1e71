"""Makes pip succeed and do nothing, however a submission starts it.

The cell then goes on, as on the student's machine, and an absent library shows at its import.
"""

import contextlib
import importlib
import shutil


def variables() -> dict[str, str]:
    return {
        # pip hands every command to this program. Windows has none, so there pip fails at once.
        "PIP_PYTHON": shutil.which("true") or "true",
        # A system's pip may be too old for that.
        "PIP_REQUIRE_VIRTUALENV": "1",
        "PIP_NO_INDEX": "1",
    }


def replace_main() -> None:
    """Having handed over its command, `pip.main` would exit, and so end the cell."""
    with contextlib.suppress(ImportError):
        vars(importlib.import_module("pip"))["main"] = lambda args=None: 0
