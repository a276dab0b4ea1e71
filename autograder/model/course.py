"""Where a course keeps its assignments, and which bundle a name stands for."""

from pathlib import Path

from autograder.errors import UsageError
from autograder.model.bundle import CONFIG

ASSIGNMENTS = "assignments"
RELEASES = "student_release"
ANSWERS = "answers.py"


def bundle_path(course: Path, name: str) -> Path:
    return course / "bundles" / f"{name}.zip"


def notebook_in(folder: Path) -> Path:
    return folder / f"{folder.name}.ipynb"


def source_notebooks(course: Path) -> list[Path]:
    paths = map(notebook_in, sorted(course.glob(f"{ASSIGNMENTS}/[!.]*/")))
    return [path for path in paths if path.is_file()]


def is_course_material(path: Path, course: Path) -> bool:
    """Whether `path` is a release or a source of the course, or a notebook directly in one."""
    folder = path.resolve().parent if path.is_file() else path.resolve()
    return folder.parent in ((course / RELEASES).resolve(), (course / ASSIGNMENTS).resolve())


def way_to_course(folder: Path) -> str:
    """Advice for a command that was run in `folder`, which is no course."""
    around = next(filter(source_notebooks, folder.resolve().parents), None)
    return f"Run this in {around}." if around else "Run this in a course, or give a path."


def find_bundle(assignment: str | Path, course: Path) -> tuple[Path, list[str]]:
    """The bundle that a name or a path stands for, and notes on it."""
    given = Path(assignment)
    if given.is_file() and given.suffix == ".ipynb":
        raise UsageError(
            f"{given} is a notebook. Give the assignment's name or bundle first, and then the "
            "submissions. `autograder build` makes a bundle from a source notebook."
        )
    if given.is_file():
        return given, []
    name = given.name
    built, source = bundle_path(course, name), course / ASSIGNMENTS / name
    if name and built.is_file():
        edited = [notebook_in(source), source / ANSWERS, course / CONFIG]
        stale = any(f.exists() and f.stat().st_mtime > built.stat().st_mtime for f in edited)
        note = (
            f"{name} was edited after it was built. To grade on the edits, run `autograder build`."
        )
        return built, [note] if stale else []
    if name and source.is_dir():
        raise UsageError(f"{name} is not built yet. Run `autograder build {name}` first.")
    known = ", ".join(path.stem for path in source_notebooks(course))
    here = f"This course has: {known}." if known else way_to_course(course)
    raise UsageError(f"{assignment} is neither an assignment here nor a bundle's path. {here}")
