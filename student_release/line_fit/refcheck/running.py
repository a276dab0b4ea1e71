"""Runs a test on proxies of the student's objects, and names the cause if it fails.

Our engine and otter both run tests through here, so that they judge and explain alike.
"""

import contextlib
import dis
import functools
import inspect
import os
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import CodeType, TracebackType
from typing import Any, NoReturn

from . import records
from .calls.messages import Channel, as_plain, clip
from .calls.portable import instructions
from .calls.sharing import substituted
from .calls.source import is_library, is_refcheck
from .comparing.differences import RETURNED_NONE, WHY_NONE
from .hints.evidence import Output
from .otter_internals import is_grading, wrap_test
from .records import Case, CheckError
from .student_side.host import Host
from .test_side.failing import (
    HIDDEN_FAILURE,
    CheckFailed,
    fail,
    labelled,
    with_all_calls,
    with_call,
)
from .test_side.files import set_aside
from .test_side.operations import operate
from .test_side.proxies import TEST_ERRORS, link_of
from .test_side.session import Session
from .test_side.step import not_attempted, report_error, require_own_errors, using
from .values import plain
from .values.iterators import Items

# What the release holds for a question. Under "stubs", the digests of its blank functions and of
# the question's blank cells; under "names", those that a student may have for other reasons.
Released = Mapping[str, Sequence[str]]
Test = Callable[..., None]


def run_test(test: Test, case: Case, channel: Channel, released: Released) -> None:
    """Raises CheckFailed if the answer fails. Any other error is the test's or the grader's."""
    session = Session(case, channel, operate, released["stubs"])
    missing: dict[str, Any] = {}
    arguments: dict[str, Any] = {}
    with records.running(case), using(session):
        try:
            arguments, missing = session.fetch(_parameters(test))
            for name, value in arguments.items():
                if not callable(value):
                    case.observe(Output(session.inert(value)), name)
            with contextlib.ExitStack() as case.at_end:
                _set_aside_files(session)
                test(**arguments)
            require_own_errors(session)
        except TEST_ERRORS as error:
            if not link_of(error) and _is_graders_fault(error, test, case):
                raise
            try:
                for name, facts in missing.items():
                    _report_missing(case, name, arguments[name] is None, facts, released)
                if type(error) is not CheckFailed or not case.trial.failures[case.name]:
                    _report(session, error, arguments)
            except CheckFailed as failure:
                raise failure.with_traceback(error.__traceback__) from None
            except TEST_ERRORS:
                # Even to describe a value from the student's side can go wrong.
                fail(case, {"unmet": HIDDEN_FAILURE}, HIDDEN_FAILURE, HIDDEN_FAILURE)
            raise
        finally:
            if session.has_aliases:
                _copy_outputs(session)
    if case.trial.recording:
        _require_a_check(test, session, arguments)
    case.trial.failures[case.name] = None


def _set_aside_files(session: Session) -> None:
    """Before the test's first call, which may be the one that writes or appends to them."""
    case, prefix = session.case, f"{records.WRITTEN_FILE} from "
    for entry in case.trial.records.get("results", {}).get(case.name, ()):
        if entry.startswith(prefix):
            set_aside(session, entry.removeprefix(prefix))


@functools.lru_cache(1024)
def _parameters(test: Test) -> tuple[str, ...]:
    return tuple(inspect.signature(test).parameters)


def _copy_outputs(session: Session) -> None:
    """Makes them plain data for hints, since changed arguments may contain themselves."""

    def copy(value: Any) -> Any:
        return plain.decode(as_plain(value))

    outputs = session.case.trial.outputs[session.case.name]
    for key, output in outputs.items():
        arguments = output.arguments and tuple(map(copy, output.arguments))
        outputs[key] = replace(output, value=copy(output.value), arguments=arguments)


def _is_graders_fault(error: BaseException, test: Test, case: Case) -> bool:
    known = case.trial.records
    if case.trial.recording:
        return isinstance(error, CheckError | ImportError | OSError)
    if isinstance(error, CheckError):
        return case.name not in known["cases"] and case.name not in known.get("results", ())
    if isinstance(error, OSError):
        # Any file that is named by a relative path came with the bundle.
        path = str(error.filename)
        return os.path.isabs(path) and path in test.__code__.co_consts
    if not isinstance(error, ImportError):
        return False
    # A library may import another for the sake of a student's value, but the test does not.
    own = [t for t in _entries(error) if not _is_library_frame(t)][-1:]
    return any(_instruction(entry).opname.startswith("IMPORT_") for entry in own)


