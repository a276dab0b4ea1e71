"""Runs the source afresh: its cells' errors and costs, and its doctests' expected values."""

import json
import re
from dataclasses import dataclass, field, replace

from autograder.authoring.compiling import Compiled
from autograder.authoring.markers import hidden_lines
from autograder.authoring.outline import SourceCell
from autograder.authoring.sources import Refused
from autograder.bundle import Bundle
from autograder.engine.limits import Limits
from autograder.engine.supervisor.engine import Engine
from autograder.engine.supervisor.notebook_run import CellRun
from autograder.results import CellProblem, Trouble
from autograder.submission import Cell

_PROBE = "__import__('autograder.authoring.probe', fromlist=['watch']).watch({!r}, globals())"
_TRUE, _FALSE = ("True", "np.True_"), ("False", "np.False_")


@dataclass
class Rehearsal:
    seconds: list[float]
    peak_memory_mb: int
    # What each doctest must show, by its cell's id.
    expected: dict[str, str] = field(default_factory=dict)
    # Cells that raise, as a lesson's cells may.
    errors: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def rehearse(engine: Engine, compiled: Compiled, limits: Limits) -> Rehearsal:
    bundle, solution = Bundle(compiled.entries), compiled.submission(compiled.solution_notebook)
    origins = compiled.origins(compiled.solution_notebook)
    steps: list[tuple[Cell, SourceCell | str | None]] = []
    probes = _probes(engine, bundle, solution.cells) if compiled.settings.uses_doctests else []
    for index, step in enumerate(zip(solution.cells, origins, strict=True)):
        steps += [step, *((probe, question) for at, question, probe in probes if at == index)]
    run = engine.run(bundle, replace(solution, cells=tuple(cell for cell, _ in steps)), limits)
    rehearsal = Rehearsal([cell.seconds for cell in run.cells], run.peak_memory_mb)
    for (_, origin), cell in zip(steps, run.cells, strict=True):
        if isinstance(origin, str):
            _read_probe(rehearsal, compiled.outline.block("tests", origin), cell)
        elif origin and cell.problem:
            is_tested = bool(compiled.outline.block("tests", origin.question))
            _judge_error(rehearsal, origin, cell.problem, is_tested)
    if rehearsal.refusals:
        raise Refused(*rehearsal.refusals, *rehearsal.errors)
    return rehearsal


def _probes(engine: Engine, bundle: Bundle, cells: tuple[Cell, ...]) -> list[tuple[int, str, Cell]]:
    """A question's doctests count at its last check, or at the end if it has none."""
    probes = []
    for key, question in engine.exam(bundle).questions.items():
        call = re.compile(rf"""(?m)^[^#\n]*\.check\(\s*["']{re.escape(key)}["']""")
        checks = [
            index
            for index, cell in enumerate(cells)
            if not cell.ignored
            and (key in cell.checks or (cell.kind == "code" and call.search(cell.source)))
        ]
        probe = Cell("code", _PROBE.format([test.body for test in question.tests]))
        probes.append((max(checks, default=len(cells) - 1), key, probe))
    return probes


def _judge_error(
    rehearsal: Rehearsal, cell: SourceCell, problem: CellProblem, tested: bool
) -> None:
    if problem.trouble is not Trouble.ERROR:
        advice = " Mend it, or allow more with --timeout." * (problem.trouble is Trouble.TIMEOUT)
        what = problem.message.removesuffix(", so it was left out.")
        rehearsal.refusals.append(f"{cell}: {what}.{advice}")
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
        rehearsal.refusals.append(f"{text} If a solution should, tag it `raises-exception`.")
    else:
        rehearsal.errors.append(text)


def _read_probe(rehearsal: Rehearsal, cells: list[SourceCell], run: CellRun) -> None:
    try:
        found = json.loads(run.text.rstrip().rpartition("\n")[2])
    except ValueError:
        cause = run.problem.message if run.problem else "They show too much text."
        rehearsal.refusals.append(f"{cells[0]}: this question's tests did not finish. {cause}")
        return
    for cell, statements in zip(cells, found, strict=True):
        shown = statements[-1][1] if statements else ""
        saved, fresh = _saved_output(cell), shown.strip()
        errors = [(code, error) for code, _, error in statements if error]
        early = [code for code, output, _ in statements[:-1] if output]
        if errors:
            code, error = (part.strip().partition("\n")[0] for part in errors[0])
            rehearsal.refusals.append(f"{cell}: on the solution, `{code}` raises {error}")
        elif early:
            rehearsal.refusals.append(
                f"{cell}: `{early[0].strip()}` shows something, but in an otter doctest only the "
                "last statement may. Give it a cell of its own, or assign its value to a name."
            )
        elif saved in _TRUE and fresh in _FALSE:
            rehearsal.refusals.append(
                f"{cell}: this test was saved as True, but is False on the solution. Mend one of "
                "them, or clear the cell's output if False is meant."
            )
        elif re.search(r" at 0x[0-9a-fA-F]+>", fresh):
            rehearsal.refusals.append(f"{cell}: {fresh[:80]} holds an address, which changes.")
        elif fresh in _FALSE:
            rehearsal.notes.append(f"{cell}: this test expects False. Is that meant?")
        elif saved and saved != fresh and not (saved in _TRUE and fresh in _TRUE):
            change = f"{fresh[:60]!r}, not the saved {saved[:60]!r}"
            rehearsal.notes.append(f"{cell}: this test expects the solution's {change}.")
        if not errors and re.match(r"np\.(True_|False_|\w+\d\()", fresh):
            # What a NumPy function returns prints the same for every right answer.
            rehearsal.notes += [
                f"{cell}: this test expects {fresh[:40]}, which a right answer in plain Python "
                "numbers does not show. Wrap its last line in bool(), int() or float()."
            ] * (not statements[-1][0].startswith("np."))
        if shown:
            lines = shown.removesuffix("\n").split("\n")
            lines = [line if line.strip() else "<BLANKLINE>" for line in lines]
            rehearsal.expected[cell.node.id] = "\n".join(lines)


def _saved_output(cell: SourceCell) -> str:
    parts = (
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in cell.node.get("outputs", ())
    )
    return "".join(parts).strip()
