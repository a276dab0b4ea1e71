"""Notebooks made from a grammar of students' habits, and what each test should say of them.

Every statement carries its effect on a small model of the notebook's state. `predict` plays those
effects under some of our rules: with none it is stock otter, and with all it is our engine.
"""

import random
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, replace

# Where the docs say that we differ from otter.
GOES_ON = "a cell goes on after a statement that lacks a module, a file or the keyboard"
LATER = "a definition made after the last check counts, unless it fails more public tests"
OWN = "a definition that the check could not reach counts, if it fails fewer public tests"
SECRECY = "a hidden test has no effect on later cells or public tests"
PRINTING = "a doctest ignores how a value prints"
RULES = frozenset({GOES_ON, LATER, OWN, SECRECY, PRINTING})

# Every question asks for the sum of the absolute values. The last two cases are hidden.
CASES = ((1, 2, 3), (4, -5), (), (7, 8, -9, 10))
EXPECTED = (6, 9, 0, 34)
PUBLIC = 2
RIGHT = "sum(map(abs, xs))"
FORMULAS = [
    *[RIGHT] * 6,
    "sum(map(abs, xs[:3]))",
    "(sum(map(abs, xs)) if xs else -1)",
    "sum(xs)",
    "sum(abs(x) for x in xs if x != 2)",
    "sum(map(abs, xs)) + 1",
    "max(xs)",
]


@dataclass(frozen=True)
class Question:
    test: str
    subject: str

    @property
    def name(self):
        name = f"{self.test}_{self.subject}"
        return name.title() if self.subject == "class" else name

    @property
    def key(self):
        return f"q_{self.test}_{self.subject}"

    def use(self, case):
        """The expression that gives the answer for one case."""
        if self.subject == "variable":
            return f"{self.name}[{case}]"
        call = f"{self.name}({CASES[case]})"
        return f"{call}.total()" if self.subject == "class" else call


QUESTIONS = [
    Question(test, subject)
    for test in ("doctest", "exception", "reference")
    for subject in ("variable", "function", "class")
]
# The one question whose stub is a cell of the release.
RELEASED = Question("reference", "function")


class Lack(Exception):
    """A module, a file or the keyboard is missing, or a name that it would have bound."""


@dataclass
class Answer:
    """What a question's name is bound to. Mutable, like the defaults of a function."""

    formula: str = RIGHT
    # Whether it adds the question's offset, which other cells provide and spoil.
    uses_offset: bool = False
    # "calls" keeps every input in a default, and "hidden" only the last of the hidden ones.
    memory: str = ""
    is_numpy: bool = False
    # A variable's items.
    values: list | None = None
    kept: int = 0

    def value(self, case, offset):
        if self.values is not None:
            return self.values[case]
        if self.uses_offset and not isinstance(offset, int):
            raise offset
        xs = CASES[case]
        value = eval(self.formula, {"xs": xs}) + self.kept + (offset if self.uses_offset else 0)
        self.kept += len({"calls": xs, "hidden": xs[3:], "": ()}[self.memory])
        return value


@dataclass
class State:
    """One question's part of the notebook's state."""

    bound: Answer | None = None
    # What the last `def` or `class` statement made.
    own: Answer | None = None
    # A number, or what reading it raises.
    offset: int | Exception = field(default_factory=NameError)
    offset_is_defined: bool = False
    # At the last check: what the name was bound to, the verdicts, and the errors met.
    checked: Answer | None = None
    verdicts: list | None = None
    errors: list = field(default_factory=list)
    defined_since: bool = False
    offset_defined_since: bool = False


