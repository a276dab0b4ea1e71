"""From a source notebook to a release and a bundle in memory, checked against the solution."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from autograder.authoring.build import hidden_effects, manifest, recording
from autograder.authoring.build.mistakes import SECOND_SEED, record_mistakes
from autograder.authoring.build.recording import Records
from autograder.authoring.build.rounding import unchosen_tolerances
from autograder.authoring.build.row_labels import unnamed_labels
from autograder.authoring.build.row_order import unchosen_orders
from autograder.authoring.build.run_solution import run_solution
from autograder.authoring.compiling import Compiled, compile_source
from autograder.authoring.outline import Outline, SourceCell, read_outline
from autograder.authoring.question_code import QuestionCode
from autograder.authoring.sample_answers import SampleAnswer, read_answers
from autograder.authoring.settings import gather_settings
from autograder.authoring.sources import BuildError, Source
from autograder.authoring.validate import checks
from autograder.engine.libraries import top_level
from autograder.engine.limits import SLOWNESS, Limits
from autograder.engine.settings import EngineSettings
from autograder.engine.supervisor.engine import DetailedGrading, Engine
from autograder.engine.supervisor.suite import Question
from autograder.errors import UsageError
from autograder.gradescope.package import adapt, entry_point_notes
from autograder.grading.workers.pool import start_pool
from autograder.model.bundle import MANIFEST, RECORDS, Bundle, Manifest
from autograder.model.cell_analysis import analyze
from autograder.model.results import QuestionResult
from autograder.model.storage import to_json
from autograder.model.submission import Submission
from autograder.otter_compat.loading import TEST_FILES
from refcheck.records import CheckError

HIDDEN_REMAIN = "Hidden tests remain, so passing here does not yet mean full marks."
# Otter shows a passed test's message even if others failed, and has no message for a whole file.
# It asks for a test's parameters just before it runs that test, so the message is taken back then.
_ONLY_IF_ALL_PASS = """
def _before_last_test():
    import sys
    del {test}._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = {own!a}
    return {test}._get_func_params()

{test}.success_message = {message!a}
{test}._get_func_params = _before_last_test
"""


# Without a repr, which would print every file of the bundle.
@dataclass(frozen=True, repr=False)
class Assignment:
    source: Source
    bundle: Bundle
    # The release folder's files.
    release: dict[str, bytes]
    outline: Outline
    solution: Submission
    # The source cell behind each of the solution's cells; None for those that otter added.
    origins: tuple[SourceCell | None, ...]
    # Where each source cell stands among the release notebook's cells, by its id.
    release_places: dict[str, int]
    answers: list[SampleAnswer]
    # The grades of the untouched release.
    untouched: tuple[QuestionResult, ...]
    slowest_step_seconds: float
    # The questions in which the solution's grade may differ from run to run.
    varying: set[str]
    # Warnings for the instructor, which do not stop the build.
    notes: tuple[str, ...]


def engine_settings(sources: list[Source]) -> EngineSettings:
    """Unconfined, since it runs only the instructor's own code."""
    imports = {name for source in sources for name in manifest.graded_imports(source)}
    if not all(b"refcheck" in source.notebook.read_bytes() for source in sources):
        imports.add(TEST_FILES)
    return EngineSettings(imports=tuple(sorted(imports)), confined=False, jobs=1)


def short_limits(
    bundle: Bundle, slowest_step_seconds: float, code: str = "", floor: float = 1.0
) -> Limits:
    """For a wrong answer, which may loop. They are longer if its `code` imports a library."""
    cold = analyze(code).imports - set(bundle.manifest.imports)
    loads_more = not {top_level(name) for name in cold} <= {"numpy", *sys.stdlib_module_names}
    seconds = max(floor, SLOWNESS * slowest_step_seconds)
    return Limits.derive(bundle.manifest, None if loads_more else seconds)


def assemble_all(
    sources: list[Source], timeout: float | None, jobs: int | None
) -> Iterator[tuple[Source, Assignment | BuildError]]:
    """Several at once, but yielded in their order."""
    settings = replace(engine_settings(sources), jobs=jobs)
    finished: dict[Source, Assignment | BuildError] = {}
    with start_pool(settings, timeout, at_most=len(sources)) as pool:
        results = pool.map(_assemble_or_refuse, sources)
        for source in sources:
            while source not in finished:
                finished.update([next(results)])
            yield source, finished.pop(source)


def _assemble_or_refuse(
    engine: Engine, timeout: float | None, source: Source
) -> tuple[Source, Assignment | BuildError]:
    try:
        return source, assemble(engine, source, timeout)
    except BuildError as refusal:
        return source, refusal


