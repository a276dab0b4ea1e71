"""Finds the one notebook to grade among everything that a student handed in."""

import re
from dataclasses import dataclass, field

from autograder.errors import Unreadable
from autograder.model.bundle import Bundle
from autograder.model.cell_analysis import files_loaded
from autograder.model.messages import listed
from autograder.model.submission import Submission
from autograder.submissions.archives import MAX_NESTING, is_archive, unpack
from autograder.submissions.candidates import Candidate
from autograder.submissions.files import (
    Allowance,
    is_junk,
    named_as_archive,
    named_as_notebook,
    named_as_script,
    shown,
    writable,
)
from autograder.submissions.notebooks import (
    HAND_IN_THE_NOTEBOOK,
    conflict_in,
    has_conflict,
    looks_like_notebook,
    other_format,
    parse_notebook,
)
from autograder.submissions.scripts import is_export, parse_script

MAX_CANDIDATES = 200
_RELEASE_CODE = re.compile(r"(?:^|/)(?:tests/[^/]+|refcheck/.+|refcheck|__init__)\.py$")


@dataclass
class _Contents:
    # Archives stay, and their files are added below them: `a.zip`, `a.zip/ols.ipynb`.
    files: dict[str, bytes] = field(default_factory=dict)
    # Path -> the archives around it, outermost first.
    within: dict[str, tuple[str, ...]] = field(default_factory=dict)
    archives: set[str] = field(default_factory=set)
    # Why files that might hold the work could not be read.
    problems: list[Unreadable] = field(default_factory=list)
    # A notebook that opens but has nothing in it.
    blank: str = ""

    def add(self, files: dict[str, bytes], allowance: Allowance, within: tuple[str, ...]) -> None:
        for name, data in sorted(files.items()):
            path = f"{within[-1]}/{name}" if within else name
            self.files[path], self.within[path] = data, within
            if not is_archive(name, data):
                continue
            self.archives.add(path)
            try:
                if len(within) == MAX_NESTING:
                    raise Unreadable(
                        f"{shown(within[0])} nests archives deeper than the limit of "
                        f"{MAX_NESTING}. Hand in the notebook itself, or one zip that holds it."
                    )
                self.add(unpack(path, data, allowance), allowance, (*within, path))
            except Unreadable as problem:
                self.problems.append(problem)

    def beside(self, chosen: str) -> dict[str, bytes]:
        """The files in the notebook's folder, then those next to each archive around it."""
        found: dict[str, bytes] = {}
        for anchor in (chosen, *reversed(self.within[chosen])):
            folder = anchor[: anchor.rfind("/") + 1]
            for path, data in self.files.items():
                same_archive = self.within[path] == self.within[anchor]
                if same_archive and path != anchor and path.startswith(folder):
                    found.setdefault(path.removeprefix(folder), data)
        found.pop(chosen.rpartition("/")[2], None)
        return writable(found)


def read_submission(files: dict[str, bytes], bundle: Bundle) -> Submission:
    """`files` is all that one student handed in. Raises `Unreadable` rather than guess."""
    files = {name: data for name, data in files.items() if not is_junk(name)}
    allowance = Allowance()
    for name, data in files.items():
        allowance.spend(name, len(data))
    contents = _Contents()
    contents.add(files, allowance, ())
    chosen = _choose(_candidates(contents, bundle), contents)
    for cell in chosen.document.cells:
        # Conflict markers in a cell that uses no tested name are only a syntax error.
        if cell.kind == "code" and has_conflict(cell.source):
            words = set(re.findall(r"\w+", cell.source))
            if any(words & names for names in chosen.tested_names.values()):
                raise conflict_in(chosen.path)
    name = chosen.path.rpartition("/")[2]
    safe_name = next(iter(writable({name: b""})), "notebook.ipynb")
    return Submission(chosen.document.cells, contents.beside(chosen.path), safe_name)


