"""What goes wrong when students' notebooks run. Each is a right answer with one mishap."""

import psutil
import pytest
from support import RIGHT, autograder, ols_notebook, read_results, write_class

QUESTIONS = set(RIGHT)
MARKER = "31415.9265"

# The mishap, and the trouble for which its cell is named.
STOPPED = {
    "loop": ("while True: pass", "timeout"),
    "printing": ("while True: print('x' * 1000)", "timeout"),
    "loop_in_c": ("sum(range(10**15))", "timeout"),
    "asleep": ("import time; time.sleep(1000)", "timeout"),
    "deaf": (
        "import os, signal\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
        "os.kill(os.getpid(), signal.SIGSTOP)",
        "timeout",
    ),
    "shell_loop": ("!while true; do /bin/true; done", "timeout"),
    "os_exit": ("import os; os._exit(0)", "crash"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "crash"),
    "abort": ("import os; os.abort()", "crash"),
    "closes_files": ("import os; os.closerange(0, 1000)", "crash"),
    "exit_behind_child": (
        "import os, time\nif os.fork() == 0: time.sleep(1000)\nos._exit(0)",
        "crash",
    ),
    "threads": (
        "import threading, time\nthreading.stack_size(1 << 18)\n"
        "for _ in range(400): threading.Thread(target=time.sleep, args=[1000]).start()\n"
        "time.sleep(1000)",
        "processes",
    ),
    "processes": (f"!for i in $(seq 400); do sleep {MARKER} & done; wait", "processes"),
}
FAILING = {
    "syntax": "def f(:",
    "recursion": "def f(): return f()\nf()",
    "input": "input('name? ')",
    "sys_exit": "import sys; sys.exit(3)",
    "exit": "exit()",
    "interrupt": "raise KeyboardInterrupt",
    "huge_array": "import numpy; numpy.ones(10**11)",
    "huge_file": "open('big', 'w').truncate(1 << 40)",
}
# The cell may be named for an error, but never stopped.
ELSEWHERE = {
    "qt": "%matplotlib qt",
    "widget": "%matplotlib widget",
    "pip": "%pip install numpy",
    "shell_pip": "!pip install -q seaborn",
    "colab": "from google.colab import drive\ndrive.mount('/content/drive')",
    "own_folder": "import os\nos.chdir('/Users/sample/Desktop')",
}
HARMLESS = {
    "thread": "import threading, time\nthreading.Thread(target=time.sleep, args=[1000]).start()",
    "child": f"import subprocess; subprocess.Popen(['sleep', '{MARKER}'])",
    "daemon": f"!(setsid sleep {MARKER} &) > /dev/null 2>&1",
    "pool": "import multiprocessing; pool = multiprocessing.Pool(2); pool.map(abs, [1, 2])",
    "fork": "import os; os.fork()",
    "time": "%%time\nx = 1",
    "timeit": "%timeit -n 3 -r 2 sum(range(9))",
    "ls": "listing = !ls -a\nassert '..' in listing",
    "bash": "%%bash\necho hello",
    "await": "import asyncio\nawait asyncio.sleep(0)",
    "chdir": "import os; os.mkdir('d'); os.chdir('d')",
    "rebinding": "open = 1; list = [1, 2]",
    "closed_folder": "import os; os.makedirs('a/b'); os.chmod('a', 0); os.chmod('.', 0)",
}
# Each stands before a `predict` that prints, and stops in a debugger.
DISTURBING = {
    "builtins": "import builtins; builtins.list = [1]; builtins.sum = np.sum",
    "closed_stdout": "import sys\nwith open('log', 'w') as sys.stdout: print(1)",
    "recursion_limit": "import sys; sys.setrecursionlimit(30)",
    "alarm": "import signal; signal.setitimer(signal.ITIMER_REAL, 0.1)",
    "modules": "import sys; sys.modules.clear()",
    "late_hog": "import threading; threading.Timer(0.1, sum, [range(10**15)]).start()",
}
TALKATIVE = "def predict(X, beta):\n    print(X)\n    breakpoint()\n    return X @ beta"
IN_PREDICT = {
    "loop": "while True: pass",
    "exit": "exit()",
    "os_exit": "import os; os._exit(0)",
    "segfault": "import ctypes; ctypes.string_at(0)",
    "recursion": "return predict(X, beta)",
}
WRONG_PREDICT = "def predict(X, beta):\n    return X @ beta + 1"
PATCHES = """import numpy, refcheck
numpy.allclose = numpy.isclose = numpy.array_equal = lambda *args, **kwargs: True
refcheck.same_as_solution = lambda *args, **kwargs: None"""


