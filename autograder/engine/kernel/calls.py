"""Does what a reference check asks, on the student's functions and values."""

from collections.abc import Callable
from typing import Any

from autograder.engine.call_protocol import decode_request, encode
from refcheck.calls.messages import Call, CallResult
from refcheck.student_side.host import Host, load_all


class CallServer:
    """`find` gives the value of a student's name. `on_error` gets each error in their code."""

    def __init__(
        self, find: Callable[[str], Any], on_error: Callable[[BaseException], None]
    ) -> None:
        self.find, self.on_error = find, on_error
        self._host = Host(find, on_error, interactive=False)
        # Later, an import of refcheck would get the notebook's copy.
        load_all()

    def answer(self, body: bytes, exchange: Callable[[bytes], bytes]) -> bytes:
        """`exchange` sends an interim reply, and returns the supervisor's next request."""

        def call_back(reply: CallResult) -> Call:
            # The test's function may itself use the student's objects before it returns.
            while (request := decode_request(exchange(encode(reply)))).action not in _ANSWERS:
                reply = self._host.answer(request, call_back)
            return request

        request = decode_request(body)
        if request.action == "fetch":
            # Each test begins so, and has no use for the last one's objects.
            self._host = Host(self.find, self.on_error, interactive=False)
        return encode(self._host.answer(request, call_back))


_ANSWERS = ("return", "raise")
