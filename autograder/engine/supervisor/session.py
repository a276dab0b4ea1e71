"""The supervisor's requests to one student's process, each charged to a step."""

from typing import TypeVar

from autograder.engine import protocol
from autograder.engine.limits import ProcessStopped
from autograder.engine.process.connection import Connection
from autograder.engine.supervisor.budget import Allowance, TimeBudget
from autograder.engine.supervisor.retry_policy import RunStep
from autograder.model.results import FailureKind

R = TypeVar("R", bound=protocol.Message)
OUR_SECONDS = 60.0


class Session:
    def __init__(self, connection: Connection, budget: TimeBudget) -> None:
        self.connection, self.budget, self.watchdog = connection, budget, connection.watchdog
        self.slowest_seconds, self._notices = 0.0, b""
        self.step: RunStep | None = None
        self.begin_our_work()

    @property
    def seconds(self) -> float:
        return self.connection.seconds

    @property
    def step_seconds(self) -> float:
        return self.seconds - self._started

    def begin(self, step: RunStep, allowance: Allowance, used: float = 0.0) -> None:
        self.step, self.is_our_work = step, False
        self.allowance, self._started = allowance, self.seconds - used

    def begin_our_work(self) -> None:
        """For a request that runs none of the student's code. `step` stays the last that did."""
        self.is_our_work = True
        self.allowance, self._started = self.budget.allowance(OUR_SECONDS), self.seconds

    def tell(self, notice: protocol.Notice) -> None:
        self._notices += protocol.frame(notice)

    def ask(self, request: protocol.Request, expected: type[R]) -> R:
        reply = self.exchange(request)
        if not isinstance(reply, expected):
            raise ProcessStopped(FailureKind.CRASH)
        return reply

    def exchange(self, request: protocol.Request | None) -> protocol.Reply | None:
        """With no request, this waits for the next message."""
        before, (seconds, deadline) = self.seconds, self.allowance
        try:
            sent = self._notices + protocol.frame(request) if request else b""
            self._notices = b""
            data = self.connection.exchange(sent, self._started + seconds, deadline)
        finally:
            self.budget.spend(self.seconds - before)
        self.slowest_seconds = max(self.slowest_seconds, self.step_seconds)
        return protocol.decode_reply(data)
