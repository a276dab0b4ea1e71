"""Lets a doctest pass when it shows the expected value, printed in another way.

`build` copies this into each test file, so it needs only the standard library of Python 3.9.
"""

import doctest
import math
import re

_STRING = r"""(?<![\w\\])b?(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_FLOAT = re.compile(r"(?<![\w.])-?\d+(?:\.\d*|(?=e[+-]\d))(?:e[+-]\d{1,3})?(?!\.?\d)", re.ASCII)
_TOKEN = re.compile(rf"{_STRING}|{_FLOAT.pattern}|\w+\(?|,?\s+|.", re.ASCII)
_SCALAR = re.compile(
    rf"{_STRING}|\bnp\.(?:(True|False)_|(str_|bytes_|u?int\d+|u?longlong|float\d+|complex\d+)"
    rf"\(({_STRING}|[\w.+-]+)\))"
)
_ARRAY = re.compile(r"\barray\(|\[ *-?\d+\.[\de+-]*\s+-?\d")
# Bounds on the work for any output. `1` as `np.longlong(1)` is 14 times as long.
_MOST_GROWTH, _DEEPEST_SORT = 30, 30


class ValueChecker(doctest.OutputChecker):
    def check_output(self, want: str, got: str, optionflags: int) -> bool:
        as_text = super().check_output
        if as_text(want, got, optionflags):
            return True
        is_partial = optionflags & doctest.ELLIPSIS and "..." in want
        if len(got) > max(_MOST_GROWTH * len(want), 100_000 if is_partial else 0):
            return False
        if not optionflags & doctest.DONT_ACCEPT_BLANKLINE:
            want, got = (re.sub(r"(?m)^(<BLANKLINE>)?[^\S\n]*$", "", text) for text in (want, got))
        if optionflags & doctest.NORMALIZE_WHITESPACE:
            want, got = " ".join(want.split()), " ".join(got.split())
        if not is_partial:
            return same_value(want, got)
        # The two cannot be lined up, so each is put into one form.
        wanted, shown = _tokens(want), _tokens(got)
        return any(
            as_text("".join(_rounded(wanted, n)), "".join(_rounded(shown, n)), optionflags)
            for n in (17, 12)
        )


def same_value(want: str, got: str) -> bool:
    has_array = bool(_ARRAY.search(want))
    if has_array:
        want, got = (re.sub(r"dtype='<U\d+'", "dtype=str", text) for text in (want, got))
    wanted, shown = _tokens(want, has_array), _tokens(got, has_array)
    if len(wanted) != len(shown):
        return False
    pairs = [(a, shown[i]) for i, a in enumerate(wanted) if a != shown[i]]
    # Spacing may differ only along with a number, which moves a table's columns.
    numbers = [(a, b) for a, b in pairs if a.replace(" ", "") != b.replace(" ", "")]
    share = 1e-6 if "float32" in want + got else 1e-12
    return not pairs or (bool(numbers) and all(_close(*n, share, has_array) for n in numbers))


def _close(want: str, got: str, share: float, has_array: bool) -> bool:
    if not (_FLOAT.fullmatch(want) and _FLOAT.fullmatch(got)):
        return False
    if float(want) == float(got):
        # 1.10 for 1.1 is a choice of format, which a test may be about.
        return want.lstrip("-") == got.lstrip("-")
    # NumPy rounds an array's items to eight decimals, and a tie can fall either way.
    rounded = re.search(r"\.\d{8}(e[+-]\d+)?(?!\S)", f"{want} {got}") if has_array else None
    unit = float(f"0.000000015{rounded[1] or ''}") if rounded else 0.0
    return math.isclose(float(want), float(got), rel_tol=share, abs_tol=unit)


def _tokens(text: str, has_array: bool = False) -> list[str]:
    """With NumPy's scalars as Python's, and the items of each set and dict in one order."""
    tokens: list[str] = []
    # For each open bracket: where each of its items starts, and whether they have no order.
    groups: list[tuple[list[int], bool]] = []
    for token in _TOKEN.findall(_SCALAR.sub(_as_python, text)):
        last = tokens[-1] if tokens else ""
        if groups and token.isspace() and has_array:
            continue
        if groups and token in ")]}":
            starts, is_unordered = groups.pop()
            if is_unordered and len(groups) < _DEEPEST_SORT:
                _sort_items(tokens, starts)
        tokens.append(token)
        if groups and token[0] == "," and token != ",":
            # A notebook shows a long list with an item on each line.
            tokens[-1] = ", "
            groups[-1][0].append(len(tokens))
        elif token[-1] in "([{":
            is_set = token == "{" and last != "OrderedDict("
            groups.append(([len(tokens)], is_set or last in ("dict_keys(", "dict_items(")))
    return tokens


def _as_python(match: re.Match[str]) -> str:
    truth, kind, value = match.groups()
    if kind and kind.startswith("float") and _FLOAT.fullmatch(value):
        return repr(float(value))
    if kind and kind.startswith("complex") and re.search(r"\d[+-]", value):
        return f"({value})"
    return truth or value or match[0]


def _sort_items(tokens: list[str], starts: list[int]) -> None:
    ends = [start - 1 for start in starts[1:]] + [len(tokens)]
    items = [tokens[start : ends[i]] for i, start in enumerate(starts)]
    items.sort(key=lambda item: _rounded(item, 5) + item)
    tokens[starts[0] :] = [token for item in items for token in (", ", *item)][1:]


def _rounded(tokens: list[str], digits: int) -> list[str]:
    """Short floats stay as they are written, since `0.30...` is not `0.3...`."""
    return [
        repr(float(f"{float(token):.{digits}g}") + 0.0)
        if _FLOAT.fullmatch(token) and (len(token) > digits or token == "-0.0")
        else token
        for token in tokens
    ]
