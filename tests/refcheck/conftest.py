import functools

import pytest
from check_support import Check

from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine


@pytest.fixture(scope="module")
def make_check():
    with Engine(EngineSettings(imports=("numpy",), confined=False)) as engine:
        yield functools.partial(Check, engine)
