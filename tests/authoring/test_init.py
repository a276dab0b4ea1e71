from support import ROOT, autograder


def test_a_new_course_builds_into_our_own_release(tmp_path):
    course = tmp_path / "my course"
    assert f"cd '{course}'" in autograder("init", course).stdout
    autograder("build", cwd=course)
    notebook = "student_release/ols/ols.ipynb"
    assert (course / notebook).read_bytes() == (ROOT / notebook).read_bytes()
    assert "element-wise" in (course / "student_release/ols/refcheck.json").read_text()


def test_an_existing_folder_keeps_its_files(tmp_path):
    (tmp_path / ".gitignore").write_text("notes.txt")
    autograder("init", tmp_path)
    assert {"notes.txt", "/bundles/"} <= set((tmp_path / ".gitignore").read_text().splitlines())
    lesson = tmp_path / "assignments" / "ols" / "ols.ipynb"
    lesson.write_text("edited")
    assert "exists already" in autograder("init", tmp_path, status=2).stderr
    assert "is a file" in autograder("init", lesson, status=2).stderr
    assert lesson.read_text() == "edited"
