"""Whether a function is graded at its check, or as the student's definitions leave it at the end.

Only public tests take part, so no choice tells anything about a hidden one.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Set
from dataclasses import dataclass


@dataclass(frozen=True)
class AtCheck:
    """What a question's reference checks met at its last check."""

    # The names that held a value, rather than a function, a class or nothing yet.
    values: frozenset[str] = frozenset()
    # The names that the student had defined, and that held something else by then.
    overwritten: frozenset[str] = frozenset()
    failures: int = 0
    # A public test met a NameError, so what the function needs may come further down.
    lacks_a_name: bool = False


@dataclass(frozen=True)
class SecondTry:
    # The indices of the tests that take a function or class.
    tests: tuple[int, ...]
    # The names that get the student's last definition. The others stay as they were at the check.
    own: tuple[str, ...]
    # The student defined it, or something that it uses, after the check.
    is_redefined: bool

    def counts(self, failed: Set[int], failed_at_check: Set[int]) -> bool:
        """These are public tests. Trading one for another is no reason to leave the check."""
        if len(failed) < len(failed_at_check):
            return True
        return self.is_redefined and failed == failed_at_check


def second_try(
    parameters: Mapping[int, Collection[str]],
    check: AtCheck,
    defined_later: Collection[str],
    uses: Callable[[Iterable[str]], set[str]],
) -> SecondTry | None:
    """`parameters` are the names that each reference check takes, and `uses` what names use."""
    taken = {name for names in parameters.values() for name in names}
    functions = taken - check.values
    own = functions.intersection(defined_later)
    is_redefined = bool(own or (defined_later and uses(functions).intersection(defined_later)))
    if check.failures:
        own |= taken.intersection([*check.overwritten, *defined_later])
    if not (is_redefined or own or (check.lacks_a_name and functions)):
        return None
    tests = (index for index, names in parameters.items() if (functions | own).intersection(names))
    return SecondTry(tuple(tests), tuple(sorted(own)), is_redefined)
