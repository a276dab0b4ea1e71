"""Reads `answers.py` without running it, and puts its functions in the solution's place."""

import ast
import copy
import difflib
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.authoring.compiling import Compiled
from autograder.authoring.sources import BuildError
from autograder.model.cell_analysis import Definition, names_bound, names_read, parse_cell
from autograder.model.course import ANSWERS
from autograder.model.submission import Submission


@dataclass(frozen=True)
class SampleAnswer:
    # Its name in answers.py, and the solution's function that it replaces.
    name: str
    function: str
    question: str
    is_right: bool
    hint: str
    # The definition as a student would write it, after the imports and helpers that it needs.
    source: str
    # The solution with this answer in it.
    submission: Submission
    # The hint holds for every answer with these results, whatever caused them.
    any_cause: bool = False


def read_answers(folder: Path, compiled: Compiled) -> list[SampleAnswer]:
    if not (folder / ANSWERS).is_file():
        return []
    try:
        module = ast.parse((folder / ANSWERS).read_bytes(), ANSWERS)
    except (SyntaxError, ValueError) as error:
        raise BuildError(f"{ANSWERS} is not valid Python: {error}.") from error
    statements = [node for node in module.body if not _imports_us(node)]
    definitions = [node for node in statements if isinstance(node, Definition)]
    decorated = [(node, each) for node in definitions for each in _take_decorators(node, module)]
    targets = _solution_functions(compiled)
    answers: dict[tuple[str, str], SampleAnswer] = {}
    for node, (kind, call) in decorated:
        place = f"{ANSWERS}, line {call.lineno}"
        any_cause = any(
            k.arg == "any_cause" and ast.unparse(k.value) == "True" for k in call.keywords
        )
        call.keywords = [k for k in call.keywords if k.arg != "any_cause"]
        function, hint = _arguments(call, kind, statements, place)
        if function not in targets:
            near = "".join(f" Is it {n}?" for n in difflib.get_close_matches(function, targets, 1))
            raise BuildError(f"{place}: no question's solution defines {function}.{near}")
        index, question, replaced = targets[function]
        if (question, node.name) in answers:
            raise BuildError(f"{place}: {question} already has an answer {node.name}. Rename one.")
        source = _as_written(node, function, statements)
        submission = _substituted(compiled.solution, index, replaced, source)
        answers[question, node.name] = SampleAnswer(
            node.name, function, question, kind == "right", hint, source, submission, any_cause
        )
    return list(answers.values())


def _imports_us(node: ast.stmt) -> bool:
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return is_import and ast.unparse(node).split()[1].split(".")[0] == "autograder"


def _take_decorators(node: Definition, module: ast.Module) -> list[tuple[str, ast.Call]]:
    """Removes our decorators from a definition, and returns them."""
    imports = [each for each in module.body if isinstance(each, ast.ImportFrom)]
    aliases = {alias.asname: alias.name for each in imports for alias in each.names}
    taken = []
    for decorator in list(node.decorator_list):
        name = ast.unparse(getattr(decorator, "func", decorator)).rpartition(".")[2]
        if (kind := aliases.get(name, name)) in ("right", "mistake"):
            if not isinstance(decorator, ast.Call):
                raise BuildError(
                    f'{ANSWERS}, line {decorator.lineno}: write @{kind}("function_name").'
                )
            node.decorator_list.remove(decorator)
            taken.append((kind, decorator))
    return taken


def _arguments(
    call: ast.Call, kind: str, statements: list[ast.stmt], place: str
) -> tuple[str, str]:
    allowed = ["function_name", "hint"] if kind == "mistake" else ["function_name"]
    given = dict(zip(allowed, call.args, strict=False))
    given |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    constants = {
        ast.unparse(node.targets[0]): node.value
        for node in statements
        if isinstance(node, ast.Assign)
    }
    nodes = {key: constants.get(ast.unparse(node), node) for key, node in given.items()}
    texts = {key: getattr(node, "value", None) for key, node in nodes.items()}
    fits = {"function_name"} <= given.keys() <= set(allowed) and len(call.args) <= len(allowed)
    if not fits or not all(isinstance(text, str) for text in texts.values()):
        raise BuildError(
            f"{place}: @{kind} takes {' and '.join(allowed)}, written as plain strings."
        )
    return str(texts["function_name"]), " ".join(str(texts.get("hint", "")).split())


def _solution_functions(compiled: Compiled) -> dict[str, tuple[int, str, ast.stmt]]:
    """For each name that a solution cell defines: the cell's index, question and statement."""
    found: dict[str, tuple[int, str, ast.stmt]] = {}
    for index, origin in enumerate(compiled.origins):
        if origin and origin.block == "solution" and origin.kind == "code":
            tree = parse_cell(compiled.solution.cells[index].source)
            for node in tree.body if tree else ():
                is_lambda = isinstance(getattr(node, "value", None), ast.Lambda)
                if isinstance(node, Definition) or is_lambda:
                    found |= dict.fromkeys(names_bound(node), (index, origin.question, node))
    return found


def _as_written(answer: Definition, function: str, statements: list[ast.stmt]) -> str:
    helpers = [node for node in statements if answer.name not in names_bound(node)]
    needed: list[ast.stmt] = [answer]
    for statement in needed:
        used = {"*", *names_read(statement)}
        needed += [node for node in helpers if node not in needed and used & names_bound(node)]
    module = copy.deepcopy(ast.Module([*sorted(needed[1:], key=lambda n: n.lineno), answer], []))
    # A helper or an import may have the name that the answer is about to take.
    names = {answer.name: function}
    if any(function in names_bound(node) for node in needed[1:]):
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


def _substituted(solution: Submission, index: int, old: ast.stmt, source: str) -> Submission:
    lines = solution.cells[index].source.split("\n")
    start = min(node.lineno for node in [old, *getattr(old, "decorator_list", ())])
    lines[start - 1 : old.end_lineno] = [source]
    return with_cell(solution, index, "\n".join(lines))


def with_cell(submission: Submission, index: int, source: str) -> Submission:
    cells = list(submission.cells)
    cells[index] = replace(cells[index], source=source)
    return replace(submission, cells=tuple(cells))
