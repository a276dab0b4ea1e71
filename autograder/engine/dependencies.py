"""Which libraries grading needs: those that must be installed, and those worth preloading."""

import builtins
import contextlib
import importlib.util
import itertools
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from autograder.engine.libraries import (
    install_name,
    loaded_by_plotting,
    provides,
    safe_to_preload,
    top_level,
)
from autograder.errors import UsageError
from autograder.model.bundle import Bundle
from autograder.model.cell_analysis import (
    CellAnalysis,
    analyze,
    analyze_cells,
    analyze_test_file,
    files_loaded,
)
from autograder.model.submission import Cell, Submission
from autograder.otter_compat.loading import TEST_FILES

ENVIRONMENT = "environment.yml"
SAMPLE = 30
# Otter declares these in every bundle, for its own use.
_OTTERS_OWN = {"python", "pip", "jupyter_server", "nb_conda_kernels", "otter-grader"}
# These exist only in Colab or JupyterLite, so no install could supply them.
_HOSTS = ("google.colab", "micropip", "piplite", "pyodide")


@dataclass(frozen=True)
class Libraries:
    # Modules to import once, ahead of all submissions.
    preload: tuple[str, ...]
    # The top-level modules that the assignment itself imports.
    used: set[str]


def prepare(bundle: Bundle, submissions: Iterable[Submission]) -> Libraries:
    """Raises `UsageError` if the bundle cannot be graded here.

    Otter's bundles do not record what the solution imports, so what most of the class imports is
    taken to be the assignment's. One student's import never stops the grading.
    """
    if feature := unsupported(bundle.config):
        raise UsageError(
            f"{bundle.label} uses {feature}, which autograder does not run, so nobody was graded. "
            "Grade it with `otter run` or `otter grade`."
        )
    recorded, others = bundle.manifest.imports, iter(submissions)
    sample = list(itertools.islice(others, SAMPLE))
    cells = [cell for work in sample for cell in _import_cells(work.cells)]
    needed, wanted = _course_imports(bundle, cells)
    local = set().union(*(_local_names(bundle, work) for work in [Submission(()), *sample]))
    if len(sample) > 1:
        needed |= _in_most([_absent_but_needed(work, bundle) for work in sample])
    # Reading the bundle's requirements is slow beside a few submissions that lack nothing.
    if len(sample) == SAMPLE or _absent(needed.union(*map(_imports, sample))):
        _refuse_missing(bundle, _absent(needed) - local, itertools.chain(sample, others))
    preload = _in_most([loaded_by_plotting(_code(work)) for work in sample])
    if not recorded:
        wanted |= _in_most([_imports(work) for work in sample])
        preload |= {TEST_FILES, *safe_to_preload(wanted)}
    # A file of the course or of a student must not be displaced by the library of its name.
    preload = {name for name in preload - set(recorded) if top_level(name) not in local}
    return Libraries((*recorded, *sorted(preload)), set(map(top_level, recorded or wanted)) - local)


def _in_most(sets: list[set[str]]) -> set[str]:
    counts = Counter(name for names in sets for name in names)
    return {name for name, count in counts.items() if 2 * count > len(sets)}


def unsupported(config: Mapping[str, Any]) -> str:
    """What these settings ask for that only otter itself does, if anything."""
    if str(config.get("lang", "python")).lower() != "python":
        return "R"
    return next((key for key in ("plugins", "grade_from_log") if config.get(key)), "")


def modules_used(bundle: Bundle, submission: Submission) -> set[str]:
    """The top-level modules that grading this submission is seen to import from elsewhere."""
    cells = _import_cells(submission.cells)
    cells += [cell for module in _modules(submission.files).values() for cell in module]
    imports = _course_imports(bundle, cells)[1].union(*(cell.imports for cell in cells))
    return set(map(top_level, imports)) - _local_names(bundle, submission) - {""}


def _import_cells(cells: Iterable[Cell]) -> list[CellAnalysis]:
    return analyze_cells(cell for cell in cells if "import" in cell.source or "%run" in cell.source)


