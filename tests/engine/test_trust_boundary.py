"""Code that runs beside a student's has no part of the supervisor, which holds the answers."""

import ast

from support import ROOT

from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.model.bundle import Bundle
from autograder.model.submission import Cell, Submission

KERNEL, SUPERVISOR = (ROOT / "autograder" / "engine" / name for name in ("kernel", "supervisor"))


def imported_files(path):
    """Our files that any import statement in `path` runs, those inside functions included."""
    package = path.relative_to(ROOT).parent.parts
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None)
            start = package[: len(package) - level + 1] if level else ()
            for alias in node.names:
                target = ROOT
                for part in ".".join(filter(None, [*start, module, alias.name])).split("."):
                    target /= part
                    files = target / "__init__.py", target.with_name(f"{part}.py")
                    yield from (file for file in files if file.exists())


def reached_from(folder):
    reached = set(folder.rglob("*.py"))
    while more := {file for path in reached for file in imported_files(path)} - reached:
        reached |= more
    return reached


def test_the_kernel_imports_nothing_of_the_supervisor():
    reached = reached_from(KERNEL)
    assert ROOT / "refcheck" / "values" / "plain.py" in reached, "indirect imports are followed"
    assert [path for path in reached if SUPERVISOR in path.parents] == []


def test_a_notebooks_process_has_loaded_nothing_of_the_supervisor():
    listing = Submission((Cell("code", "import sys; print(*sys.modules)"),))
    with Engine(EngineSettings(confined=False)) as engine:
        loaded = engine.run(Bundle({}), listing).cells[0].text.split()
    assert "autograder.engine.kernel.server" in loaded
    assert [name for name in loaded if name.startswith("autograder.engine.supervisor")] == []
