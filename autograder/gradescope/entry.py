"""Grades the one submission in Gradescope's container. `run_autograder` starts this."""

import json
import os
import sys
import threading
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.errors import Unreadable
from autograder.gradescope import outcome
from autograder.model.bundle import Bundle
from autograder.model.storage import write_atomically

# Gradescope's defaults. It does not tell an autograder its limits, so otter_config.json does.
MINUTES = 10
MEMORY_MB = 768
# Shares of the time limit at which grading stops, and at which we give up on the grader itself.
# They leave a margin because Gradescope's clock starts before ours.
GRADING_SHARE, GIVE_UP_SHARE = 0.85, 0.93
# For Gradescope's own processes, and for the pages of the fork server that a fork has copied.
RESERVED_MB = 140
PRIVATE = ("source", "submission", "results", "submission_metadata.json")


def main(root: Path) -> int:
    started = time.monotonic()
    _save(root, outcome.unfinished())
    try:
        results = _grade(root, started)
    except Unreadable as problem:
        results = outcome.unreadable(str(problem))
    except Exception:
        traceback.print_exc()
        _save(root, outcome.grader_error(traceback.format_exc()))
        return 1
    _save(root, results | {"execution_time": round(time.monotonic() - started)})
    return 0


def _grade(root: Path, started: float) -> dict[str, Any]:
    # Imported after the first results.json is written, which can then report a failed import.
    import psutil

    from autograder.engine import dependencies
    from autograder.engine.limits import Limits
    from autograder.engine.settings import EngineSettings
    from autograder.engine.supervisor.engine import Engine
    from autograder.submissions import file_tree
    from autograder.submissions.choice import read_submission

    _keep_private(root)
    bundle = _unpacked_bundle(root / "source")
    seconds = 60 * float(bundle.config.get("gradescope_minutes", MINUTES))
    # The engine limits the submission's time. This covers a test or library that hangs in here.
    timer = threading.Timer(GIVE_UP_SHARE * seconds, _give_up, [root])
    timer.daemon = True
    timer.start()

    files = file_tree.load([("", file_tree.DiskItem("submission", root / "submission"))])
    submission = read_submission(files, bundle)
    del files
    imports = dependencies.prepare(bundle, [submission]).preload
    with Engine(EngineSettings(imports=imports, confined="container")) as engine:
        taken_mb = RESERVED_MB + (psutil.Process().memory_info().rss >> 20)
        free_mb = int(bundle.config.get("gradescope_memory_mb", MEMORY_MB)) - taken_mb
        limits = Limits.derive(bundle.manifest)
        limits = replace(
            limits,
            wall_seconds=GRADING_SHARE * seconds - (time.monotonic() - started),
            # If the solution itself needs more, the instructor has had to raise the limit.
            memory_mb=min(limits.memory_mb, max(free_mb, bundle.manifest.peak_memory_mb or 0)),
        )
        return outcome.graded(engine.grade(bundle, submission, limits), bundle.config)


def _give_up(root: Path) -> None:
    _save(root, outcome.grader_error("The grader itself was still busy at the time limit."))
    os._exit(1)


def _keep_private(root: Path) -> None:
    """The submission runs as another user. Without Landlock, only these modes keep it out."""
    for path in (root / name for name in PRIVATE if (root / name).exists()):
        path.chmod(path.stat().st_mode & 0o700)


def _unpacked_bundle(source: Path) -> Bundle:
    # Not the whole folder: setup.sh leaves a large installer in it.
    paths = [*source.glob("*.json"), *source.glob("*.yml")]
    paths += [*source.glob("tests/*"), *source.glob("files/**/*")]
    return Bundle(
        {path.relative_to(source).as_posix(): path.read_bytes() for path in paths if path.is_file()}
    )


def _save(root: Path, results: dict[str, Any]) -> None:
    write_atomically(root / "results" / "results.json", json.dumps(results, indent=1).encode())


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