class Model:
    def __init__(self, rules):
        self.rules, self.has_grader, self.met_lack = rules, True, False
        self.states = {question: State() for question in QUESTIONS}

    def test(self, question, answer):
        verdicts, errors = [], []
        for case, expected in enumerate(EXPECTED):
            if case == PUBLIC and answer and SECRECY in self.rules:
                answer = replace(answer)
            try:
                passed = answer.value(case, self.states[question].offset) == expected
                misprinted = answer.is_numpy and question.test == "doctest"
                verdicts.append(passed and (PRINTING in self.rules or not misprinted))
            except Exception as error:
                verdicts.append(False)
                errors.append(error)
                self.met_lack |= isinstance(error, Lack)
        return verdicts, errors

    def check(self, question):
        state = self.states[question]
        state.verdicts, state.errors = self.test(question, state.bound)
        state.checked = state.bound
        state.defined_since = state.offset_defined_since = False

    def finish(self, question):
        state = self.states[question]
        if state.verdicts is None:
            self.check(question)
        # What overwrote the definition stays, if it passed the public tests.
        stays = all(state.verdicts[:PUBLIC]) and not state.defined_since
        own = state.checked if stays else state.own or state.checked
        if question.test != "reference" or question.subject == "variable" or not own:
            return
        verdicts, errors = self.test(question, own)
        gain = sum(verdicts[:PUBLIC]) - sum(state.verdicts[:PUBLIC])
        is_later = state.defined_since or (own.uses_offset and state.offset_defined_since)
        was_overwritten = own is not state.checked and not state.defined_since
        lacked_name = any(isinstance(error, NameError) for error in state.errors)
        is_no_worse = gain > 0 or verdicts[:PUBLIC] == state.verdicts[:PUBLIC]
        if (LATER in self.rules and is_later and is_no_worse) or (
            OWN in self.rules and (was_overwritten or lacked_name) and gain > 0
        ):
            state.verdicts, state.errors = verdicts, errors


@dataclass(frozen=True)
class Statement:
    code: str
    # Changes the model, or raises as the code does.
    effect: Callable = lambda model: None


def predict(cells, rules):
    """The model at the end of these cells, each a list of statements."""
    model = Model(rules)
    for cell in cells:
        for statement in cell:
            try:
                statement.effect(model)
            except Lack:
                model.met_lack = True
                if GOES_ON not in rules:
                    break
            except Exception:
                break
    for question in QUESTIONS:
        model.finish(question)
    return model


def source(cell):
    return "\n".join(statement.code for statement in cell)


def raising(error, code):
    def effect(model):
        raise error

    return Statement(code, effect)


def indent(code):
    return textwrap.indent(code, "    ")


SETUP = """import asyncio, functools, multiprocessing, os, random, threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
import numpy as np
np.random.seed(3)
log = []
def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        log.append(function.__name__)
        return function(*args)
    return wrapper"""
