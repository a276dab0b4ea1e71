"""A doctest is about a value and its type, not about how the value prints."""

import collections
import doctest
import json
import random
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from authoring_support import question, write_source
from otter_support import notebook, otter_run, scores

from autograder import api
from autograder.otter_compat.output_checker import ValueChecker
from autograder.otter_compat.test_files import run_doctest

NOISY = 0.1 + 0.2 + 0.3
NAMES = {"np": np, "pd": pd, "noisy": NOISY, **vars(collections)}


@pytest.fixture(autouse=True)
def _print_as_numpy_2():
    """Another test's `import datascience` makes NumPy print the old way."""
    with np.printoptions(legacy=False):
        yield


def passes(solution, answer, flags=""):
    """Whether a doctest that was made from one expression passes on the other."""
    shown = []

    class Recorder(doctest.DocTestRunner):
        def report_failure(self, out, test, example, got):
            shown.append(got.replace("\n\n", "\n<BLANKLINE>\n"))

    test = doctest.DocTestParser().get_doctest(f">>> {solution}", NAMES, "q", None, None)
    Recorder(verbose=False).run(test)
    return run_doctest("q", f">>> {answer} {flags}\n{shown[0]}", NAMES)[0]


@pytest.mark.parametrize(
    "one, other",
    [
        ("True", "np.True_"),
        ("False", "np.isclose(1, 2)"),
        ("0.5", "np.float64(0.5)"),
        ("0.1", "np.float32(0.1)"),
        ("0.7", "np.float32(0.6) + np.float32(0.1)"),
        ("1e8", "np.float32(1e8)"),
        ("-3", "np.int64(-3)"),
        ("3", "np.uint8(3)"),
        ("'a'", "np.str_('a')"),
        ("'it\\'s (a)'", "np.str_('it\\'s (a)')"),
        ("b'a'", "np.bytes_(b'a')"),
        ("[1 + 2j, 2j, 1e-20j]", "list(np.array([1 + 2j, 2j, 1e-20j]))"),
        ("[float('nan'), -float('inf')]", "[np.float64('nan'), np.float64('-inf')]"),
        ("{'a': [(1, True)], 2: (0.6,)}", "{np.int8(2): (noisy,), 'a': [(np.int64(1), np.True_)]}"),
        ("0.6", "noisy"),
        ("0.6", "np.float64(noisy)"),
        ("6e-31", "noisy * 1e-30"),
        ("1e16", "9999999999999998.0"),
        ("1.0", "sum([0.1] * 10)"),
        ("0.0", "-0.0"),
        ("print(f'{0.001:.2f}')", "print(f'{-0.001:.2f}')"),
        (
            "print('It\\'s', 0.6, 'or so, isn\\'t it?')",
            "print('It\\'s', noisy, 'or so, isn\\'t it?')",
        ),
        ("print(f'Mean: {0.6}.\\n\\n${0.6}m')", "print(f'Mean: {noisy}.\\n\\n${noisy}m')"),
        ("print([1, 2])", "print(list(np.array([1, 2])))"),
        ("np.array([0.0, 1.5])", "np.array([-0.0, 1.5])"),
        ("np.zeros((2, 40))", "-np.zeros((2, 40))"),
        ("print(np.array([[1, 0.0], [0, 1]]))", "print(np.array([[1, -0.0], [0, 1]]))"),
        ("np.array([1, 1 / 512])", "np.array([1, 1 / 512 + 1e-17])"),
        ("pd.DataFrame({'a': [0.0, 1.0]})", "pd.DataFrame({'a': [-0.0, 1.0]})"),
        ("np.array(['a'])", "np.array(['a', 'longer'])[:1]"),
        ("pd.Series([0.0, 1.0])", "pd.Series([-0.0, 1.0])"),
        ("{0, 8}", "set([8, 0])"),
        ("[frozenset([0, 8]), 1]", "[frozenset([8, 0]), 1]"),
        ("{'a, b': 1, '}': {0, 8}}", "{'}': set([8, 0]), 'a, b': 1}"),
        ("{(0.6, 'b'): 1, (noisy, 'a'): 2}", "{(0.6, 'a'): 2, (noisy, 'b'): 1}"),
        ("Counter('ab')", "Counter('ba')"),
        ("defaultdict(int, a=1, b=2)", "defaultdict(int, b=2, a=1)"),
        ("dict(a=1, b=2).keys()", "dict(b=2, a=1).keys()"),
        ("namedtuple('P', 'x')(0.6)", "namedtuple('P', 'x')(np.float64(noisy))"),
    ],
)
def test_the_same_value_passes(one, other):
    assert passes(one, other) and passes(other, one)


