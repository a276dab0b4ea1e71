"""The checks on what a call prints and on the files that it writes."""

import contextlib
import csv
import hashlib
import io
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..comparing.compare import difference
from ..comparing.differences import Tolerance
from ..records import WRITTEN_FILE, Case, CheckError
from ..student_side.effects import MAX_FILE_BYTES
from ..test_side.direct_session import DirectSession
from ..test_side.failing import CheckFailed, expected_and_got, fail, labelled, with_call
from ..test_side.files import ending_with, on_file, placed, set_aside
from ..test_side.session import Outcome
from ..test_side.step import Step, current_session
from ..values import plain


def output(function: Any, /, *args: Any, inputs: Iterable[object] = (), **kwargs: Any) -> str:
    """What the call prints, given these lines of input, for `expect` to judge."""
    return _printed(Step(function, args, kwargs), inputs)


def same_output_as_solution(
    function: Any, /, *args: Any, inputs: Iterable[object] = (), **kwargs: Any
) -> str:
    """Fail unless the call reads all of `inputs` and prints the solution's lines.

    Prompts, space at the end of a line and blank lines at either end do not count.
    """
    step = Step(function, args, kwargs)
    actual, expected = step.actual_and_expected(lambda: _printed(step, inputs))
    if step.case.trial.recording and not expected:
        step.case.refuse(
            f"the solution's {step.case.call} prints nothing, and so would a blank answer. Choose "
            "a case that prints, or check what it returns with `same_as_solution`."
        )
    if not actual:
        message = "Nothing is printed. Is there a `return` where a `print` should be?"
        step.fail({"value": ""}, message, message)
    _compare_lines(step, actual, expected, "The output")
    return str(actual)


def _printed(step: Step, inputs: Iterable[object]) -> str:
    lines = [str(line) for line in inputs]
    if isinstance(inputs, str) or any("\n" in line for line in lines):
        step.case.refuse('`inputs` takes a list with one item for each line, as in ["3", "4"].')
    outcome = step.run("output", lines)
    if lines:
        step.case.inputs["typed"] = lines
    text, read, excess = ("", 0, "") if outcome.raised else outcome.value
    text = step.result(Outcome(_tidy(text), outcome.raised, outcome.placeholder))
    if excess == "output":
        step.fail({"unmet": excess}, "It prints without end.", "It prints without end.")
    _require_all_read(step.case, lines, read, bool(excess))
    return str(text)


def _require_all_read(case: Case, lines: list[str], read: int, ran_out: bool) -> None:
    if ran_out or read != len(lines):
        general = f"It reads too {'many' if ran_out else 'few'} lines of input."
        amount = "asks for more" if ran_out else f"reads only {read:d}"
        message = f"It is given {len(lines)} line(s) of input, but {amount}."
        fail(case, {"unmet": general}, with_call(case, message), general)


@contextlib.contextmanager
def given_input(*inputs: object) -> Iterator[None]:
    """The calls in a `with` block get these lines from `input()`, and must read them all."""
    session, lines = current_session(), [str(line) for line in inputs]
    case = session.case
    if any(isinstance(line, list | tuple) or "\n" in str(line) for line in inputs):
        case.refuse("`given_input` takes one argument for each line, as in `given_input(3, 4)`.")
    session.call("start input", None, options=(lines,))
    ending: list[Any] = []
    try:
        try:
            with ending_with(lambda: ending.extend(session.call("end input", None).value)):
                yield
        except CheckFailed:
            if not ending[1]:
                raise
        _require_all_read(case, lines, len(lines) - ending[0], ending[1])
    except CheckFailed:
        if not (failure := case.trial.failures[case.name]) or failure.blank:
            raise
        message = f"{failure.message}\n{labelled('Typed:   ', lines)}"
        fail(case, failure.seen, message, failure.general, tolerance=failure.tolerance)


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")


def _compare_lines(step: Step, actual: str, expected: str, what: str) -> None:
    pairs = itertools.zip_longest(io.StringIO(f"{actual}\n"), io.StringIO(f"{expected}\n"))
    for number, (got, wanted) in enumerate(pairs, 1):
        if got != wanted:
            general = f"{what} is not what this case expects."
            if got is None or wanted is None:
                general = f"{what} has too {'few' if wanted else 'many'} lines."
            shown = [
                labelled(label, line[:-1]) if line else f"{label} no line {number}"
                for label, line in (("Expected:", wanted), ("Got:     ", got))
            ]
            message = with_call(step.case, f"{what} differs at line {number}.")
            fail(step.case, {"value": actual}, "\n".join([message, *shown]), general)