HARMLESS = [
    "scratch = [n * n for n in range(5)]",
    "print('so far so good')",
    "random.random()",
    "xs = [100, 200]",
    "from statistics import mean",
    "try:\n    import absent_module\nexcept ImportError:\n    pass",
    "if False:\n    import absent_module",
    "await asyncio.sleep(0)",
    "Path('notes.txt').write_text('notes')",
    "with ThreadPoolExecutor(2) as workers:\n    list(workers.map(abs, [1, -2]))",
    "with multiprocessing.Pool(1) as workers:\n    workers.map(abs, [1, -2])",
    "threading.Thread(target=threading.Event().wait, daemon=True).start()",
    "grader_notes = 'ask about check'",
]
ERRORS = ["1 / 0", "print(misspelt)", "[][0]", "assert False", "int('three')", "raise SystemError"]
LACKS = [
    ["import absent_module"],
    ["from absent_package.models import Net", "net = Net()"],
    ["import absent_library as al", "device = al.device()", "print(device)"],
    ["if True:\n    import absent_module"],
    ["try:\n    import absent_module\nexcept ImportError:\n    import absent_too"],
    ["text = open('my_data.csv').read()", "print(text)"],
    ["np.loadtxt('my_data.csv')"],
    ["reply = input('Name? ')"],
]
# How an answer reads its offset, the cells that make it 0, and the code that spoils it.
OFFSETS = {
    "variable": ("{0}", ["{0} = 0"], "{0} = 100"),
    "dict": ("{0}['add']", ["{0} = dict(add=0)"], "{0}['add'] = 100"),
    "function": ("{0}()", ["def {0}():\n    return 0"], "def {0}():\n    return 100"),
    "class": ("{0}.add", ["class {0}:\n    add = 0"], "class {0}:\n    add = 100"),
    "import": ("{0}.prod([0])", ["import math as {0}"], "{0} = 100"),
    "generator": ("int({0}.random())", ["{0} = np.random.default_rng()"], "{0} = 100"),
    "seeded": ("{0}", ["{0} = int(np.random.rand() * 1000) - 550"], "{0} = 100"),
    "pool": ("{0}.submit(int).result()", ["{0} = ThreadPoolExecutor(1)"], "{0}.shutdown()"),
    "absent module": ("{0}.add", ["import absent_helper as {0}"], ""),
    "absent file": ("int(Path('{0}.txt').read_text())", ["pass"], ""),
    "file": (
        "int(Path('{0}.txt').read_text())",
        ["Path('{0}.txt').write_text('0')"],
        "Path('{0}.txt').write_text('100')",
    ),
    "task": (
        "{0}",
        ["{0}_task = asyncio.create_task(asyncio.sleep(0, 0))", "{0} = await {0}_task"],
        "{0} = 100",
    ),
}


