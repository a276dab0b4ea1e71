"""Scores that are held for review: grouped by cause, and accepted by a person."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import UsageError
from autograder.gradebook.folder import ResultsFolder
from autograder.gradebook.grades import GradeRow, grade_rows, write_grades
from autograder.gradebook.marks import Acceptance, editing_marks
from autograder.model.messages import listed
from autograder.model.results import Hold


@dataclass(frozen=True)
class HeldScore:
    row: GradeRow
    hold: Hold

    @property
    def acceptance(self) -> Acceptance:
        return Acceptance.of(self.row.result, self.hold)


@dataclass(frozen=True)
class HoldGroup:
    """The scores with one cause."""

    cause: str
    remedy: str
    members: list[HeldScore]

    @property
    def rows(self) -> list[GradeRow]:
        return [each.row for each in self.members]

    def __str__(self) -> str:
        who = listed([row.result.student.label for row in self.rows], inline=True)
        return " ".join(f"{who}: {self.cause} Remedy: {self.remedy}".split())


def held_scores(rows: Iterable[GradeRow], *, accepted: bool = False) -> list[HeldScore]:
    """Those that wait for a person, or else those that a person has accepted."""
    return [
        HeldScore(row, hold) for row in rows for hold in (row.accepted if accepted else row.holds)
    ]


def by_cause(scores: Iterable[HeldScore]) -> list[HoldGroup]:
    """The commonest first."""
    alike = defaultdict(list)
    for score in scores:
        alike[score.hold.cause, score.hold.remedy].append(score)
    groups = (HoldGroup(cause, remedy, members) for (cause, remedy), members in alike.items())
    return sorted(groups, key=lambda group: (-len(group.members), group.cause))


def how_to_settle(results: Path) -> str:
    return (
        f"Mend the cause and grade again, or accept the scores in `autograder mark {results}` or "
        f"with `autograder accept {results} STUDENT` (or `--cause WORDS`)."
    )


def save_acceptances(folder: ResultsFolder, scores: Iterable[HeldScore], *, undo: bool) -> None:
    with editing_marks(folder) as marks:
        for score in scores:
            known = marks.accepted_holds.setdefault(score.row.result.student.id, [])
            known[:] = [each for each in known if each != score.acceptance]
            if not undo:
                known.append(score.acceptance)


def accept(
    results: str | Path, student: str | None = None, *, cause: str | None = None, undo: bool = False
) -> list[HoldGroup]:
    """Accept the held scores of `student`, or those whose cause has the words `cause`.

    Returns those that were accepted, or with `undo` those that are held again.
    """
    folder = ResultsFolder(Path(results))
    candidates = chosen = held_scores(grade_rows(folder), accepted=undo)
    words = (cause or "").split()
    if student is not None:
        chosen = [each for each in chosen if each.row.result.student.id == str(student)]
    if cause is not None:
        chosen = [each for each in chosen if words and _mentions(each.hold.cause, words)]
    kind = "accepted" if undo else "held"
    if not candidates:
        raise UsageError(f"No score in {folder.path} is {kind}.")
    if not chosen or (student is None and cause is None):
        problem = "" if chosen else f"No {kind} score matches. "
        raise UsageError(
            f"{problem}Give a student's id, or --cause with words of a cause. These are {kind}:"
            + listed([str(group) for group in by_cause(candidates)])
        )
    save_acceptances(folder, chosen, undo=undo)
    write_grades(folder)
    return by_cause(chosen)


def _mentions(cause: str, words: list[str]) -> bool:
    """Whole words only, so that `torch` does not accept `torchvision`."""
    phrase = r"\s+".join(map(re.escape, words))
    return bool(re.search(rf"(?i)(?<!\w){phrase}(?!\w)", cause))
