"""Checks that a machine in a cluster would give the same grades as the client's."""

import importlib.util
import pkgutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from autograder.engine import dependencies
from autograder.engine.libraries import installed_for
from autograder.engine.limits import Limits
from autograder.engine.sandbox.requirements import require_protection
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.errors import UnsuitableWorkerError, UsageError
from autograder.grading.code_digest import code_digest
from autograder.model.bundle import Bundle
from autograder.model.results import Grading
from autograder.model.submission import Submission

RESUME = "Finished results are kept; the same command does the rest."


@dataclass(frozen=True)
class Installation:
    """What a grade depends on in the client's Python."""

    code_digest: str
    versions: dict[str, str]
    modules: frozenset[str]

    @classmethod
    def here(cls, imports: Sequence[str]) -> "Installation":
        names = ["Python", "otter-grader", *installed_for(["numpy", *imports])]
        modules = frozenset(module.name for module in pkgutil.iter_modules(sys.path[1:]))
        return cls(code_digest(), {name: _version(name) for name in names}, modules)


def _version(name: str) -> str:
    if name == "Python":
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    return next((found.version for found in metadata.distributions(name=name)), "")


class CheckedEngine(Engine):
    """Refuses to grade where the `client` machine would grade differently."""

    def __init__(self, settings: EngineSettings, client: Installation, address: str) -> None:
        self._client, self._address = client, address
        if code_digest() != client.code_digest:
            self._refuse("has other code for autograder. Install this machine's copy there.")
        for name, version in client.versions.items():
            if (found := _version(name)) != version:
                has = f"has {name} {found}" if found else f"lacks {name}"
                self._refuse(f"{has}. Install {name} {version} there, as on this machine.")
        try:
            if settings.confined:
                require_protection([])
        except UsageError as error:
            self._refuse(f"cannot confine submissions. {error}")
        super().__init__(settings)

    def grade(
        self, bundle: Bundle, submission: Submission, limits: Limits | None = None
    ) -> Grading:
        for name in sorted(dependencies.modules_used(bundle, submission) & self._client.modules):
            if name not in sys.modules and not importlib.util.find_spec(name):
                self._refuse(f"lacks {name}. Install it there, as on this machine.")
        return super().grade(bundle, submission, limits)

    def _refuse(self, problem: str) -> None:
        raise UnsuitableWorkerError(f"Worker {self._address} {problem} {RESUME}") from None
