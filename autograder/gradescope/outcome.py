"""What goes into Gradescope's results.json."""

from collections.abc import Mapping
from typing import Any

from autograder.model.explain import explain_hold, explain_problem
from autograder.model.results import Grading, Status
from autograder.otter_compat.results import for_gradescope

MAX_PROBLEMS = 20
DIGITS = 5
# Gradescope would otherwise be free to render a student's text as HTML.
_AS_TEXT = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
_WHAT_TO_DO = (
    "It may work on your computer, but here it may have cost you points. If you can do without it, "
    "or it is a file that you can hand in with your notebook, submit again. Otherwise ask your "
    "instructor to look at this score."
)
_FOR_STAFF = (
    "On Gradescope, a library goes in the assignment's requirements and a file in its files. "
    "Build, upload the new bundle, and regrade."
)


def graded(grading: Grading, config: Mapping[str, Any]) -> dict[str, Any]:
    """Otter's entries, scores and visibility, with our messages and hints."""
    results = for_gradescope(grading.questions, config)
    if "score" in results or not grading.questions:
        results["score"] = round(results.get("score", 0), DIGITS)
    problems = [explain_problem(each) for each in grading.problems[:MAX_PROBLEMS]]
    if len(grading.problems) > MAX_PROBLEMS:
        problems.append(f"And {len(grading.problems) - MAX_PROBLEMS} more.")
    if problems:
        results["tests"].append(_notice("Cells that did not finish", "\n\n".join(problems)))
    results["tests"][:0] = _hold_notices(grading)
    facts = {"status": Status.GRADED, "protections": grading.protections}
    return {**results, **_AS_TEXT, "extra_data": facts}


def _hold_notices(grading: Grading) -> list[dict[str, Any]]:
    failed_in_public = {
        question.name
        for question in grading.questions
        if any(not case.passed and not case.hidden for case in question.cases)
    }
    notices = []
    for hold in grading.holds:
        # If only hidden tests failed, a notice at once would let a student probe their verdicts.
        is_public = not hold.hidden and failed_in_public.intersection(hold.questions)
        shown = "visible" if is_public else "after_published"
        text = f"{hold.cause}\n\n{_WHAT_TO_DO}"
        notices.append(_notice("Something was missing or not allowed here", text, shown))
    if grading.holds:
        lines = [*map(explain_hold, grading.holds), _FOR_STAFF]
        notices.append(_notice("For staff: review this score", "\n\n".join(lines), "hidden"))
    return notices


def unreadable(reason: str) -> dict[str, Any]:
    return _not_graded(Status.UNREADABLE, "Your submission could not be read", reason, score=0)


def unfinished() -> dict[str, Any]:
    """Written before grading starts, in case the container is stopped."""
    text = (
        "Grading was stopped before it finished, so the 0 shown is not a grade for your work. "
        "Submit again, and tell your instructor if this recurs."
    )
    return _not_graded(Status.GRADER_ERROR, "Not graded", text, score=0)


def grader_error(details: str) -> dict[str, Any]:
    """Has no score, since a fault of ours is not a student's zero."""
    text = "The autograder failed. This says nothing about your work. Please tell your instructor."
    results = _not_graded(Status.GRADER_ERROR, "Not graded", text)
    results["tests"].append(_notice("The autograder's error", details, "hidden"))
    return results


def _not_graded(status: Status, title: str, text: str, **fields: float) -> dict[str, Any]:
    return {"tests": [_notice(title, text)], **_AS_TEXT, "extra_data": {"status": status}, **fields}


def _notice(title: str, text: str, visibility: str = "visible") -> dict[str, Any]:
    return {"name": title, "output": text, "status": "failed", "visibility": visibility}