@pytest.mark.parametrize(
    "one, other",
    [
        ("np.True_", "1"),
        ("True", "np.int64(1)"),
        ("[True]", "[1]"),
        ("True", "np.False_"),
        ("2", "2.0"),
        ("np.int64(2)", "np.float64(2)"),
        ("'3'", "3"),
        ("np.str_('3')", "np.int64(3)"),
        ("'True'", "np.True_"),
        ("'np.True_'", "'True'"),
        ("[1, 2]", "(1, 2)"),
        ("[1, 2]", "np.array([1, 2])"),
        ("[1, 2]", "[2, 1]"),
        ("[1, 2]", "{1, 2}"),
        ("[1, 2]", "[12]"),
        ("0.5", "np.array(0.5)"),
        ("0.61", "0.6"),
        ("0.6", "-0.6"),
        ("0.6", "0.60000001"),
        ("[0.6, 1.0]", "[0.60000001, 1.0]"),
        ("1e-12", "3e-12"),
        ("0.0", "3e-20"),
        ("1700000000.5", "1700000001.5"),
        ("10**20", "10**20 + 1"),
        ("'1.10'", "'1.1'"),
        ("'0.6'", "str(noisy)"),
        ("['0.6']", "[str(noisy)]"),
        ("'{1, 2}'", "'{2, 1}'"),
        ("print('$1.10')", "print('$1.1')"),
        ("print('a  b')", "print('a b')"),
        ("print('a', 0.6)", "print('a', noisy, sep='\\n')"),
        ("print('[X  ]')", "print('[  X]')"),
        ("print('(1,2)')", "print('(1, 2)')"),
        ("print('1.2.3')", "print('1.2.30')"),
        ("np.array([1e-12, 1])", "np.array([3e-12, 1])"),
        ("np.array([0.6, 1])", "np.array([0.6000001, 1])"),
        ("np.array([1, 2])", "np.array([1.0, 2.0])"),
        ("np.array([1, 2])", "np.array([[1], [2]])"),
        ("{1: 2, 3: 4}", "{1: 4, 3: 2}"),
        ("{(1, 2)}", "{(2, 1)}"),
        ("{'a': [1, 2]}", "{'a': [2, 1]}"),
        ("{1}", "frozenset([1])"),
        ("OrderedDict(a=1, b=2)", "OrderedDict(b=2, a=1)"),
        ("dict(a=1, b=2).values()", "dict(b=2, a=1).values()"),
    ],
)
def test_another_value_or_type_fails(one, other):
    assert not passes(one, other) and not passes(other, one)


