"""Our results in the form that otter gives Gradescope."""

from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any

from autograder.model.results import QuestionResult
from autograder.otter_compat.loading import TEST_FILES, import_module

# Otter's own class for these settings loads pandas and nbconvert, which take too much memory.
_OTTERS_DEFAULTS = {
    "force_public_test_summary": True,
    "points_possible": None,
    "score_threshold": None,
    "show_all_public": False,
    "show_hidden": False,
    "show_stdout": False,
    "warn_missing_pdf": False,
}


def for_gradescope(
    questions: Iterable[QuestionResult], config: Mapping[str, Any]
) -> dict[str, Any]:
    results = import_module(TEST_FILES).GradingResults(list(map(_as_test_file, questions)))
    return dict(results.to_gradescope_dict(SimpleNamespace(**{**_OTTERS_DEFAULTS, **config})))


def _as_test_file(question: QuestionResult) -> Any:
    otter = import_module(TEST_FILES)
    # The hint goes with a failed test and shares its visibility: a public one, if there is one.
    failed = sorted((case for case in question.cases if not case.passed), key=lambda c: c.hidden)
    hinted = any(question.hint in case.message for case in failed)
    results = []
    for case in question.cases:
        success = case.message if case.passed and case.message else None
        message = "✅ Test case passed" if case.passed else f"❌ Test case failed\n{case.message}"
        if failed and case is failed[0] and not hinted:
            message += f"\nHint: {question.hint}"
        test = otter.TestCase(case.name, "", case.hidden, case.points, success, None)
        results.append(otter.TestCaseResult(test, message, case.passed))
    test_file = otter.OKTestFile(question.name, "", [result.test_case for result in results])
    test_file.test_case_results = results
    test_file.update_score(question.score)
    return test_file
