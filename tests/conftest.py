"""Fixtures over the real command and the real course. Plain helpers are in helpers/."""

import os
import shutil

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright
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


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = "chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path
        chromium = next(filter(None, map(shutil.which, names)), None)
        if not chromium:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        yield context.new_page()
