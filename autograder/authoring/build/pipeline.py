"""From a source notebook to a release and a bundle in memory, with the solution proved on it."""

import copy
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace

from autograder.authoring.build import manifest, recording
from autograder.authoring.build.recording import Records
from autograder.authoring.build.run_solution import run_solution
from autograder.authoring.compiling import Compiled, compile_source
from autograder.authoring.outline import SourceCell, read_outline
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
from autograder.model.bundle import MANIFEST, Bundle, Manifest
from autograder.model.cell_analysis import analyze
from autograder.model.course import ANSWERS
from autograder.model.results import QuestionResult
from autograder.model.storage import to_json
from autograder.model.submission import Submission
from autograder.otter_compat.loading import TEST_FILES
from refcheck.records import CheckError

HIDDEN_REMAIN = "Hidden tests remain, so passing here does not yet mean full marks."
# Not the seed of the recording, so that an expected value that came by chance is found out.
PROOF_SEED = 1


@dataclass(frozen=True)
class Assignment:
    source: Source
    bundle: Bundle
    # The release folder's files.
    release: dict[str, bytes]
    solution: Submission
    # The source cell behind each of the solution's cells; None for those that otter added.
    origins: tuple[SourceCell | None, ...]
    # Each autograded question's test cells.
    tests: dict[str, list[SourceCell]]
    answers: tuple[SampleAnswer, ...]
    # How the untouched release fares.
    untouched: tuple[QuestionResult, ...]
    slowest_step_seconds: float
    # What the instructor should know, though it stops nothing.
    notes: tuple[str, ...]


def engine_settings(sources: list[Source]) -> EngineSettings:
    """Unconfined, since it runs only the instructor's own code."""
    imports = {name for source in sources for name in manifest.graded_imports(source)}
    if not all(b"refcheck" in source.notebook.read_bytes() for source in sources):
        imports.add(TEST_FILES)
    return EngineSettings(imports=tuple(sorted(imports)), confined=False, jobs=1)


def brief_limits(
    bundle: Bundle, slowest_step_seconds: float, code: str = "", floor: float = 1.0
) -> Limits:
    """For what is known to be wrong, and may loop. `code` is what it adds to the solution."""
    cold = analyze(code).imports - set(bundle.manifest.imports)
    loads_more = not {top_level(name) for name in cold} <= {"numpy", *sys.stdlib_module_names}
    seconds = max(floor, SLOWNESS * slowest_step_seconds)
    return Limits.derive(bundle.manifest, None if loads_more else seconds)


def assemble(engine: Engine, source: Source, timeout: float | None = None) -> Assignment:
    """Raises `BuildError` for whatever must not be released. Writes nothing."""
    outline = read_outline(source.notebook)
    settings = gather_settings(source, outline)
    checks.check_source(source, outline, settings)
    compiled = compile_source(source.notebook.name, outline, settings, {})
    notes = [*outline.notes, *settings.notes]
    solution = compiled.submission(compiled.solution_notebook)
    origins = compiled.origins(compiled.solution_notebook)
    answers = read_answers(source.folder, solution, origins)
    questions = _questions(engine, compiled)
    notes += checks.check_release(compiled, questions, answers)

    limits = Limits.derive(Manifest(), timeout)
    solution_run = run_solution(engine, compiled, limits)
    notes += [*solution_run.errors, *solution_run.notes]
    if solution_run.expected:
        compiled = compile_source(source.notebook.name, outline, settings, solution_run.expected)
        questions = _questions(engine, compiled)
    slowest, total = max(solution_run.seconds, default=0.0), sum(solution_run.seconds)

    def prove(bundle: Bundle, seed: int, record: bool = False) -> DetailedGrading:
        try:
            found = engine.grade_in_detail(bundle, solution, limits, seed=seed, recording=record)
        except (CheckError, ImportError, OSError) as error:
            raise BuildError(checks.blame_test(compiled, error)) from error
        if failures := checks.failed_tests(compiled, found, by_chance=seed == PROOF_SEED):
            raise BuildError(*failures, *solution_run.errors)
        return found

    recorded: Records = {}
    if not settings.uses_doctests:
        found = prove(Bundle(compiled.entries), 0, record=True)
        slowest, total = max(slowest, found.slowest_step_seconds), max(total, found.total_seconds)
        sealed = [name for name, each in questions.items() if any(t.sealed for t in each.tests)]
        recorded = {name: found.trials[name].records for name in sealed}
    described = manifest.describe(source, compiled, questions, notes)
    described = manifest.with_costs(described, source, slowest, total, solution_run.peak_memory_mb)
    notes += _record_mistakes(engine, compiled, described, recorded, answers, slowest)

    kept = recording.keep_earlier(recorded, source)
    try:
        prove(bundle := _bundle(compiled, described, kept), PROOF_SEED)
    except BuildError:
        if kept == recorded:
            raise
        # A test is strict enough to tell the earlier numbers from these.
        prove(bundle := _bundle(compiled, described, kept := recorded), PROOF_SEED)

    blank = replace(solution, cells=described.release, files={})
    untouched = engine.grade_in_detail(
        bundle, blank, brief_limits(bundle, slowest)
    ).grading.questions
    notes += [*checks.free_points(untouched), *entry_point_notes(bundle)]
    release = _release(compiled, questions, kept)
    tests = {name: outline.block("tests", name) for name in questions}
    return Assignment(
        source,
        bundle,
        release,
        solution,
        tuple(origins),
        tests,
        answers,
        untouched,
        slowest,
        tuple(notes),
    )


