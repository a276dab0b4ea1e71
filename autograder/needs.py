"""Which libraries a bundle needs: to have warm in the template, and to have at all."""

import ast
import builtins
import contextlib
import importlib.util
import itertools
import re
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from autograder.bundle import Bundle
from autograder.errors import UsageError
from autograder.libraries import (
    imported_by,
    install_name,
    loaded_by_plotting,
    provides,
    top_level,
    warmable,
)
from autograder.submission import Submission

ENVIRONMENT = "environment.yml"
SAMPLE = 30
MAX_EXAMINED = 20
# Otter declares these in every bundle, for its own use.
_OTTERS_OWN = {"python", "pip", "jupyter_server", "nb_conda_kernels", "otter-grader"}
# Parts of the places where notebooks run, which no install could supply.
_HOSTS = ("google.colab", "micropip", "piplite", "pyodide")


def prepare(bundle: Bundle, submissions: Callable[[], Iterable[Submission]]) -> tuple[str, ...]:
    """The modules for the template to import. Refuses a bundle that cannot be graded here."""
    if feature := unsupported(bundle.config):
        raise UsageError(
            f"{bundle.label} uses {feature}, which autograder does not run, so nobody was graded. "
            "Grade it with `otter run` or `otter grade`."
        )
    everyone = iter(submissions())
    sample = list(itertools.islice(everyone, SAMPLE))
    needed, wanted = _course_imports(bundle, sample)
    _refuse_what_is_missing(bundle, needed, sample, everyone)
    recorded = bundle.manifest.imports
    warm = _in_most(
        [
            loaded_by_plotting(code) | (set() if recorded else warmable(imported_by(code)))
            for code in map(_code, sample)
        ]
    )
    warm |= set() if recorded else {"otter.test_files", *warmable(wanted)}
    # A file of the course or of a student must not be displaced by the library of its name.
    shadowed = _beside(bundle, sample) if warm else set()
    return (*recorded, *sorted(n for n in warm - set(recorded) if top_level(n) not in shadowed))


def unsupported(config: Mapping[str, Any]) -> str:
    """What these settings ask for that only otter itself does, if anything."""
    if str(config.get("lang", "python")).lower() != "python":
        return "R"
    return next((key for key in ("plugins", "grade_from_log") if config.get(key)), "")


def modules_used(bundle: Bundle, submission: Submission) -> set[str]:
    """The top-level modules that grading this submission is seen to import from elsewhere."""
    own = [
        data.decode(errors="replace") for n, data in submission.files.items() if n.endswith(".py")
    ]
    modules = imported_by("\n".join([_code(submission), *own])).union(
        _course_imports(bundle, [submission])[1]
    )
    return set(map(top_level, modules)) - _beside(bundle, [submission]) - {""}


def libraries_in_use(bundle: Bundle, submissions: Iterable[Submission]) -> set[str]:
    """Top-level modules, other than the course's files, that the solution or most students use."""
    if bundle.manifest.imports:
        return set(map(top_level, bundle.manifest.imports))
    sample = list(itertools.islice(submissions, SAMPLE))
    return _in_most([modules_used(bundle, work) for work in sample]) - _beside(bundle, sample)


def _in_most(sets: list[set[str]]) -> set[str]:
    votes = Counter(name for names in sets for name in names)
    return {name for name, count in votes.items() if 2 * count > len(sets)}


def _course_imports(bundle: Bundle, sample: list[Submission]) -> tuple[set[str], set[str]]:
    """What the solution, tests and support modules cannot do without, and all that they import."""
    needed, wanted = set(bundle.manifest.imports), set(bundle.manifest.imports)
    for source in bundle.tests.values():
        # Doctests stand in strings.
        code = re.sub(r"\\n|>>> ", "\n", source)
        wanted |= imported_by(code)
        # Our own build has told libraries from the modules that students write.
        if not bundle.manifest.imports:
            needed |= imported_by(code, indented="try:" not in code)
    # A support module counts only once something imports it.
    unread = {name for name in bundle.support_files if name.endswith(".py")}
    used = wanted.union(*(imported_by(_code(work)) for work in sample)) if unread else set()
    while True:
        parts = {part for name in used | wanted for part in name.split(".")}
        reached = {n for n in unread if PurePosixPath(n.removesuffix("/__init__.py")).stem in parts}
        if not reached:
            return needed, wanted
        unread -= reached
        for name in reached:
            code = bundle.support_files[name].decode("utf-8-sig", "replace")
            needed |= imported_by(code, indented=False)
            wanted |= imported_by(code)


