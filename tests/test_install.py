"""A clean environment outside the checkout. Slow, so only `make test-install` runs it."""

import os
import subprocess
import sys

import pytest
from support import ROOT, ols_notebook, read_grades, read_results, write_class

pytestmark = pytest.mark.install
READS_THE_STARTER = """import autograder, pathlib
pathlib.Path(autograder.__path__[0], "starter/assignments/ols/ols.ipynb").read_text()"""


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_after_installing(source, tmp_path):
    run(os.environ.get("INSTALL_PYTHON") or sys.executable, "-m", "venv", "env", cwd=tmp_path)
    pip, autograder = (tmp_path / "env" / "bin" / name for name in ("pip", "autograder"))
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (target,) = tmp_path.glob("*.whl")
    run(pip, "install", target, cwd=tmp_path)

    assert "9 graded, 1 unreadable" in run(autograder, "demo", cwd=tmp_path)
    run(autograder, "init", "course", cwd=tmp_path)
    course = tmp_path / "course"
    write_class(course / "class", {"sample": ols_notebook(after=[READS_THE_STARTER])})
    for command in ["build"], ["grade", "ols", "class"], ["report", "results/ols"]:
        run(autograder, *command, cwd=course)
    results = course / "results" / "ols"
    assert read_grades(results)["sample"]["total"] == "80"
    (problem,) = read_results(results)["sample"]["grading"]["problems"]
    assert problem["message"].startswith("PermissionError")
    assert "sample" in (results / "report" / "index.html").read_text()
