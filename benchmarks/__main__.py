"""Prints one table of ratios, all measured in this run. Exits with a message on a wrong grade."""

import compileall
import math
import os
import platform
import random
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import click

from autograder.authoring.build.builder import build
from autograder.authoring.starter import init
from autograder.grading.workers.pool import available_cores
from autograder.samples import fill_in, sample_cells
from benchmarks import ours, peers, trips
from benchmarks.classes import write_class
from benchmarks.ours import AUTOGRADER, median_seconds
from benchmarks.peers import BIN, run, timed

PARTS = ("ols", "pandas", "mistakes", "confinement", "commands", "report", "scale")
SLOW_WORK = "import time\nwhile time.process_time() < 5: pass\n"
CORES = available_cores()


def show(work, figure, comparison=""):
    print(f"| {work} | {figure} | {comparison} |", flush=True)


def require(condition, fault):
    if not condition:
        sys.exit(f"Wrong grade: {fault}")


class Bench:
    def __init__(self, folder, size, sample):
        self.folder, self.size, self.sample = folder, size, sample
        self.course = folder / "course"
        init(self.course)
        trips.write_assignment(self.course / "assignments" / "trips")
        self.built = {each.source.name: each for each in build(self.course)}
        self.notebooks, self.wrong = {}, {}

    def bundle(self, name):
        return self.course / "bundles" / f"{name}.zip"

    def grade(self, name, size, worst_case=False):
        """Grades a class from cold, and checks who lost points where."""
        students = self.folder / f"{name}-{size}-{worst_case}"
        if not students.exists():
            made = write_class(self.built[name], students, size, worst_case)
            self.notebooks[students], self.wrong[students] = made
        seconds, peak, rows = ours.grade(self.bundle(name), students, self.folder / "results")
        for student, wrong in self.wrong[students].items():
            for question in self.built[name].untouched:
                lost = float(rows[student][question.name]) < question.possible
                require(lost == (question.name in wrong), f"{student}, {question.name}")
        return seconds, peak, rows, self.notebooks[students]

    def against_peers(self, name, label, graders, worst_case=False):
        seconds, _, rows, notebooks = self.grade(name, self.size, worst_case)
        show(
            f"class of {self.size}, {label}", f"{seconds:.1f} s, {self.size / seconds:.1f} a second"
        )
        for title, grader in graders.items():
            with tempfile.TemporaryDirectory() as scratch:
                sample = notebooks[: self.sample]
                theirs, scores = grader(self.bundle(name), sample, CORES, Path(scratch))
            for student, by_question in scores.items():
                for question, points in by_question.items():
                    same = math.isclose(points, float(rows[student][question]), abs_tol=1e-4)
                    require(same, f"{title} gives {student} {points} in {question}")
            rate = len(sample) / theirs
            show(f"- {title}", f"{rate:.2f} a second", f"we are {self.size / seconds / rate:.1f}x")
        floor = ours.floor(self.built[name], notebooks, CORES)
        show("- the floor", f"{floor:.1f} s", f"we take {seconds / floor:.2f}x")

    def ols(self):
        self.against_peers("ols", "`ols`", PEERS)
        self.against_peers("ols", "`ols`, nothing skipped", PEERS, worst_case=True)

    def pandas(self):
        self.against_peers("trips", "pandas", PEERS)

    def mistakes(self):
        """Notebooks whose every answer is a known mistake, against right ones."""
        ols, chance = self.built["ols"], random.Random(0)
        questions = [question.name for question in ols.untouched]
        for label, size, first in ("`ols`", self.size // 3, ""), ("5 s of work", 1, SLOW_WORK):
            folders = [self.folder / f"{size}-{kind}" for kind in ("right", "wrong")]
            for folder, wrong in zip(folders, ((), questions), strict=True):
                folder.mkdir()
                for number in range(size):
                    cells = sample_cells(ols, wrong, chance.choice)
                    key = next(iter(cells))
                    cells[key] = f"# {number}\n{first}{cells[key]}"
                    (folder / f"sample{number}.ipynb").write_bytes(fill_in(ols, cells))
            out = self.folder / "results"
            rounds = [
                [ours.grade(self.bundle("ols"), f, out)[0] for f in folders] for _ in range(3)
            ]
            right, wrong = map(statistics.median, zip(*rounds, strict=True))
            show(f"{size} wrong, {label}", f"{wrong:.1f} s", f"{wrong / right:.2f}x right ones")

    def confinement(self):
        *_, notebooks = self.grade("ols", self.size)
        task = self.bundle("ols"), notebooks[0].parent, self.folder / "results"
        pairs = [(ours.grade(*task)[0], ours.grade(*task, "--unconfined")[0]) for _ in range(3)]
        confined, unconfined = map(statistics.median, zip(*pairs, strict=True))
        cost = f"confinement costs {1 - unconfined / confined:.0%} of throughput"
        show(f"class of {self.size}, `--unconfined`", f"{unconfined:.1f} s", cost)

    def commands(self):
        bundle, out = self.bundle("ols"), self.folder / "results"
        first, _, _, notebooks = self.grade("ols", self.size)
        again = median_seconds(
            lambda: run(AUTOGRADER, "grade", bundle, notebooks[0].parent, "--out", out), 5
        )
        show(
            "`grade` again, nothing changed",
            f"{again:.2f} s",
            f"{first / again:.1f}x the first run",
        )

        one = median_seconds(lambda: ours.grade(bundle, notebooks[0], out), 5)
        otter = median_seconds(lambda: peers.otter_run(bundle, notebooks[:1], 1, out), 3)
        show("one submission, from cold", f"{one:.2f} s", f"{otter / one:.1f}x `otter run`")

        for name in "ols", "trips":
            self.build(name)
        release = self.course / "student_release" / "ols"
        notebook = self.folder / "ols.ipynb"
        notebook.write_bytes(fill_in(self.built["ols"], sample_cells(self.built["ols"])))
        check = ours.slowest_check(release, notebook, self.folder / "student")
        show("a student's slowest `grader.check`", f"{check * 1000:.0f} ms")
        show("`--help`", f"{median_seconds(lambda: run(AUTOGRADER, '--help'), 9) * 1000:.0f} ms")

    def build(self, name):
        def afresh():
            shutil.rmtree(self.course / "student_release" / name)
            self.bundle(name).unlink()
            run(AUTOGRADER, "build", name, cwd=self.course)

        source = peers.source_for_otter(self.built[name], self.folder / f"assign-{name}")
        otter = median_seconds(
            lambda: run(BIN / "otter", "assign", source, source.parent / "dist"), 3
        )
        seconds = median_seconds(afresh, 3)
        show(f"`build {name}`", f"{seconds:.2f} s", f"{otter / seconds:.1f}x `otter assign`")

    def report(self):
        *_, notebooks = self.grade("ols", self.size)
        seconds, _ = timed(lambda: run(AUTOGRADER, "report", self.folder / "results"))
        floor = ours.floor(self.built["ols"], notebooks, CORES, "--render")
        comparison = f"{seconds / floor:.2f}x running and rendering them"
        show(f"`report` for {self.size}", f"{seconds:.1f} s", comparison)

    def scale(self):
        small, *_ = self.grade("ols", self.size)
        large, peak, *_ = self.grade("ols", 10 * self.size)
        comparison = f"{large / 10 / small:.2f}x the time per submission; main process {peak} MB"
        show(f"class of {10 * self.size}", f"{large:.1f} s", comparison)


PEERS = {"`otter run`": peers.otter_run, "`otter.api`": peers.otter_api, "nbgrader": peers.nbgrader}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--size", default=300, show_default=True, help="Students in a class.")
@click.option("--sample", default=24, show_default=True, help="How many of them each peer grades.")
def main(parts, size, sample):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    for package in "autograder", "refcheck":
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
    print(
        f"{CORES} cores of {processor or platform.machine()}, Python {platform.python_version()}\n"
    )
    print("| work | measured | ratio |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), size, sample)
        for part in parts or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
