"""Traces lost points to a statement that failed, or to something that this machine lacks."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from autograder.engine.libraries import install_name, top_level
from autograder.engine.protocol import Lack
from autograder.engine.supervisor.cell_runner import Statement
from autograder.engine.supervisor.scoring import QuestionScore
from autograder.model.cell_analysis import analyze
from autograder.model.dataflow import contributors
from autograder.model.results import CaseResult, CellProblem, Hold, QuestionResult
from refcheck.calls.messages import clip

MAX_HOLDS = 10
_ADD_FILE = "Add the file to the bundle or the submission, and grade again."
_JUDGE = "Read the notebook, and override its points or accept them."
# By kind of lack: the cause with its name, the cause without, and the remedy.
_WORDS = {
    "module": (
        "The notebook needs the module {}, which is not installed here.",
        "The notebook needs a module that is not installed here.",
        "Install it, or add it to the bundle if it is a file, and grade again.",
    ),
    "magic": (
        "The notebook uses {}, which is not installed here.",
        "The notebook uses a magic that is not installed here.",
        "Install the library that provides it, and grade again.",
    ),
    "file": (
        "The notebook needs a file that is not here: {}",
        "The notebook needs a file that is not here.",
        _ADD_FILE,
    ),
    "keyboard": ("", "The notebook reads from the keyboard, and nobody types here.", _JUDGE),
    "network": (
        "",
        "The notebook opens a connection, as a download does, which is not allowed here.",
        f"Put what it downloads in the bundle, and grade again. Or: {_JUDGE}",
    ),
    "access": (
        "The notebook does something that cannot be done here: {}",
        "The notebook does something that cannot be done here.",
        _JUDGE,
    ),
    "memory": (
        "",
        "Part of the notebook was left out, for needing more room than we allow.",
        _JUDGE,
    ),
    "time": (
        "",
        "The time ran out in a second run, which the hidden tests needed.",
        "Allow more time, and grade again.",
    ),
}


def failed_statements(
    score: QuestionScore, statements: Sequence[Statement], states: Iterable[int]
) -> list[Statement]:
    """Those that the question depends on. `states` say how many had run when it was tested."""
    failed = {index for index, each in enumerate(statements) if each.failed}
    found: set[int] = set()
    for count in states if failed else ():
        code = [each.code for each in statements[:count]]
        found |= failed.intersection(contributors(score.question.names, code, failed))
    return [statements[index] for index in sorted(found)]


def with_cause(
    result: QuestionResult,
    failed: Sequence[Statement],
    problems: Mapping[int, CellProblem],
    is_given: Callable[[int], bool],
) -> QuestionResult:
    """Names the student's cell that should have defined something that the answer needs."""
    cells = (each.step.cell for each in failed if analyze(each.code).definitions)
    problem = next((problems[n] for n in cells if n in problems and not is_given(n)), None)
    # A `...` that is still to be filled in is no slip.
    if not problem or "ellipsis" in problem.message.lower():
        return result
    cause = f"Cell {problem.cell}, which this answer needs, did not finish. {problem.message}"
    cause += f"\n    {problem.code}" if problem.code else ""
    lost = [case for case in result.cases if not case.passed]
    first = min(lost, key=lambda case: case.hidden)

    def explained(case: CaseResult) -> CaseResult:
        if not (case.passed or result.attempted):
            return replace(case, message=cause)
        return replace(case, message=f"{cause}\n{case.message}") if case is first else case

    return replace(result, cases=tuple(map(explained, result.cases)), attempted=True)


def lacks_of(score: QuestionScore, failed: Iterable[Statement]) -> list[tuple[Lack, bool]]:
    """What these statements or the question's tests lacked, and whether only a hidden test did."""
    lacks = [(each.lack, False) for each in failed if each.lack]
    tests, source = score.question.tests, score.question.test_file.source
    for index in sorted(score.verdicts, key=lambda index: tests[index].hidden):
        lack = score.verdicts[index].lack
        # A test that names a file either expects the answer to write it, or knows it to be absent.
        if not lack or (lack.kind == "file" and lack.name in source):
            continue
        if not tests[index].hidden:
            lacks.append((lack, False))
        elif all(other.kind != lack.kind for other, _ in lacks):
            # Its name could quote a hidden input.
            lacks.append((Lack(lack.kind), True))
    return lacks


def holds(lacks: Mapping[str, Iterable[tuple[Lack, bool]]]) -> tuple[Hold, ...]:
    """`lacks` are by question."""
    questions: dict[tuple[str, str, bool], dict[str, None]] = {}
    for question, each in lacks.items():
        for lack, hidden in each:
            questions.setdefault((*_words(lack), hidden), {})[question] = None
    found = (Hold(tuple(names), *words) for words, names in questions.items())
    return tuple(sorted(found, key=lambda hold: hold.hidden)[:MAX_HOLDS])


def _words(lack: Lack) -> tuple[str, str]:
    named, unnamed, remedy = _WORDS[lack.kind]
    name = " ".join(clip(lack.name, 200).split())
    if lack.kind == "module" and name in ("google", "google.colab"):
        return "The notebook uses Colab's files or functions, which are not here.", _JUDGE
    if lack.kind == "file" and re.match(r"[/~]|\.\.|\w:", name):
        remedy = f"Its path leads outside the notebook's folder, so no file can be added. {_JUDGE}"
    if lack.kind == "module" and " " in name:
        return f"An import fails here: {name}", "Install or upgrade that library, and grade again."
    if lack.kind == "module" and (library := install_name(top_level(name))):
        remedy = f"Install {library}, and grade again."
    return named.format(name) if named and name else unnamed, remedy
