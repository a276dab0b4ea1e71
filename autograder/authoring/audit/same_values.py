"""Finds the mutants that leave a question's variables as they are, which no test could catch."""

import ast
from dataclasses import replace

from autograder.authoring.build.pipeline import Assignment
from autograder.authoring.solution_edits import names_loaded, solution_statements
from autograder.engine.limits import Limits
from autograder.engine.supervisor.engine import Engine
from autograder.model.bundle import Bundle
from autograder.model.cell_analysis import names_bound, parse_cell
from autograder.model.submission import Cell, Submission

_PRINT = """
from refcheck.hints.summary import summarise as _summarise
_summary = _summarise([globals()[name] for name in {!r}])
print(_summary.digest if _summary.is_whole else "")
"""


def value_probe(assignment: Assignment, question: str) -> tuple[int, str] | None:
    """Code that prints a digest of the question's variables, and how many cells run before it.

    Those that `same_as_solution` takes whole, at its usual tolerance, need no second comparison.
    """
    statements = solution_statements(assignment.solution, assignment.origins)
    own = [each for each in statements if each.question == question and each.is_hidden]
    tests = [parse_cell(cell.text) for cell in assignment.outline.block("tests", question)]
    nodes = [node for tree in tests if tree for node in ast.walk(tree)]
    tested = {name for tree in tests if tree for name in names_loaded(tree)}
    variables = {name for each in own for name in each.variables} & tested
    functions = {name for each in own if each.is_definition for name in names_bound(each.node)}
    # A function may use a variable on inputs that no test tries.
    if not variables or functions & tested:
        return None
    compared = {
        ast.unparse(node.args[0])
        for node in nodes
        if isinstance(node, ast.Call) and len(node.args) == 1
        if ast.unparse(node.func).endswith("same_as_solution")
        if all(keyword.arg == "ordered" for keyword in node.keywords)
    }
    return own[-1].cell + 1, _PRINT.format(sorted(variables - compared))


def has_same_values(
    engine: Engine,
    bundle: Bundle,
    submissions: tuple[Submission, Submission],
    probe: tuple[int, str],
    limits: Limits,
) -> bool:
    count, code = probe
    digests = set()
    for each in submissions:
        probed = replace(each, cells=(*each.cells[:count], Cell("code", code)))
        digests.add(engine.run(bundle, probed, limits).cells[-1].text.strip())
    return len(digests) == 1 and "" not in digests
