"""What happens when a test calls a proxy, or uses an attribute or an operator of one."""

import sys
from typing import Any

from ..calls.messages import clip
from ..calls.operators import WRITTEN
from ..hints.evidence import Output
from .direct_session import DirectSession
from .proxies import TEST_ERRORS, link_of
from .session import Outcome, Session
from .step import Step, current_session, report_error
from .wording import Result, Wording


def operate(name: str, operands: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What a proxy does. An error is raised as the student's code raised it, for `except`."""
    session = current_session()
    if isinstance(session, DirectSession):
        raise RuntimeError("The student's objects can be used only in the test's own thread.")
    if name == "value":
        outcome = session.call("value", operands[0])
    elif name == "call":
        step = Step(operands[0], operands[1:], kwargs)
        session.bare_calls += 1
        outcome = step.run("call", live=True)
        if not outcome.raised or step.is_blank(outcome):
            return step.result(outcome)
    else:
        outcome = _operation(session, name, operands)
    if not outcome.raised:
        return outcome.value
    if not issubclass(type(outcome.value), TEST_ERRORS):
        report_error(session, outcome.raised)
    session.error = outcome.value, outcome.raised
    raise outcome.value


def _operation(session: Session, name: str, operands: tuple[Any, ...]) -> Outcome:
    if session.is_version_1:
        raise TypeError("a function is there to be called")
    is_attribute = name.endswith("attr")
    key = operands[1] if is_attribute else f"__{name}__"
    if name == "exit":
        operands = operands[0], operands[1], operands[2], None
    outcome = session.call("operate", None, operands, options=(name,), key=key)
    if sys._getframe(3).f_globals.get("__name__") == "reprlib":
        return outcome  # Showing an object in a message must not replace the call that failed.
    wording = Wording(session.latest)
    labels = [wording.operand(each) for each in operands]
    if is_attribute:
        labels[1] = operands[1]
    label = clip(WRITTEN[name].format(*labels), 200)
    link, whole = link_of(outcome.value), link_of(operands[0])
    if link and whole and not link.key and (is_attribute or name in ("iter", "getitem")):
        link.owner = whole.owner
    # After a loop, a failure should still name the last item and not the `next` that ended it.
    if not (outcome.raised and "StopIteration" in outcome.raised.kinds):
        session.case.call, session.case.inputs = label, {}
        if not session.case.hidden and name != "enter":
            result = None if outcome.raised else outcome.value
            use = wording.use(label, wording.named_data(operands), operands, result)
            use.only_reads = name == "getattr"
            session.case.history.add(use)
        if name == "iter" or " {1}" in WRITTEN[name]:
            label = labels[0] if name == "iter" else f"({label})"
        session.latest = Result(outcome.value, label, wording.place)
    if link:
        link.label, link.key = label, key if is_attribute else link.key or key
    elif not outcome.raised:
        case = session.case
        read = Output(session.inert(outcome.value), case.arguments_so_far())
        case.observe(read, f"{case.steps} {key}")
    return outcome
