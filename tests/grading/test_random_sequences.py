"""Random sequences of an instructor's work, against a model in which nothing is ever lost."""

import json
import random
import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from authoring_support import FUNCTION_TESTS, markdown, question, raw, reference, write_source
from handins import write_files, zipped
from marking_support import give_mark, marking, override
from support import COMMAND, autograder, read_grades

from autograder.gradebook.folder import ResultsFolder
from autograder.gradebook.grades import grade_rows

STEPS = 28
CANVAS = ["1001", "1002"]
PLAIN = "ann"
PROMPTS = ["Why is it evrey number's double?", "Why is it every number's double?", "Explain."]
ANSWERS = ["", "By the distributive law.", "It just is.", "Twice is twice."]
# Each body's points when the test doubles 2, and when it doubles 3.
BODIES = {"2 * x": (4, 4), "x + 2": (4, 0), "x": (0, 0)}


@dataclass(frozen=True)
class Work:
    number: int
    body: str
    answer: str
    notebook: bytes


class Course:
    """Each step acts through the real commands and pages, and notes what must follow."""

    def __init__(self, path, chance, stack):
        self.path, self.chance, self.stack = path, chance, stack
        self.results, self.address = path / "results" / "hw", None
        self.releases, self.latest, self.paths, self.made = [], {}, {}, 0
        # By student, the work that `grade` has seen, and the part of it that is set aside.
        self.seen, self.aside = {}, set()
        self.marks, self.overrides = {}, {}
        self.built_strict = self.graded_strict = False

    def rebuild(self):
        self.built_strict = self.chance.random() < 0.5
        tests = reference("doubles", "double", 3 if self.built_strict else 2)
        cells = [
            *question(tests=tests, name="double", settings="points: 4"),
            raw("# BEGIN QUESTION\nname: why\nmanual: true\npoints: 5"),
            markdown(self.chance.choice(PROMPTS)),
            *(raw("# BEGIN SOLUTION"), markdown("Model."), raw("# END SOLUTION")),
            raw("# END QUESTION"),
        ]
        write_source(self.path, cells, FUNCTION_TESTS)
        autograder("build", cwd=self.path)
        self.releases.append((self.path / "student_release" / "hw" / "hw.ipynb").read_bytes())

    def resubmit(self, student=None):
        student = student or self.chance.choice([*CANVAS, PLAIN])
        body, answer = self.chance.choice(list(BODIES)), self.chance.choice(ANSWERS)
        notebook, self.made = json.loads(self.chance.choice(self.releases)), self.made + 1
        for cell in notebook["cells"]:
            source = "".join(cell["source"])
            if source.startswith("def double"):
                cell["source"] = f"# Work {self.made}\ndef double(x):\n    return {body}"
            elif "Type your answer here" in source and answer:
                cell["source"] = answer
        self.latest[student] = Work(self.made, body, answer, json.dumps(notebook).encode())
        if student == PLAIN:
            write_files(self.path, {f"class/{PLAIN}.ipynb": self.latest[PLAIN].notebook})
            self.paths["class"] = {PLAIN: self.latest[PLAIN]}
            return
        held = {each: self.latest[each] for each in CANVAS if each in self.latest}
        files = {f"sample_{s}_{5000 + w.number}_hw.ipynb": w.notebook for s, w in held.items()}
        write_files(self.path, {f"{self.made}.zip": zipped(files)})
        self.paths[f"{self.made}.zip"] = held

    def grade(self, path=None, killed=False):
        path = path or self.chance.choice([*self.paths, *list(self.paths)[-2:]])
        for student, work in self.paths[path].items():
            if work not in self.seen.setdefault(student, []):
                self.seen[student].append(work)
        self.graded_strict = self.built_strict
        if killed:
            self.kill_grade(path)
        autograder("grade", "hw", path, cwd=self.path)

    def kill(self):
        self.grade(killed=True)

    def kill_grade(self, path):
        listing = self.results / "attempts.json"
        written, command = listing.stat().st_ino, [*COMMAND, "grade", "hw", path]
        with subprocess.Popen(command, cwd=self.path, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and listing.stat().st_ino == written:
                time.sleep(0.001)
            time.sleep(self.chance.choice([0, 0.005, 0.1, 0.5]))
            run.kill()
        if (self.results / "grades.csv").exists():
            shown = {s: row for s, row in self.shown().items() if any(row)}
            assert shown.items() <= self.expected().items()

    def choose(self):
        student = self.chance.choice(list(self.seen))
        number = self.chance.randrange(len(self.seen[student]))
        self.aside = self.aside.union(self.seen[student]) - {self.seen[student][number]}
        autograder("attempts", self.results, student, "--use", number + 1)

    def mark(self):
        student, points = self.chance.choice(list(self.seen)), self.chance.randint(0, 5)
        give_mark(self.server(), student, "why", points, f"Worth {points}.")
        self.marks[self.counted(student).answer] = points

    def override(self):
        student, points = self.chance.choice(list(self.seen)), self.chance.choice([1, 2, 3])
        override(self.server(), student, "double", points)
        work = self.counted(student)
        self.overrides[work] = points, BODIES[work.body][self.graded_strict]

    def server(self):
        self.address = self.address or self.stack.enter_context(marking(self.results))
        return self.address

    def counted(self, student):
        return max(set(self.seen[student]) - self.aside, key=lambda work: work.number)

    def expected(self):
        rows = {}
        for student in self.seen:
            work = self.counted(student)
            points, _ = self.overrides.get(work, (BODIES[work.body][self.graded_strict], None))
            rows[student] = str(points), str(self.marks.get(work.answer, ""))
        return rows

    def shown(self):
        return {s: (row["double"], row["why"]) for s, row in read_grades(self.results).items()}

    def check(self):
        assert self.shown() == self.expected()
        for row in grade_rows(ResultsFolder(self.results)):
            work = self.counted(row.result.student.id)
            if work.answer in self.marks:
                assert row.marks["why"].comment == f"Worth {self.marks[work.answer]}."
            if work in self.overrides:
                moved = self.overrides[work][1] != BODIES[work.body][self.graded_strict]
                assert ("double" in row.changed) == moved

    def check_copies(self):
        for student, works in self.seen.items():
            copies = self.path / "copies" / student
            autograder("attempts", self.results, student, "--save", copies)
            kept = {int(path.parent.name): path.read_bytes() for path in copies.glob("*/*")}
            assert kept == {number: work.notebook for number, work in enumerate(works, 1)}


WEIGHTS = {
    "resubmit": 6,
    "grade": 4,
    "kill": 2,
    "rebuild": 1,
    "choose": 2,
    "mark": 4,
    "override": 3,
}


@pytest.mark.parametrize("seed", range(2))
def test_no_attempt_or_mark_is_lost_or_misplaced(seed, tmp_path):
    chance = random.Random(seed)
    with ExitStack() as stack:
        course = Course(tmp_path, chance, stack)
        course.rebuild()
        for student in PLAIN, *CANVAS:
            course.resubmit(student)
        course.grade("class")
        course.grade("3.zip")
        for step in [*WEIGHTS, *chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS)]:
            print(step)
            getattr(course, step)()
            course.check()
        course.check_copies()
