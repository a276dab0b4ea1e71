"""Does once, for all forks, what is slow the first few times: loading, caching, specialising."""

import sys

import numpy as np

from autograder.engine.call_protocol import encode
from autograder.engine.kernel.calls import CallServer
from autograder.engine.kernel.shell import NotebookShell
from autograder.engine.kernel.statements import CellProgress
from autograder.otter_compat.loading import TEST_FILES
from autograder.otter_compat.test_files import run_doctest
from refcheck.calls.messages import Call
from refcheck.values import plain

# Python specialises a function's bytecode after eight calls.
ROUNDS = 10
_PLOT = """
import matplotlib.pyplot as plt
plt.subplots(2)[1][0].scatter([0, 1], [0, 1], label="points")
plt.plot([0, 1], label="line")
plt.legend()
plt.show()
"""
_CELLS = "import sys\ndef f(x):\n    return x, 1.0", "y = f(1)"


def warm_up(shell: NotebookShell, calls: CallServer) -> None:
    def run(source: str) -> None:
        shell.run(source, CellProgress((), set(), lambda *statement: None))

    if "matplotlib.pyplot" in sys.modules:
        run(_PLOT)
    for _ in range(ROUNDS):
        for source in _CELLS:
            run(source)
        if TEST_FILES in sys.modules:
            run_doctest("first", ">>> 1\n1", {})
        function = {"object": plain.encode(("object", id(shell.user_ns["f"])))}
        arguments = plain.encode(((np.ones(2),), {}, ()), binary=True)["tuple"]
        fetch = Call("fetch", plain.encode((None, (), {}, [("f", "shared")])))
        for request in fetch, Call("call", {"tuple": [function, *arguments]}, "shared"):
            calls.answer(encode(request), bytes)
    shell.forget_history()