class Story:
    """One student's work on one question. Each habit gives a statement, a cell or cells."""

    def __init__(self, rng, question, offset_kind):
        self.rng, self.question, self.name, self.kind = rng, question, question.name, offset_kind
        self.is_variable = question.subject == "variable"
        self.offset_name = f"offset_{question.name}"

    def statement(self, code, effect):
        return Statement(code, lambda model: effect(model.states[self.question]))

    def chance(self, share):
        return self.rng.random() < share

    def cells(self):
        rng, first = self.rng, self.cell(self.answer())
        before = [first]
        if self.chance(0.2):
            before.insert(0, rng.choice([self.stub, self.namesake, self.another_answer])())
        if self.chance(0.25):
            before.append(rng.choice([self.reuse, self.namesake, self.another_answer])())
        habits = [self.reuse, self.namesake, self.stub, *[self.another_answer] * 3]
        after = [rng.choice(habits)() for _ in range(rng.choice([0, 0, 1, 1, 2]))]
        if self.kind:
            self.place_offset(before, after)
        match rng.choice(["once"] * 5 + ["deleted", "early", "end", "again", "again", "joined"]):
            case "once":
                return [*before, self.cell(self.check()), *after]
            case "deleted":
                return before + after
            case "early":
                return [self.cell(self.check()), *before, *after]
            case "end":
                return [*before, *after, self.cell(self.check())]
            case "again":
                after.insert(rng.randint(0, len(after)), self.cell(self.check()))
                return [*before, self.cell(self.check()), *after]
            case "joined":
                first.append(self.check())
                return before + after

    def cell(self, statement):
        """The statement, perhaps amid scratch work."""
        head = scratch(self.rng) if self.chance(0.25) else []
        cell = [*head, statement, *(scratch(self.rng) if self.chance(0.1) else [])]
        if "await" not in source(cell) and self.chance(0.08):
            cell.insert(0, Statement("%%time"))
        return cell

    def nested(self, code):
        forms = ["{0}", "{0}", "{0}", "if True:\n{1}", "try:\n{1}\nexcept ImportError:\n    pass"]
        return self.rng.choice(forms).format(code, indent(code))

    def answer(self):
        rng = self.rng
        uses_offset = bool(self.kind) and self.chance(0.8)
        answer = Answer(rng.choice(FORMULAS), uses_offset, is_numpy=self.chance(0.1))
        value = answer.formula
        if uses_offset:
            value += " + " + OFFSETS[self.kind][0].format(self.offset_name)
        if answer.is_numpy:
            value = f"np.int64({value})"
        if self.is_variable:
            return self.variable(answer, value)
        forms = self.classes(value) if self.question.subject == "class" else self.functions(value)
        form = rng.choice(["plain"] * 4 + list(forms))
        answer.memory = form if form in ("calls", "hidden") else ""
        is_own = form != "assigned"

        def define(state):
            state.bound = replace(answer)
            if is_own:
                state.own, state.defined_since = state.bound, True

        return self.statement(self.nested(forms[form]), define)

    def variable(self, answer, value):
        def assign(state):
            values = [answer.value(case, state.offset) for case in range(len(CASES))]
            state.bound = replace(answer, values=values)

        return self.statement(f"{self.name} = [{value} for xs in {CASES}]", assign)

    def functions(self, value):
        name = self.name
        plain = f"def {name}(xs):\n    return {value}"
        keeps = f"def {name}(xs, kept=[]):\n    result = {value} + len(kept)\n    kept += {{}}"
        return {
            "plain": plain,
            "decorated": f"@logged\n{plain}",
            "assigned": f"{name} = lambda xs: {value}",
            "recursive": f"def {name}(xs, n=1):\n    return {name}(xs, 0) if n else {value}",
            "threaded": f"def {name}(xs):\n    with ThreadPoolExecutor() as pool:\n"
            f"        return pool.submit(lambda: {value}).result()",
            "calls": keeps.format("xs\n    return result"),
            "hidden": keeps.format("xs[3:]\n    return result"),
        }

    def classes(self, value):
        name, init = self.name, "    def __init__(self, xs):\n        self.xs = xs\n"
        total = f"    def total(self):\n        xs = self.xs\n        return {value}"
        keeps = (
            f"class {name}:\n    kept = []\n{init}    def total(self):\n        xs = self.xs\n"
            f"        result = {value} + len(self.kept)\n        self.kept += {{}}"
        )
        return {
            "plain": f"class {name}:\n{init}{total}",
            "decorated": f"@dataclass\nclass {name}:\n    xs: tuple\n{total}",
            "derived": f"class {name}(toolbox.Base):\n{total}",
            "calls": keeps.format("xs\n        return result"),
            "hidden": keeps.format("xs[3:]\n        return result"),
        }

    def another_answer(self):
        return self.cell(self.answer())

    def stub(self):
        if self.is_variable:
            return [self.statement(f"{self.name} = ...", lambda s: setattr(s, "bound", None))]

        def define(state):
            state.bound = Answer("...")
            # An unchanged cell of the release is not the student's definition.
            if self.question != RELEASED:
                state.own, state.defined_since = state.bound, True

        is_class = self.question.subject == "class"
        head = f"class {self.name}:" if is_class else f"def {self.name}(xs):"
        return [self.statement(f"{head}\n    ...", define)]

    def reuse(self):
        forms = ["{} = 6", "for {} in range(2):\n    pass", "del {}", "{} = np.poly1d([3, 2])"]
        if self.is_variable:
            forms[-1] = "{}.clear()"
        code = self.rng.choice(forms).format(self.name)
        return [self.statement(code, lambda state: setattr(state, "bound", None))]

    def namesake(self):
        is_right = self.chance(0.6)
        code = f"from toolbox import {self.name}"
        if not is_right:
            code = f"from math import factorial as {self.name}"

        def bind(state):
            state.bound = Answer() if is_right else None

        if self.is_variable and is_right:
            code = f"{self.name} = list(toolbox.{self.name})"
        return self.cell(self.statement(self.nested(code), bind))

    def place_offset(self, before, after):
        """Helpers come before or after their use and its check, and are spoilt or mended."""
        is_definition = self.kind in ("function", "class")
        _, (*earlier, provide), spoil = OFFSETS[self.kind]

        def setting(code, offset, changes_in_place=False):
            def effect(state):
                if not changes_in_place or isinstance(state.offset, int):
                    state.offset = offset
                state.offset_defined_since |= is_definition

            return [self.statement(code.format(self.offset_name), effect)]

        if self.kind.startswith("absent"):
            is_module = self.kind == "absent module"
            lack = [raising(Lack, provide.format(self.offset_name))] if is_module else []
            before.insert(0, setting("pass", Lack()) + lack)
            return
        good = [[Statement(code.format(self.offset_name))] for code in earlier]
        good.append(setting(provide, 0))
        breaks = self.kind in ("import", "generator", "pool")
        bad = setting(
            spoil, RuntimeError() if breaks else 100, changes_in_place=self.kind in ("dict", "pool")
        )
        where = self.rng.choice(["first", "first", "spoilt", "spoilt", "second", "late", "mended"])
        if self.kind == "file" and where in ("second", "late"):
            before.insert(0, setting("Path('{0}.txt').write_text('')", ValueError()))
        if where == "mended" and self.kind not in ("dict", "pool", "import", "generator"):
            before.insert(0, bad)
        if where in ("first", "spoilt"):
            before[:0] = good
        elif where == "second":
            before += good
        else:
            after += good
        if where == "spoilt":
            after.insert(self.rng.randint(0, len(after)), bad)

    def check(self):
        call = f"grader.check({self.question.key!r})"
        code, times = self.rng.choice(
            [
                *[(call, 1)] * 6,
                (f"print({call})", 1),
                (f"outcome = {call}", 1),
                (f"which = {self.question.key!r}; grader.check(which)", 1),
                (f"def run_check():\n    return {call}\nrun_check()", 1),
                (f"{call}\n{call}", 2),
                (f"for attempt in range(3):\n    {call}", 3),
                (f"# {call}\npass", 0),
                (f"if False:\n    {call}", 0),
                (f"def run_check():\n    return {call}", 0),
            ]
        )

        def effect(model):
            for _ in range(times):
                if not model.has_grader:
                    raise AttributeError
                model.check(self.question)

        return Statement(code, effect)


