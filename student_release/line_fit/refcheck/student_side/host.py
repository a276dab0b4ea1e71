"""Does what a test asks, beside the student's code, and holds the objects that the test uses."""

import difflib
import dis
import functools
import importlib
import sys
import threading
from collections.abc import Callable
from typing import Any

from ..calls import portable, source
from ..calls.messages import Call, CallBack, CallResult, ClassInfo, Form, as_plain, describe
from ..calls.operators import OPTIONAL, perform
from ..calls.sharing import SharedArguments, StandIn, is_by_reference, substituted
from ..values import plain
from . import effects


@functools.cache
def _loaded(name: str) -> Any:
    """A module that few tests need. It is kept even if `sys.modules` forgets this package."""
    return importlib.import_module(name, __package__)


_FIGURES, _RULES = "..figures.finding", ".rules"


def load_all() -> None:
    """For a process whose forks would otherwise each import what they need."""
    _loaded(_FIGURES)
    _loaded(_RULES)


# Each takes the function, a call of it with the test's arguments, and the request's options.
ACTIONS: dict[str, Callable[..., Any]] = {
    "call": lambda function, call: call(),
    "value": lambda value, call: value,
    "figures": lambda function, call: (
        _loaded(_FIGURES).drawn_by(call)
        if callable(function)
        else _loaded(_FIGURES).held_by(function)
    ),
    "output": lambda function, call, inputs: effects.printed(call, inputs),
    "start input": lambda function, call, lines: effects.start_input(lines),
    "end input": lambda function, call: effects.end_input(),
    "read file": lambda function, call, name: effects.read_file(name),
    "place file": lambda function, call, name, data: effects.place_file(name, data),
    "restore file": lambda function, call, name, aside: effects.restore_file(name, aside),
    "rules": lambda function, call, names: _loaded(_RULES).report(function, names),
}
_RUN_THE_FUNCTION = ("call", "figures", "output")