def _refuse_what_is_missing(
    bundle: Bundle, needed: set[str], sample: list[Submission], others: Iterator[Submission]
) -> None:
    missing = _absent(needed, bundle, sample)
    strays = {name for work in sample for name in _lacking(bundle, work)}
    if not missing and not strays and len(sample) < SAMPLE:
        return
    declared = _declared_but_not_installed(bundle)
    if declared:
        # Students were promised these, so even one who relies on them must not lose by it.
        strays.update(name for work in others for name in _lacking(bundle, work))
    missing |= {name for name in strays if any(provides(each, name) for each in declared)}
    users = defaultdict(list)
    for work in sample if strays else ():
        # An import under `try` or `if` has allowed for its absence.
        for name in _lacking(bundle, work, indented=False):
            users[name].append(work)
    common = [name for name, works in users.items() if len(works) > max(1, len(sample) / 2)]
    for name in sorted(common)[:MAX_EXAMINED]:
        if install_name(name) or any(_reaches_tests(name, work, bundle) for work in users[name]):
            missing.add(name)
    if missing:
        raise UsageError(_advice(bundle, sorted(missing), declared))


def _code(work: Submission) -> str:
    return "\n".join(_cells(work))


def _cells(work: Submission) -> list[str]:
    return [cell.source for cell in work.cells if cell.kind == "code" and not cell.ignored]


def _lacking(bundle: Bundle, work: Submission, *, indented: bool = True) -> set[str]:
    return _absent(imported_by(_code(work), indented=indented), bundle, [work])


def _beside(bundle: Bundle, works: list[Submission]) -> set[str]:
    """The names that files next to the notebook may be imported by."""
    paths = {*bundle.support_files, *(name for work in works for name in (work.name, *work.files))}
    for work in works:
        # As in `%%writefile mine.py`, or among the files of `grader.export`.
        paths.update(re.findall(r"\b\w++\.py\b", _code(work)))
    return {part.removesuffix(".py") for path in paths for part in path.split("/")}


def _absent(modules: set[str], bundle: Bundle, works: list[Submission]) -> set[str]:
    tops = {top_level(name) for name in modules if not name.startswith(_HOSTS)}
    tops -= {"", "refcheck", "tests", *sys.stdlib_module_names}
    absent = {top for top in tops if top not in sys.modules and not importlib.util.find_spec(top)}
    return absent and absent - _beside(bundle, works)


def _declared_but_not_installed(bundle: Bundle) -> dict[str, str]:
    """Library -> its requirement, as pip takes it."""
    # Imported here because a small class with nothing missing never comes this far.
    from importlib import metadata

    import yaml

    # Bundles from older otters have a requirements.txt.
    lines = bundle.entries.get("requirements.txt", b"").decode("utf-8-sig", "replace").splitlines()
    with contextlib.suppress(yaml.YAMLError, KeyError, TypeError):
        for each in yaml.safe_load(bundle.entries.get(ENVIRONMENT, b""))["dependencies"]:
            lines += each["pip"] if isinstance(each, dict) else [each]
    pattern = re.compile(r"\s*(?:[\w-]+::)?((\w[\w.-]*)(?:[<>=~]=[\w.*]+)?)(?:$|[^+:])")
    found = filter(None, (pattern.match(f"{line} ") for line in lines))
    return {
        match[2]: match[1]
        for match in found
        if match[2] not in _OTTERS_OWN and not any(metadata.distributions(name=match[2]))
    }


def _reaches_tests(module: str, work: Submission, bundle: Bundle) -> bool:
    """Whether a cell that fails without `module` sets anything that leads to a tested name.

    Courses often give students a module of pictures or widgets, and leave it out of the bundle.
    """
    lost: set[str] = set()
    bound, starred = set(dir(builtins)), False
    for source in _cells(work):
        try:
            nodes = list(ast.walk(ast.parse(re.sub(r"(?m)^[%!].*", "", source))))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        reads: set[str] = set()
        sets: set[str] = set()
        for node in nodes:
            if isinstance(node, ast.Name):
                (reads if isinstance(node.ctx, ast.Load) else sets).add(node.id)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                sets.add(node.name)
            elif isinstance(node, ast.arg):
                bound.add(node.arg)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = alias.asname or top_level(alias.name)
                    gone = top_level(getattr(node, "module", None) or alias.name) == module
                    (lost if gone else bound).add(name)
                    starred |= gone and name == "*"
        bound |= sets
        if reads & lost or (starred and reads - bound - {"display", "get_ipython"}):
            lost |= sets
    return not lost.isdisjoint(re.findall(r"\w+", " ".join(bundle.tests.values())))


def _advice(bundle: Bundle, missing: list[str], declared: dict[str, str]) -> str:
    names = {
        module: next(
            (line for library, line in declared.items() if provides(library, module)),
            install_name(module),
        )
        for module in missing
    }
    command = shlex.join([sys.executable, "-m", "pip", "install"])
    lines = [
        f"{bundle.name} needs {', '.join(missing)}, which this Python lacks, so nobody was graded."
    ]
    if known := sorted({name for name in names.values() if name}):
        lines.append(f"Install with: {command} {shlex.join(known)}")
    lines += [
        f"If {module} is a file of the course, add it to the bundle's files. If it is a library, "
        f"check the name that it is published under, and install with: {command} {module}"
        for module, name in names.items()
        if not name
    ]
    return "\n".join(lines)