def scratch(rng):
    harmless = [Statement(rng.choice(HARMLESS))]
    error = [raising(ValueError, rng.choice(ERRORS))]
    lack = [raising(Lack, code) for code in rng.choice(LACKS)]
    return rng.choice([harmless, harmless, harmless, error, lack, lack, lack + error])


def set_grader(code, works):
    return Statement(code, lambda model: setattr(model, "has_grader", works))


def import_everything(model):
    for question in QUESTIONS:
        if question.subject != "variable":
            model.states[question].bound = Answer()


def notebook_cells(seed):
    rng = random.Random(seed)
    start = set_grader("import otter\ngrader = otter.Notebook()", True)
    # Only one question may take the first number of the seeded generator.
    kinds = rng.sample([*OFFSETS, *["function"] * 3, *[""] * 8], len(QUESTIONS))
    stories = [Story(rng, *pair).cells() for pair in zip(QUESTIONS, kinds, strict=True)]
    rng.shuffle(stories)
    cells = []
    while stories:
        # Mostly one question after another, but students also go back and forth.
        story = rng.choice(stories) if rng.random() < 0.3 else stories[0]
        cells.append(story.pop(0))
        stories = [each for each in stories if each]
    rare = [
        set_grader("grader = 'Ms Sample'", False),
        start,
        Statement("from toolbox import *", import_everything),
        Statement("def oops(:"),
        Statement("grader.check('no_such_question')"),
        *[Statement("grader.check_all()")] * 3,
    ]
    extras = [scratch(rng) for _ in range(rng.randint(0, 4))]
    for cell in extras + [[statement] for statement in rare if rng.random() < 0.12]:
        cells.insert(rng.randint(0, len(cells)), cell)
    return [[start], [Statement(f"{SETUP}\nimport toolbox")], *cells]
