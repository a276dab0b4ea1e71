"""Lets a test describe a random result, whose numbers differ from run to run."""

from typing import Any

from ..comparing.differences import Tolerance
from ..hints.evidence import Output
from ..records import current_case
from ..values import plain


def measure(value: Any, rtol: float = Tolerance.rtol, atol: float = Tolerance.atol) -> None:
    """Never fails. A known mistake is recognised by `value`, within this tolerance."""
    case = current_case()
    case.steps += 1
    case.observe(Output(plain.decode(plain.encode(value)), (), Tolerance(rtol, atol)))
