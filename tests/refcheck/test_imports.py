"""What depends on what, and what a check has to load."""

import ast
import importlib.util
import subprocess
import sys

from support import ROOT

import refcheck

# Each may import only those before it.
LAYERS = "values comparing figures hints otter_internals history records calls student_side"
LAYERS += " test_side running checks __init__"


def test_imports_point_one_way():
    layers = LAYERS.split()
    for path in (ROOT / "refcheck").rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = "." * node.level + (node.module or node.names[0].name)
                target = importlib.util.resolve_name(name, ".".join(parts[:-1])).split(".")[1]
                assert layers.index(target) <= layers.index(parts[1]), (path, name)


def test_each_public_name_loads():
    assert [getattr(refcheck, name).__name__ for name in refcheck.__all__] == dir(refcheck)
    assert not hasattr(refcheck, "same_as")


def test_a_check_of_numbers_and_dates_loads_no_figures_rules_or_other_libraries():
    code = """
import datetime, sys, refcheck.running
refcheck.same_as_solution(lambda day: {day: [1.5]}, datetime.date.today())
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    unused = {"pandas", "polars", "scipy", "datascience", "matplotlib", "figures", "rules"}
    assert [
        name for name in loaded if unused & set(name.split(".")[:3]) and "numpy" not in name
    ] == []


def test_the_kernel_reads_rules_with_its_own_copy_and_imports_nothing_for_it(make_check):
    check = make_check("f", "refcheck.avoids(f, 'loops')", "def f(xs): return sum(xs)")
    no_imports = "import sys; sys.modules['refcheck'] = None\n"
    assert check.result(no_imports + "def f(xs): return sum(xs)").score == 1
    (case,) = check.result(no_imports + "def f(xs): return sum(x for x in xs)").cases
    assert "without a loop" in case.message
