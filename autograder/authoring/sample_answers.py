"""Reads `answers.py` without running it, and puts each answer in the solution's place."""

import ast
import builtins
import copy
import difflib
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.answer_marks import Mark, take_marks
from autograder.authoring.compiling import Compiled
from autograder.authoring.solution_edits import (
    Edit,
    Statement,
    assigning,
    before,
    edited,
    replacing,
    solution_statements,
)
from autograder.authoring.sources import BuildError
from autograder.model.cell_analysis import Definition, analyze_cells, names_bound, names_read
from autograder.model.course import ANSWERS
from autograder.model.submission import Submission


@dataclass(frozen=True)
class SampleAnswer:
    # Its name in answers.py, and the function, class, method or variable that it replaces.
    name: str
    target: str
    question: str
    is_right: bool
    hint: str
    # The hint holds for every answer with these results, whatever caused them.
    any_cause: bool
    # The other questions in which the author expects it to cost points.
    also_fails: tuple[str, ...]
    # Where answers.py marks it.
    line: int
    edits: tuple[Edit, ...]
    # The solution with those edits.
    submission: Submission

    @property
    def source(self) -> str:
        """The code as a student would write it, after the imports and helpers that it needs."""
        return "\n".join(textwrap.dedent(edit.text) for edit in self.edits if edit.text)


def read_answers(folder: Path, compiled: Compiled) -> list[SampleAnswer]:
    if not (folder / ANSWERS).is_file():
        return []
    try:
        module = ast.parse((folder / ANSWERS).read_bytes(), ANSWERS)
    except (SyntaxError, ValueError) as error:
        raise BuildError(f"{ANSWERS} is not valid Python: {error}.") from error
    solution = compiled.solution
    statements = list(solution_statements(solution, compiled.origins))
    answers: dict[tuple[str, str], SampleAnswer] = {}
    counts: Counter[str] = Counter()
    for mark in take_marks(module):
        for question in filter(None, [mark.question, *mark.also_fails]):
            if question not in compiled.outline.questions:
                raise mark.error(f"no question is named {question}.")
        within = [each for each in statements if mark.question in ("", each.question)]
        any_cause = mark.any_cause
        if isinstance(mark.answer, str):
            counts[mark.target] += 1
            name = mark.name or f"{mark.target}_{counts[mark.target]}"
            question, edits = _place_variable(mark, mark.answer, within, module.body, solution)
            # A plain value, such as a choice, is all that there is to the mistake.
            any_cause |= _is_literal(mark.answer)
        else:
            name = mark.answer.name
            question, edits = _place_definition(mark, mark.answer, within, module.body)
        if (question, name) in answers:
            raise mark.error(f"{question} already has an answer {name}. Rename one.")
        answers[question, name] = SampleAnswer(
            *(name, mark.target, question, mark.is_right, mark.hint, any_cause, mark.also_fails),
            mark.line,
            tuple(edits),
            edited(solution, edits),
        )
    return list(answers.values())


def _is_literal(code: str) -> bool:
    try:
        ast.literal_eval(code.strip())
    except (ValueError, TypeError, SyntaxError):
        return False
    return True


def _unknown(mark: Mark, known: list[str], advice: str = "") -> BuildError:
    near = "".join(f" Is it {name}?" for name in difflib.get_close_matches(mark.target, known, 1))
    return mark.error(f"no question's solution defines {mark.target}.{advice or near}")


def _place_definition(
    mark: Mark, answer: Definition, solution: list[Statement], statements: list[ast.stmt]
) -> tuple[str, list[Edit]]:
    """If several questions define the name, the last one counts."""
    found: dict[str, tuple[Statement, ast.stmt]] = {}
    for each in (each for each in solution if each.is_definition):
        found |= dict.fromkeys(names_bound(each.node), (each, each.node))
        if isinstance(each.node, ast.ClassDef):
            methods = (node for node in each.node.body if isinstance(node, Definition))
            # Backwards, so that a property's name stands for its getter.
            found |= {f"{each.node.name}.{m.name}": (each, m) for m in reversed(list(methods))}
    if mark.target not in found:
        is_variable = any(mark.target in each.variables for each in solution)
        advice = " It is a variable, so give its code as a second argument, without the @."
        raise _unknown(mark, list(found), advice if is_variable else "")
    owner, old = found[mark.target]
    if old is owner.node:
        source = _as_written(answer, mark.target, statements)
        return owner.question, [replacing(owner.cell, old, source)]
    assert isinstance(old, Definition)
    method = copy.copy(answer)
    method.name, method.decorator_list = old.name, answer.decorator_list or old.decorator_list
    helpers = _helpers(names_read(answer), mark.target.partition(".")[0], statements)
    return owner.question, [
        before(owner.cell, owner.node, ast.unparse(ast.Module(helpers, []))),
        replacing(owner.cell, old, ast.unparse(method)),
    ]


