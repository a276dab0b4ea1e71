"""The operations that a test can do on a student's object: how each is written and done."""

import builtins
import copy
import inspect
import operator
from typing import Any

ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//"}
ARITHMETIC |= {"mod": "%", "pow": "**", "and": "&", "or": "|", "xor": "^"}
ARITHMETIC |= {"lshift": "<<", "rshift": ">>"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FUNCTIONS = ["repr", "str", "format", "hash", "bool", "abs", "round", "reversed", "dir"]
_FUNCTIONS += ["divmod", "copy", "signature"]
_OPTIONAL_FUNCTIONS = ("len", "iter", "next", "int", "float", "complex", "index")
# How each operation is written, with its operands in the order of its function in `operator`.
WRITTEN = {
    **{name: f"{{0}} {symbol} {{1}}" for name, symbol in (ARITHMETIC | _COMPARISONS).items()},
    **{f"i{name}": f"{{0}} {symbol}= {{1}}" for name, symbol in ARITHMETIC.items()},
    **{name: f"{name}({{0}})" for name in (*_FUNCTIONS, *_OPTIONAL_FUNCTIONS)},
    **{"neg": "-{0}", "pos": "+{0}", "invert": "~{0}", "contains": "{1} in {0}"},
    **{"getitem": "{0}[{1}]", "setitem": "{0}[{1}] = {2}", "delitem": "del {0}[{1}]"},
    **{"getattr": "{0}.{1}", "setattr": "{0}.{1} = {2}", "delattr": "del {0}.{1}"},
    **{"deepcopy": "deepcopy({0})", "enter": "{0}", "exit": "with {0}"},
}
# Python and NumPy act on whether a class has these, so a mirror has only those of its original.
OPTIONAL = ("call", "getitem", "enter", "exit", *_OPTIONAL_FUNCTIONS)
_BY_NAME: dict[str, Any] = vars(builtins) | {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "signature": inspect.signature,
}


def perform(name: str, *operands: Any) -> Any:
    if name in ("enter", "exit"):
        return getattr(type(operands[0]), f"__{name}__")(*operands)
    return (_BY_NAME.get(name) or vars(operator)[f"__{name}__"])(*operands)
