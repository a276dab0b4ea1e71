"""What a public test has done with the student's code, to show with a failure."""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

MAX_KEPT = 40


class Place(NamedTuple):
    """In the test's code: a line, and the offset of an instruction."""

    line: int = 0
    offset: int = 0

    def continues(self, earlier: "Place") -> bool:
        """Whether it is further along the same line, as the next turn of a loop is not."""
        return self.line == earlier.line and self.offset > earlier.offset


@dataclass
class Use:
    """A call or an operation, as the test wrote it."""

    text: str
    # The values of the names in it.
    inputs: dict[str, Any]
    place: Place
    # The handles of the student's objects that it used or gave.
    objects: set[int]
    # The link to the object that it gave, unless the test already had a name for that.
    made: Any = None
    only_reads: bool = False


class History:
    def __init__(self) -> None:
        self.uses: deque[Use] = deque()
        # The objects of the uses that are no longer kept; None while all are.
        self.forgotten: set[int] | None = None

    def add(self, use: Use) -> None:
        while self.uses and _is_part(self.uses[-1], use):
            part = self.uses.pop()
            use.inputs.update(part.inputs)
            use.objects |= part.objects
            use.only_reads &= part.only_reads
        self.uses.append(use)
        if len(self.uses) > MAX_KEPT:
            self.forgotten = self.forgotten or set()
            self.forgotten |= self.uses.popleft().objects

    def leading_to_last(self) -> tuple[list[Use], bool]:
        """The earlier uses of the last one's objects, and whether there were more."""
        *earlier, last = self.uses
        objects, found = set(last.objects), []
        for use in reversed(earlier):
            if use.objects & objects:
                objects |= use.objects
                if not use.only_reads:
                    found.append(use)
        return found[::-1], not objects.isdisjoint(self.forgotten or ())


def _is_part(part: Use, whole: Use) -> bool:
    """As `Model()` is of `Model().fit(X)`."""
    return (
        part.text in whole.text
        and part.text != whole.text
        and (whole.place.continues(part.place) or (part.only_reads and not whole.only_reads))
        and all(whole.inputs.get(name, value) is value for name, value in part.inputs.items())
    )
