"""A source whose tests rely on what a hidden test changed is refused, with both cells named."""

import pytest
from authoring_support import FUNCTION_TESTS, question, write_source

from autograder.authoring.build.pipeline import assemble
from autograder.authoring.sources import BuildError, find_sources
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine
from autograder.otter_compat.loading import TEST_FILES

ITEMS = "items = [3, 1, 2]  # SOLUTION"
FIRST = "first = items[0]  # SOLUTION"
HARMLESS, SORTS = "# HIDDEN\nlen(items)", "# HIDDEN\nitems.sort()"


@pytest.fixture(scope="module")
def engine():
    with Engine(EngineSettings(imports=(TEST_FILES,), confined=False)) as engine:
        yield engine


@pytest.fixture
def make(engine, tmp_path):
    def make(cells, config=""):
        write_source(tmp_path, cells, config)
        return assemble(engine, *find_sources(tmp_path))

    return make


@pytest.mark.parametrize(
    "cells, config, words",
    [
        (
            question(ITEMS, [HARMLESS, SORTS, HARMLESS])
            + question(FIRST, [HARMLESS, "first"], "q2"),
            "",
            r"Cell 20 \(question q2\): .* only after the hidden test in cell 9 ",
        ),
        (question(ITEMS, [SORTS, "items"]), "", "Cell 9 .* only after the hidden test in cell 8 "),
        (
            question(ITEMS, ["items", "# HIDDEN\nopen('out.txt', 'w').write('a')"])
            + question(FIRST, "# HIDDEN\nopen('out.txt').read()", "q2"),
            "",
            "Cell 18 .* only after the hidden test in cell 9 ",
        ),
        (
            question(ITEMS, "# HIDDEN\ndef test_a(items):\n    items.sort()")
            + question(FIRST, "def test_b(first):\n    assert first == 1", "q2"),
            FUNCTION_TESTS,
            "Cell 17 .* only after the hidden test in cell 8 ",
        ),
        (
            question(ITEMS, "# HIDDEN\ndef test_a(items):\n    items.sort()")
            + question(FIRST, "def test_b(first):\n    assert first == 7", "q2"),
            FUNCTION_TESTS,
            "Cell 17 .* the solution fails this test",
        ),
    ],
)
def test_the_cause_is_named(make, cells, config, words):
    with pytest.raises(BuildError, match=words):
        make(cells, config)


def test_a_hidden_test_may_build_on_those_above_it_in_its_question(make):
    cells = question(ITEMS, [HARMLESS, "items.pop()", SORTS, "# HIDDEN\nitems"]) + question(
        FIRST, "first > 0", "q2"
    )
    assert "[1, 3]" in make(cells).bundle.tests["q1"]
