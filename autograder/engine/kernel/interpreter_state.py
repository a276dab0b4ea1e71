"""Undoes changes to the interpreter, such as an alarm, that would break later cells and tests."""

import builtins
import faulthandler
import signal
import sys

# Notebooks replace these on purpose, to feed or to silence other code.
_MOCKED = ("input", "open", "print")


class InterpreterState:
    def __init__(self) -> None:
        self._builtins = {
            name: value
            for name, value in vars(builtins).items()
            if name not in _MOCKED and not name.startswith("_")
        }
        self._modules = dict(sys.modules)
        self._module_count = len(sys.modules)
        self._recursion_limit = sys.getrecursionlimit()

    def restore(self) -> None:
        builtins.__dict__.update(self._builtins)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), self._recursion_limit))
        faulthandler.cancel_dump_traceback_later()
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)
        # Libraries such as NumPy cannot be imported a second time.
        if len(sys.modules) < self._module_count:
            sys.modules.update(self._modules | sys.modules)
        self._module_count = len(sys.modules)
