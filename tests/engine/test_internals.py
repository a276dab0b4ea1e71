"""The undocumented names of other libraries that the engine and refcheck rely on.

Assigning to a name that is gone, or overriding one, raises no error. These tests do.
"""

import inspect
import multiprocessing.context
import multiprocessing.heap
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from dateutil import tz
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from support import ROOT

from autograder.engine.kernel import shell
from refcheck.figures import matplotlib_internals
from refcheck.values import times

ADDED_TO_THE_SHELL = {
    "notebook_builtins",
    "keep_output",
    "store_in",
    "forget_history",
    "run",
    "_restore_streams",
}


@pytest.mark.parametrize(
    ("pattern", "module"),
    [
        (r"IPython\.core|traitlets|builtin_trap", "shell.py"),
        (r"random\.bit_generator|randbits|\b(np|numpy)(\.\w+)*\.(_[a-z]|core\b)", "seeding.py"),
        (r'"_ih"|<timed', "source.py"),
        (r'_colorbar|"_mapping"|"freq"', "matplotlib_internals.py"),
        (r'"_filename"', "times.py"),
        (r"asyncio\._", "event_loop.py"),
        (r"(import|from) _?multiprocessing", "multiprocessing_patch.py"),
    ],
)
def test_each_library_is_reached_from_one_module(pattern, module):
    sources = [*ROOT.glob("autograder/**/*.py"), *ROOT.glob("refcheck/**/*.py")]
    assert [path.name for path in sources if re.search(pattern, path.read_text())] == [module]


@pytest.mark.parametrize(
    ("ours", "added"),
    [
        (shell.NotebookShell, ADDED_TO_THE_SHELL),
        (shell._LastValue, set()),
        (shell._Displayed, set()),
    ],
)
def test_ipython_has_the_methods_that_we_override(ours, added):
    methods = {name for name, value in vars(ours).items() if inspect.isfunction(value)}
    # IPython's frontends define these two, and the shell calls them if they are there.
    methods -= {"system", "ask_exit"}
    assert {name for name in methods if not hasattr(ours.__base__, name)} == added


def test_ipython_runs_a_cell_through_the_hooks_that_we_use():
    parameters = inspect.signature(InteractiveShell.run_ast_nodes).parameters
    assert list(parameters)[1:4] == ["nodelist", "cell_name", "interactivity"]
    assert "result" in parameters
    assert {"builtin_trap", "displayhook_class", "display_pub_class"} <= {*dir(InteractiveShell)}


def test_ipython_keeps_the_source_of_a_timed_cell_in_its_history():
    code = """
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
from refcheck.calls.source import definitions
shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
shell.run_cell("%%time\\ndef f(): pass", store_history=True)
assert [each.name for each in definitions(shell.user_ns["f"].__code__)] == ["f"]"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_matplotlib_marks_colour_bars_and_axes_of_text_or_periods():
    figure = Figure()
    text, periods, image = figure.subplots(3)
    text.bar(["a"], [1])
    pd.Series([1, 2], pd.period_range("2020-01", periods=2, freq="M")).plot(ax=periods)
    figure.colorbar(image.imshow([[1]]))
    assert list(map(matplotlib_internals.is_colour_bar, figure.axes)) == [False] * 3 + [True]
    assert matplotlib_internals.holds_text(text.xaxis)
    assert not matplotlib_internals.holds_text(text.yaxis)
    assert matplotlib_internals.period_of(periods.xaxis) is not None
    assert matplotlib_internals.period_of(text.xaxis) is None


def test_dateutil_keeps_the_name_of_a_zones_file():
    assert times.zone_parts(tz.gettz("Europe/Paris")) == "Europe/Paris"


def test_numpy_takes_a_missing_seed_from_randbits(monkeypatch):
    monkeypatch.setattr(np.random.bit_generator, "randbits", lambda bits: 7)
    assert np.random.default_rng().random() == np.random.default_rng(7).random()


@pytest.mark.skipif(sys.platform != "linux", reason="only the Linux sandbox uses these")
def test_multiprocessing_has_the_names_that_we_replace():
    import _multiprocessing

    assert callable(_multiprocessing.SemLock._rebuild)
    assert multiprocessing.heap.Arena._dir_candidates == ["/dev/shm"]
    assert {"fork", "spawn"} <= multiprocessing.context._concrete_contexts.keys()
    assert "_default_context" in vars(multiprocessing.context._default_context)
