"""Does what a reference check asks, on the student's functions and values."""

from collections.abc import Callable
from typing import Any

from autograder.engine import call_protocol
from refcheck.calling import as_plain, call_function


class CallServer:
    """`find` gives the value of a student's name. `on_error` gets each error in their code."""

    def __init__(
        self, find: Callable[[str], Any], on_error: Callable[[BaseException], None]
    ) -> None:
        self.find, self.on_error = find, on_error

    def answer(self, body: bytes, exchange: Callable[[bytes], bytes]) -> bytes:
        """`exchange` sends an interim reply, and returns the supervisor's next request."""
        request = call_protocol.decode_request(body)
        value = self.find(request.name)
        if isinstance(request, call_protocol.Call):
            result = call_function(value, request.arguments, request.draws, self.on_error)
            return call_protocol.encode(call_protocol.Called(result))
        found = call_protocol.GotValue(
            callable(value), None if callable(value) else as_plain(value)
        )
        return call_protocol.encode(found)
