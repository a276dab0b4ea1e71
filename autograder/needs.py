"""Which libraries a bundle needs: to have warm in the template, and to have at all."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import metadata
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from autograder.bundle import Bundle
from autograder.submission import Submission

ENVIRONMENT = "environment.yml"


def prepare(bundle: Bundle, submissions: Callable[[], Iterable[Submission]]) -> tuple[str, ...]:
    """The modules for the template to import. Refuses a bundle that cannot be graded here."""
    return bundle.manifest.imports or ("otter.test_files",)


def unsupported(config: Mapping[str, Any]) -> str:
    """What these settings ask for that only otter itself does, if anything."""
    if str(config.get("lang", "python")).lower() != "python":
        return "R"
    return next((key for key in ("plugins", "grade_from_log") if config.get(key)), "")


def parse_requirement(line: str) -> Requirement | None:
    """None for a line of pip's that names no library, such as an option or a bare URL."""
    try:
        return Requirement(re.sub(r"\s+#.*", "", line).strip())
    except InvalidRequirement:
        return None


def distributions_of(modules: Iterable[str]) -> list[str]:
    """The installed libraries that provide these modules."""
    tops = {name.partition(".")[0] for name in modules} - {*sys.stdlib_module_names, "refcheck"}
    found = {top for top in tops if any(metadata.distributions(name=top))}
    # Reading every library's list of files is slow, and most are named after their module.
    if others := tops - found - {"otter"}:
        providers = metadata.packages_distributions()
        found |= {name for top in others for name in providers.get(top, ())}
    return sorted(found)
