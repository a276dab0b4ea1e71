"""One reference check, run on an answer both in our engine and as a student's own check runs it."""

import contextlib
import json
import linecache
import re
import sys
import tempfile
import textwrap
from types import ModuleType

from autograder.engine.limits import Limits
from autograder.model.bundle import MANIFEST, RECORDS, Bundle, Manifest
from autograder.model.storage import to_json
from autograder.model.submission import Cell, Submission
from refcheck import CheckFailed, records
from refcheck.running import run_test
from refcheck.student_side.host import Host

LIMITS = Limits(step_seconds=20)
IMPORTS = "import numpy as np\nimport refcheck\nfrom refcheck import call, expect, raises"
IMPORTS += "\nfrom refcheck import same_as_solution"


def notebook(code):
    sources = ["import numpy as np", textwrap.dedent(code).strip(), "grader.check('q')"]
    return tuple(Cell("code", source) for source in sources)


class Check:
    """Recorded from `solution`. `names` are the test's parameters, and `stub` is the release."""

    def __init__(self, engine, names, body, solution, stub="", hidden=False, files=None):
        body = textwrap.indent(f"{IMPORTS}\n{textwrap.dedent(body).strip()}", "    ")
        test = f"@test_case(points=1, hidden={hidden})\ndef test_it({names}):\n{body}\n"
        head = 'from otter.test_files import test_case\nOK_FORMAT = False\nname = "q"\n'
        entries = {f"files/{name}": text.encode() for name, text in (files or {}).items()}
        entries["tests/q.py"] = (head + test).encode()
        entries[MANIFEST] = to_json(Manifest(release=notebook(stub)))
        self.engine, self.bundle = engine, Bundle(entries)
        found = self.sealed(solution, recording=True)
        assert found.grading.questions[0].score == 1, found.messages
        stored = {"version": records.VERSION, "questions": {"q": found.trials["q"].records}}
        self.bundle = Bundle(entries | {RECORDS: json.dumps(stored).encode()})

    def sealed(self, answer, limits=LIMITS, **options):
        submission = Submission(notebook(answer)[:2])
        return self.engine.grade_in_detail(self.bundle, submission, limits, **options)

    def result(self, answer, **options):
        return self.sealed(answer, **options).grading.questions[0]

    def own_check(self, answer):
        question = self.engine.suite(self.bundle).questions["q"]
        test, main = question.tests[0], ModuleType("__main__")
        main._ih = [cell.source for cell in notebook(answer)[:2]]
        case = records.Case(records.Trial(question.records), test.name, test.hidden)
        with (
            _as_main(main),
            tempfile.TemporaryDirectory() as folder,
            contextlib.chdir(folder),
        ):
            for source in main._ih:
                name = f"<cell {hash(source)}>"
                linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
                exec(compile(source, name, "exec"), vars(main))
            try:
                run_test(test.body, case, Host(vars(main).get).answer, test.released)
            except CheckFailed as failure:
                return str(failure)
        return ""

    def __call__(self, answer):
        """The message with which `answer` fails, the same in both places; "" if it passes."""
        (case,) = self.result(answer).cases
        own = self.own_check(answer)
        assert _without_addresses(own) == _without_addresses(records.for_page(case.message))
        assert case.passed == (not own)
        return case.message


@contextlib.contextmanager
def _as_main(module):
    earlier, sys.modules["__main__"] = sys.modules["__main__"], module
    try:
        yield
    finally:
        sys.modules["__main__"] = earlier


def _without_addresses(text):
    return re.sub(r"0x\w+", "", text)
