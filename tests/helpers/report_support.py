"""A small Moodle class with right, wrong and broken work, and ways to read its report."""

import nbformat
from authoring_support import FUNCTION_TESTS, markdown, question, reference, write_source
from bs4 import BeautifulSoup
from support import autograder

MODEL_ANSWER = "Addition commutes"
HIDDEN_INPUT = "8675309"
SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
RIGHT = "def double(x):\n    return 2 * x"
PLOT = "plt.plot([double(1), double(2)]);"
ANSWERS = """from autograder.answers import mistake


@mistake("double", "Doubling is not squaring.")
def squares(x):
    return x * x
"""
# Moodle's participant number -> name, function, written answer, plot.
CLASS = {
    1: ("Zoë Sämple", RIGHT, "By the *distributive* law, $(1 + 1)x$.", PLOT),
    2: ("Sample Two", "def double(x):\n    return x ** 2", "It just is.", PLOT),
    3: ("Sample Three", "def double(x):\n    return 3 * x", " It just\nis. ", None),
    4: ("Sample Four", "def double(x):\n    return x + x + x", None, "while True: pass"),
    5: ("Sample Five", "def double(x):\n    print(x)\n    raise ValueError(x)", None, PLOT),
    6: ("<img src=x onerror=ran=1>", RIGHT, f"Trust me. {SCRIPT}", f'print("""{SCRIPT}""")'),
}


def build(course):
    tests = [
        reference("test_small", "double", 3),
        reference("test_large", "double", HIDDEN_INPUT, hidden=True),
    ]
    plot = "plt.plot([double(n) for n in range(9)])  # SOLUTION"
    cells = [
        "import matplotlib.pyplot as plt",
        *question(tests=tests, name="double", settings="points: 4"),
        *written("why", "Why is $2x = x + x$?", points=5),
        *written("draw", "Plot your function.", plot, points=1),
    ]
    write_source(course, cells, f"name: hw\n{FUNCTION_TESTS}", files={"answers.py": ANSWERS})
    autograder("build", cwd=course)


def written(name, prompt, solution=None, points=2):
    solution = solution or markdown(f"{MODEL_ANSWER}.")
    cells = question(solution, None, name, f"manual: true\npoints: {points}")
    return [cells[0], markdown(prompt), *cells[2:]]


def hand_in(course, folder, number, name, function, prose, plot):
    notebook = nbformat.read(course / "student_release" / "hw" / "hw.ipynb", 4)
    for cell in notebook.cells:
        if "def double" in cell.source:
            cell.source = function
        elif "Type your answer" in cell.source:
            cell.source = prose or cell.source
        elif cell.source.strip() == "...":
            cell.source = plot or cell.source
    place = folder / "download" / f"{name}_{number}_assignsubmission_file"
    place.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, place / "hw.ipynb")


def grade(course, folder):
    arguments = folder / "download", "--out", folder / "results", "--timeout", 1, "--jobs", 1
    autograder("grade", "hw", *arguments, cwd=course)


def read(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def feedback(results, student):
    return read(results / "report" / "students" / f"{student}.html")


def section(page, title):
    return " ".join(page.find("h2", string=title).find_parent("section").get_text(" ").split())
