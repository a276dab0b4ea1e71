"""Runs a reference check here, on stand-ins for what lives in the student's process."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import numpy as np

import refcheck
from autograder.engine import call_protocol
from autograder.engine.limits import ProcessStopped
from autograder.engine.protocol import Message
from autograder.engine.seeding import seed_global_generators
from autograder.engine.supervisor.scoring import Verdict
from autograder.engine.supervisor.suite import Test, TestSuite
from autograder.model.results import FailureKind
from refcheck import plain, records
from refcheck.calling import CallResult, Remote, clip
from refcheck.evidence import Output
from refcheck.failing import HIDDEN_FAILURE

R = TypeVar("R", bound=Message)
# Sends a request to `kernel.calls`, and returns its reply.
Exchange = Callable[[bytes], bytes]
MAX_MESSAGE = 8000


class _RemoteFunction(Remote):
    """What a reference check gets for a student's function. Calls go to the student's process."""

    def __init__(self, name: str, exchange: Exchange) -> None:
        self.__name__, self._exchange = name, exchange

    def call(self, arguments: Any, draws: bool) -> CallResult:
        request = call_protocol.Call(self.__name__, arguments, draws)
        return _ask(self._exchange, request, call_protocol.Called).result

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return refcheck.call(self, *args, **kwargs)


def run_reference_check(
    test: Test, case: records.Case, suite: TestSuite, seed: int, exchange: Exchange
) -> Verdict:
    assert callable(test.body)
    seed_global_generators(seed)
    try:
        arguments = {name: _argument(name, exchange) for name in test.parameters}
        for name, value in arguments.items():
            if not callable(value):
                case.observe(Output(value), name)
        with records.running(case), suite.beside_support_files(), np.errstate(all="ignore"):
            test.body(**arguments)
    except (records.CheckError, ImportError, OSError):
        raise
    except Exception as error:
        failure = case.trial.failures[test.name]
        if failure and isinstance(error, refcheck.CheckFailed):
            message = clip(failure.message, MAX_MESSAGE)
            return Verdict(False, message, failure.general, failure.blank)
        message = clip(f"The test failed on your result. {type(error).__name__}: {error}")
        return Verdict(False, message, HIDDEN_FAILURE)
    case.trial.failures[test.name] = None
    return Verdict(True)


def _argument(name: str, exchange: Exchange) -> Any:
    found = _ask(exchange, call_protocol.GetValue(name), call_protocol.GotValue)
    return _RemoteFunction(name, exchange) if found.is_callable else plain.decode(found.value)


def _ask(exchange: Exchange, request: Message, expected: type[R]) -> R:
    reply = exchange(call_protocol.encode(request))
    try:
        return msgspec.msgpack.decode(reply, type=expected)
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
        raise ProcessStopped(FailureKind.CRASH) from None