def _place_variable(
    mark: Mark, code: str, within: list[Statement], statements: list[ast.stmt], solution: Submission
) -> tuple[str, list[Edit]]:
    variable = mark.target
    written = [each for each in within if each.is_hidden]
    makers = [each for each in written if variable in names_bound(each.node) & each.variables]
    makers = makers or [each for each in written if variable in each.variables]
    questions = list(dict.fromkeys(each.question for each in makers))
    if not questions:
        is_definition = any(s.is_definition and variable in names_bound(s.node) for s in within)
        advice = " It is a function or a class, so put an @ before the call, above a definition."
        known = [name for each in written for name in each.variables]
        raise _unknown(mark, known, advice if is_definition else "")
    if len(questions) > 1:
        raise mark.error(
            f"{' and '.join(questions)} each assign {variable}. Say which you mean, as in "
            f'question="{questions[0]}".'
        )
    as_text = f" If you mean that text itself, write {repr(code)!r}."
    try:
        body = ast.parse(textwrap.dedent(code).strip()).body
    except (SyntaxError, ValueError) as error:
        raise mark.error(f"the code for {variable} is not valid Python.{as_text}") from error
    if len(body) == 1 and isinstance(body[0], ast.Expr):
        body = ast.parse(f"{variable} = ({ast.unparse(body[0])})").body
    if not any(variable in Statement(0, "", node, True).variables for node in body):
        raise mark.error(f"the code should be one expression, or assign {variable}.")
    used = set().union(*map(names_read, body)).difference(*map(names_bound, body))
    helpers = _helpers(used, variable, statements)
    given = {name for cell in analyze_cells(solution.cells) for name in cell.definitions}
    given = given.union(dir(builtins), *map(names_bound, helpers))
    if "*" not in given and (missing := sorted(used - given)):
        advice = as_text if code.strip().isidentifier() else ""
        raise mark.error(f"neither the notebook nor this file defines {missing[0]}.{advice}")
    source = ast.unparse(ast.Module([*helpers, *body], []))
    own = [each for each in within if each.question == questions[0]]
    return questions[0], assigning(variable, source, own, solution)


def _helpers(used: set[str], own_name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """The file's statements that these names need, directly or not, in the file's order."""
    candidates = [node for node in statements if own_name not in names_bound(node)]
    needed: list[ast.stmt] = []
    used = {"*", *used}
    while more := [n for n in candidates if n not in needed and used & names_bound(n)]:
        needed += more
        used = used.union(*map(names_read, more))
    return sorted(needed, key=lambda node: node.lineno)


def _as_written(answer: Definition, function: str, statements: list[ast.stmt]) -> str:
    helpers = _helpers(names_read(answer), answer.name, statements)
    needed = [*helpers, answer]
    module = copy.deepcopy(ast.Module(needed, []))
    # A helper or an import may have the name that the answer is about to take.
    names = {answer.name: function}
    if any(function in names_bound(node) for node in helpers):
        names[function] = f"_{function}"
    elif answer.name != function and any(function in names_read(node) for node in needed):
        raise BuildError(
            f"{ANSWERS}, line {answer.lineno}: {answer.name} uses {function}, which it replaces. "
            "Write it out in full."
        )
    for node in module.body:
        if isinstance(node, Definition):
            node.name = names.get(node.name, node.name)
    for part in ast.walk(module):
        if isinstance(part, ast.Name):
            part.id = names.get(part.id, part.id)
        elif isinstance(part, ast.alias):
            part.asname = names.get(part.asname or part.name, part.asname)
    return ast.unparse(module)