def assemble(engine: Engine, source: Source, timeout: float | None = None) -> Assignment:
    """Raises `BuildError` for whatever must not be released. Writes nothing."""
    outline = read_outline(source.notebook)
    settings = gather_settings(source, outline)
    checks.check_source(source, outline, settings)
    compiled = compile_source(source.notebook.name, outline, settings, {})
    notes = [*outline.notes, *settings.notes]
    solution, origins = compiled.solution, compiled.origins
    answers = read_answers(source.folder, compiled)
    questions = _questions(engine, compiled)
    notes += checks.check_release(compiled, questions, answers)

    limits = Limits.derive(Manifest(), timeout)
    run = run_solution(engine, compiled, questions, limits)
    if run.expected:
        compiled = compile_source(source.notebook.name, outline, settings, run.expected)
        questions = _questions(engine, compiled)

    def verify(bundle: Bundle, seed: int, record: bool = False) -> DetailedGrading:
        grade = partial(
            engine.grade_in_detail, submission=solution, limits=limits, seed=seed, recording=record
        )
        try:
            found = grade(bundle)
        except (CheckError, ImportError, OSError) as error:
            raise BuildError(checks.explain_crash(compiled, error)) from error
        if failures := checks.failed_tests(compiled, found, by_chance=seed == SECOND_SEED):
            cause = hidden_effects.explain(found, bundle, outline, questions, grade)
            raise BuildError(*(cause or failures), *run.errors)
        return found

    recorded: Records = {}
    if not settings.uses_doctests:
        found = verify(Bundle(compiled.entries), 0, record=True)
        unsaid = [*unnamed_labels(outline, found.trials), *unchosen_orders(outline, found.trials)]
        unsaid += unchosen_tolerances(outline, found.trials)
        if unsaid:
            raise BuildError(*dict.fromkeys(unsaid))
        run.slowest_seconds = max(run.slowest_seconds, found.slowest_step_seconds)
        run.total_seconds = max(run.total_seconds, found.total_seconds)
        notes += checks.answers_in_release(compiled, questions, found)
        with_records = [name for name, each in questions.items() if each.has_reference_checks]
        recorded = {name: found.trials[name].records for name in with_records}
    described, slowest = manifest.describe(source, compiled, questions, run), run.slowest_seconds
    notes += [*run.errors, *run.notes]
    pins_python = bool(settings.config.get("python_version"))
    entries = adapt(compiled.entries | {MANIFEST: to_json(described)}, described, pins_python)
    mentions_refcheck = any("refcheck" in cell.text for cell in outline.block("tests"))
    uses_refcheck = bool(recorded) or (mentions_refcheck and not settings.uses_doctests)
    # Only now can they be told what the release holds.
    questions = engine.suite(Bundle(entries)).questions
    for key, question in questions.items():
        entries[f"tests/{key}.py"] += question.ending_for_otter(hidden=True).encode()

    def bundle_with(records: Records) -> Bundle:
        files = recording.shipped(records) if uses_refcheck or records else {}
        files = {f"files/{name}": data for name, data in files.items()}
        # Ordinary tests need only the records, for their hints.
        needed = {name: data for name, data in files.items() if uses_refcheck or name == RECORDS}
        return Bundle(entries | needed, source.name)

    hinted = dict.fromkeys(answer.question for answer in answers if answer.hint)
    for name in hinted:
        if not all(test.is_reference_check for test in questions[name].tests):
            recorded.setdefault(name, {"cases": {}, "mistakes": {}})["watched"] = True
    unhinted = bundle_with(recorded)

    def grade(question: str, answer: SampleAnswer | None, seed: int) -> DetailedGrading:
        allowed = short_limits(unhinted, slowest, answer.source) if answer else limits
        submission = answer.submission if answer else solution
        return engine.grade_in_detail(
            unhinted, submission, allowed, seed=seed, only=[question], recording=not answer
        )

    def may_vary(question: str, answer: SampleAnswer) -> bool:
        return QuestionCode(engine.suite(unhinted), outline, answer.submission).may_vary(question)

    varying = QuestionCode(engine.suite(unhinted), outline, solution).varying()
    for name in hinted:
        wrong = [each for each in answers if each.question == name and not each.is_right]
        known, unrecognised = record_mistakes(
            questions[name], wrong, partial(grade, name), partial(may_vary, name)
        )
        recorded[name]["mistakes"] = known
        notes += unrecognised
    kept = recording.keep_earlier(recorded, source)
    try:
        verify(bundle := bundle_with(kept), SECOND_SEED)
    except BuildError:
        if kept == recorded:
            raise
        # A test is strict enough to tell the earlier numbers from these.
        verify(bundle := bundle_with(kept := recorded), SECOND_SEED)
    public = recording.public_part(kept, questions)
    if (as_released := recording.with_public_cases(kept, public)) != kept:
        # A student's own check takes a large input from the test, which must give it again.
        verify(bundle_with(as_released), SECOND_SEED)

    blank = replace(solution, cells=described.release, files={})
    grades = engine.grade_in_detail(bundle, blank, short_limits(bundle, slowest)).grading.questions
    if earned := [f"{q.name} {q.score:g}/{q.possible:g}" for q in grades if q.score]:
        notes.append(f"The untouched release earns points: {', '.join(earned)}.")
    notes += entry_point_notes(bundle)
    if uses_refcheck:
        release = compiled.release(
            {n: _hidden_remain_code(q) + q.ending_for_otter(False) for n, q in questions.items()}
        )
        release |= recording.shipped(public)
    else:
        release = compiled.release({})
    places = {cell["id"]: place for place, cell in enumerate(compiled.release_notebook["cells"])}
    return Assignment(
        *(source, bundle, release, outline, solution, origins, places),
        *(answers, grades, slowest, varying, tuple(notes)),
    )


def _questions(engine: Engine, compiled: Compiled) -> dict[str, Question]:
    try:
        return engine.suite(Bundle(compiled.entries, "the bundle")).questions
    except UsageError as error:
        raise BuildError(checks.explain_crash(compiled, error.__cause__ or error)) from error


def _hidden_remain_code(question: Question) -> str:
    """Code for the end of the release's test file. It adds `HIDDEN_REMAIN` to a pass."""
    public = [test for test in question.tests if not test.hidden]
    if len(public) == len(question.tests):
        return ""
    if public and callable(public[-1].body):
        own, test = public[-1].success_message, public[-1].body.__name__
        message = f"{own} {HIDDEN_REMAIN}".strip()
        return _ONLY_IF_ALL_PASS.format(test=test, own=own or None, message=message)
    return f"points = None\nonly_hidden = test_case(success_message={HIDDEN_REMAIN!a})\n"
