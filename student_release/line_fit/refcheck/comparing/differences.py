"""How closely two values must agree, and how a difference between them is reported."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..values.forms import Array

WRONG_KIND = "The result is the wrong kind of value."
WHY_NONE = (
    "Is a `return` missing, or does the value come from a call that gives None, such as `print`, "
    "`.sort()` or one with `inplace=True`?"
)


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-6
    atol: float = 1e-9
    # Whether a table's rows must be in order, or the columns that must be. None: not chosen.
    ordered: bool | tuple[Any, ...] | None = None

    def close(self, actual: Any, expected: Any) -> bool:
        with np.errstate(all="ignore"):
            # This settles most right answers in a third of the time. It never holds for infinity.
            if (np.abs(actual - expected * 1.0) < self.slack(expected)).all():
                return True
            return bool(self.each_close(actual, expected).all())

    def each_close(self, actual: Any, expected: Any) -> Array:
        return np.asarray(np.isclose(actual, expected, self.rtol, self.atol, equal_nan=True))

    def slack(self, expected: Any) -> Any:
        return self.atol + self.rtol * np.abs(expected)


@dataclass(frozen=True)
class Difference:
    """`general` holds nothing of either value, so a hidden case may show it.

    Both texts speak of "the result", for which the name of a part can then be put.
    """

    general: str
    detail: str = ""
    # `detail` lists the rows that differ, which say more than the start of each table.
    shows_values: bool = False


RETURNED_NONE = Difference(f"The result is None. {WHY_NONE}")
OUT_OF_ORDER = Difference("The result has the right values in the wrong order.")
WRONG_VALUE = Difference("The result has the wrong value.")
