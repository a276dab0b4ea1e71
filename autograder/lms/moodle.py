"""Moodle's bulk download."""

from autograder.lms.uploads import Rule

RULE = Rule(
    "moodle",
    r"(?P<key>(?P<name>.+?)(?:_(?P<id>\d*))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?",
    feedback_path="{key}_assignsubmission_file/feedback.html",
)
