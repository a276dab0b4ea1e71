"""Runs the solution, to find its errors, its time and memory, and what its doctests expect."""

import json
import re
from dataclasses import dataclass, field, replace

from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import hidden_lines
from autograder.authoring.outline import SourceCell
from autograder.authoring.sources import BuildError
from autograder.engine.limits import Limits
from autograder.engine.supervisor.engine import Engine
from autograder.engine.supervisor.notebook_run import CellRun
from autograder.model.bundle import Bundle
from autograder.model.cell_analysis import analyze
from autograder.model.results import CellProblem, FailureKind
from autograder.model.submission import Cell

_CAPTURE = (
    "__import__('autograder.authoring.build.doctest_capture', fromlist=['capture'])"
    ".capture({!r}, globals())"
)
_TRUE, _FALSE = ("True", "np.True_"), ("False", "np.False_")


@dataclass
class SolutionRun:
    seconds: list[float]
    peak_memory_mb: int
    # What each doctest must show, by its cell's id.
    expected: dict[str, str] = field(default_factory=dict)
    # Cells that raise, as a lesson's cells may.
    errors: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_solution(engine: Engine, compiled: Compiled, limits: Limits) -> SolutionRun:
    bundle, solution = Bundle(compiled.entries), compiled.submission(compiled.solution_notebook)
    origins = compiled.origins(compiled.solution_notebook)
    steps: list[tuple[Cell, SourceCell | str | None]] = []
    captures = (
        _capture_cells(engine, bundle, solution.cells) if compiled.settings.uses_doctests else []
    )
    for index, step in enumerate(zip(solution.cells, origins, strict=True)):
        steps += [step, *((capture, question) for at, question, capture in captures if at == index)]
    run = engine.run(bundle, replace(solution, cells=tuple(cell for cell, _ in steps)), limits)
    solution_run = SolutionRun([cell.seconds for cell in run.cells], run.peak_memory_mb)
    for (_, origin), cell in zip(steps, run.cells, strict=True):
        if isinstance(origin, str):
            _read_capture(solution_run, compiled.outline.block("tests", origin), cell)
        elif origin and cell.problem:
            is_tested = bool(compiled.outline.block("tests", origin.question))
            _judge_error(solution_run, origin, cell.problem, is_tested)
    if solution_run.refusals:
        raise BuildError(*solution_run.refusals, *solution_run.errors)
    return solution_run


def _capture_cells(
    engine: Engine, bundle: Bundle, cells: tuple[Cell, ...]
) -> list[tuple[int, str, Cell]]:
    """A question's doctests count at its last check, or at the end if it has none."""
    captures = []
    for key, question in engine.suite(bundle).questions.items():
        checks = [
            index
            for index, cell in enumerate(cells)
            if not cell.ignored
            and (key in cell.checks or (cell.kind == "code" and key in analyze(cell.source).checks))
        ]
        capture = Cell("code", _CAPTURE.format([test.body for test in question.tests]))
        captures.append((max(checks, default=len(cells) - 1), key, capture))
    return captures


def _judge_error(
    solution_run: SolutionRun, cell: SourceCell, problem: CellProblem, tested: bool
) -> None:
    if problem.trouble is not FailureKind.ERROR:
        is_timeout = problem.trouble is FailureKind.TIMEOUT
        advice = " Mend it, or allow more with --timeout." if is_timeout else ""
        what = problem.message.removesuffix(", so it was left out.")
        solution_run.refusals.append(f"{cell}: {what}.{advice}")
        return
    text = f"{cell} raises {problem.message.strip().rstrip('.')}."
    if problem.message.startswith(("ModuleNotFoundError", "FileNotFoundError")):
        text += " Install it if it is a library, or list it under `files` if it is a file."
    saved = [output.get("ename") for output in cell.node.get("outputs", ())]
    if problem.message.split(":")[0] in saved:
        return
    if "raises-exception" in cell.node.metadata.get("tags", ()):
        return
    if tested and hidden_lines(cell.text):
        # Its tests would take their expected values from half a solution.
        solution_run.refusals.append(f"{text} If a solution should, tag it `raises-exception`.")
    else:
        solution_run.errors.append(text)


def _read_capture(solution_run: SolutionRun, cells: list[SourceCell], run: CellRun) -> None:
    try:
        found = json.loads(run.text.rstrip().rpartition("\n")[2])
    except ValueError:
        cause = run.problem.message if run.problem else "They show too much text."
        solution_run.refusals.append(f"{cells[0]}: this question's tests did not finish. {cause}")
        return
    for cell, statements in zip(cells, found, strict=True):
        shown = statements[-1][1] if statements else ""
        saved, fresh = _saved_output(cell), shown.strip()
        errors = [(code, error) for code, _, error in statements if error]
        early = [code for code, output, _ in statements[:-1] if output]
        if errors:
            code, error = (part.strip().partition("\n")[0] for part in errors[0])
            solution_run.refusals.append(f"{cell}: on the solution, `{code}` raises {error}")
        elif early:
            solution_run.refusals.append(
                f"{cell}: `{early[0].strip()}` shows something, but in an otter doctest only the "
                "last statement may. Give it a cell of its own, or assign its value to a name."
            )
        elif saved in _TRUE and fresh in _FALSE:
            solution_run.refusals.append(
                f"{cell}: this test was saved as True, but is False on the solution. Mend one of "
                "them, or clear the cell's output if False is meant."
            )
        elif re.search(r" at 0x[0-9a-fA-F]+>", fresh):
            solution_run.refusals.append(f"{cell}: {fresh[:80]} holds an address, which changes.")
        elif fresh in _FALSE:
            solution_run.notes.append(f"{cell}: this test expects False. Is that meant?")
        elif saved and saved != fresh and not (saved in _TRUE and fresh in _TRUE):
            change = f"{fresh[:60]!r}, not the saved {saved[:60]!r}"
            solution_run.notes.append(f"{cell}: this test expects the solution's {change}.")
        shows_numpy_type = not errors and re.match(r"np\.(True_|False_|\w+\d\()", fresh)
        # What a NumPy function returns prints the same for every right answer.
        if shows_numpy_type and not statements[-1][0].startswith("np."):
            solution_run.notes.append(
                f"{cell}: this test expects {fresh[:40]}, which a right answer in plain Python "
                "numbers does not show. Wrap its last line in bool(), int() or float()."
            )
        if shown:
            lines = shown.removesuffix("\n").split("\n")
            lines = [line if line.strip() else "<BLANKLINE>" for line in lines]
            solution_run.expected[cell.node.id] = "\n".join(lines)


def _saved_output(cell: SourceCell) -> str:
    parts = (
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in cell.node.get("outputs", ())
    )
    return "".join(parts).strip()
