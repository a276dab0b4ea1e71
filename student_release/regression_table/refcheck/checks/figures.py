"""The checks on a figure, which a function draws or a variable holds."""

from typing import Any, NoReturn

from ..calls.messages import as_plain
from ..comparing.differences import Tolerance
from ..figures import version_1
from ..figures.compare import figure_difference
from ..figures.digest import digest
from ..figures.marks import FILLED_AREA, SEABORN_ERROR_BARS
from ..figures.panels import CAPTIONS, BadPanel, Panel, parse_all
from ..hints.evidence import Output
from ..test_side.step import Step

UNREADABLE = "The figure holds too much to check, or data that cannot be read."
# These are never compared. A recorded panel with a title is therefore of version 1.
_NOT_RECORDED = ("drawn_points", "drawn_lines", "texts", *CAPTIONS)
_ADVICE = {
    SEABORN_ERROR_BARS: "Pass `errorbar=None`, and give matplotlib your own as `yerr`.",
    FILLED_AREA: "For seaborn's bands, pass `errorbar=None`, or `ci=None` to `regplot`.",
}
_INSTEAD = (
    "Leave it out of the solution, as students may still add it; or have students return the "
    "numbers, check those with `same_as_solution`, and mark the picture by hand."
)


def figure(answer: Any, /, *args: Any, **kwargs: Any) -> list[dict[str, Any]]:
    """The panels of the one figure that the call draws or the variable holds, in reading order."""
    return [panel.for_tests() for panel in _panels(Step(answer, args, kwargs))]


def same_figure_as_solution(
    answer: Any,
    /,
    *args: Any,
    rtol: float = Tolerance.rtol,
    atol: float = Tolerance.atol,
    **kwargs: Any,
) -> list[dict[str, Any]]:
    """Fail unless the figure has the solution's panels, with their data. Returns as `figure`."""
    step, tolerance = Step(answer, args, kwargs), Tolerance(rtol, atol)
    panels: list[Panel] = []

    def observe() -> list[dict[str, Any]]:
        panels.extend(_solution(step, tolerance) if step.case.trial.recording else _panels(step))
        return [panel.to_plain(_NOT_RECORDED) for panel in panels]

    _, expected = step.actual_and_expected(observe)
    if "title" in expected[0]:
        found = version_1.figure_difference(panels, expected, tolerance)
    else:
        (wanted,) = parse_all([expected])
        if found := figure_difference(panels, wanted, tolerance):
            step.case.observe(Output(digest([panels], wanted, tolerance), ()))
    if found:
        step.fail({"unmet": found.general}, found.detail, found.general)
    # A figure that passed is no evidence of which mistake fails a later step.
    step.case.observe(Output(None))
    return [panel.for_tests() for panel in panels]


def _panels(step: Step) -> list[Panel]:
    drawn = step.result(step.run("figures"))
    step.case.observe(Output(None))
    try:
        figures = parse_all(drawn)
    except BadPanel:
        _fail(step, UNREADABLE, "Draw less of it.")
    # A mistake is recognised by the data alone, whatever the student's colours and titles.
    step.case.observe(Output(digest(figures), ()))
    if not figures:
        advice = "Draw on a new figure, or test a variable that holds the figure or its axes."
        message = "There is no figure with data in it."
        if step.is_variable:
            message += " `DataFrame.plot` draws on a new figure, unless you pass it `ax=ax`."
        _fail(step, message, advice)
    if len(figures) > 1:
        message = "There are several figures, but there should be one."
        _fail(step, message, "Draw one, or test a variable for each.")
    return figures[0]


def _fail(step: Step, message: str, advice: str) -> NoReturn:
    if step.case.trial.recording:
        _refuse(step, f"{message} {advice}")
    step.fail({"unmet": message}, message, message)


def _solution(step: Step, tolerance: Tolerance) -> list[Panel]:
    """The solution's panels, if they can be compared in full."""
    arguments = step.args, step.kwargs
    before = None if step.session.holds_objects(arguments) else as_plain(arguments)
    panels = _panels(step)
    for number, panel in enumerate(panels, 1):
        for kind in panel.unread:
            advice = " ".join(filter(None, [_ADVICE.get(kind), _INSTEAD]))
            _refuse(step, f"Panel {number} holds {kind}, which cannot be compared. {advice}")
    # A call that changes its arguments has reason to draw something else the second time.
    can_repeat = before is not None and as_plain(arguments) == before
    if can_repeat and (found := figure_difference(_panels(step), panels, tolerance)):
        _refuse(
            step,
            f"It differs from one call to the next: {found.detail} Pass random data in as an "
            "argument, and turn off jitter and random error bars.",
        )
    return panels


def _refuse(step: Step, reason: str) -> NoReturn:
    step.case.refuse(f"the solution's figure cannot be checked. {reason}")