@pytest.mark.parametrize(
    "text, passed",
    [
        (">>> 1\nTrue", False),
        # Doctest, and so otter, has always let this one by.
        (">>> True\n1", True),
        (">>> np.True_\n1", False),
        (">>> True # doctest: +DONT_ACCEPT_TRUE_FOR_1\n1", False),
        (">>> list(np.arange(99)) # doctest: +ELLIPSIS\n[0, 1, ..., 98]", True),
        (">>> list(np.arange(98)) # doctest: +ELLIPSIS\n[0, 1, ..., 98]", False),
        (">>> list(np.arange(99))\n[0, 1, ..., 98]", False),
        (">>> [noisy, 1] # doctest: +ELLIPSIS\n[0.6, ...]", True),
        (">>> np.float64(1 / 3) # doctest: +ELLIPSIS\n0.333...", True),
        (">>> np.float64(1 / 3) # doctest: +ELLIPSIS\n0.300...", False),
        (">>> np.float64(2.25) # doctest: +ELLIPSIS\n2...", True),
        (">>> print(noisy, 1) # doctest: +NORMALIZE_WHITESPACE\n0.6\n  1", True),
        (">>> 1 # doctest: +SKIP\n2", True),
        (">>> {}[np.int64(1)]\nTraceback (most recent call last):\nKeyError: 1", True),
        (">>> {}[np.int64(2)]\nTraceback (most recent call last):\nKeyError: 1", False),
        (">>> {'b': [1, 2], 'a': 3}\n{'a': 3,\n 'b': [1,\n  2]}", True),
        (">>> None\n0.0", False),
        (">>> 0.0", False),
    ],
)
def test_doctests_written_by_hand(text, passed):
    assert run_doctest("q", text, NAMES)[0] == passed


def test_any_text_is_judged_without_an_error():
    rng = random.Random(0)
    pieces = [
        *"{}[](),'\"\\ \n-.0é",
        ", ",
        "np.float64(",
        "array(",
        "1.5",
        "e+999",
        "...",
        "dict_keys(",
    ]
    for _ in range(3000):
        want = "".join(rng.choices(pieces, k=rng.randint(1, 12)))
        for flags in (0, doctest.ELLIPSIS):
            assert not ValueChecker().check_output(f"a{want}\n", f"b{want}\n", flags)


@pytest.mark.parametrize("piece", ["{", "{1, ", "'\\", "'\" ", "1", "1.", " ", "np.str_('", "[ "])
def test_time_grows_no_faster_than_the_expected_text(piece):
    def seconds(want, got):
        start = time.process_time()
        assert not ValueChecker().check_output(want, got, 0)
        return time.process_time() - start

    text = piece * 10_000 + "}" * 10_000
    assert seconds(f"a{text}", f"b{text}") < 1
    assert seconds("[1]", piece * 1_000_000) < 1


CHECK = """import numpy as np, otter
grader = otter.Notebook("hw.ipynb")
for total, flag, seen in [(np.float64(0.6), True, {8: 1, 0: 1}), (0.61, 1, {8: 1})]:
    print(grader.check("q1").summary())"""


def test_stock_otter_agrees_on_what_we_build(tmp_path):
    solution = "total = sum([0.1, 0.2, 0.3])  # SOLUTION\nflag = np.True_  # SOLUTION"
    tests = ["total", "flag", "seen", "# HIDDEN\ntotal * 12345"]
    cells = question(f"{solution}\nseen = {{0: 1, 8: 1}}  # SOLUTION", tests, settings="points: 4")
    write_source(tmp_path, ["import numpy as np", *cells])
    api.build(course=tmp_path)
    release = tmp_path / "student_release" / "hw"
    assert not any(b"7407" in path.read_bytes() for path in release.rglob("*.*"))
    (alone := tmp_path / "alone").mkdir()
    shutil.copy(release / "hw.ipynb", alone)
    for folder in (release, alone):
        shown = subprocess.check_output([sys.executable, "-c", CHECK], cwd=folder, text=True)
        right, _, wrong = shown.partition("\n")
        assert right == "q1 results: All test cases passed!"
        assert "q1 - 3 result" in wrong and wrong.count("❌") == 3 and "import" not in wrong
        assert " ".join(wrong.split()).count("Expected: np.True_ Got: 1") == 1
    answer = "import numpy as np\ntotal, flag, seen = np.float64(0.6), 1, {8: 1, 0: 1}"
    (path := tmp_path / "hw.ipynb").write_text(json.dumps(notebook(answer)))
    assert scores(otter_run(tmp_path / "bundles" / "hw.zip", path, tmp_path / "out")) == {"q1": 3}
