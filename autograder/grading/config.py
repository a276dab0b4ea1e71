"""The bundle and settings of one `grade`. When their digest changes, everyone is regraded."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property

from autograder.engine.limits import Limits
from autograder.engine.settings import EngineSettings
from autograder.gradebook.folder import Column, Run
from autograder.grading.code_digest import code_digest
from autograder.model.bundle import Bundle, digest_files


@dataclass(frozen=True)
class GradingConfig:
    bundle: Bundle
    timeout: float | None
    confined: bool
    jobs: int | None = None
    scheduler: str | None = None

    @property
    def engine(self) -> EngineSettings:
        limits = Limits.derive(self.bundle.manifest, self.timeout)
        return EngineSettings(
            confined=self.confined, limits=limits, jobs=self.jobs, scheduler=self.scheduler
        )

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
        config = self.bundle.digest, self.engine.limits, self.confined, software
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
