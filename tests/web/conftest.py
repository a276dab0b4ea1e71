import shutil

import pytest
from report_support import CLASS, build, grade, hand_in
from support import autograder


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A course with the class in download/, graded and reported into results/."""
    course = tmp_path_factory.mktemp("pages")
    build(course)
    for number, student in CLASS.items():
        hand_in(course, course, number, *student)
    broken = course / "download" / "Sample Seven_7_assignsubmission_file"
    broken.mkdir()
    (broken / "hw.ipynb").write_text('{"cells": [')
    grade(course, course)
    autograder("report", course / "results")
    return course


@pytest.fixture
def results(reported, tmp_path):
    return shutil.copytree(reported / "results", tmp_path / "results")
