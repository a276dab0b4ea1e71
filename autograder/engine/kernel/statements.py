"""Decides, statement by statement, whether a cell goes on."""

import ast
import sys
from collections.abc import Callable, Collection

from autograder.engine.kernel.definitions import is_note
from autograder.engine.protocol import Lack
from autograder.model.cell_analysis import analyze, first_line


class CellProgress:
    """A statement that was stopped in an earlier run, or that lacks something here, is left out.

    So is one that then fails for want of a name that it would have bound. Any other error ends the
    cell. `unbound` holds those names, and lasts from cell to cell.
    """

    def __init__(
        self,
        left_out: Collection[str],
        unbound: set[str],
        announce: Callable[[str, int, str, bool], None],
    ) -> None:
        self._left_out, self._unbound, self._announce = left_out, unbound, announce
        self.error: BaseException | None = None
        self.failed: dict[str, Lack | None] = {}

    def begin(self, place: str, statement: ast.stmt, code: str) -> bool:
        """Whether to run this statement."""
        self._announce(place, first_line(statement), code, _is_instant(statement))
        if place in self._left_out:
            self._leave_out(place, code, None)
        return place not in self._left_out

    def goes_on_after(self, place: str, code: str, error: BaseException, lack: Lack | None) -> bool:
        follows = isinstance(error, NameError) and bool({error.name, "*"} & self._unbound)
        if lack or follows:
            self.error = self.error or error
            self._leave_out(place, code, lack)
            return True
        self.error, self.failed[place] = error, None
        return False

    def _leave_out(self, place: str, code: str, lack: Lack | None) -> None:
        self.failed[place] = lack
        self._unbound |= analyze(code).definitions.keys()
        if code.lstrip().startswith("%run"):
            self._unbound.add("*")


def _is_instant(statement: ast.stmt) -> bool:
    """A plain `def`, an import of what is loaded, or a check, which the supervisor hears of."""
    match statement:
        # `Definitions` puts the student's own inside an `if`.
        case ast.If(ast.Constant(True), [ast.FunctionDef() as function, ast.Expr(call)]):
            return is_note(call) and _is_instant(function)
        case ast.FunctionDef(args=arguments, decorator_list=[], returns=None):
            return not any(isinstance(node, ast.Call) for node in ast.walk(arguments))
        case ast.Import(names):
            return all(alias.name in sys.modules for alias in names)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("grader"), "check"), [ast.Constant()], [])):
            return True
    return False
