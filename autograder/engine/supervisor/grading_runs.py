"""All the runs that one submission needs. That is one, unless something had to be stopped."""

from collections.abc import Mapping
from dataclasses import replace

from autograder.engine import protocol
from autograder.engine.limits import ProcessStopped
from autograder.engine.process.connection import Connection
from autograder.engine.process.launcher import Launcher
from autograder.engine.sandbox.requirements import can_fork
from autograder.engine.supervisor.budget import TimeBudget
from autograder.engine.supervisor.cell_runner import CellRun, RunAgain
from autograder.engine.supervisor.hidden_tests import HiddenTests
from autograder.engine.supervisor.notebook_run import NotebookRun, RunPlan
from autograder.engine.supervisor.retry_policy import RetryPolicy, explain
from autograder.engine.supervisor.session import Session
from autograder.engine.supervisor.test_runner import give_stopped_verdict
from autograder.model.dataflow import effects
from autograder.model.results import CellProblem, FailureKind
from refcheck.calls.messages import clip


class GradingRuns:
    """Whatever a student may see comes from `shown`, and is fixed before any hidden test runs."""

    def __init__(self, plan: RunPlan, launcher: Launcher, files: Mapping[str, bytes]) -> None:
        self.plan, self._launcher, self._files = plan, launcher, files
        self._budget, self._retries = TimeBudget(plan.limits), RetryPolicy()
        self._may_fork = can_fork()
        self._shown: NotebookRun | None = None
        self._furthest: NotebookRun | None = None
        self.cell_runs: dict[int, CellRun] = {}
        self.peak_memory_mb = 0
        self.seconds = self.slowest_seconds = 0.0
        # The questions whose hidden tests needed a second run, for which too little time was left.
        self.cut_short: set[str] = set()

    def run(self) -> NotebookRun:
        while not self._shown:
            self._run_once(None)
            if not self._shown and self._budget.is_used_up:
                assert self._furthest
                self._show(self._furthest)
        while (waiting := self._waiting(self._shown)) and not self._budget.is_used_up:
            self._run_once(waiting)
        return self._shown

    def _run_once(self, waiting: list[HiddenTests] | None) -> None:
        plan, config = self.plan, self.plan.suite.bundle.config
        with self._launcher.start(self._files, plan.limits) as (channel, watchdog):
            session = Session(Connection(channel, watchdog), self._budget)
            seeding = config.get("seed"), config.get("seed_variable")
            try:
                session.ask(protocol.Begin(plan.seed, *seeding, plan.output), protocol.Ready)
            except ProcessStopped as stop:
                raise RuntimeError(f"no process could be started: {stop}") from None
            run = NotebookRun(plan, session, self._retries, self._may_fork, waiting)
            try:
                run.run()
                if waiting is None:
                    self._show(run)
                    if plan.output != "none":
                        self.peak_memory_mb = watchdog.measure_peak_memory()
                    run.kept.run_tests(run.tests)
            except RunAgain:
                pass
            except ProcessStopped as stop:
                self._record_stop(run, stop.kind)
                if waiting and stop.kind is FailureKind.TIMEOUT and self._is_cut_short(session):
                    self.cut_short |= {w.score.question.name for w in waiting if w.are_waiting}
        self.seconds = max(self.seconds, session.seconds)
        self.slowest_seconds = max(self.slowest_seconds, session.slowest_seconds)
        self._furthest = max(run, self._furthest or run, key=NotebookRun.progress)

    def _is_cut_short(self, session: Session) -> bool:
        """Whether a cell was stopped before its own limit."""
        is_cell = bool(session.step and not session.step.question)
        return is_cell and session.step_seconds < self.plan.limits.step_seconds

    def _record_stop(self, run: NotebookRun, kind: FailureKind) -> None:
        session = run.session
        # Snapshots use memory, for want of which the machine may have ended the process.
        had_snapshots = self._may_fork
        self._may_fork &= kind is not FailureKind.CRASH and not session.is_our_work
        if not session.step or (session.is_our_work and (had_snapshots or self._shown is run)):
            return
        step, stop = run.cells.blame(session.step, kind)
        suspects = list(run.cells.suspects(step, kind, self._is_needed))
        self._retries.record_stop(step, stop, suspects)

    def _is_needed(self, code: str) -> bool:
        questions = self.plan.suite.questions.values()
        needed = self.plan.schedule.dependencies.of(n for each in questions for n in each.names)
        return any(effect.writes & needed for effect in effects(code))

    def _show(self, run: NotebookRun) -> None:
        """Adds to the run what was stopped in the runs before it."""
        self._shown, self.cell_runs = run, dict(run.cell_runs)
        self._budget.release_reserve()
        statements = {each.step: each for each in run.cells.statements}
        for step, stop in sorted(self._retries.stops.items(), reverse=True):
            if step.question:
                score = run.checks[step.question].score
                if step.test not in score.verdicts:
                    give_stopped_verdict(score, step.test, stop, self.plan.limits)
                continue
            code, line = self.plan.schedule.cells[step.cell].source, None
            if statement := statements.get(step) if step.place else None:
                code, line = statement.code, statement.line
                # The student's machine may well have more room than we allow.
                is_our_limit = stop.kind not in (FailureKind.TIMEOUT, FailureKind.CRASH)
                statement.lack = (
                    protocol.Lack("memory") if is_our_limit or stop.is_indirect else None
                )
            what = "line" if line else "cell"
            message = f"This {what} {explain(stop, self.plan.limits)}, so it was left out."
            first_line = clip(code.strip().partition("\n")[0], 200)
            problem = CellProblem(step.cell, stop.kind, message, first_line, line)
            self.cell_runs[step.cell] = replace(
                self.cell_runs.get(step.cell, CellRun()), problem=problem
            )
        self.cell_runs = dict(sorted(self.cell_runs.items()))

    def _waiting(self, run: NotebookRun) -> list[HiddenTests]:
        for each in run.kept.tests:
            for index in set(each.indices) - each.score.verdicts.keys():
                if stop := self._retries.stops.get(each.check._replace(test=index)):
                    give_stopped_verdict(each.score, index, stop, self.plan.limits)
        return [each for each in run.kept.tests if each.are_waiting]
