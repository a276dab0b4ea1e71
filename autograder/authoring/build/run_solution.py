"""Runs the solution, to find its errors, its time and memory, and what its doctests expect."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import hidden_lines
from autograder.authoring.outline import SourceCell
from autograder.authoring.sources import BuildError
from autograder.engine.limits import Limits
from autograder.engine.supervisor.cell_runner import CellRun
from autograder.engine.supervisor.engine import Engine
from autograder.engine.supervisor.suite import Question
from autograder.model.bundle import Bundle
from autograder.model.cell_analysis import analyze
from autograder.model.results import CellProblem, FailureKind
from autograder.model.submission import Cell
from autograder.otter_compat.output_checker import same_value

_CAPTURE = (
    "__import__('autograder.authoring.build.doctest_capture', fromlist=['capture'])"
    ".capture({!r}, globals())"
)


@dataclass
class SolutionRun:
    slowest_seconds: float
    total_seconds: float
    peak_memory_mb: int
    # What each doctest must show, by its cell's id.
    expected: dict[str, str] = field(default_factory=dict)
    # Errors in cells that do not stop the build, since a lesson may show one on purpose.
    errors: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_solution(
    engine: Engine, compiled: Compiled, questions: Mapping[str, Question], limits: Limits
) -> SolutionRun:
    solution, doctested = compiled.solution, questions if compiled.settings.uses_doctests else {}
    last_checks = {name: _last_check(name, solution.cells) for name in doctested}
    # Each cell to run, with its source cell, or with the question whose doctests it captures.
    steps: list[tuple[Cell, SourceCell | str | None]] = []
    for index, step in enumerate(zip(solution.cells, compiled.origins, strict=True)):
        steps.append(step)
        for name in [name for name, last in last_checks.items() if last == index]:
            doctests = [test.body for test in questions[name].tests]
            steps.append((Cell("code", _CAPTURE.format(doctests)), name))
    cells = tuple(cell for cell, _ in steps)
    run = engine.run(Bundle(compiled.entries), replace(solution, cells=cells), limits)
    seconds = [cell.seconds for cell in run.cells]
    result = SolutionRun(max(seconds, default=0.0), sum(seconds), run.peak_memory_mb)
    for (_, origin), cell in zip(steps, run.cells, strict=True):
        if isinstance(origin, str):
            _read_capture(result, compiled.outline.block("tests", origin), cell)
        elif origin and cell.problem:
            is_tested = bool(compiled.outline.block("tests", origin.question))
            _judge_error(result, origin, cell.problem, is_tested)
    if result.refusals:
        raise BuildError(*result.refusals, *result.errors)
    return result


def _last_check(name: str, cells: tuple[Cell, ...]) -> int:
    """A question's doctests count at its last check, or at the end if it has none."""
    checks = (
        index
        for index, cell in enumerate(cells)
        if not cell.ignored
        and (name in cell.checks or (cell.kind == "code" and name in analyze(cell.source).checks))
    )
    return max(checks, default=len(cells) - 1)


def _judge_error(result: SolutionRun, cell: SourceCell, problem: CellProblem, tested: bool) -> None:
    if problem.trouble is not FailureKind.ERROR:
        is_timeout = problem.trouble is FailureKind.TIMEOUT
        advice = " Fix it, or allow more with --timeout." if is_timeout else ""
        what = problem.message.removesuffix(", so it was left out.")
        result.refusals.append(f"{cell}: {what}.{advice}")
        return
    text = f"{cell} raises {problem.message.strip().rstrip('.')}."
    if problem.message.startswith(("ModuleNotFoundError", "FileNotFoundError")):
        text += " Install it if it is a library, or list it under `files` if it is a file."
    saved = [output.get("ename") for output in cell.node.get("outputs", ())]
    tags = cell.node.metadata.get("tags", ())
    if problem.message.split(":")[0] in saved or "raises-exception" in tags:
        return
    if tested and hidden_lines(cell.text):
        # Its tests would take their expected values from half a solution.
        result.refusals.append(f"{text} If a solution should, tag it `raises-exception`.")
    else:
        result.errors.append(text)


def _read_capture(result: SolutionRun, cells: list[SourceCell], run: CellRun) -> None:
    try:
        found = json.loads(run.text.rstrip().rpartition("\n")[2])
    except ValueError:
        cause = run.problem.message if run.problem else "They show too much text."
        result.refusals.append(f"{cells[0]}: this question's tests did not finish. {cause}")
        return
    for cell, statements in zip(cells, found, strict=True):
        shown = statements[-1][1] if statements else ""
        saved, fresh = _saved_output(cell), shown.strip()
        errors = [(code, error) for code, _, error in statements if error]
        early = [code for code, output, _ in statements[:-1] if output]
        if errors:
            code, error = (part.strip().partition("\n")[0] for part in errors[0])
            result.refusals.append(f"{cell}: on the solution, `{code}` raises {error}")
        elif early:
            result.refusals.append(
                f"{cell}: `{early[0].strip()}` shows something, but in an otter doctest only the "
                "last statement may. Give it a cell of its own, or assign its value to a name."
            )
        elif same_value("True", saved) and same_value("False", fresh):
            result.refusals.append(
                f"{cell}: this test was saved as True, but is False on the solution. Fix one of "
                "them, or clear the cell's output if False is meant."
            )
        elif re.search(r" at 0x[0-9a-fA-F]+>", fresh):
            result.refusals.append(f"{cell}: {fresh[:80]} holds an address, which changes.")
        elif same_value("False", fresh):
            result.notes.append(f"{cell}: this test expects False. Is that meant?")
        elif saved and not same_value(saved, fresh):
            change = f"{fresh[:60]!r}, not the saved {saved[:60]!r}"
            result.notes.append(f"{cell}: this test expects the solution's {change}.")
        if shown:
            lines = shown.removesuffix("\n").split("\n")
            lines = [line if line.strip() else "<BLANKLINE>" for line in lines]
            result.expected[cell.node.id] = "\n".join(lines)


def _saved_output(cell: SourceCell) -> str:
    parts = (
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in cell.node.get("outputs", ())
    )
    return "".join(parts).strip()
