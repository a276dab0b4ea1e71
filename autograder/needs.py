"""Which libraries grading needs: those that must be installed, and those worth preloading."""

import builtins
import contextlib
import importlib.util
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from autograder.bundle import Bundle
from autograder.errors import UsageError
from autograder.libraries import install_name, loaded_by_plotting, provides, top_level, warmable
from autograder.model.cell_analysis import (
    CellAnalysis,
    analyze,
    analyze_cells,
    analyze_test_file,
    files_loaded,
)
from autograder.otter_compat.loading import TEST_FILES
from autograder.submission import Cell, Submission

ENVIRONMENT = "environment.yml"
PRELOAD_SAMPLE = 30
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
    """Refuses a bundle that cannot be graded here.

    Our build records what the solution imports. Otter's does not, so there a cell that two
    submissions have word for word is taken to be the instructor's.
    """
    if feature := unsupported(bundle.config):
        raise UsageError(
            f"{bundle.label} uses {feature}, which autograder does not run, so nobody was graded. "
            "Grade it with `otter run` or `otter grade`."
        )
    recorded = bundle.manifest.imports
    needed, wanted = _course_imports(bundle, _importing(bundle.manifest.release))
    used, local = set(recorded or wanted), _local_names(bundle, Submission(()))
    seen: set[int] = set()
    lacking: set[str] = set()
    warm: list[set[str]] = []
    for work in submissions:
        cells, own = _importing(work.cells), _local_names(bundle, work)
        imports = {name for cell in cells for name in cell.imports}
        absent = _absent(imports) - own
        local |= own
        lacking |= absent
        warm.append(loaded_by_plotting(_code(work)))
        if not recorded:
            given = _importing(cell for cell in work.cells if hash(cell.source) in seen)
            seen.update(hash(cell.source) for cell in work.cells)
            required, wanted = _course_imports(bundle, cells)
            needed |= required | _cannot_do_without(absent, given, work, bundle)
            used = used.union(wanted, *(cell.imports for cell in given))
            warm[-1] |= warmable(imports | wanted)
        elif len(warm) == PRELOAD_SAMPLE and not _declared_but_not_installed(bundle):
            break  # No later submission could stop the grading.
    if len(warm) == 1 and not recorded:
        used |= imports
    _refuse_missing(bundle, _absent(needed) - local, lacking)
    # Preloading changes only the speed. It pays for what most submissions import.
    counts = Counter(name for names in warm for name in names)
    popular = {name for name, count in counts.items() if 2 * count > len(warm)} - set(recorded)
    # A file of the course or of a student must not be displaced by the library of its name.
    preload = sorted(name for name in popular if top_level(name) not in local)
    always = recorded or (TEST_FILES,)
    return Libraries((*always, *preload), set(map(top_level, used)) - local)


def unsupported(config: Mapping[str, Any]) -> str:
    """What these settings ask for that only otter itself does, if anything."""
    if str(config.get("lang", "python")).lower() != "python":
        return "R"
    return next((key for key in ("plugins", "grade_from_log") if config.get(key)), "")


def modules_used(bundle: Bundle, submission: Submission) -> set[str]:
    """The top-level modules that grading this submission is seen to import from elsewhere."""
    cells = _importing(submission.cells)
    cells += [cell for module in _modules(submission.files).values() for cell in module]
    imports = _course_imports(bundle, cells)[1].union(*(cell.imports for cell in cells))
    return set(map(top_level, imports)) - _local_names(bundle, submission) - {""}


def _importing(cells: Iterable[Cell]) -> list[CellAnalysis]:
    return analyze_cells(cell for cell in cells if "import" in cell.source or "%run" in cell.source)


def _modules(files: Mapping[str, bytes]) -> dict[str, list[CellAnalysis]]:
    scripts = (name for name in files if name.endswith(".py"))
    return {name: [analyze(files[name].decode("utf-8-sig", "replace"))] for name in scripts}


def _course_imports(bundle: Bundle, cells: list[CellAnalysis]) -> tuple[set[str], set[str]]:
    """What the solution, tests and support modules cannot do without, and all that they import."""
    needed, wanted = set(bundle.manifest.imports), set(bundle.manifest.imports)
    tests = {source: analyze_test_file(source) for source in bundle.tests.values()}
    for source, test in tests.items():
        wanted |= test.imports
        # Our own build has told libraries from the modules that students write.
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


def _cannot_do_without(
    absent: set[str], given: list[CellAnalysis], work: Submission, bundle: Bundle
) -> set[str]:
    """The absent modules of the given cells that are well-known libraries, or that answers need.

    Courses often give students a module of pictures or widgets, and leave it out of the bundle.
    """
    absent = absent & {top_level(module) for cell in given for _, module in cell.aliases}
    # Name -> the module that it depends on.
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


def _refuse_missing(bundle: Bundle, needed: set[str], students_lack: set[str]) -> None:
    declared = _declared_but_not_installed(bundle) if needed or students_lack else {}
    # Students were promised these, so even one who relies on them must not lose by it.
    promised = {name for name in students_lack if any(provides(each, name) for each in declared)}
    if not (missing := sorted(needed | promised)):
        return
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
    raise UsageError("\n".join(lines))
