"""Marks the right answers and known mistakes in an assignment's `answers.py`.

`build` and `audit` read that file without running it, so these only let it be imported too.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

F = TypeVar("F")


def right(
    function_name: str, code: object = "", *, name: str = "", question: str = ""
) -> Callable[[F], F]:
    """Another answer that must get full marks.

    Decorate a function, a class or, for `"Class.method"`, a method. For a variable, give `code`.
    """
    return lambda definition: definition


def mistake(
    function_name: str,
    code: object = "",
    hint: str = "",
    *,
    name: str = "",
    question: str = "",
    any_cause: bool = False,
    also_fails: Sequence[str] = (),
) -> Callable[[F], F]:
    """A wrong answer, written as for `right`. Students whose results match its own get `hint`."""
    return lambda definition: definition
