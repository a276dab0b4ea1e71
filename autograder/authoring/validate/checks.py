"""Finds the problems that stop a build, and those that its author is only warned of."""

import ast
import re
import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import hidden_lines
from autograder.authoring.outline import Outline, SourceCell
from autograder.authoring.sample_answers import SampleAnswer
from autograder.authoring.settings import OtterSettings
from autograder.authoring.sources import BuildError, Source
from autograder.authoring.validate import leaks
from autograder.authoring.validate.copies import find_copies
from autograder.engine.libraries import top_level
from autograder.engine.supervisor.engine import DetailedGrading
from autograder.engine.supervisor.suite import Question
from autograder.model.cell_analysis import analyze
from autograder.model.course import ANSWERS
from autograder.otter_compat.assign import split_test
from refcheck.comparing.compare import difference
from refcheck.comparing.differences import Tolerance
from refcheck.records import CheckError
from refcheck.values import plain

# A test file defines these itself.
_RESERVED = ("name", "points", "all_or_nothing", "test_case", "OK_FORMAT")
_READS_OUTSIDE = re.compile(
    r"""(?m)^[^#\n]*(?:\b(?:read|load|genfrom|url|open|requests\.get)\w*\(|\b\w*(?i:url|path) *=)"""
    r"""\s*f?["']((?:https?://|~?/)[^"'\s]+)"""
)
_GIVE_INPUT = (
    "\nOnly the checks on printed output take `inputs`. To type lines for any other call, put it "
    "in a block such as `with refcheck.given_input(9, 42):`."
)


def check_source(source: Source, outline: Outline, settings: OtterSettings) -> None:
    """Refuses a source that otter would fail on, or build wrongly without saying so."""
    problems = [*_test_problems(outline, settings), *leaks.in_listed_files(source, settings)]
    if not outline.questions and not outline.block("config"):
        problems.append(
            "It has no raw cell `# ASSIGNMENT CONFIG` or `# BEGIN QUESTION`, so it is not a source "
            "notebook in otter 7's format."
        )
    if problems:
        raise BuildError(*problems)


def _test_problems(outline: Outline, settings: OtterSettings) -> Iterator[str]:
    named: dict[tuple[str, str], SourceCell] = {}
    for cell in outline.block("tests"):
        if cell.kind != "code":
            yield f"{cell}: a tests block may hold only code cells. Move this one out."
            continue
        try:
            ast.parse(cell.text)
            config, code = split_test(cell.text)
            body = ast.parse(code).body
        except SyntaxError as error:
            yield f"{cell}: this test is not plain Python: {error.msg}, line {error.lineno}."
            continue
        except Exception as error:
            yield f"{cell}: this test's config should be lines of the form `key: value`. {error}"
            continue
        if not body:
            yield f"{cell}: this test is empty. Delete the cell."
            continue
        yield from leaks.in_test(cell, config)
        if settings.uses_doctests:
            if "refcheck" in map(top_level, analyze(code).imports):
                yield f"{cell}: refcheck needs `tests: {{ok_format: false}}` in the config cell."
        elif len(body) > 2 or not isinstance(function := body[0], ast.FunctionDef):
            yield f"{cell}: a test cell holds one function and its call. Put imports inside it."
        elif function.name in _RESERVED:
            yield f"{cell}: otter's test file has its own use for `{function.name}`. Rename it."
        elif (first := named.setdefault((cell.question, function.name), cell)) is not cell:
            yield (
                f"{cell}: cell {first.number} also defines the test {function.name}, and otter "
                "would keep only one. Rename one."
            )


