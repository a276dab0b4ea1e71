"""Decorators for an assignment's `answers.py`.

`build` and `audit` read that file without running it, so these only let it be imported too.
"""

from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F")


def right(function_name: str) -> Callable[[F], F]:
    """Marks another way to write `function_name`, which must get full marks."""
    return lambda function: function


def mistake(function_name: str, hint: str = "", *, any_cause: bool = False) -> Callable[[F], F]:
    """Marks a wrong `function_name`. Students whose outputs match its outputs get `hint`."""
    return lambda function: function
