"""The demo, the documented Python API, and the shape of the package."""

import ast
import re
import subprocess
import sys

from support import ROOT, autograder, ols_notebook, read_grades, write_class

# From the bottom up. Each may import only itself and those before it.
LAYERS = [
    *("__init__", "errors", "lazy_import", "answers", "model", "otter_compat", "engine"),
    *("submissions", "lms", "gradebook", "grading", "gradescope", "authoring", "web"),
    *("samples", "demo", "api", "cli", "__main__"),
]


def test_the_demo(tmp_path):
    shown = autograder("demo", cwd=tmp_path).stdout
    grades = read_grades(tmp_path / "demo" / "results" / "ols")
    totals = {student[10:]: row["total"] for student, row in grades.items()}
    assert [totals[kind] for kind in ("right", "endless_loop", "untouched")] == ["80", "80", "0"]
    assert 0 < float(totals["wrong_fit"]) < 80 and totals["cut_off"] == ""
    assert (tmp_path / "demo" / "results" / "ols" / "report" / "index.html").as_uri() in shown
    assert "not empty" in autograder("demo", "--out", tmp_path, status=2).stderr


def test_the_example_in_the_api_docs(tmp_path):
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "python-api.md").read_text())
    write_class(tmp_path / "submissions", {"sample": ols_notebook()})
    printed = subprocess.check_output([sys.executable, "-c", example[1]], cwd=tmp_path, text=True)
    assert printed == "sample graded 80.0 25.0\n"


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_down():
    seen = set()
    for path in (ROOT / "autograder").rglob("*.py"):
        own = path.relative_to(ROOT / "autograder").parts[0].removesuffix(".py")
        seen.add(own)
        for name in imports_of(path):
            if name.startswith("autograder.") and name != "autograder.__version__":
                assert LAYERS.index(name.split(".")[1]) <= LAYERS.index(own), (path, name)
    assert seen == set(LAYERS)


def test_refcheck_needs_only_numpy_and_for_figures_matplotlib():
    used = {name.split(".")[0] for p in (ROOT / "refcheck").rglob("*.py") for name in imports_of(p)}
    assert used - sys.stdlib_module_names == {"numpy", "matplotlib"}


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
