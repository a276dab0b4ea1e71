"""Checks on printed text, typed input and files."""

import pytest

from refcheck import given_file
from refcheck.records import CheckError

ADD = """
def add(title):
    a, b = int(input("First: ")), int(input("Second: "))
    print(title)
    print("Sum:", a + b)
"""
SAVE = """
def save(source, target):
    rows = [line.split() for line in open(source)]
    with open(target, "w") as file:
        file.writelines(f"{name},{float(n) / 3}\\n" for name, n in rows)
"""


@pytest.fixture(scope="module")
def prints(make_check):
    return make_check("add", "refcheck.same_output_as_solution(add, 'Hi', inputs=[3, '4'])", ADD)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"First: "', '"a? "', ""),
        ("print(title)", "print('\\n' + title, '')", ""),
        ("a + b)", "a + b, end='')\n    raise SystemExit", ""),
        ('input("Second: ")', "__import__('sys').stdin.readline()", ""),
        ('input("First: ")', 'print("First: ", end="") or input()', ""),
        ('input("Second: ")', 'print("b", end="? ") or next(__import__("sys").stdin)', ""),
        ('input("First: ")', 'print("First:") or input()', "differs at line 1"),
        ("a + b)", "a + b, end='')\n    __import__('sys').stdin.read()", ""),
        ('"Sum:"', '"sum:"', "differs at line 2"),
        ("a + b)", "a + b, '\\nBye')", "Expected: no line 3"),
        ("print(title)", "input()", "is given 2 line(s) of input, but asks for more"),
        ('int(input("Second: "))', "4", "but reads only 1"),
        ("print(title)\n    print", "return ", "Nothing is printed"),
        ("print(title)", "while True: print(title * 99)", "without end"),
        ("a + b", "a / 0", "ZeroDivisionError"),
    ],
)
def test_output(prints, old, new, said):
    message = prints(ADD.replace(old, new))
    assert said in message if said else not message


def test_a_loop_that_asks_again_after_any_error_ends(prints):
    answer = "def add(t):\n    while True:\n        try: input()\n        except Exception: pass"
    assert "asks for more" in prints(answer)
    assert "not attempted yet" in prints("def add(title): ...")


def test_what_a_function_that_reads_input_returns(make_check):
    guess = "def guess(n):\n    return 1 if int(input('? ')) == n else 1 + guess(n)"
    body = "with refcheck.given_input(9, 42):\n    same_as_solution(guess, 42)"
    check = make_check("guess", body, guess)
    assert not check(guess.replace("input('? ')", "__import__('sys').stdin.readline()"))
    wrong = check(guess.replace("1 +", "2 +"))
    assert "Expected: 2" in wrong
    assert "Typed:    ['9', '42']" in wrong
    assert "asks for more" in check(guess.replace("== n", "> n"))
    assert "reads only 0" in check("def guess(n): return 2")
    assert "not attempted" in check("def guess(n): ...")


def test_files(make_check):
    body = """
with refcheck.given_file("in/scores.txt", "ada 1\\nbo 5\\n") as path:
    refcheck.same_file_as_solution("out.csv", save, path, "out.csv")
"""
    check = make_check("save", body, SAVE)
    assert not check(SAVE.replace("/ 3}\\n", "/ 3:.9f}\\r\\n"))
    assert "out.csv is not right" in check(SAVE.replace("/ 3", "/ 2"))
    stale = f"{SAVE}\nopen('a', 'w').write('ada 1\\nbo 5')\nsave('a', 'out.csv')"
    assert "No file out.csv is written" in check(f"{stale}\ndef save(a, b): return 1")
    assert not check(stale.replace('"w"', '"a"'))


@pytest.mark.parametrize(
    "first", ["save('q.txt')", "refcheck.written_file('q.txt', save, 'q.txt')"]
)
@pytest.mark.parametrize(("right", "wrong"), ["wa", "aw"])
def test_only_what_the_same_test_wrote_stays(make_check, first, right, wrong):
    save = "def save(path):\n    with open(path, '{}') as file: file.write('new\\n')".format
    body = f"{first}\nrefcheck.same_file_as_solution('q.txt', save, 'q.txt')"
    check = make_check("save", body, save(right))
    assert not check(f"{save(right)}\nsave('q.txt')")
    assert "differs at line 2" in check(save(wrong))
    assert "No file" in check(f"{save(right)}\nsave('q.txt')\ndef save(path): return 1")


def test_a_file_that_the_notebook_wrote(make_check):
    write = "import json, pathlib\npathlib.Path('r.json').write_text(json.dumps({}))".format
    check = make_check("", "refcheck.same_file_as_solution('r.json')", write("dict(a=1, b=2.5)"))
    assert not check(write("dict(b=2.5, a=1), indent=2"))
    assert "r.json is not right" in check(write("dict(a=1)"))
    assert "No file r.json" in check("pass")


def test_a_students_own_file_survives_a_check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(KeyboardInterrupt), given_file("notes.txt", "given"):
        assert (tmp_path / "notes.txt").read_text() == "given"
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


@pytest.mark.parametrize(
    ("body", "solution", "advice"),
    [
        ("refcheck.same_output_as_solution(f)", "def f(): return 1", "prints nothing"),
        ("same_as_solution(f, 'Ada')", "def f(n): print(n)", "same_output_as_solution"),
        ("refcheck.output(f, inputs='34')", "def f(): print(input())", "one item for each line"),
        ("refcheck.same_file_as_solution('a', f)", "def f(): open('a', 'w')", "leaves a empty"),
        ("refcheck.written_file('../a', f)", "def f(): return 1", "inside the notebook's folder"),
        (
            "with refcheck.given_file('a', '1'): refcheck.same_file_as_solution('a', f)",
            "def f(): return 1",
            "leaves it as it is",
        ),
        ("with refcheck.given_input([3]): f()", "def f(): input()", "one argument for each line"),
        ("refcheck.written_file(f, 'a')", "def f(a): return 1", "the name first"),
    ],
)
def test_what_a_blank_answer_would_pass_is_refused(make_check, body, solution, advice):
    with pytest.raises(CheckError, match=advice):
        make_check("f", body, solution)