@contextlib.contextmanager
def given_file(name: str, content: str | bytes) -> Iterator[str]:
    """Puts this file in the student's folder for a `with` block, and gives its name."""
    data = content.encode() if isinstance(content, str) else content
    session = current_session()
    with placed(session, name, data):
        session.files[name] = data
        try:
            yield name
        finally:
            session.files.pop(name, None)


def written_file(name: str, function: Any = ..., /, *args: Any, **kwargs: Any) -> str:
    """The text of the file that the call, or else the notebook, wrote, for `expect` to judge."""
    return _text(_written(_file_step(name, function, args, kwargs), name))


def same_file_as_solution(
    name: str,
    function: Any = ...,
    /,
    *args: Any,
    rtol: float = Tolerance.rtol,
    atol: float = Tolerance.atol,
    **kwargs: Any,
) -> None:
    """Fail unless the call, or else the notebook, writes the solution's file.

    JSON is compared as values, CSV by cells, other text as printed text is, and the rest by bytes.
    """
    step = _file_step(name, function, args, kwargs)
    actual, expected = step.actual_and_expected(lambda: _content(name, _written(step, name)))
    if step.case.trial.recording and expected == "":
        step.case.refuse(f"the solution leaves {name} empty. Choose a case that writes something.")
    if step.case.trial.recording and step.case.name:
        given = step.session.files.get(name)
        if function is ... and Path(name).is_file() and not isinstance(step.session, DirectSession):
            given = Path(name).read_bytes()
        if given is not None and _content(name, given) == expected:
            step.case.refuse(
                f"{name} is given, and the solution leaves it as it is. Use another name."
            )
    if type(actual) is str and type(expected) is str:
        _compare_lines(step, actual, expected, "The file")
    elif found := difference(actual, expected, tolerance := Tolerance(rtol, atol)):
        text = with_call(step.case, f"{name} is not right. {found.detail or found.general}")
        text += expected_and_got(expected, actual)
        general = "The file is not what this case expects."
        fail(step.case, {"value": actual}, text, general, tolerance=tolerance)


def _file_step(name: str, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step:
    if not isinstance(name, str):
        raise CheckError('A file check takes the name first, as in ("out.csv", save, "out.csv").')
    step = Step(name if function is ... else function, args, kwargs)
    if function is ...:
        step.name = step.case.call = name
    return step


def _written(step: Step, name: str) -> bytes:
    session = step.session
    with contextlib.ExitStack() as stack:
        if step.function is not name:
            if name not in session.files and name not in step.case.own_files:
                _claim(step, name, stack)
            step.result(step.run("call"))
        data = on_file(session, "read file", name)
    if data is None:
        step.fail({"unmet": "no file"}, f"No file {name} is written.", "The file is not written.")
    if len(data) > MAX_FILE_BYTES:
        message = f"The file is larger than {MAX_FILE_BYTES >> 20} MB, the most that is checked."
        step.fail({"unmet": message}, message, message)
    return bytes(data, "latin-1")


def _claim(step: Step, name: str, this_check: contextlib.ExitStack) -> None:
    """Puts a file from before the test out of the way, so that it cannot pass for the call's."""
    session, case = step.session, step.case
    if not case.at_end:
        # Nothing tells when a test that is run by hand ends.
        this_check.enter_context(placed(session, name, None))
        return
    session.note(WRITTEN_FILE, name)
    if case.trial.recording and case.steps > 1:
        # The name was not known at the start, so the file is taken for an earlier call's. The
        # build's next run sets it aside from the start, and must give the same.
        case.at_end.enter_context(ending_with(lambda: on_file(session, "restore file", name, "")))
        case.own_files.add(name)
    else:
        set_aside(session, name)


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _content(name: str, data: bytes) -> Any:
    try:
        text = _tidy(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    with contextlib.suppress(ValueError, csv.Error, RecursionError):
        if name.endswith(".json"):
            return plain.decode(plain.encode(json.loads(text)))
        if name.endswith(".csv") and text:
            rows = itertools.islice(csv.reader(io.StringIO(text)), plain.MAX_ITEMS)
            return [tuple(map(_cell, row)) for row in rows if row]
    return text


def _cell(text: str) -> object:
    for number in int, float:
        with contextlib.suppress(ValueError):
            return number(text)
    return text
