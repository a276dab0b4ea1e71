"""Which libraries grading needs: those that must be installed, and those worth preloading."""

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
# How many submissions are read to choose what to preload.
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

    What only students import never stops the grading: if it costs points, their scores are held.
    """
    if feature := unsupported(bundle.config):
        raise UsageError(
            f"{bundle.label} uses {feature}, which autograder does not run, so nobody was graded. "
            "Grade it with `otter run` or `otter grade`."
        )
    recorded, others = bundle.manifest.imports, iter(submissions)
    sample = list(itertools.islice(others, SAMPLE))
    _refuse_missing(bundle, itertools.chain(sample, others))
    used = _course_imports(bundle, [cell for work in sample for cell in _import_cells(work.cells)])
    local = set().union(*(_local_names(bundle, work) for work in [Submission(()), *sample]))
    preload = _in_most([loaded_by_plotting(_code(work)) for work in sample])
    if not recorded:
        # Otter's bundles do not record what the solution imports.
        common = _in_most([_imports(work) for work in sample])
        preload |= {TEST_FILES, *safe_to_preload(used | common)}
    # A file of the course or of a student must not be displaced by the library of its name.
    preload = {name for name in preload - set(recorded) if top_level(name) not in local}
    return Libraries((*recorded, *sorted(preload)), set(map(top_level, recorded or used)) - local)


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
    imports = _course_imports(bundle, cells).union(*(cell.imports for cell in cells))
    return set(map(top_level, imports)) - _local_names(bundle, submission) - {""}


def _import_cells(cells: Iterable[Cell]) -> list[CellAnalysis]:
    return analyze_cells(cell for cell in cells if "import" in cell.source or "%run" in cell.source)


def _imports(work: Submission) -> set[str]:
    return {name for cell in _import_cells(work.cells) for name in cell.imports}


def _modules(files: Mapping[str, bytes]) -> dict[str, list[CellAnalysis]]:
    scripts = (name for name in files if name.endswith(".py"))
    return {name: [analyze(files[name].decode("utf-8-sig", "replace"))] for name in scripts}


def _course_imports(bundle: Bundle, cells: list[CellAnalysis]) -> set[str]:
    """What the solution and tests import, and the support modules that they or `cells` load."""
    tests = [analyze_test_file(source) for source in bundle.tests.values()]
    modules = _modules(bundle.files_for_tests)
    loaded = [modules[name][0] for name in files_loaded([*cells, *tests], modules)]
    return set(bundle.manifest.imports).union(*(each.imports for each in [*tests, *loaded]))


def _code(work: Submission) -> str:
    return "\n".join(cell.source for cell in work.cells if cell.kind == "code" and not cell.ignored)


def _local_names(bundle: Bundle, work: Submission) -> set[str]:
    """The names that files next to the notebook may be imported by."""
    # As in `%%writefile mine.py`, or among the files of `grader.export`.
    mentioned = re.findall(r"\b\w++\.py\b", code) if ".py" in (code := _code(work)) else []
    paths = {*bundle.files_for_tests, work.name, *work.files, *mentioned}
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


def _missing(bundle: Bundle, submissions: Iterable[Submission]) -> dict[str, str | None]:
    """Each absent module that the bundle needs, and its requirement if that is known.

    Bundles often hold requirements and support modules that nothing uses, and those stop nothing.
    """
    needed = set(bundle.manifest.imports)
    tests = {source: analyze_test_file(source) for source in bundle.tests.values()}
    # Our build records what the tests really imported.
    if not needed:
        needed = {m for source, test in tests.items() if "try:" not in source for m in test.imports}
    modules = _modules(bundle.files_for_tests)
    lacking = {path: _absent({m for _, m in cells[0].aliases}) for path, cells in modules.items()}
    needed = _absent(needed).union(*(lacking[p] for p in files_loaded(tests.values(), modules)))
    declared, local = _declared_but_not_installed(bundle), _local_names(bundle, Submission(()))

    def declared_as(module: str) -> str | None:
        return next((line for name, line in declared.items() if provides(name, module)), None)

    # Reading the whole class is slow, and needless if nothing is absent.
    for work in submissions if declared or needed.union(*lacking.values()) - local else ():
        # A test may import the student's own module.
        local |= _local_names(bundle, work)
        needed.update(filter(declared_as, _absent(_imports(work))))
        needed.update(*(lacking[path] for path in files_loaded(_import_cells(work.cells), modules)))
    return {name: declared_as(name) or install_name(name) for name in sorted(needed - local)}


def _refuse_missing(bundle: Bundle, submissions: Iterable[Submission]) -> None:
    if not (missing := _missing(bundle, submissions)):
        return
    command = shlex.join([sys.executable, "-m", "pip", "install"])
    lines = [
        f"{bundle.name} needs {', '.join(missing)}, which this Python lacks, so nobody was graded."
    ]
    if known := sorted({name for name in missing.values() if name}):
        lines.append(f"Install with: {command} {shlex.join(known)}")
    lines += [
        f"If {module} is a file of the course, add it to the bundle's files. If it is a library, "
        f"check the name that it is published under, and install with: {command} {module}"
        for module, name in missing.items()
        if not name
    ]
    raise UsageError("\n".join(lines))
