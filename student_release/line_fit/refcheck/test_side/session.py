"""A test's side of its use of the student's code: what it sends, and what it makes of replies."""

import contextlib
import io
import itertools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from ..calls import portable
from ..calls.messages import Call, CallResult, Channel, Form, Placeholder, Raised, as_plain
from ..calls.sharing import SharedArguments, StandIn, is_iterator, substituted
from ..records import Case, CheckError
from ..values import plain
from ..values.showing import show
from ..values.version_1 import as_version_1
from .failing import CheckFailed
from .proxies import TEST_ERRORS, Mirror, Operate, Proxies, built_in, link_of
from .wording import Result

# Calls back and forth, one inside the other, must end before Python's stack does.
MAX_NESTING = 60
_OBJECT = plain.Opaque("an object")


@dataclass(frozen=True)
class Outcome:
    # With `raised`, the error itself.
    value: Any = None
    raised: Raised | None = None
    placeholder: Placeholder | None = None
    changed_arguments: bool = False


class Session:
    """Lasts for one test. `stubs` has the digests of what the release leaves blank."""

    def __init__(
        self, case: Case, channel: Channel, operate: Operate, stubs: Collection[str] = ()
    ) -> None:
        self.case, self.stubs, self._channel = case, stubs, channel
        self._proxies = Proxies(operate)
        # The test's own things that the student's side has been given, each with its number.
        self._given: list[tuple[Any, Any]] = []
        self._numbers: dict[int, int] = {}
        self._shared = SharedArguments(self._encode, self._is_object)
        self._count = itertools.count()
        self._nesting = 0
        self._is_receiving = False
        self._failure: BaseException | None = None
        self.latest: Result | None = None
        # A class that was made with its `__init__` left blank.
        self.blank_class = ""
        # All requests, and the calls among them that the test made itself rather than in a check.
        self.requests = self.bare_calls = 0
        # The files that the test has put in the student's folder.
        self.files: dict[str, bytes | None] = {}
        # The last error that the test was left to catch, and how it was raised.
        self.error: tuple[BaseException, Raised] | None = None
        # Built-in error classes that stand where the solution has its own: each name, by key.
        self.borrowed_errors: dict[str, str] = {}
        # The student's side has changed an argument, or returned one.
        self.has_aliases = False
        records = case.trial.records
        if case.trial.recording:
            records.setdefault("results", {}).setdefault(case.name, [])
        self._results: list[str] | None = records.get("results", {}).get(case.name)

    def note(self, kind: str, key: str) -> None:
        """While recording, keeps that the solution gave such a result, as "None from fit()"."""
        entry = f"{kind} from {key}"
        if self.case.trial.recording and self._results is not None and entry not in self._results:
            self._results.append(entry)

    def solution_gave(self, kind: str, key: str) -> bool:
        return f"{kind} from {key}" in (self._results or ())

    def allows(self, kind: str, key: str) -> bool:
        """Whether an answer may give such a result: not if the solution only gave others there."""
        if self.is_version_1:
            return False
        is_known = self.solution_gave("a result", key) and not self.case.trial.recording
        return not is_known or self.solution_gave(kind, key)

    @property
    def is_version_1(self) -> bool:
        """The tests of such records count on getting only functions and copies."""
        return self._results is None

    def fetch(self, names: Collection[str]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The student's values, and for each name without one what may explain that."""
        forms = [(name, self._form(name)) for name in names]
        reply = self._ask(Call("fetch", self._encode((None, (), {}, forms))))
        values, missing = {}, {}
        for name, (data, absence) in zip(names, reply.value, strict=True):
            values[name] = self._decode(data, name, callable if self.is_version_1 else None)
            if link := link_of(values[name]):
                link.label = link.key = name
                # One call of a function is taken to have no bearing on the next.
                link.owner = None if callable(values[name]) else link.owner
            if absence is not None:
                missing[name] = plain.decode(absence)
        return values, missing

    def call(
        self,
        action: str,
        function: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
        options: tuple[Any, ...] = (),
        key: str | None = None,
    ) -> Outcome:
        """`key` names a result that the test will use itself. Without it the result is a copy."""
        kwargs, new, inputs = kwargs or {}, {}, self.case.inputs
        self.requests += 1
        if changes := None if self._is_receiving else self._shared.changes():
            self._shared.refresh(changes[0])
        for value in [*args, *kwargs.values()]:
            if not self._shared.stand_in(value) and self.shares(value):
                number = next(self._count)
                new[number] = self._shared.add(number, value)
        passed = [self._shared.stand_in(value) or value for value in args]
        named = {name: self._shared.stand_in(value) or value for name, value in kwargs.items()}
        arguments = self._encode((function, passed, named, options))
        form = self._form(key)
        reply = self._ask(Call(action, arguments, form, new, changes))
        if self._is_receiving:
            # This call hashes or shows an object of an outer reply, and must change no state.
            return Outcome(self._value(reply, key), reply.raised)
        self._is_receiving = True
        try:
            value = self._value(reply, key)
            if reply.changes and not self.is_version_1:
                self._apply(reply.changes, inputs)
            self._shared.keep(reply.kept)
        finally:
            self._is_receiving = False
        if failure := self._failure:
            self._failure = None
            raise failure
        return Outcome(value, reply.raised, reply.placeholder, bool(reply.changes))

    def _value(self, reply: CallResult, key: str | None) -> Any:
        if reply.raised:
            return plain.decode(reply.value, object_hook=self._resolve)
        return plain.decode(reply.value) if key is None else self._decode(reply.value, key)

    def _apply(self, changes: Any, inputs: dict[str, Any]) -> None:
        numbers, parts = changes
        self.has_aliases = True
        if not self.case.hidden:
            # A failure shows the arguments as they were given.
            inputs.update({name: plain.Opaque(show(each)) for name, each in inputs.items()})
        self._shared.apply(self._decode(parts, "a changed argument", _has_key))
        self._shared.refresh(numbers)

    def shares(self, value: Any) -> bool:
        """Whether the test would see a call's changes to this argument."""
        return not self.is_version_1 and self._shared.can_change(value)

    def refers_to_objects(self, value: Any) -> bool:
        return self.inert(value) is not value

    def holds_objects(self, value: Any) -> bool:
        """Whether any part of it is not data, and so cannot be recorded."""
        if self.refers_to_objects(value):
            return True
        found: list[Any] = []
        as_plain(value, default=found.append)
        return bool(found)

    def inert(self, value: Any) -> Any:
        """`value` without anything that would lead back to the student's side."""
        return substituted(value, lambda part: _OBJECT if self._is_object(part) else None)

    def copy_of(self, value: Any) -> Any:
        """`value` as it would be if a call had returned it."""
        return plain.decode(as_plain(value, form=self._form(None)))

    def _form(self, key: str | None) -> Form:
        if self.is_version_1:
            return "version 1"
        if key is None:
            return "data"
        return "objects" if self.allows("an object", key) else "shared"

    def _ask(self, request: Call) -> CallResult:
        reply = self._channel(request, self._call_back)
        self._add_classes(reply)
        return reply

    def _add_classes(self, reply: CallResult) -> None:
        for info in reply.classes:
            self._proxies.add_class(info)

    def _is_by_reference(self, value: Any) -> bool:
        return link_of(value) is not None or is_iterator(value)

    def _is_object(self, value: Any) -> bool:
        return self._is_by_reference(value) or callable(value)

    def _encode(self, value: Any) -> Any:
        value = substituted(
            value, lambda p: self._reference(p) if self._is_by_reference(p) else None
        )
        convert = as_version_1 if self.is_version_1 else None
        return plain.encode(value, binary=True, exact=True, default=self._describe, convert=convert)

    def _describe(self, thing: Any) -> Any:
        stand_in = thing if type(thing) is StandIn else self._reference(thing)
        return stand_in and stand_in.description

    def _reference(self, thing: Any) -> StandIn | None:
        if link := link_of(thing):
            return StandIn("object", link.handle)
        if isinstance(thing, slice):
            return StandIn("slice", thing.start, thing.stop, thing.step)
        if id(thing) not in self._numbers:
            how = portable.describe(thing)
            if how is None and is_iterator(thing):
                how = ("iterator",)
            if how is None and callable(thing):
                how = "callback", getattr(thing, "__name__", "function"), thing.__doc__
            if how is None:
                return None
            self._numbers[id(thing)] = len(self._given)
            self._given.append((thing, how))
        number = self._numbers[id(thing)]
        return StandIn("given", number, self._given[number][1])

    def _decode(self, data: Any, key: str, also: Callable[[Any], bool] | None = None) -> Any:
        """An object counts as one only where the solution gave one, so none can pose as data.

        `also` says which objects count regardless.
        """

        def resolve(description: Any) -> Any:
            value = self._resolve(description)
            if description[0] != "object":
                self.has_aliases = True
                return value
            self.note("an object", key)
            if self.allows("an object", key) or (also and also(value)):
                return self._class(value, key) if type(value) is Mirror else value
            return plain.Opaque("a function" if callable(value) else plain.object_of(type(value)))

        self.note("a result", key)
        return plain.decode(data, object_hook=resolve)

    def _class(self, mirror: Any, key: str) -> Any:
        """A built-in class arrives as itself, where the solution gave a class."""
        real, link = built_in(mirror), link_of(mirror)
        assert link
        kind = "a class"
        if issubclass(mirror, BaseException):
            own, other = "its own error class", "another error class"
            self.note(own if link.classes[0].module == "__main__" else other, key)
            if real and self.solution_gave(own, key) and not self.solution_gave(other, key):
                self.borrowed_errors[key] = real.__name__
            if real and not issubclass(real, Exception):
                # A test that raised the real SystemExit would end the grader.
                kind = f"the class {real.__name__}"
        self.note(kind, key)
        return real if real and self.solution_gave(kind, key) else mirror

    def _resolve(self, description: Any) -> Any:
        match description:
            case "object", int(handle), int() | None as class_handle:
                return self._proxies.get(handle, class_handle)
            case "shared", *path if path:
                return self._shared.find(tuple(path))
            case "given", int(number) if 0 <= number < len(self._given):
                return self._given[number][0]
        raise plain.NotPlain("malformed data")

    def _call_back(self, request: CallResult) -> Call:
        """Runs a function of the test for the student's code. It raises nothing."""
        self._nesting += 1
        screen = io.StringIO()
        try:
            self._add_classes(request)
            if self._nesting > MAX_NESTING:
                raise RecursionError("maximum recursion depth exceeded")
            thing, how = self._given[request.callback or 0]
            args, kwargs = self._decode(request.value, "a call to the test's function")
            if how[0] not in ("callback", "iterator"):
                raise plain.NotPlain("malformed data")
            with contextlib.redirect_stdout(screen):
                value = next(thing) if how[0] == "iterator" else thing(*args, **kwargs)
            return Call("return", self._encode((value, screen.getvalue())))
        except TEST_ERRORS as error:
            if type(error) in (CheckFailed, CheckError):
                # The student's code must not be able to catch a check's failure.
                self._failure, error = self._failure or error, RuntimeError("The test has ended.")
            return Call("raise", self._encode((error, screen.getvalue()[:100_000])))
        finally:
            self._nesting -= 1


def _has_key(proxy: Any) -> bool:
    """Whether the test has had it before, and so may have put it into an argument."""
    return bool((link := link_of(proxy)) and link.key)
