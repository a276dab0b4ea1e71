"""How and where notebooks are run."""

from dataclasses import dataclass, field
from typing import Literal

from autograder.engine.limits import Limits


@dataclass(frozen=True, kw_only=True)
class EngineSettings:
    # Modules to import once, before any notebook runs.
    imports: tuple[str, ...] = ()
    # "container" applies whatever Linux offers and never refuses. Root becomes another user.
    confined: bool | Literal["container"] = True
    limits: Limits = field(default_factory=Limits)
    # Worker processes on this machine; by default, one for each core.
    jobs: int | None = None
    # The address of a Dask scheduler, whose workers are used in place of local ones.
    scheduler: str | None = None