class Host:
    """Lasts for one test. `find` gives the value of a student's name.

    With `interactive`, a person may stop the test with Ctrl-C.
    """

    def __init__(
        self,
        find: Callable[[str], Any],
        on_error: Callable[[BaseException], None] = lambda error: None,
        interactive: bool = True,
    ) -> None:
        self.find, self.on_error, self._interactive = find, on_error, interactive
        # By `id`, which is their handle.
        self.objects: dict[int, Any] = {}
        self._described: set[int] = set()
        self._new_classes: list[ClassInfo] = []
        # What the test has given, by its number there; and those numbers, by `id`.
        self._given: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._shared = SharedArguments(self._encode_copy, lambda value: id(value) in self.objects)
        self._call_backs: list[CallBack] = []
        self._lock = threading.RLock()

    def answer(self, request: Call, call_back: CallBack) -> CallResult:
        self._call_backs.append(call_back)
        try:
            fields = self._run(request)
        finally:
            with self._lock:
                self._call_backs.pop()
        kept = self._shared.held_elsewhere()
        self._shared.keep(kept)
        return self._reply(**fields, kept=kept)

    def _run(self, request: Call) -> dict[str, Any]:
        function = raised = value = None
        try:
            function, args, kwargs, options = self._receive(request)
            if request.action == "fetch":
                return {"value": [self._fetch(*each) for each in options]}
            if request.action == "operate":
                value = perform(*options, *args)
            else:
                act = ACTIONS[request.action]
                value = act(function, lambda: function(*args, **kwargs), *options)
            encoded = self._encode(value, request.form)
        except BaseException as error:
            self._pass_on_ctrl_c(error)
            if not isinstance(error, StopIteration):
                self.on_error(error)
            raised, encoded = describe(error), self._encode(self._reference(error), "objects")
        parts = value if type(value) is tuple else (value,)
        is_empty = request.action != "call" or any(p is None or p is ... for p in parts)
        may_be_stub = request.action in _RUN_THE_FUNCTION and (is_empty or type(function) is type)
        try:
            changes = self._shared.changes()
        except plain.NotPlain as error:
            return {"raised": describe(error)}
        self._shared.refresh(changes[0] if changes else [])
        placeholder = source.placeholder_in(function) if may_be_stub else None
        return {"value": encoded, "raised": raised, "placeholder": placeholder, "changes": changes}

    def _fetch(self, name: str, form: Form) -> Any:
        """Its value and, if it has none yet, what may explain that."""
        value, names = self.find(name), vars(sys.modules["__main__"])
        if value is ... or (value is None and name not in names):
            own = {each.lower(): each for each in names if _is_students(each, names[each])}
            near = [own[each] for each in difflib.get_close_matches(name.lower(), own, 10)]
            return [as_plain(value), as_plain((near, source.cell_digests(source.cells_run())))]
        if callable(value):
            return [self._encode(self._reference(value), "objects"), None]
        try:
            return [self._encode(value, form), None]
        except BaseException as error:
            self._pass_on_ctrl_c(error)
            return [as_plain(plain.Opaque(f"a value that raises {type(error).__name__}")), None]

    def _pass_on_ctrl_c(self, error: BaseException) -> None:
        if self._interactive and type(error) is KeyboardInterrupt and not _is_written(error):
            raise error

    def _reply(self, **fields: Any) -> CallResult:
        classes, self._new_classes = tuple(self._new_classes), []
        return CallResult(**fields, classes=classes)

    def _receive(self, request: Call) -> Any:
        for number, data in request.shared.items():
            self._shared.add(number, self._decode(data))
        if request.changes:
            self._shared.apply(self._decode(request.changes[1]))
            self._shared.refresh(request.changes[0])
        return self._decode(request.arguments)

    def _encode(self, value: Any, form: Form, shares: bool = True) -> Any:
        if form in ("data", "version 1"):
            return as_plain(value, form=form)

        def stand_in(part: Any) -> StandIn | None:
            shared = self._shared.stand_in(part) if shares else None
            return shared or (
                self._reference(part) if allows_objects and is_by_reference(part) else None
            )

        def default(part: Any) -> Any:
            if isinstance(part, StandIn):
                return part.description
            return self._reference(part).description if allows_objects else None

        allows_objects = form == "objects"
        try:
            return as_plain(
                substituted(value, stand_in, data_too=shares and self._shared.has_any), default
            )
        except plain.NotPlain as error:
            return as_plain(plain.Opaque(str(error)))

    def _encode_copy(self, value: Any) -> Any:
        return self._encode(value, "objects", shares=False)

    def _reference(self, thing: Any) -> StandIn:
        if id(thing) in self._numbers:
            return StandIn("given", self._numbers[id(thing)])
        self.objects[id(thing)] = thing
        if isinstance(thing, type):
            return StandIn("object", self._describe(thing), None)
        return StandIn("object", id(thing), self._describe(type(thing)))

    def _describe(self, kind: type) -> int:
        if id(kind) not in self._described:
            self._described.add(id(kind))
            self.objects[id(kind)] = kind
            bases = tuple(self._describe(base) for base in kind.__bases__ if base is not object)
            specials = tuple(name for name in OPTIONAL if f"__{name}__" in vars(kind))
            info = ClassInfo(id(kind), str(kind.__module__), kind.__name__, bases, specials)
            self._new_classes.append(info)
        return id(kind)

    def _decode(self, data: Any) -> Any:
        return plain.decode(data, object_hook=self._resolve)

    def _resolve(self, description: tuple[Any, ...]) -> Any:
        match description:
            case "object", handle:
                return self.objects[handle]
            case "shared", *path:
                return self._shared.find(tuple(path))
            case "slice", *bounds:
                return slice(*bounds)
        _, number, how = description
        if number not in self._given:
            thing = self._given[number] = self._make(number, how)
            self.objects[id(thing)], self._numbers[id(thing)] = thing, number
        return self._given[number]

    def _make(self, number: int, how: tuple[Any, ...]) -> Any:
        def function(*args: Any, **kwargs: Any) -> Any:
            return self._call_back(number, args, kwargs)

        match how:
            case "callback", name, documentation:
                function.__name__ = function.__qualname__ = name
                function.__doc__ = documentation
                return function
            case ("iterator",):
                return iter(function, object())
        return portable.make(how)

    def _call_back(self, number: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with self._lock:
            if not self._call_backs:
                raise RuntimeError("This function came from a test that has ended.")
            arguments = self._encode((args, kwargs), "objects", shares=False)
            answer = self._call_backs[-1](self._reply(value=arguments, callback=number))
            value, printed = self._decode(answer.arguments)
        print(printed, end="")
        if answer.action == "raise":
            raise value
        return value


def _is_written(error: BaseException) -> bool:
    """Whether it comes from a `raise` in the student's code."""
    entry = error.__traceback__
    assert entry
    while entry.tb_next:
        entry = entry.tb_next
    frame = entry.tb_frame
    is_raise = dis.opname[frame.f_code.co_code[entry.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and not source.is_library(frame.f_globals.get("__name__"))


def _is_students(name: str, value: Any) -> bool:
    is_imported = isinstance(value, type(sys)) or (
        callable(value) and source.is_library(getattr(value, "__module__", None))
    )
    return not name.startswith("_") and not is_imported and name not in ("In", "Out")
