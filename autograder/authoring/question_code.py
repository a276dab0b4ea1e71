"""Tells from a question's code which runs of it can be left out. In doubt, none can."""

import ast
import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from autograder.authoring.outline import Outline
from autograder.engine.libraries import top_level
from autograder.engine.supervisor.schedule import Schedule
from autograder.engine.supervisor.suite import TestSuite
from autograder.model.cell_analysis import Definition, analyze, names_bound, parse_cell
from autograder.model.submission import Submission

# Other modules, the course's own included, may do anything.
_KNOWN_MODULES = {
    *("cmath", "collections", "functools", "itertools", "math", "re", "statistics", "string"),
    *("matplotlib", "numpy", "otter", "pandas", "random", "refcheck"),
}
_OPAQUE = re.compile(r"eval|exec|[gs]etattr|globals|vars|get_ipython|__(import|dict|builtins)__")
# The ways in which those modules and the builtins reach chance, the clock and addresses.
_VARYING = re.compile(
    r"\w*rand\w*|samples?|bootstrap\w*|(utc)?now|today|empty\w*|id|hash|repr|open"
)
# And those in which they leave something behind: files and settings.
_LASTING = re.compile(
    r"open|\w*save\w*|dump|tofile|to_(?!numpy|list|frame|dict|numeric|datetime)\w+|\w*Writer|"
    r"\w*options?|seterr|rc\w*|style|use|given_file"
)
_OPAQUE_LINE = re.compile(r"^\s*(\w+\s*=\s*)?(!|%(?!matplotlib))", re.MULTILINE)


@dataclass(frozen=True)
class _Statement:
    code: str
    binds: frozenset[str]
    # Every name, attribute, module and string in it.
    words: frozenset[str]
    is_definition: bool = False
    is_import: bool = False
    is_opaque: bool = False
    # The words in targets such as `a.b = 1`.
    assigns_into: frozenset[str] = frozenset()


class QuestionCode:
    """The code that decides each question's grade in one notebook."""

    def __init__(self, suite: TestSuite, outline: Outline, submission: Submission) -> None:
        schedule = Schedule(submission.cells, suite.given, suite.watched)
        checked = {
            name for cell in schedule.cells.values() for name in analyze(cell.source).checks
        }.union(*(cell.checks for cell in schedule.cells.values()))
        # A question without a check is graded after the last cell.
        last = schedule.last_deciding_cell if checked >= suite.questions.keys() else None
        cells = (cell for n, cell in schedule.cells.items() if last is None or n <= last)
        # A check names its question, which is no use of a function of that name.
        sources = (cell.source for cell in cells if not analyze(cell.source).is_only_a_check)
        self._notebook = [each for source in sources for each in _statements(source)]
        self._tests = {
            name: [each for cell in outline.block("tests", name) for each in _statements(cell.text)]
            for name in suite.questions
        }

    def may_vary(self, question: str) -> bool:
        """Whether grading this question alone may give another result the next time."""
        always_run = [each for each in self._notebook if not each.is_definition]
        return _mentions(_VARYING, self._with_what_they_use([*always_run, *self._tests[question]]))

    def varying(self) -> set[str]:
        """The questions whose grades may differ the next time that all are graded."""
        by_chance = filter(self.may_vary, self._tests)
        return {name for question in by_chance for name in self.affected_by(self, question)}

    def affected_by(self, changed: "QuestionCode", question: str) -> list[str]:
        """The questions whose grades may differ when this one has another answer."""
        own = changed._with_what_they_use(self._tests[question])
        new = [each for each in changed._notebook if each not in self._notebook]
        modules = {name for each in changed._notebook if each.is_import for name in each.binds}
        alters_a_module = any(each.assigns_into & modules for each in own)
        if alters_a_module or _mentions(_LASTING, [*own, *new]) or not all(map(_only_defines, new)):
            return list(self._tests)
        touched = {each for each in (*own, *new) if not each.is_import}

        def stands_apart(other: str) -> bool:
            used = changed._with_what_they_use(self._tests[other]) - {*self._tests[other]}
            return (
                used == self._with_what_they_use(self._tests[other]) - {*self._tests[other]}
                and all(map(_only_defines, used))
                and touched.isdisjoint(used)
                and not any(each.is_opaque for each in (*used, *self._tests[other]))
            )

        return [name for name in self._tests if name == question or not stands_apart(name)]

    def _with_what_they_use(self, statements: list[_Statement]) -> set[_Statement]:
        found = set(waiting := list(statements))
        for statement in waiting:
            used = {each for each in self._notebook if each.binds & statement.words} - found
            waiting += used
            found |= used
        return found


def _only_defines(statement: _Statement) -> bool:
    return statement.is_definition or statement.is_import


def _mentions(words: re.Pattern[str], statements: Iterable[_Statement]) -> bool:
    return any(each.is_opaque or any(map(words.fullmatch, each.words)) for each in statements)


@functools.lru_cache(maxsize=1024)
def _statements(source: str) -> tuple[_Statement, ...]:
    tree = parse_cell(source)
    if not tree or _OPAQUE_LINE.search(source):
        return (
            _Statement(source, frozenset(analyze(source).definitions), frozenset(), is_opaque=True),
        )
    return tuple(map(_statement, tree.body))


def _statement(node: ast.stmt) -> _Statement:
    code, words = ast.unparse(node), frozenset(_words(node))
    is_opaque = (
        any(top_level(name) not in _KNOWN_MODULES for name in analyze(code).imports)
        or any(map(_OPAQUE.fullmatch, words))
        or any(isinstance(part, ast.Global) for part in ast.walk(node))
        or "import *" in code
    )
    # A decorator or a default's call runs at once, like any other statement.
    is_definition = isinstance(node, Definition) and not any(
        isinstance(part, ast.Call) or (isinstance(part, Definition) and part.decorator_list)
        for part in _run_at_once(node)
    )
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    binds = frozenset(names_bound(node))
    parts = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
    into = frozenset(w for part in parts if isinstance(part.ctx, ast.Store) for w in _words(part))
    return _Statement(code, binds, words, is_definition, is_import, is_opaque, into)


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in [node.args] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node):
        yield from _run_at_once(child)


def _words(node: ast.AST) -> Iterator[str]:
    match node:
        # With a seed of its own, a generator gives the same numbers on every run.
        case ast.Call(
            ast.Attribute(ast.Attribute(_, "random"), "default_rng"), [ast.Constant(int())]
        ):
            return
        case ast.Name(word) | ast.Attribute(attr=word) | ast.Constant(str(word)):
            yield word
        case ast.alias(word) | ast.ImportFrom(str(word)):
            yield from word.split(".")
    for child in ast.iter_child_nodes(node):
        yield from _words(child)