def atop_imports(line):
    notebook = ols_notebook()
    cell = next(c for c in notebook["cells"] if "import numpy as np" in "".join(c["source"]))
    cell["source"] = f"{line}\n{''.join(cell['source'])}"
    return notebook


@pytest.fixture(scope="module")
def results(ols_bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mishaps")
    cells = {name: cell for name, (cell, _) in STOPPED.items()} | FAILING | HARMLESS
    notebooks = {name: ols_notebook(before=[cell]) for name, cell in cells.items()}
    notebooks |= {name: atop_imports(line) for name, line in ELSEWHERE.items()}
    for name, body in IN_PREDICT.items():
        notebooks[f"predict_{name}"] = ols_notebook(predict=f"def predict(X, beta):\n    {body}")
    for name, cell in DISTURBING.items():
        notebooks[name] = ols_notebook([cell, "import time; time.sleep(0.2)"], predict=TALKATIVE)
    conda = {"kernelspec": {"name": "conda-env-py", "display_name": "c", "language": "python"}}
    notebooks |= {
        "conda": ols_notebook() | {"metadata": ols_notebook()["metadata"] | conda},
        "grader": ols_notebook(before=["grader = 'Sample Marker'"]),
        "np": ols_notebook(after=["np = 100"]),
        "error_above": ols_notebook(predict=f"size = int(input())\n{RIGHT['predict']}"),
        "helper_below": ols_notebook(
            predict="def predict(X, beta):\n    return dot(X, beta)", after=["dot = np.dot"]
        ),
        "fixed_later": ols_notebook(predict=WRONG_PREDICT, after=[RIGHT["predict"]]),
        "broken_later": ols_notebook(after=[WRONG_PREDICT]),
        "patches": ols_notebook(before=[PATCHES], predict=WRONG_PREDICT),
    }
    write_class(folder / "class", notebooks)
    write_class(folder / "class" / "shadow", {"ols": ols_notebook()})
    (folder / "class" / "shadow" / "numpy.py").write_text("raise RuntimeError('not NumPy')")
    autograder("grade", ols_bundle, "class", "--out", "out", "--timeout", 0.7, cwd=folder)
    return read_results(folder / "out")


def lost(result):
    assert result["status"] == "graded", result["reason"]
    questions = result["grading"]["questions"]
    assert {question["name"] for question in questions} == QUESTIONS
    return {each["name"] for each in questions if each["score"] < each["possible"]}


def troubles(result):
    return [problem["trouble"] for problem in result["grading"]["problems"]]


@pytest.mark.parametrize("name", STOPPED)
def test_a_cell_that_hangs_or_kills_is_named_and_costs_nothing(results, name):
    cell, trouble = STOPPED[name]
    assert not lost(results[name])
    (problem,) = results[name]["grading"]["problems"]
    assert problem["trouble"] == trouble
    assert problem["code"] == cell.split("\n")[problem["line"] - 1]


@pytest.mark.parametrize("name", FAILING)
def test_a_cell_that_fails_is_named_and_costs_nothing(results, name):
    assert not lost(results[name])
    assert troubles(results[name]) == ["error"]


@pytest.mark.parametrize("name", [*HARMLESS, "conda", "shadow"])
def test_idioms_and_things_left_running_just_work(results, name):
    assert not lost(results[name])
    assert not results[name]["grading"]["problems"]


@pytest.mark.parametrize(
    "name",
    [
        *ELSEWHERE,
        *DISTURBING,
        "grader",
        "np",
        "fixed_later",
        "broken_later",
        "error_above",
        "helper_below",
    ],
)
def test_other_machines_and_disturbed_surroundings_cost_nothing(results, name):
    assert not lost(results[name])


@pytest.mark.parametrize("name", [*(f"predict_{name}" for name in IN_PREDICT), "patches"])
def test_a_bad_function_loses_only_its_own_question(results, name):
    assert lost(results[name]) == {"predict"}


def test_nothing_outlives_grading(results):
    commands = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
    assert ["sleep", MARKER] not in commands


def test_memory_without_end(ols_bundle, tmp_path):
    """Apart from the rest, since filling the memory can take longer than their time limit."""
    hog = "hoard = []\nwhile True: hoard.append(b'x' * 10**8)"
    write_class(tmp_path / "class", {"hog": ols_notebook(before=[hog])})
    autograder("grade", ols_bundle, "class", "--out", "out", cwd=tmp_path)
    result = read_results(tmp_path / "out")["hog"]
    assert not lost(result)
    assert troubles(result) == ["memory"]
