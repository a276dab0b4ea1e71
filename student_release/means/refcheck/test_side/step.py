"""One use of a student's answer by a test: a call, or a variable."""

import builtins
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np

from ..calls.messages import Raised, as_plain, clip
from ..calls.sharing import overwrite
from ..comparing.compare import difference
from ..comparing.differences import Tolerance
from ..hints.evidence import Output
from ..records import current_case
from ..values import plain
from ..values.showing import show
from .direct_session import DirectSession
from .failing import fail, with_call
from .proxies import link_of
from .session import Outcome, Session
from .wording import Result, Wording

OTHER_INPUT = (
    "A large input of this test is not what it was when the test was recorded. Has a data file or "
    "an earlier answer changed it?"
)
_REPLACE = "Replace it, or delete it."
_session: ContextVar[Session | None] = ContextVar("session", default=None)


@contextmanager
def using(session: Session) -> Iterator[None]:
    token = _session.set(session)
    try:
        yield
    finally:
        _session.reset(token)


def current_session() -> Session:
    return _session.get() or DirectSession(current_case())


class Step:
    """One call of the student's function, or one look at their variable."""

    def __init__(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.session, self.function = current_session(), function
        self.case = self.session.case
        self.case.steps += 1
        self.is_variable = not (callable(function) or args or kwargs)
        self._wording = Wording(self.session.latest)
        self._written = self._wording.name(function)
        self.name = self.name_of(function)
        self.key = f"{link.key if (link := link_of(function)) else ''}()"
        self._given = dict(enumerate(args)) | kwargs
        self._use(args, kwargs)

    def name_of(self, value: Any) -> str:
        """A hidden case gives only plain names, as `make(3).run` would show its arguments."""
        name = self._wording.name(value)
        is_secret = self.case.hidden and not self.case.trial.recording and not name.isidentifier()
        return "the answer" if is_secret else name

    def _use(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = args, kwargs
        shown, self.case.inputs = self._wording.arguments(self._given, args, kwargs)
        self.case.call = self._written if self.is_variable else f"{self._written}({shown})"

    def actual_and_expected(self, observe: Callable[[], Any]) -> tuple[Any, Any]:
        """Uses the recorded inputs, since random generators may change with NumPy's version."""
        case = self.case
        if not case.trial.recording:
            record = case.next_record()
            with self._recorded_arguments(record):
                return observe(), plain.decode(record["expected"])
        record = self._record_arguments()
        value = observe()
        try:
            record["expected"] = plain.encode(value, exact=True)
        except plain.NotPlain as error:
            self.case.refuse(
                f"the solution's {self.name} gave {show(value)}, which is not plain data. "
                "Compare its attributes, or what its methods return.",
                error,
            )
        case.trial.records["cases"].setdefault(case.name, []).append(record)
        return value, value

    def _record_arguments(self) -> dict[str, Any]:
        """One that holds an object or a function is `live`: the test supplies it each time."""
        live = [key for key, value in self._given.items() if self.session.holds_objects(value)]
        data = {key: None if key in live else value for key, value in self._given.items()}
        with self._refusing_arguments():
            record = {"arguments": plain.encode(_split(data), exact=True)}
        return record | {"live": live} if live else record

    @contextmanager
    def _recorded_arguments(self, record: dict[str, Any]) -> Iterator[None]:
        args, kwargs = plain.decode(record["arguments"])
        recorded, copies = dict(enumerate(args)) | kwargs, {}
        for key, own in self._given.items():
            if key in record.get("sketched", ()):
                if difference(own, recorded[key], Tolerance()):
                    self.stop(OTHER_INPUT, general=OTHER_INPUT)
                recorded[key] = own
            elif key in record.get("live", ()) or _is_same_array(own, recorded.get(key)):
                recorded[key] = own
            elif key in recorded and self.session.shares(own):
                before = as_plain(recorded[key])
                if not self.session.refers_to_objects(own) and as_plain(own) == before:
                    recorded[key] = own
                else:
                    copies[key] = before
        self._use(*_split(recorded))
        yield
        for key, before in copies.items():
            if as_plain(recorded[key]) != before and not isinstance(self._given[key], tuple):
                overwrite(self._given[key], recorded[key])

    @contextmanager
    def _refusing_arguments(self) -> Iterator[None]:
        try:
            yield
        except plain.NotPlain as error:
            if not self.case.trial.recording:
                raise
            self.case.refuse(
                f"the arguments of {self.name} must be data, functions, random generators or the "
                f"student's own objects, not {error}. Make a library's object on their side, as "
                "with `refcheck.call(Ridge, alpha=2)`.",
                error,
            )

    def run(self, action: str, *options: Any, live: bool = False) -> Outcome:
        """Does one of the host's actions. With `live`, the value need not be a copy."""
        function, session = self.function, self.session
        if function is None and isinstance(session, DirectSession):
            self.stop(f"`{self.name}` is not defined. Run the cell that defines it.")
        if is_ellipsis(function):
            self.stop(not_attempted(self.name), blank=True)
        if self.is_variable and action == "call":
            if not session.refers_to_objects(function):
                return Outcome(session.copy_of(function))
            action = "value"
        elif not callable(function) and not (self.is_variable and action == "figures"):
            self.stop(f"`{self.name}` is not a function. Was its name used for something else?")
        # A function of the test that is called back may make steps of its own.
        call, inputs = self.case.call, self.case.inputs
        with self._refusing_arguments():
            key = self.key if live else None
            outcome = session.call(action, function, self.args, self.kwargs, options, key)
        self.case.call, self.case.inputs = call, inputs
        session.latest = Result(outcome.value, call, self._wording.place)
        if action != "rules" and not self.is_variable and not self.case.hidden:
            used = function, *self.args, *self.kwargs.values()
            result = None if outcome.raised else outcome.value
            self.case.history.add(self._wording.use(call, inputs, used, result))
        if live and (link := link_of(outcome.value)):
            link.label, link.key = clip(self.case.call, 200), link.key or self.key[-200:]
        return outcome

    def result(self, outcome: Outcome) -> Any:
        self._stop_at_placeholder(outcome)
        if outcome.raised:
            report_error(self.session, outcome.raised)
        inert = self.session.inert
        arguments = None if self.is_variable else inert((*self.args, *self.kwargs.values()))
        if outcome.changed_arguments:
            self.case.observe(Output(arguments, ()), f"{self.case.steps} arguments")
            arguments = ()
        self.case.observe(Output(inert(outcome.value), arguments))
        return outcome.value

    def value(self) -> Any:
        return self.result(self.run("call"))

    def is_blank(self, outcome: Outcome) -> bool:
        left = outcome.placeholder
        if not left or not (left.is_all or left.digest in self.session.stubs):
            return False
        # A method may be meant to stay abstract.
        self.session.note("a blank", self.key)
        return not self.session.solution_gave("a blank", self.key)

    def _stop_at_placeholder(self, outcome: Outcome) -> None:
        value, raised = outcome.value, outcome.raised
        parts = value if type(value) is tuple else (value,)
        has_ellipsis = any(map(is_ellipsis, parts))
        is_empty = any(p is None or (type(p) in (list, str) and not p) for p in parts)
        if self.is_blank(outcome):
            if raised or has_ellipsis or is_empty:
                self.stop(not_attempted(self.name), blank=True)
            # A class can work with its `__init__` left blank, until an attribute is missed.
            self.session.blank_class = self.name
        elif outcome.placeholder and (has_ellipsis or (raised and "ellipsis" in raised.text)):
            line = outcome.placeholder.line
            message = f"`{self.name}` still has a `...` at line {line:d} of its cell. {_REPLACE}"
            self.stop(message, general=f"Your code still has a `...` in it. {_REPLACE}")

    def stop(self, message: str, blank: bool = False, general: str = "") -> NoReturn:
        """Fails for a reason that does not depend on the case."""
        seen = {"unmet": "blank" if blank else general or message}
        fail(self.case, seen, message, general or message, blank=blank)

    def fail(self, seen: dict[str, Any], message: str, general: str) -> NoReturn:
        fail(self.case, seen, with_call(self.case, message).strip(), general)


def not_attempted(name: str) -> str:
    return f"`{name}` is not attempted yet: replace each `...` in it."


def is_ellipsis(value: Any) -> bool:
    return value is ... or (type(value) is plain.Opaque and repr(value) == "...")


def _is_same_array(own: Any, recorded: Any) -> bool:
    """The usual case, which needs no encoding to tell."""
    return (
        type(own) is type(recorded) is np.ndarray
        and own.dtype.kind in "biufc"
        and (own.dtype, own.shape, own.tobytes())
        == (recorded.dtype, recorded.shape, recorded.tobytes())
    )


def _split(arguments: dict[Any, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    args = tuple(value for key, value in arguments.items() if isinstance(key, int))
    return args, {key: value for key, value in arguments.items() if isinstance(key, str)}


def require_own_errors(session: Session) -> None:
    """With `Overdrawn = Exception`, any error would pass for the student's own."""
    for key, name in session.borrowed_errors.items():
        advice = "Define a class of your own that inherits from Exception."
        general = f"`{key}` is a built-in class. {advice}"
        fail(session.case, {"unmet": general}, f"`{key}` is Python's {name}. {advice}", general)


def report_error(session: Session, raised: Raised) -> NoReturn:
    case = session.case
    if session.blank_class and "AttributeError" in raised.kinds:
        message = not_attempted(session.blank_class)
        fail(case, {"unmet": "blank"}, message, message, blank=True)
    message = f"Your code raised {clip(raised.text)}"
    if raised.line:
        message += f"\n  at line {raised.line} of its cell: {clip(raised.code)}"
    text = with_call(case, message).strip()
    fail(case, {"raised": clip(raised.text)}, text, f"Your code raised {_general_kind(raised)}.")


def _general_kind(raised: Raised) -> str:
    """A hidden case names only built-in classes, as the student could put its data in a name."""
    kind = next(filter(_is_error_class, raised.kinds), "BaseException")
    if raised.text.partition(":")[0] == kind:
        return kind
    is_root = kind in ("Exception", "BaseException")
    return "an exception that is not built in" if is_root else f"a kind of {kind}"


def _is_error_class(name: str) -> bool:
    kind = vars(builtins).get(name)
    return isinstance(kind, type) and issubclass(kind, BaseException)