def check_release(
    compiled: Compiled, questions: Mapping[str, Question], answers: Sequence[SampleAnswer]
) -> list[str]:
    """Refuses whatever would reach students and should not. Returns notes."""
    problems = [
        f"{ANSWERS}: {answer.name} replaces {answer.target}, but {answer.question} has no tests."
        for answer in answers
        if answer.question not in questions
    ]
    problems += [*leaks.in_cells(compiled), *find_copies(compiled, questions, answers)]
    if problems:
        raise BuildError(*problems)
    notes = []
    for name in questions:
        code = [cell for cell in compiled.outline.block("solution", name) if cell.kind == "code"]
        if code and not any(hidden_lines(cell.text) for cell in code):
            notes.append(f"{code[0]}: no line is marked as solution, so students get all of it.")
    for cell, text in compiled.released_cells():
        if cell.kind != "code":
            continue
        if analyze(cell.text).parses and not analyze(text).parses:
            notes.append(f"{cell}: with its solution blanked, this cell is not valid Python.")
        if outside := _READS_OUTSIDE.search(cell.text):
            notes.append(
                f"{cell} reads {outside[1]}, which is out of reach during grading. If a test "
                "depends on it, put the data beside the notebook and list it under `files`."
            )
    return notes


def answers_in_release(
    compiled: Compiled, questions: Mapping[str, Question], found: DetailedGrading
) -> Iterator[str]:
    """Notes on public reference checks that hand out a variable's value, though it earns points."""
    for name, question in questions.items():
        trial = found.trials[name]
        for cell, test in zip(compiled.outline.block("tests", name), question.tests, strict=True):
            outputs = trial.outputs.get(test.name, {})
            steps = [output for key, output in outputs.items() if key.isdigit()]
            is_variable = any(output.arguments is None for output in steps)
            if test.hidden or not is_variable or test.name not in trial.records["cases"]:
                continue
            held = [plain.decode(each["expected"]) for each in trial.records["cases"][test.name]]
            variables = {
                variable
                for variable in outputs.keys() & set(test.parameters)
                if any(_is_value_of(outputs[variable].value, each) for each in held)
            }
            sharing = [each for each in question.tests if variables & set(each.parameters)]
            if any(each.points for each in sharing):
                yield (
                    f"{cell}: this public test puts the answer into the release, where students "
                    "can read it and earn its points. Make it hidden, and check only the answer's "
                    "form in public, with `refcheck.expect`."
                )


def _is_value_of(variable: Any, held: Any) -> bool:
    """Whether `held` is the variable's own value, in any order, as an array, or tidied as text."""
    if isinstance(variable, str) and isinstance(held, str):
        return variable.strip().casefold() == held.strip().casefold()
    if isinstance(held, np.ndarray) and hasattr(variable, "__array__"):
        variable = np.asarray(variable)
    if isinstance(variable, set | tuple) and isinstance(held, list | set):
        variable, held = list(variable), list(held)
    if not difference(variable, held, Tolerance(ordered=False)):
        return True
    parts = held if isinstance(held, tuple) else ()
    return any(_is_value_of(variable, part) for part in parts)


def failed_tests(compiled: Compiled, found: DetailedGrading, by_chance: bool) -> list[str]:
    """`by_chance` says that the solution has passed before, under another seed."""
    flaky = "\nIf it is flaky, seed the random numbers, or test a property that always holds."
    draws = {cell.question for cell in compiled.outline.cells.values() if "random" in cell.text}
    advice = dict.fromkeys(draws, flaky)
    earlier = f"\nIt passed on an earlier run.{flaky}"
    return [
        f"{cell}: the solution fails this test.\n{message.strip()}"
        + (_GIVE_INPUT if "unexpected keyword argument 'inputs'" in message else "")
        + (earlier if by_chance else advice.get(question.name, ""))
        for question in found.grading.questions
        for cell, case, message in zip(
            compiled.outline.block("tests", question.name),
            question.cases,
            found.messages[question.name],
            strict=True,
        )
        if not case.passed
    ]


def explain_crash(compiled: Compiled, error: BaseException) -> str:
    """Names the test cell that raised `error` in the grader, instead of passing or failing."""
    place = "A test"
    frames = [(f.filename, f.name) for f in traceback.extract_tb(error.__traceback__)]
    named = getattr(error, "filename", ""), getattr(error, "function", "")
    for file, function in [*frames, named]:
        question = str(file).removeprefix("tests/").removesuffix(".py")
        if cells := compiled.outline.block("tests", question):
            place = str(next((c for c in cells if f"def {function}(" in c.text), cells[0]))
            break
    if isinstance(error, CheckError):
        return f"{place}: {error}"
    return f"{place} crashes the grader. {type(error).__name__}: {error}"
