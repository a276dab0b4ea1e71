"""Which LMS a download is from, and how plain files name their students."""

import re
from pathlib import Path

from autograder.errors import UsageError
from autograder.lms import blackboard, brightspace, canvas, gradescope, moodle
from autograder.lms.uploads import Rule, Upload, normal_name
from autograder.model.messages import listed
from autograder.model.results import Student
from autograder.submissions.file_tree import Item
from autograder.submissions.files import shown

# Canvas is last, since the names of the others may fit its pattern too.
RULES = (moodle.RULE, blackboard.RULE, brightspace.RULE, gradescope.RULE, canvas.RULE)
LMS_NAMES = tuple(sorted(rule.lms for rule in RULES))
_EXTENSION = re.compile(
    r"(?<=.)\.(?:ipynb(?: ?\(\d+\))?|json|txt|py|zip|tar|tgz|gz|html?|pdf)$", re.IGNORECASE
)


def lms_key(student: Student) -> str:
    """Equal for one student in every download, and for nobody else."""
    # A download of one student does not show which of Brightspace's two numbers is theirs.
    own = student.feedback_path.partition(" ")[0] if student.lms == "brightspace" else student.id
    return f"{student.lms}:{own}"


def plain_id(item: Item) -> str:
    """The name without its extensions. A dot inside a name, as in jane.doe.ipynb, stays."""
    name = normal_name(item.name)
    if not item.is_folder and not _EXTENSION.search(name):
        name = re.sub(r"(?<=.)\.(?=\d?[A-Za-z])[A-Za-z0-9]{1,5}$", "", name)
    while _EXTENSION.search(name):
        name = _EXTENSION.sub("", name)
    return name.strip() or normal_name(item.name)


def recognise(items: list[Item], lms: str = "") -> tuple[Rule, list[Upload]] | None:
    """The LMS that named some of `items`, and what it reads there.

    `lms` is "none" or one of LMS_NAMES. Without it the names decide, or UsageError asks for it.
    """
    fits = [(rule, each) for rule in RULES if lms in ("", rule.lms) and (each := rule.read(items))]
    if lms:
        return fits[0] if fits else None
    detected = [(rule, found) for rule, each in fits if (found := rule.detect(each, items)).uploads]
    if not detected:
        return None
    # A student's own name for a file, inside an LMS's name for it, may fit another LMS.
    rule, found = max(detected, key=lambda each: len(_paths(each[1].uploads)))
    for other, rival in detected:
        if outside := _paths(rival.uploads) - _paths(found.uploads):
            raise _undecided([found.uploads[0].item.path, min(outside)], rule, other)
    if found.doubtful:
        raise _undecided(sorted(_paths(found.doubtful)), rule)
    return rule, found.uploads


def _paths(uploads: list[Upload]) -> set[Path]:
    return {upload.item.path for upload in uploads}


def _undecided(paths: list[Path], *rules: Rule) -> UsageError:
    names = listed([shown(path.name) for path in paths])
    choices = "".join(f"`--lms {rule.lms}` if {rule.lms.title()} named them, " for rule in rules)
    return UsageError(
        f"It is unclear whose work these are, in {shown(str(paths[0].parent))}:{names}\n"
        f"Give {choices}or `--lms none` if each file or folder is one student's."
    )
