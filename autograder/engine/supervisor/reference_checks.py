"""Runs a reference check here, on proxies of what lives in the student's process."""

from collections.abc import Callable

import msgspec
import numpy as np

from autograder.engine import call_protocol
from autograder.engine.limits import ProcessStopped
from autograder.engine.seeding import seed_global_generators
from autograder.engine.supervisor.own_limits import OwnLimits
from autograder.engine.supervisor.scoring import Verdict
from autograder.engine.supervisor.suite import Test, TestSuite
from autograder.model.results import FailureKind
from refcheck import records
from refcheck.calls.messages import Call, CallBack, CallResult, clip
from refcheck.running import run_test
from refcheck.test_side.failing import CheckFailed
from refcheck.test_side.retention import release_large_values

# Sends a request to `kernel.calls`, and returns its reply.
Exchange = Callable[[bytes], bytes]
MAX_MESSAGE = 8000


class _ExchangeFailed(BaseException):
    """Carries an error of the grader's past the test, which would blame it on the answer."""


def run_reference_check(
    test: Test, case: records.Case, suite: TestSuite, seed: int, exchange: Exchange
) -> Verdict:
    assert callable(test.body)
    limits = OwnLimits(suite.bundle.manifest, case.trial.recording)

    def send(request: Call) -> CallResult:
        body = call_protocol.encode(request)
        try:
            reply = exchange(body)
        except Exception as error:
            raise _ExchangeFailed(error) from error
        limits.received(len(reply))
        try:
            return call_protocol.decode_reply(reply)
        except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
            raise ProcessStopped(FailureKind.CRASH) from None

    def ask(request: Call, call_back: CallBack) -> CallResult:
        reply = send(request)
        while reply.callback is not None:
            with limits.on_memory():
                request = call_back(reply)
            reply = send(request)
        return reply

    seed_global_generators(seed)
    try:
        with suite.beside_support_files(test.hidden), np.errstate(all="ignore"), limits.on_time():
            run_test(test.body, case, ask, test.released)
    except CheckFailed:
        failure = case.trial.failures[test.name]
        assert failure
        return Verdict(False, clip(failure.message, MAX_MESSAGE), failure.general, failure.blank)
    except (ImportError, OSError) as error:
        if case.trial.recording and suite.bundle.manifest.held_out and not test.hidden:
            advice = "If it needs a held-out file, make it `# HIDDEN`: students have none."
            raise records.CheckError(f"{error}. {advice}").with_traceback(
                error.__traceback__
            ) from None
        raise
    except _ExchangeFailed as failed:
        raise failed.args[0] from None
    finally:
        release_large_values(case)
    return Verdict(True)
