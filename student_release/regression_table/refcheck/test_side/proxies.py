"""What a test holds in place of a student's object or class. Whatever it does to one is forwarded.

Each class is mirrored with its bases, so `isinstance` and `except` work without asking.
"""

import contextlib
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..calls.messages import ClassInfo
from ..calls.operators import ARITHMETIC, OPTIONAL, WRITTEN
from ..records import CheckError
from ..values.plain import NotPlain

MAX_CLASSES, MAX_OBJECTS, MAX_BASES = 1000, 200_000, 20
_OF_AN_ERROR = {"__traceback__", "__cause__", "__context__", "__suppress_context__", "__notes__"}
# Python sets these on an AttributeError as it leaves `__getattribute__`.
_OF_A_MISSING_ATTRIBUTE = {"name", "obj"}
_OF_A_CLASS = {"__mro__", "__bases__", "__dict__", "__name__", "__qualname__", "__module__"}
_OF_A_CLASS |= {"__class__", "__subclasses__", "__hash__", "__copy__", "mro"}
# Takes an operation's name, its operands, and keywords if it is "call".
Operate = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]


@dataclass
class Link:
    handle: int
    operate: Operate
    # How the test got it, as the test wrote that.
    label: str = "the answer"
    # The parameter, attribute or operation that it came from.
    key: str = ""
    # The classes that it belongs to, nearest first.
    classes: tuple[ClassInfo, ...] = ()
    # The test's first variable for it.
    name: str = ""
    # The handle of the object that it is, or is a part or a method of. A class has none.
    owner: int | None = None


def link_of(value: Any) -> Link | None:
    if type(value) is Mirror:
        return type.__getattribute__(value, "__dict__").get("_link")  # type: ignore[no-any-return]
    if issubclass(type(value), Proxy):
        return object.__getattribute__(value, "__dict__")["_link"]  # type: ignore[no-any-return]
    return None


def _forward(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        link = link_of(self)
        assert link
        return link.operate(name, (*args, self) if reflected else (self, *args), kwargs)

    return method


_get, _set, _value = _forward("getattr"), _forward("setattr"), _forward("value")


class Mirror(type):
    def __init__(cls, name: str, bases: tuple[type, ...], names: dict[str, Any]) -> None:
        if "_link" not in names:
            raise CheckError("A test cannot subclass the student's class. Test it as it is.")

    def __getattribute__(cls, name: str) -> Any:
        if name in _OF_A_CLASS or name.startswith("__array"):
            return super().__getattribute__(name)
        return _get(cls, name)

    __call__, __setattr__, __iter__ = _forward("call"), _set, _forward("iter")
    # As an Enum has them.
    __getitem__, __len__, __contains__ = _forward("getitem"), _forward("len"), _forward("contains")

    def __bool__(cls) -> bool:
        return True

    def __eq__(cls, other: object) -> bool:
        """So that `type(error) == ValueError` holds, though the error is a proxy."""
        return cls is other or (issubclass(cls, ErrorProxy) and built_in(cls) is other is not None)

    __hash__ = type.__hash__


class Proxy:
    # NumPy then leaves `array * proxy` to the proxy.
    __array_priority__ = 1e9

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            # With this, `isinstance` also holds for a library's class that the test has imported.
            link = None if issubclass(type(self), BaseException) else link_of(self)
            return next(filter(None, map(_loaded_class, link.classes if link else ())), type(self))
        if name == "__signature__":
            return _forward("signature")(self)
        if name == "__deepcopy__":
            return lambda memo: _forward("deepcopy")(self)
        if name in _OF_AN_ERROR or name.startswith("__array"):
            return object.__getattribute__(self, name)
        return _get(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        is_local = name in _OF_AN_ERROR or (
            name in _OF_A_MISSING_ATTRIBUTE and issubclass(type(self), AttributeError)
        )
        (object.__setattr__ if is_local else _set)(self, name, value)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(_value(self), dtype)


class ErrorProxy(Proxy, BaseException):
    """Whatever the student raises is one, so that it can be caught and cannot end the grader."""


# What comes up in a test without meaning that the grader should stop.
TEST_ERRORS = Exception, ErrorProxy

for _name in WRITTEN.keys() - {*OPTIONAL, "getattr", "setattr", "signature", "deepcopy"}:
    setattr(Proxy, f"__{_name}__", _forward(_name))
for _name in ARITHMETIC:
    setattr(Proxy, f"__r{_name}__", _forward(_name, reflected=True))


class Proxies:
    """Those of one test, by handle. What the student's side says of them is not trusted."""

    def __init__(self, operate: Operate) -> None:
        self._operate = operate
        self._classes: dict[int, Any] = {}
        self._objects: dict[int, Any] = {}

    def add_class(self, info: ClassInfo) -> None:
        if len(self._classes) >= MAX_CLASSES or len(info.bases) > MAX_BASES:
            raise NotPlain("too many classes")
        bases = [self._classes[handle] for handle in info.bases]
        names: dict[str, Any] = {f"__{n}__": _forward(n) for n in OPTIONAL if n in info.specials}
        loaded = _loaded_class(info)
        inherited = [each for base in bases if (of := link_of(base)) for each in of.classes]
        names["_link"] = link = Link(info.handle, self._operate, "the class")
        link.classes = (info, *inherited[:MAX_BASES])
        if loaded and issubclass(loaded, BaseException):
            needed = [c for c in (ErrorProxy, loaded) if not any(issubclass(b, c) for b in bases)]
            with contextlib.suppress(TypeError):
                mirror = Mirror(info.name[:100], (*bases, *needed), names)
                _new(mirror)
                self._classes[info.handle] = mirror
                return
        self._classes[info.handle] = Mirror(info.name[:100], tuple(bases or [Proxy]), names)

    def get(self, handle: int, class_handle: int | None) -> Any:
        if class_handle is None:
            return self._classes[handle]
        if handle not in self._objects:
            if len(self._objects) >= MAX_OBJECTS:
                raise NotPlain("too many objects")
            mirror = self._classes[class_handle]
            of_class = link_of(mirror)
            assert of_class
            link = Link(handle, self._operate, classes=of_class.classes, owner=handle)
            self._objects[handle] = proxy = _new(mirror)
            object.__setattr__(proxy, "_link", link)
        return self._objects[handle]


def built_in(value: Any) -> type | None:
    """The built-in class that `value` mirrors, if it mirrors one."""
    link = link_of(value) if type(value) is Mirror else None
    info = link.classes[0] if link else None
    return _loaded_class(info) if info and info.module == "builtins" else None


def _new(mirror: Mirror) -> Any:
    return type.__getattribute__(mirror, "__new__")(mirror)


def _loaded_class(info: ClassInfo) -> type | None:
    """Nothing is imported at the student's word, and none of the grader's classes is named."""
    if info.module.partition(".")[0] in ("__main__", "refcheck", "autograder"):
        return None
    found = getattr(sys.modules.get(info.module), "__dict__", {}).get(info.name)
    if (info.module, info.name) == ("builtins", "generator"):
        return types.GeneratorType
    return found if isinstance(found, type) else None
