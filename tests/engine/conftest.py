import pytest

from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import Engine


@pytest.fixture(scope="module")
def engine():
    with Engine(EngineSettings()) as engine:
        yield engine