def _imports(work: Submission) -> set[str]:
    return {name for cell in _import_cells(work.cells) for name in cell.imports}


def _modules(files: Mapping[str, bytes]) -> dict[str, list[CellAnalysis]]:
    scripts = (name for name in files if name.endswith(".py"))
    return {name: [analyze(files[name].decode("utf-8-sig", "replace"))] for name in scripts}


def _course_imports(bundle: Bundle, cells: list[CellAnalysis]) -> tuple[set[str], set[str]]:
    """The imports of the solution, tests and support modules: those that must work, and all."""
    needed, wanted = set(bundle.manifest.imports), set(bundle.manifest.imports)
    tests = {source: analyze_test_file(source) for source in bundle.tests.values()}
    for source, test in tests.items():
        wanted |= test.imports
        # A test may import the student's own module. Our build records only real libraries.
        if not bundle.manifest.imports and "try:" not in source:
            needed |= test.imports
    modules = _modules(bundle.support_files)
    for name in files_loaded([*cells, *tests.values()], modules):
        needed |= {module for _, module in modules[name][0].aliases}
        wanted |= modules[name][0].imports
    return needed, wanted


def _code(work: Submission) -> str:
    return "\n".join(cell.source for cell in work.cells if cell.kind == "code" and not cell.ignored)


def _local_names(bundle: Bundle, work: Submission) -> set[str]:
    """The names that files next to the notebook may be imported by."""
    # As in `%%writefile mine.py`, or among the files of `grader.export`.
    mentioned = re.findall(r"\b\w++\.py\b", code) if ".py" in (code := _code(work)) else []
    paths = {*bundle.support_files, work.name, *work.files, *mentioned}
    return {part.removesuffix(".py") for path in paths for part in path.split("/")}


def _absent(modules: set[str]) -> set[str]:
    tops = {top_level(name) for name in modules if not name.startswith(_HOSTS)}
    tops -= {"", "refcheck", "tests", *sys.stdlib_module_names}
    return {top for top in tops if top not in sys.modules and not importlib.util.find_spec(top)}


def _declared_but_not_installed(bundle: Bundle) -> dict[str, str]:
    """Library -> its requirement, as pip takes it."""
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


def _absent_but_needed(work: Submission, bundle: Bundle) -> set[str]:
    """The absent modules of this work that are well-known libraries, or that its answers need.

    Courses often give students a module of pictures or widgets, and leave it out of the bundle.
    """
    absent = _absent({module for cell in _import_cells(work.cells) for _, module in cell.aliases})
    # Name -> the absent module that it depends on. An unknown name may come from `import *`.
    lost: dict[str, str] = {}
    known = {*dir(builtins), "display", "get_ipython"}
    for cell in analyze_cells(work.cells) if absent else ():
        lost |= {name: top for name, module in cell.aliases if (top := top_level(module)) in absent}
        known |= cell.definitions.keys()
        reads = {name if name in known else "*" for name in cell.reads}
        if causes := reads & lost.keys():
            lost |= dict.fromkeys(cell.definitions, lost[min(causes)])
    tested = {name for source in bundle.tests.values() for name in analyze_test_file(source).reads}
    return {*filter(install_name, absent), *(lost[name] for name in tested & lost.keys())}


def _refuse_missing(bundle: Bundle, needed: set[str], submissions: Iterable[Submission]) -> None:
    declared = _declared_but_not_installed(bundle)

    def declared_as(module: str) -> str | None:
        return next((line for name, line in declared.items() if provides(name, module)), None)

    # The bundle declares these, so one student who imports one is enough to stop the grading.
    promised = {
        name
        for work in (submissions if declared else ())
        for name in _absent(_imports(work)) - _local_names(bundle, work)
        if declared_as(name)
    }
    if not (missing := sorted(needed | promised)):
        return
    names = {module: declared_as(module) or install_name(module) for module in missing}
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
    raise UsageError("\n".join(lines))
