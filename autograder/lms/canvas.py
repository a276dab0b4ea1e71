"""Canvas's bulk download: `NAME[_LATE]_USER_FILE_ols.ipynb`, where USER and FILE are ids.

These names hold no fixed word, so plain ones such as section_1_1001_ols.ipynb fit them too.
"""

import re
from collections import defaultdict

from autograder.lms.uploads import (
    Detection,
    Rule,
    Upload,
    by_student,
    grouped,
    normal_name,
    under_two_names,
)
from autograder.model.results import Student
from autograder.submissions.file_tree import Item
from autograder.submissions.files import named_as_scratch, named_as_script, named_as_work

# Starts a student's id while grading is anonymous. The name is then left out.
ANONYMOUS = "anon_"
_OTTER_TIME = re.compile(r"_\d{4}_\d\d_\d\dT\d\d_\d\d_\d\d_\d+")
_DATE = re.compile(r"20[23]\d(?:[01]\d[0-3]\d)?")
_MIN_ID_DIGITS = 3
_AFTER_NAME = (
    rf"(?P<late>(?i:late)_)?(?P<id>(?(name)[1-9]\d*|{ANONYMOUS}[A-Za-z0-9]+))"
    r"(?:_(?P<file_id>[1-9]\d*))?_(?P<file>(?(file_id).+|(?:text|link)\.html))"
)
_PATTERN = re.compile(rf"(?s)(?:(?!(?i:late_)?{ANONYMOUS})(?P<name>\S+?)_)?{_AFTER_NAME}")
# A group's name may end in a number: team_2_102_9002_ols.ipynb.
_NUMBERED_GROUP = re.compile(rf"(?s)(?P<name>\S+?_\d+)_{_AFTER_NAME}")


def unnumbered(file: str) -> str:
    """Canvas numbers a file whose name the student has uploaded before: hw-1.ipynb."""
    return re.sub(r"(?:-\d{1,2})+(?=\.\w+$)", "", file)


def order_of(file_id: str) -> str:
    """Text that sorts as the file ids do, which Canvas gives out in order of upload."""
    return file_id.zfill(20) if file_id else ""


def _read(items: list[Item]) -> list[Upload]:
    """The first two numbers are the ids, unless the first belongs to a group's name."""
    readings = defaultdict(list)
    for item in items:
        if first := _upload(_PATTERN, item):
            second = _upload(_NUMBERED_GROUP, item)
            if second and second.student.name != f"{first.student.name}_{first.student.id}":
                second = None
            readings[first.student.name].append((first, second))
    uploads = []
    for pairs in readings.values():
        seconds = [second for _, second in pairs if second]
        # team_101 and team_102, rather than namesakes whose files all start with a number.
        numbered = (
            len(seconds) == len(pairs)
            and len({first.student.id for first, _ in pairs}) > 1
            and not _sharing_a_file_id(seconds)
        )
        for first, second in pairs:
            has_better_ids = second and _has_long_ids(second) and not _has_long_ids(first)
            uploads.append(second if second and (numbered or has_better_ids) else first)
    return uploads


def _upload(pattern: re.Pattern[str], item: Item) -> Upload | None:
    whole = normal_name(item.name)
    # The numbers in the name of otter's export are no ids.
    match = pattern.fullmatch(_OTTER_TIME.sub(lambda time: "_".ljust(len(time[0]), "T"), whole))
    if not match:
        return None
    groups = match.groupdict("")
    # Canvas gives uploaded feedback to the first number that stands alone between underscores.
    label = re.sub(r"^(?=\d+$)", "group", groups["name"].replace("_", ""))
    parts = label, groups["late"].rstrip("_"), groups["id"], groups["file_id"], "feedback.html"
    student = Student(
        groups["id"],
        groups["name"],
        "canvas",
        late=bool(groups["late"]),
        feedback_path="_".join(filter(None, parts)),
    )
    return Upload(student, item, whole[match.start("file") :], order_of(groups["file_id"]))


