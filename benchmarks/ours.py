"""Timing our own commands, as users call them, and the floor beneath them."""

import csv
import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.peers import BIN, in_parallel, run, timed

AUTOGRADER = BIN / "autograder"
CHECKS = """
import json, sys, time
cells = json.load(open(sys.argv[1]))["cells"]
for source in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
    if source.startswith("grader.check("):
        started = time.perf_counter()
        eval(source)._repr_html_()
        print(time.perf_counter() - started, file=sys.stderr)
    elif "otter" in source or "import numpy" in source or "def " in source:
        exec(source)
"""


def median_seconds(work, repeats):
    return statistics.median(timed(work)[0] for _ in range(repeats))


def grade(bundle, path, out, *options):
    """From cold: seconds, the main process's peak MB, and points by student and question."""
    shutil.rmtree(out, ignore_errors=True)
    started, peak = time.perf_counter(), 0
    command = psutil.Popen(
        [AUTOGRADER, "grade", bundle, path, "--out", out, *options], stdout=subprocess.PIPE
    )
    while True:
        peak = max(peak, command.memory_info().rss >> 20)
        try:
            command.communicate(timeout=0.5)
            break
        except subprocess.TimeoutExpired:
            continue
    seconds = time.perf_counter() - started
    if command.returncode:
        sys.exit(f"grading {path} failed")
    with (out / "grades.csv").open(newline="") as file:
        return seconds, peak, {row["student"]: row for row in csv.DictReader(file)}


def floor(assignment, notebooks, cores, *options):
    """Seconds for the students' own cells in bare forks, not counting the warm-up."""
    script = Path(__file__).with_name("floor.py")
    imports = json.dumps(assignment.bundle.manifest.imports)

    def share(core):
        paths = notebooks[core::cores]
        return float(
            run(sys.executable, script, assignment.source.folder, imports, *options, *paths)
        )

    return statistics.fmean(in_parallel(share, range(cores), cores))


def slowest_check(release, notebook, scratch):
    """A student's slowest `grader.check`, with stock otter, including the first."""
    shutil.copytree(release, scratch)
    done = subprocess.run(
        [sys.executable, "-c", CHECKS, notebook], cwd=scratch, capture_output=True, check=True
    )
    return max(map(float, done.stderr.split()))