def _questions(engine: Engine, compiled: Compiled) -> dict[str, Question]:
    try:
        return engine.suite(Bundle(compiled.entries, "the bundle")).questions
    except UsageError as error:
        raise BuildError(checks.blame_test(compiled, error.__cause__ or error)) from error


def _record_mistakes(
    engine: Engine,
    compiled: Compiled,
    described: Manifest,
    recorded: Records,
    answers: tuple[SampleAnswer, ...],
    slowest: float,
) -> list[str]:
    """Adds to `recorded` how each mistake with a hint fails, and returns notes."""
    notes: list[str] = []
    files = {f"files/{name}": data for name, data in recording.shipped(recorded).items()}
    bundle = Bundle(compiled.entries | files | {MANIFEST: to_json(described)})
    for answer in (each for each in answers if each.hint):
        failures = {}
        if answer.question in recorded:
            limits = brief_limits(bundle, slowest, answer.source)
            found = engine.grade_in_detail(
                bundle, answer.submission, limits, only=[answer.question]
            )
            failures = found.trials[answer.question].encoded_failures()
        if failures:
            mistakes = recorded[answer.question]["mistakes"]
            mistakes[answer.name] = {"hint": answer.hint, "failures": failures}
        else:
            notes.append(
                f"{ANSWERS}: {answer.name} fails no reference check, so nobody gets its hint."
            )
    return notes


def _uses_refcheck(compiled: Compiled) -> bool:
    mentioned = any("refcheck" in cell.text for cell in compiled.outline.block("tests"))
    return mentioned and not compiled.settings.uses_doctests


def _bundle(compiled: Compiled, described: Manifest, recorded: Records) -> Bundle:
    entries = compiled.entries | {MANIFEST: to_json(described)}
    if _uses_refcheck(compiled):
        entries |= {f"files/{name}": data for name, data in recording.shipped(recorded).items()}
    pins_python = bool(compiled.settings.config.get("python_version"))
    return Bundle(adapt(entries, described, pins_python), described.name)


def _release(
    compiled: Compiled, questions: Mapping[str, Question], recorded: Records
) -> dict[str, bytes]:
    if not _uses_refcheck(compiled):
        return compiled.release()
    notebook = copy.deepcopy(compiled.release_notebook)
    files = compiled.release_files | recording.shipped(recording.public_part(recorded, questions))
    for name, question in questions.items():
        addition = _saying_hidden_remain(question)
        files[f"tests/{name}.py"] += addition.encode()
        if embedded := notebook["metadata"].get("otter", {}).get("tests"):
            embedded[name] += addition
    return replace(compiled, release_notebook=notebook, release_files=files).release()


def _saying_hidden_remain(question: Question) -> str:
    """Code for the end of the release's test file. The bundle's has no use for it."""
    public = [test for test in question.tests if not test.hidden]
    if len(public) == len(question.tests):
        return ""
    if public and callable(public[-1].body):
        message = f"{public[-1].success_message} {HIDDEN_REMAIN}".strip()
        return f"{public[-1].body.__name__}.success_message = {message!a}\n"
    return f"points = None\nonly_hidden = test_case(success_message={HIDDEN_REMAIN!a})\n"
