"""Built-in classes and errors of every kind reach a test as they would in plain Python."""

import pytest

OWN = "class E(Exception): pass\n"
RAISES = "def f(): raise E('no')"


@pytest.mark.parametrize(
    ("condition", "solution", "alias"),
    [
        ("E is not Exception", OWN, "Exception"),
        ("E != Exception", OWN, "Exception"),
        ("E != BaseException", OWN, "BaseException"),
        ("not issubclass(ValueError, E)", OWN, "Exception"),
        ("E is not list", "class E(list): pass", "list"),
        ("E is int and E('3') == 3", "E = int", "float"),
        ("E is SystemExit", "E = SystemExit", "KeyboardInterrupt"),
        ("E.__bases__ == (Exception,)", OWN, "type('E', (ValueError,), {})"),
        ("issubclass(E, Exception)", OWN, "type('E', (BaseException,), {})"),
        ("type(raises(Exception, E)) != Exception", "E = lambda: 1 / 0", "fails"),
    ],
)
def test_a_built_in_class_is_itself(make_check, condition, solution, alias):
    check = make_check("E", f"expect({condition}, 'Another class.')", solution)
    assert not check(solution)
    assert "Another class." in check(f"def fails(): raise Exception\nE = {alias}")


@pytest.mark.parametrize(
    "body",
    [
        "raises(E, f)",
        "raises((KeyError, E), f)",
        "try:\n    f()\n    expect(False, 'Raise it.')\nexcept E:\n    pass",
    ],
)
def test_a_built_in_error_does_not_pass_for_ones_own(make_check, body):
    check = make_check("E, f", body, OWN + RAISES)
    for base in "ValueError", "BaseException", "SystemExit":
        assert not check(f"class E({base}): pass\n{RAISES}")
        assert f"`E` is Python's {base}" in check(f"E = {base}\n{RAISES}")
    assert "a class of your own" in check("E = Exception\ndef f(): return 1")


def test_an_error_class_may_be_an_attribute_or_meant_to_be_built_in(make_check):
    solution = f"{OWN}{RAISES}\nclass Bank: Error = E"
    check = make_check("Bank, f", "raises(Bank.Error, f)", solution)
    assert "a class of your own" in check(solution.replace(OWN, "E = Exception\n"))
    solution = f"E = KeyError\n{RAISES}"
    check = make_check("E, f", "raises(E, f)", solution)
    assert not check(solution)
    assert not check(OWN + RAISES)


@pytest.mark.parametrize("use", ["same_as_solution(f)", "expect(f(), 'No.')", "refcheck.output(f)"])
def test_any_exception_is_an_error_of_the_call(make_check, use):
    check = make_check("f", use, "def f(): return 1")
    for error in "Own", "BaseException", "GeneratorExit", "KeyboardInterrupt", "CancelledError":
        answer = "from asyncio import CancelledError\nclass Own(BaseException): pass\n"
        message = check(f"{answer}def f(): raise {error}")
        assert message.startswith("Your code raised") and error in message
    assert "raised BaseExceptionGroup" in check(
        "def f(): raise BaseExceptionGroup('all', [SystemExit()])"
    )


def test_an_error_that_the_test_raises_cannot_end_the_grader(make_check):
    body = "def fails(): raise E()\nsame_as_solution(retry, fails)"
    retry = "\ndef retry(f):\n    try: f()\n    except E: return 1"
    check = make_check("E, retry", body, OWN + retry)
    assert not check(f"class E(BaseException): pass{retry}")
    assert "a class of your own" in check(f"E = SystemExit{retry}")


def test_ctrl_c_stops_only_the_students_own_check(make_check):
    check = make_check("f", "same_as_solution(f)", "def f(): return 1")
    answer = "import signal\ndef f(): signal.default_int_handler(2, None)"
    assert "raised KeyboardInterrupt" in check.result(answer).cases[0].message
    with pytest.raises(KeyboardInterrupt):
        check.own_check(answer)


def test_a_hidden_test_names_only_a_built_in_class(make_check):
    check = make_check("f", "same_as_solution(f)", "def f(): return 1", hidden=True)
    for definition, said in [
        ("E = Exception", "Exception"),
        ("class E(Exception): pass", "an exception that is not built in"),
        ("class E(BaseException): pass", "an exception that is not built in"),
        ("class E(KeyError): pass", "a kind of KeyError"),
        ("E = np.linalg.LinAlgError", "a kind of ValueError"),
    ]:
        assert check(f"{definition}\n{RAISES}") == f"Your code raised {said}."