def _entries(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _is_library_frame(entry: TracebackType) -> bool:
    names = entry.tb_frame.f_globals
    return is_refcheck(names) or is_library(names.get("__name__"))


def _instruction(entry: TracebackType) -> dis.Instruction:
    before = [i for i in dis.get_instructions(entry.tb_frame.f_code) if i.offset <= entry.tb_lasti]
    return before[-1]


def _report_missing(case: Case, name: str, undefined: bool, facts: Any, released: Released) -> None:
    match facts:
        case list(near), list(cells):
            near = [each for each in near if type(each) is str and each not in released["names"]]
            untouched = any(cell in released["stubs"] for cell in cells)
        case _:
            return
    if undefined:
        general = message = f"`{name}` is not defined."
        if near:
            message += f" You defined `{clip(near[0], 80)}`. Should that be `{name}`?"
        elif untouched:
            message += " It is not attempted yet: replace each `...` in its cell."
        else:
            message += " Check its spelling, and that its cell has run without an error."
        blank = untouched and not near
    else:
        blank = untouched or not released["stubs"]
        left = f"`{name}` is still `...`. Replace that, or delete it if your answer is above it."
        general = message = not_attempted(name) if blank else left
    fail(case, {"unmet": "blank" if blank else general}, message, general, blank=blank)


def _report(session: Session, error: BaseException, arguments: dict[str, Any]) -> NoReturn:
    """For an error that came up in the test's own lines."""
    case, link = session.case, link_of(error)
    if session.error and session.error[0] is error:
        report_error(session, session.error[1])
    value, call, _ = session.latest or (..., "", 0)
    last = _instruction(_entries(error)[-1])
    text = type(error).__name__ if link else clip(traceback.format_exception_only(error)[-1])
    text = text.replace(f"'{Items.__name__}'", "'iterator'")
    message, general = f"The test failed on your result. {text}", HIDDEN_FAILURE
    add_calls = with_call
    if value is None and "NoneType" in text:
        message = f"`{call}` is None. {WHY_NONE}"
        general = RETURNED_NONE.general
    elif last.opname == "UNPACK_SEQUENCE":
        names = ", ".join("abcdefgh"[: last.arg])
        message = f"The test needs {last.arg} values here, as `return {names}` would give."
        if call and not link_of(value):
            message += "\n" + labelled("Got:     ", session.inert(value))
        general = "The result has the wrong number of parts."
    else:
        add_calls = with_all_calls
        if plain.Opaque.__name__ in text:
            own = [t.tb_frame.f_locals for t in _entries(error) if not _is_library_frame(t)]
            got = _first_opaque([value, arguments, *map(dict, own)])
            message = f"The test needs data, such as a number, a list or a table, but got {got}."
    fail(case, {"unmet": message}, add_calls(case, message), general)


def _first_opaque(values: list[Any]) -> str:
    found: list[Any] = []
    substituted(values, lambda part: found.append(part) if type(part) is plain.Opaque else None)
    return repr(found[0]) if found else "an object"


def _require_a_check(test: Test, session: Session, arguments: dict[str, Any]) -> None:
    # Classes can be tested by `issubclass` alone.
    is_function = (callable(each) and not isinstance(each, type) for each in arguments.values())
    # After a call that should raise, the solution never reaches `expect(False, ...)`.
    checks = ("assert", "expect") if session.error else ("assert",)
    if session.case.steps == session.bare_calls and not _asserts(test.__code__, checks):
        reason = (
            "checks nothing. Put its result in `refcheck.same_as_solution(...)`, or its condition "
            "in `refcheck.expect(...)`."
        )
    elif not session.requests and all(is_function):
        reason = (
            "uses nothing of the student's. Name their function or variable as its parameter, and "
            "check that."
        )
    else:
        return
    refusal = CheckError(f"{session.case.name} {reason}")
    # The test has returned, so no frame says which it was.
    vars(refusal).update(filename=test.__code__.co_filename, function=test.__name__)
    raise refusal


def _asserts(code: CodeType, checks: tuple[str, ...]) -> bool:
    return any(
        each.opname == "RAISE_VARARGS" or str(each.argval).startswith(checks)
        for each in instructions(code)
    )


def under_otter(names: dict[str, Any], tests: Sequence[str], released: Released) -> None:
    """The last line of a test file calls this, with its globals and its reference checks."""
    for name in tests:
        wrap_test(names[name], lambda test: _for_otter(test, names, released))


def _for_otter(test: Test, names: dict[str, Any], released: Released) -> Test:
    @functools.wraps(test)
    def run(env: dict[str, Any]) -> None:
        try:
            case = records.case_under_otter(names, test.__name__)
            run_test(test, case, Host(env.get, interactive=not is_grading()).answer, released)
        except Exception as error:
            # Otter quotes the line of the first frame after its own, which must be the test's.
            own = [t for t in _entries(error) if t.tb_frame.f_code is test.__code__]
            error.__traceback__ = own[0] if own else _at_first_line(test, error)
            raise

    # Otter gives the notebook's globals to a parameter of this name.
    run.__signature__ = inspect.signature(run, follow_wrapped=False)  # type: ignore[attr-defined]
    return run


def _at_first_line(test: Test, error: Exception) -> TracebackType:
    frame = _entries(error)[0].tb_frame
    return TracebackType(None, frame, 0, test.__code__.co_firstlineno + 1)
