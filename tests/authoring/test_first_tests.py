"""What `build` says of a test as an author first writes it."""

import re

import pytest
from authoring_support import FUNCTION_TESTS, question, write_source

from autograder.authoring.build.builder import build
from autograder.errors import AutograderError


def asking(name, solution, *checks):
    """The first check is public, and any other hidden."""
    tests = [
        f"def test{n}({name}):\n    import refcheck, numpy as np\n"
        f"    refcheck.same_as_solution({check})\ntest{n}({name})"
        for n, check in enumerate(checks)
    ]
    return question(
        f"{solution}  # SOLUTION", [tests[0], *(f"# HIDDEN\n{t}" for t in tests[1:])], name
    )


def refusal(course, *questions):
    write_source(course, [cell for each in questions for cell in each], FUNCTION_TESTS)
    with pytest.raises(AutograderError) as error:
        build(course)
    return str(error.value)


def test_a_rounded_result_needs_a_tolerance(tmp_path):
    said = refusal(
        tmp_path,
        asking("a", "a = round(25000 * 1.043**12, 2)", "a"),
        asking("b", "def cents(x): return round(x, 2)\ndef b(x): return [cents(x / 3)]", "b, 7"),
        asking(
            "c",
            "import pandas as pd\nc = pd.DataFrame({'n': [1]})\nc['x'] = (c.n / 3).round(2)",
            "c",
        ),
        asking("d", "from decimal import Decimal as D\nd = D(1 / 3).quantize(D('.01'))", "d"),
        asking("chosen", "chosen = round(1 / 3, 2)", "chosen, rtol=0"),
        asking("other", "unused = round(1 / 3, 2)\nother = 2.5", "other"),
        asking("whole", "whole = round(7 / 3)", "whole"),
        asking("midway", "midway = round(1 / 3, 2) / 7", "midway"),
        asking("shown", "def shown(x):\n    print(round(x, 2))\n    return x / 2", "shown, 5"),
    )
    assert re.findall(r"how exact (\w+) must be", said) == ["a", "b", "c", "d"]


def test_inputs_for_a_returned_value_are_pointed_to_given_input(tmp_path):
    asked = asking("f", "def f():\n    return input()", "f, inputs=[9]")
    assert "with refcheck.given_input(9, 42):" in refusal(tmp_path, asked)


def test_only_a_variables_own_value_is_noted_as_released(tmp_path):
    table = "pd.DataFrame({'x': [1.5, 4], 'y': [2, 9]})"
    cells = [
        "import pandas as pd",
        *asking("shape", f"shape = {table}", "shape.shape", "shape, ordered=False"),
        *asking("length", "length = {'a': 0.25, 'b': 0.75}", "len(length)", "length"),
        *asking("array", f"array = {table}", "np.asarray(array)"),
        *asking("letters", "letters = {'c', 'a'}", "sorted(letters)"),
    ]
    write_source(tmp_path, cells, FUNCTION_TESTS)
    (assignment,) = build(tmp_path)
    noted = re.findall(r"question (\w+)\): this public test puts", "\n".join(assignment.notes))
    assert noted == ["array", "letters"]
