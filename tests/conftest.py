"""Fixtures over the real command and the real course. Plain helpers are in support.py."""

import shutil

import pytest
from filelock import FileLock
from support import ROOT, autograder


@pytest.fixture(scope="session")
def course(tmp_path_factory, worker_id):
    """A built copy of our course, shared by all tests: read it, but write elsewhere."""
    base = tmp_path_factory.getbasetemp()
    path = (base if worker_id == "master" else base.parent) / "course"
    with FileLock(f"{path}.lock"):
        if not (path / "built").exists():
            shutil.copytree(ROOT / "assignments", path / "assignments", dirs_exist_ok=True)
            shutil.copy(ROOT / "otter_config.json", path)
            autograder("build", cwd=path)
            (path / "built").touch()
    return path


@pytest.fixture(scope="session")
def ols_bundle(course):
    return course / "bundles" / "ols.zip"
