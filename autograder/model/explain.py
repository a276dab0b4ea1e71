"""Results in plain words, for the terminal and for Gradescope."""

from textwrap import indent

from autograder.model.results import CellProblem, Hold, QuestionResult


def explain_question(question: QuestionResult) -> str:
    """Why points were lost; empty when none were."""
    failed = [case for case in question.cases if not case.passed]
    if failed and not question.attempted:
        return failed[0].message
    parts = [f"Hint: {question.hint}"] if question.hint else []
    for case in failed:
        kind = "Hidden" if case.hidden else "Public"
        parts.append(f"{kind} test {case.name} failed.\n{indent(case.message, '    ')}".strip())
    return "\n".join(parts)


def explain_hold(hold: Hold) -> str:
    """For staff, on one line."""
    return " ".join(f"{', '.join(hold.questions)}: {hold.cause} Remedy: {hold.remedy}".split())


def explain_problem(problem: CellProblem) -> str:
    # The line may be in another cell, whose function this one called.
    place = f"line {problem.line}: " if problem.line else ""
    return f"Cell {problem.cell}: {problem.message}\n    {place}{problem.code}".strip()
