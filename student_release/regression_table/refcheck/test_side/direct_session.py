"""The session of a test that holds the objects themselves, as one that is run by hand does."""

from typing import Any

from ..calls.messages import CallResult
from ..calls.sharing import StandIn, is_by_reference
from ..records import Case
from ..student_side.host import Host
from .session import Session


class DirectSession(Session):
    def __init__(self, case: Case) -> None:
        self._host = Host(lambda name: None)
        super().__init__(case, self._host.answer, lambda *unused: None)
        if self._results is None:
            self._results = []

    def allows(self, kind: str, key: str) -> bool:
        return kind == "an object" or super().allows(kind, key)

    def _is_by_reference(self, value: Any) -> bool:
        return is_by_reference(value)

    def _add_classes(self, reply: CallResult) -> None:
        pass

    def _reference(self, thing: Any) -> StandIn:
        self._host.objects[id(thing)] = thing
        return StandIn("object", id(thing))

    def _resolve(self, description: Any) -> Any:
        if description[0] == "object":
            return self._host.objects[description[1]]
        return super()._resolve(description)
