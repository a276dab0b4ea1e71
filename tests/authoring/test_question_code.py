"""Which runs a build and an audit leave out."""

import pytest
from authoring_support import FUNCTION_TESTS, question, reference, write_source

from autograder.authoring.compiling import compile_source
from autograder.authoring.outline import read_outline
from autograder.authoring.question_code import QuestionCode
from autograder.authoring.settings import gather_settings
from autograder.authoring.solution_edits import with_cell
from autograder.authoring.sources import find_sources
from autograder.engine.supervisor import suite
from autograder.model.bundle import Bundle


@pytest.fixture(scope="module")
def code_with(tmp_path_factory):
    """The code of a notebook in which q2 calls q1, q3 stands alone and q4 reads a variable."""
    course = tmp_path_factory.mktemp("course")
    answers = {
        "first": "def first(x):\n    return x  # SOLUTION",
        "second": "def second(x):\n    return first(x)  # SOLUTION",
        "third": "import numpy as np\ndef third(x):\n    return np.abs(x)  # SOLUTION",
        "fourth": "data = [1]\ndef fourth(x):\n    return data[0]  # SOLUTION",
    }
    cells = []
    for number, (name, code) in enumerate(answers.items(), 1):
        cells += question(code, reference("a", name, 3), f"q{number}")
    write_source(course, cells, FUNCTION_TESTS)
    [source] = find_sources(course, ())
    outline = read_outline(source.notebook)
    compiled = compile_source("hw.ipynb", outline, gather_settings(source, outline), {})
    tests, solution = suite.TestSuite(Bundle(compiled.entries), course), compiled.solution
    place = next(i for i, cell in enumerate(solution.cells) if "def first" in cell.source)

    def code_with(body="return x", before=""):
        changed = with_cell(solution, place, f"{before}\ndef first(x):\n    {body}")
        return QuestionCode(tests, outline, changed)

    return code_with


@pytest.mark.parametrize(
    ("body", "before", "varying"),
    [
        ("return x + 1", "", ""),
        ("return x", "def q1():\n    return np.random.rand()", ""),
        ("return np.random.default_rng(4).normal()", "", ""),
        ("return np.random.default_rng().normal()", "", "12"),
        ("return np.random.default_rng(None).normal()", "", "12"),
        ("return x.sample(2)", "", "12"),
        ("return np.datetime64('now')", "", "12"),
        ("return helper()", "def helper():\n    return np.random.rand()", "12"),
        ("import time; return time.time()", "", "12"),
        ("return eval(x)", "", "12"),
        ("return normal()", "from numpy.random import normal", "1234"),
        ("return x", "import helpers", "1234"),
        ("return x", "%run other.py", "1234"),
        ("return x", "def unused(x=np.random.shuffle(data)): pass", "1234"),
    ],
)
def test_what_may_vary(code_with, body, before, varying):
    code = code_with(body, before)
    assert "".join(n for n in "1234" if code.may_vary(f"q{n}")) == varying
    # q4 reads a variable, which another question's test might have changed.
    assert code.varying() >= {f"q{n}" for n in varying + "4"} if varying else not code.varying()


@pytest.mark.parametrize(
    ("body", "before", "affected"),
    [
        ("return x + 1", "", "124"),
        ("return np.sqrt(x)", "import numpy as np", "124"),
        ("return third(x)", "", "1234"),
        ("return x", "import math as np", "1234"),
        ("x.to_csv('a.csv')", "", "1234"),
        ("np.seterr(all='raise')", "", "1234"),
        ("np.abs = np.sign", "", "1234"),
        ("global third; third = None", "", "1234"),
        ("return x", "np.abs = np.sign", "1234"),
    ],
)
def test_what_another_answer_may_affect(code_with, body, before, affected):
    found = code_with().affected_by(code_with(body, before), "q1")
    assert sorted(found) == [f"q{n}" for n in affected]
