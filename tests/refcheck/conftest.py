import functools
import importlib.util
import sys

import pytest
from check_support import Check
from support import ROOT

from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine


@pytest.fixture(scope="module")
def make_check():
    with Engine(EngineSettings(imports=("numpy",), confined=False)) as engine:
        yield functools.partial(Check, engine)


@pytest.fixture
def released(monkeypatch):
    """The checks of the released version."""
    path = ROOT / "tests/fixtures/v1/student_release/hw/refcheck/__init__.py"
    spec = importlib.util.spec_from_file_location("released", path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setitem(sys.modules, "released", importlib.util.module_from_spec(spec))
    return importlib.import_module("released.checks")
