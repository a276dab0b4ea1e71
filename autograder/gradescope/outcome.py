"""What goes into Gradescope's results.json."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from autograder.explain import explain_problem
from autograder.otter_parts import otter_module
from autograder.results import CellProblem, Grading, QuestionResult, Status

MAX_PROBLEMS = 20
DIGITS = 5
# Gradescope would otherwise be free to render a student's text as HTML.
_AS_TEXT = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
# Otter's own class for these settings loads pandas and nbconvert, which the memory is needed for.
_OTTERS_DEFAULTS = {
    "force_public_test_summary": True,
    "points_possible": None,
    "score_threshold": None,
    "show_all_public": False,
    "show_hidden": False,
    "show_stdout": False,
    "warn_missing_pdf": False,
}


def graded(grading: Grading, config: Mapping[str, Any]) -> dict[str, Any]:
    """Otter's entries, scores and visibility, with our messages and hints."""
    files = [_as_test_file(question) for question in grading.questions]
    settings = SimpleNamespace(**{**_OTTERS_DEFAULTS, **config})
    results = otter_module("otter.test_files").GradingResults(files).to_gradescope_dict(settings)
    if "score" in results or not files:
        results["score"] = round(results.get("score", 0), DIGITS)
    if grading.problems:
        results["tests"].append(_notice("Cells that did not finish", _listed(grading.problems)))
    facts = {"status": Status.GRADED, "protections": grading.protections}
    return {**results, **_AS_TEXT, "extra_data": facts}


def unreadable(reason: str) -> dict[str, Any]:
    return _not_graded(Status.UNREADABLE, "Your submission could not be read", reason) | {
        "score": 0
    }


def unfinished() -> dict[str, Any]:
    """Written before grading starts, in case the container is stopped."""
    text = (
        "Grading was stopped before it finished, so the 0 shown is not a grade for your work. "
        "Submit again, and tell your instructor if this recurs."
    )
    return _not_graded(Status.GRADER_ERROR, "Not graded", text) | {"score": 0}


def grader_error(details: str) -> dict[str, Any]:
    """Has no score, since a fault of ours is not a student's zero."""
    text = "The autograder failed. This says nothing about your work. Please tell your instructor."
    results = _not_graded(Status.GRADER_ERROR, "Not graded", text)
    results["tests"].append(_notice("The autograder's error", details, "hidden"))
    return results


def _not_graded(status: Status, title: str, text: str) -> dict[str, Any]:
    return {"tests": [_notice(title, text)], **_AS_TEXT, "extra_data": {"status": status}}


def _notice(title: str, text: str, visibility: str = "visible") -> dict[str, Any]:
    return {"name": title, "output": text, "status": "failed", "visibility": visibility}


def _as_test_file(question: QuestionResult) -> Any:
    otter = otter_module("otter.test_files")
    # The hint goes with a failed test and shares its visibility: a public one, if there is one.
    failed = sorted((case for case in question.cases if not case.passed), key=lambda c: c.hidden)
    hinted = any(question.hint in case.message for case in failed)
    results = []
    for case in question.cases:
        praise = case.message if case.passed and case.message else None
        message = "✅ Test case passed" if case.passed else f"❌ Test case failed\n{case.message}"
        if failed and case is failed[0] and not hinted:
            message += f"\nHint: {question.hint}"
        test = otter.TestCase(case.name, "", case.hidden, case.points, praise, None)
        results.append(otter.TestCaseResult(test, message, case.passed))
    test_file = otter.OKTestFile(question.name, "", [result.test_case for result in results])
    test_file.test_case_results = results
    test_file.update_score(question.score)
    return test_file


def _listed(problems: tuple[CellProblem, ...]) -> str:
    entries = [explain_problem(each) for each in problems[:MAX_PROBLEMS]]
    if len(problems) > MAX_PROBLEMS:
        entries.append(f"And {len(problems) - MAX_PROBLEMS} more.")
    return "\n\n".join(entries)