def _detect(uploads: list[Upload], items: list[Item]) -> Detection:
    """The download is Canvas's if it has work under a name such as Canvas usually gives."""
    usual = list(filter(_is_usual, uploads))
    has_work = any(named_as_work(item.name) for item in items)
    impossible = _impossible(usual)
    if len(impossible) == len(usual) or not any(
        (named_as_work(upload.file) or not has_work) and not any(map(_DATE.fullmatch, _ids(upload)))
        for upload in usual
    ):
        usual = impossible = []
    doubtful = impossible or ([] if _is_confirmed(usual) else _with_several_works(usual))

    taken = {upload.item.path for upload in usual}
    others = _may_be_users([upload for upload in uploads if upload.item.path not in taken])
    return Detection(usual + others, doubtful + others)


def _may_be_users(unusual: list[Upload]) -> list[Upload]:
    """A new site gives short ids. Several people, or one with several files, may be its users."""
    users = [own for own in by_student(unusual) if any(named_as_work(each.file) for each in own)]
    uploads = [upload for own in users for upload in own]
    several = len({upload.student.name for upload in uploads}) > 1 or len(uploads) > len(users) == 1
    return uploads if several and not (_impossible(uploads) or _with_several_works(uploads)) else []


def _ids(upload: Upload) -> list[str]:
    return [each for each in (upload.student.id, upload.attempt.lstrip("0")) if each]


def _has_long_ids(upload: Upload) -> bool:
    return all(len(each) >= _MIN_ID_DIGITS for each in _ids(upload))


def _is_usual(upload: Upload) -> bool:
    name = upload.student.name
    return _has_long_ids(upload) and name == name.lower() and "." not in name


def _is_flagged(upload: Upload) -> bool:
    return upload.student.late or upload.student.id.startswith(ANONYMOUS)


def _sharing_a_file_id(uploads: list[Upload]) -> list[Upload]:
    files = grouped((each for each in uploads if each.attempt), lambda each: each.attempt)
    return [upload for same in files if len(by_student(same)) > 1 for upload in same]


def _impossible(uploads: list[Upload]) -> list[Upload]:
    """The uploads of each name that has a clash, such as a file id that two users share."""
    clashes = under_two_names(uploads) + _sharing_a_file_id(uploads)
    for same in grouped(uploads, lambda each: (each.item.path.parent, each.student.id, each.file)):
        # Canvas would have numbered the second file.
        if len(same) > 1 and named_as_work(same[0].file) and not any(map(_is_flagged, same)):
            clashes += same
    names = {upload.student.name for upload in clashes}
    return [upload for upload in uploads if upload.student.name in names]


def _title(upload: Upload) -> str:
    return _OTTER_TIME.sub("", unnumbered(upload.file)).partition(".")[0]


def _works(uploads: list[Upload]) -> list[Upload]:
    """Those of one user's uploads that could each be somebody's whole submission."""
    works = [
        each
        for each in uploads
        if (named_as_work(each.file) or each.item.is_folder) and not named_as_scratch(each.file)
    ]
    return [each for each in works if not named_as_script(each.file)] or works


def _with_several_works(uploads: list[Upload]) -> list[Upload]:
    """Work under one id that is not just one notebook's versions, and may be several people's."""
    found = []
    for works in map(_works, by_student(uploads)):
        files = {(each.item.path.parent, _OTTER_TIME.sub("", each.file)) for each in works}
        if len(files) < len(works) or len(set(map(_title, works))) > 1:
            found += works
    return found


def _is_confirmed(uploads: list[Upload]) -> bool:
    """Whether a name has Canvas's own flag, or two people handed in one file name."""
    alone = [works[0] for works in map(_works, by_student(uploads)) if len(works) == 1]
    titles = {_title(upload) for upload in alone}
    return any(map(_is_flagged, uploads)) or any(
        _title(same[0]) in titles and len({each.student.name for each in same}) > 1
        for same in grouped(uploads, _title)
    )


RULE = Rule("canvas", _read, _detect)