def _candidates(contents: _Contents, bundle: Bundle) -> list[Candidate]:
    found: list[Candidate] = []
    for path, data in contents.files.items():
        if path in contents.archives or _RELEASE_CODE.search(path):
            continue
        name = path.rpartition("/")[2]
        if looks_like_notebook(data):
            is_script = False
        elif named_as_script(name):
            if name in bundle.support_files:
                continue
            is_script = True
        elif named_as_notebook(name):
            is_script = not data.lstrip().startswith((b"{", b"<")) and is_export(data)
        elif named_as_archive(name):
            what = other_format(data) or ("not an archive" if data else "empty")
            contents.problems.append(Unreadable(f"{shown(path)} is {what}. {HAND_IN_THE_NOTEBOOK}"))
            continue
        else:
            continue
        if len(found) == MAX_CANDIDATES:
            raise Unreadable(
                f"The submission has more than the limit of {MAX_CANDIDATES} notebooks and "
                "scripts. Hand in only the notebook and the files that it needs."
            )
        try:
            document = (parse_script if is_script else parse_notebook)(data, path)
        except Unreadable as problem:
            contents.problems.append(problem)
            continue
        if any(cell.source.strip() for cell in document.cells):
            found.append(Candidate(path, document, is_script, bundle))
        elif not is_script or len(contents.files) == 1:
            contents.blank = path
    return found


def _choose(found: list[Candidate], contents: _Contents) -> Candidate:
    fitting = [candidate for candidate in found if not candidate.why_foreign]
    if len(fitting) > 1:
        fitting = _narrow(fitting, found, contents)
    if not fitting:
        raise contents.problems[0] if contents.problems else _nothing_fits(found, contents)
    if len(fitting) > 1:
        names = listed([shown(each.path) for each in fitting], inline=True)
        raise Unreadable(
            f"It is unclear which to grade, since these hold different work: {names}. Hand in only "
            "one, or remove the others and grade again. (If they are by different students, unpack "
            "them into a folder and grade that.)"
        )
    (chosen,) = fitting
    # The file that could not be read may hold the answers that this one lacks.
    if contents.problems and not chosen.answers_every_question:
        raise Unreadable(
            f"{contents.problems[0]} Or remove that file to have {shown(chosen.path)} graded, "
            "which does not answer every question."
        )
    return chosen


def _narrow(
    fitting: list[Candidate], found: list[Candidate], contents: _Contents
) -> list[Candidate]:
    """Sets aside helper modules, then drafts, then files of lower rank, then identical copies."""
    files = {each.path: each.cells for each in found}
    releases = [each for each in fitting if each.began_as_release]
    helpers = files_loaded((cell for each in releases for cell in each.cells), files)
    left = [each for each in fitting if each.path not in helpers] or fitting
    left = [a for a in left if not any(a.answers < b.answers for b in left)]
    left = [a for a in left if not any(a.answered <= b.answered and a.rank < b.rank for b in left)]
    distinct: dict[object, Candidate] = {}
    for candidate in sorted(left, key=lambda each: (each.path.count("/"), len(each.path))):
        # Equal notebooks are different work if the modules that they import differ.
        names = {path.rpartition("/")[2] for path in files_loaded(candidate.cells, files)}
        beside = contents.beside(candidate.path) if names else {}
        modules = {item for item in beside.items() if item[0].rpartition("/")[2] in names}
        distinct.setdefault((candidate.content, frozenset(modules)), candidate)
    return list(distinct.values())


def _nothing_fits(found: list[Candidate], contents: _Contents) -> Unreadable:
    if found:
        nearest = min(found, key=lambda candidate: candidate.is_script)
        return Unreadable(
            f"{shown(nearest.path)} is not this assignment: {nearest.why_foreign}. Hand in the "
            f"notebook for {nearest.bundle.name}."
        )
    if contents.blank:
        return Unreadable(f"{shown(contents.blank)} is empty. Save your work and hand it in again.")
    others = [
        shown(f"{path} ({what})" if (what := other_format(data) if data else "empty") else path)
        for path, data in contents.files.items()
        if path not in contents.archives
    ]
    names = listed(others, inline=True)
    held = f"no notebook or script, only {names}" if others else "no files: it is empty"
    return Unreadable(f"The submission holds {held}. {HAND_IN_THE_NOTEBOOK}")
