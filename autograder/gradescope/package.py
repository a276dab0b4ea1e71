"""Turns otter's bundle into one that grades on Gradescope with our engine."""

import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

import refcheck
from autograder.engine import dependencies
from autograder.engine.libraries import OUR_NAME, installed_for
from autograder.model.bundle import Bundle, Manifest
from autograder.model.submission import Submission

PACKAGE = Path(__file__).parent.parent
# Named one by one, because other parts of the package hold solutions.
CARRIED = (
    *("__init__", "errors", "lazy_import"),
    *("engine/**/*", "gradescope/*", "model/*", "otter_compat/*", "submissions/*"),
)
CARRIED_UNDER = "grader"
ENTRY_POINT = "run_autograder"
OTTERS_PYTHON = "3.13"


def adapt(entries: dict[str, bytes], manifest: Manifest, pins_python: bool) -> dict[str, bytes]:
    """`pins_python` says that the instructor chose the Python in `environment.yml`.

    A bundle for a Python that we do not run on keeps otter's entry point.
    """
    environment = yaml.safe_load(entries[dependencies.ENVIRONMENT])
    python = _pin_python(environment["dependencies"], pins_python)
    if python not in SpecifierSet(_our_pythons()):
        return entries
    wanted = [line for line in metadata.requires(OUR_NAME) or () if "extra ==" not in line]
    used = dependencies.modules_used(Bundle(entries), Submission(manifest.release))
    _pin_libraries(environment["dependencies"], wanted, used.union(manifest.imports), python)
    return {
        **entries,
        **_our_code(),
        dependencies.ENVIRONMENT: yaml.safe_dump(environment, sort_keys=False).encode(),
        ENTRY_POINT: Path(__file__).with_name(ENTRY_POINT).read_text("utf-8").encode(),
    }


def entry_point_notes(bundle: Bundle) -> list[str]:
    """Warns the author if `adapt` had to keep otter's entry point."""
    if f"{CARRIED_UNDER}/autograder/__init__.py" in bundle.entries:
        return []
    return [
        f"It asks for a Python that autograder does not run on (it needs {_our_pythons()}), so on "
        "Gradescope stock otter grades it, with no time limits and no sandbox. Remove "
        "`python_version`, or the Python in `environment.yml`."
    ]


def refcheck_files() -> dict[str, bytes]:
    package = Path(refcheck.__path__[0])
    paths = sorted(package.rglob("*.py"))
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}


def _our_pythons() -> str:
    return metadata.metadata(OUR_NAME)["Requires-Python"]


def _our_code() -> dict[str, bytes]:
    paths = [path for pattern in CARRIED for path in PACKAGE.glob(f"{pattern}.py")]
    files = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in paths}
    return {f"{CARRIED_UNDER}/{name}": data for name, data in (files | refcheck_files()).items()}


def _pin_python(packages: list[Any], pins_python: bool) -> str:
    """Returns the version that Gradescope will have."""
    here = f"{sys.version_info.major}.{sys.version_info.minor}"
    for index, line in enumerate(packages):
        if isinstance(line, str) and re.match(r"python\s*($|[ =<>!~])", line):
            chosen = re.fullmatch(r"python[ =]+(\d+\.\d+)[\d.*]*", line)
            if chosen and (pins_python or chosen[1] != OTTERS_PYTHON):
                return chosen[1]
            packages[index] = f"python={here}"
    return here


def _pin_libraries(packages: list[Any], ours: list[str], imports: set[str], python: str) -> None:
    """What is installed here wins over what is declared, since it gave the expected values."""
    section = next(each for each in packages if isinstance(each, dict) and "pip" in each)
    verbatim: list[str] = []
    wanted: dict[str, Requirement] = {}
    for line in [*section["pip"], *ours, *installed_for(imports)]:
        try:
            requirement = Requirement(re.sub(r"\s+#.*", "", line).strip())
            wanted.setdefault(canonicalize_name(requirement.name), requirement)
        except InvalidRequirement:
            verbatim.append(line)  # It names no library, like an option or a bare URL.
    section["pip"] = [*(_pinned(wanted[name], python) for name in sorted(wanted)), *verbatim]


def _pinned(requirement: Requirement, python: str) -> str:
    installed = next(iter(metadata.distributions(name=requirement.name)), None)
    if installed and not requirement.url:
        facts = installed.metadata
        if f"{python}.99" in SpecifierSet("".join(facts.get_all("Requires-Python", []))):
            requirement.specifier = SpecifierSet(f"=={Version(facts['Version']).public}")
    return str(requirement)
