"""The config on which a class is graded. A score from other config is no score."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from autograder.engine.limits import Limits
from autograder.gradebook.folder import Column, Run
from autograder.grading.code_digest import code_digest
from autograder.model.bundle import Bundle, digest_files

if TYPE_CHECKING:
    from autograder.engine.supervisor.engine import Engine


@dataclass(frozen=True)
class GradingConfig:
    bundle: Bundle
    timeout: float | None
    confined: bool

    @property
    def limits(self) -> Limits:
        return Limits.derive(self.bundle.manifest, self.timeout)

    @cached_property
    def digest(self) -> str:
        """Covers installed libraries too: adding one that a student imports can change a grade."""
        installed = sorted(
            name
            for folder in sys.path
            if os.path.isdir(folder)
            for name in os.listdir(folder)
            if name.endswith(".dist-info")
        )
        software = code_digest(), sys.version, installed
        config = self.bundle.digest, self.limits, self.confined, software
        return digest_files({"settings": ascii(config).encode()})

    def as_run(self, imports: tuple[str, ...], columns: tuple[Column, ...]) -> Run:
        return Run(
            assignment=self.bundle.name,
            columns=columns,
            points_possible=self.bundle.config.get("points_possible"),
            score_threshold=self.bundle.config.get("score_threshold"),
            timeout=self.timeout,
            confined=self.confined,
            imports=imports,
            grader_digest=self.digest,
        )


def read_columns(engine: "Engine", bundle: Bundle) -> tuple[Column, ...]:
    """This runs the test files, so call it in a worker."""
    questions = engine.suite(bundle).questions.values()
    columns = {question.name: Column(question.name, question.possible) for question in questions}
    for written in bundle.manifest.written:
        name = written.name
        columns.setdefault(name, Column(name, written.points, written=True))
    order = [name for name in bundle.manifest.order if name in columns]
    return tuple(columns[name] for name in dict.fromkeys([*order, *columns]))
