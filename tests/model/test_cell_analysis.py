"""What is told from a cell's text."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from otter_support import doctest_file

from autograder.model.cell_analysis import (
    MAX_CHARACTERS,
    analyze,
    analyze_test_file,
    as_python,
    files_loaded,
    parse_cell,
)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("@cache\ndef f(x):\n    y = x\nclass C:\n    z = 1", "f C"),
        ("a, (b, *c) = d = 1\ne: int = 2\ntable['f'] = g(h=3)", "a b c d e"),
        ("try:\n    import a.b, c as d\nexcept E:\n    def f(): pass", "a d f"),
        ("for i in x:\n    with y as z: pass\nsquares = [n * n for n in x]", "i z squares"),
        ("'''\ndef f(): pass\n'''\n# g = 1", ""),
        ("%matplotlib inline\nfiles = !ls\nif files:\n    !rm x\nlen?\nx = 1", "files x"),
        ("%%time\nx = 1", "x"),
        ("%time x = 1\n%time for i in y: pass\nz = await f()", "x z"),
        ("  x = 1\n  y = 2", "x y"),
        ("x = (a\n     %b)\ny = (a\n     != b)", "x y"),
    ],
)
def test_definitions(source, names):
    assert analyze(source).parses
    assert analyze(source).definitions.keys() == set(names.split())


def test_a_definition_is_the_last_statement_that_binds_the_name():
    last = "def f():\n    return 2"
    assert analyze(f"f = 1\r\n\x0c\n{last}\nf()").definitions == {"f": last}


def test_a_syntax_error_hides_only_its_own_statement():
    found = analyze(
        "%time x\nimport a.b as c, d  # e\r\nfrom f import (\n  g as h,\n  i\n)\n"
        "import these words\ndef halve(x)\n    return x / 2\ngrader.check('q1')"
    )
    assert (found.parses, found.may_check, found.checks) == (False, True, {"q1"})
    assert found.imports == {"a.b", "d", "f", "f.g", "f.i"}
    assert found.definitions["halve"] == "def halve(x)\n    return x / 2"


def test_imports_that_may_fail_without_harm_have_no_alias():
    found = analyze("import a as b; from c import *\ntry:\n    import d\nexcept E:\n    pass")
    assert (found.imports, found.aliases) == ({"a", "c", "d"}, {("b", "a"), ("*", "c")})


@pytest.mark.parametrize(
    ("source", "checks", "alone"),
    [
        ("# Run this\ngrader.check( 'q1' );", {"q1"}, True),
        ('x = 1\nif x: print(g.check(question="q1"), g.check("q2", env))', {"q1", "q2"}, False),
        ('# grader.check("q1")\nprint("grader.check(\'q2\')")\ngrader.check_all()', set(), False),
    ],
)
def test_checks(source, checks, alone):
    found = analyze(source)
    assert (found.checks, found.is_only_a_check, found.may_check) == (checks, alone, False)


@pytest.mark.parametrize(
    "source",
    [
        "grader.check(name)",
        "exec(text)",
        "%run mine.py",
        "#" * MAX_CHARACTERS + "\nf = 1",
    ],
    ids=lambda source: source[:20],
)
def test_a_cell_that_may_do_more_than_it_shows_says_so(source):
    assert analyze(source).may_check


def test_a_check_that_is_kept_for_later():
    sources = "def f(): grader.check('q')", "c = grader.check", "for q in qs: grader.check(q)"
    assert [analyze(source).defers_check for source in sources] == [True, True, False]


def test_code_keeps_its_place_among_magics():
    statement = parse_cell("!ls\n%time x = 1").body[-1]
    assert (statement.lineno, statement.col_offset) == (2, len("%time "))
    assert as_python("'''\n%magic\n'''") == "'''\n%magic\n'''"


def test_files_are_followed_through_imports_and_run():
    texts = {
        "work/kit/__init__.py": "from . import maps",
        "work/kit/maps.py": "import kit",
        "work/first.ipynb": "",
        "work/ols.py": "",
        "work/toolkit.py": "",
    }
    cell = analyze("import kit\n%run -i ./first.ipynb\nfrom statsmodels.api import ols")
    files = {path: [analyze(text)] for path, text in texts.items()}
    assert files_loaded([cell], files) == set(list(texts)[:3])


def test_the_names_that_tests_need():
    doctest = doctest_file(
        "q", ">>> import a\n>>> for i in rows:\n...     a.f(len(g(i)))\n>>> i\nTrue"
    )
    found = analyze_test_file(doctest)
    assert (found.reads, found.imports) == ({"rows", "g"}, {"a"})
    source = "def helper(h): pass\n@test_case()\ndef right(f, env):\n    import b\n    env['g']"
    found = analyze_test_file(source)
    assert (found.reads, found.imports) == ({"f", "g"}, {"b"})


@pytest.mark.parametrize("piece", ["(", "1+", "a.", " ", "a ", "%run ", "x = [\n", "\0", "'\\d'\n"])
def test_a_huge_cell_is_analysed_quickly_and_quietly(piece, recwarn):
    started = time.process_time()
    assert analyze(f"!ls\nimport a\n{piece * 1_000_000}b").imports == {"a"}
    assert time.process_time() - started < 3 and not recwarn


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([*"\n\r\\ (='%!?#x\0\ud800", "def ", "%time ", "import "])))
def test_no_text_hides_the_import_above_it(pieces):
    assert "a" in analyze(f"import a\nx\n{''.join(pieces)}").imports
