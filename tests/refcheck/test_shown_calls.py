"""A public test's message has the calls that reproduce its failure, as the test wrote them."""

import pytest

BAG = """
class Bag:
    def __init__(self, size): self.items = []
    def add(self, items):
        self.items += items
        return self
    def total(self): return sum(self.items)
def double(x): return 2 * x
"""
WRONG = BAG.replace("+= items", "+= items[1:]")


def shown(message):
    return message.partition("\n")[2].partition("\nExpected:")[0]


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        (
            "bag, other = Bag(1), Bag(2)\nbag.add(X)\nother.add([7])\ndouble(2)\nbag.add(X)\n"
            "same_as_solution(bag.items)",
            "After:    bag = Bag(1)\n          bag.add(X)  # 2 times\n  X = [4, 5]\n"
            "Checked:  bag.items",
        ),
        (
            "bag = Bag(1).add(X)\nsame_as_solution(bag.total)",
            "After:    bag = Bag(1).add(X)\n  X = [4, 5]\nChecked:  bag.total()",
        ),
        (
            "same_as_solution(Bag(1).add(X).total())",
            "Checked:  Bag(1).add(X).total() with\n  X = [4, 5]",
        ),
        (
            "for X in [0], [0, 1], X:\n    bag = Bag(1)\n    bag.add(X)\n"
            "    same_as_solution(bag.total)",
            "After:    bag = Bag(1)\n          bag.add(X)\n  X = [4, 5]\nChecked:  bag.total()",
        ),
        (
            "bag = Bag(1)\nbag.items = X\nbag.add([3])\ntotal = bag.total() + 1\n"
            "same_as_solution(total)",
            "After:    bag = Bag(1)\n          bag.items = X\n  X = [4, 5]\n"
            "          bag.add([3])\n          bag.total()\nChecked:  total",
        ),
    ],
)
def test_the_calls_that_made_an_object_are_shown(make_check, body, calls):
    assert shown(make_check("Bag, double", f"X = [4, 5]\n{body}", BAG)(WRONG)) == calls


def test_a_long_history_is_cut_and_says_so(make_check):
    body = "bag = Bag(1)\nfor n in range(99): bag.add([n])\nsame_as_solution(bag.total)"
    lines = shown(make_check("Bag", body, BAG)(WRONG)).splitlines()
    assert lines[0] == "After:    ..." and lines[-2].strip() == "bag.add([98])" and len(lines) < 15


def test_a_missing_attribute_is_shown_as_it_was_read(make_check):
    check = make_check("Bag", "bag = Bag(1)\nsame_as_solution(bag.items)", BAG)
    message = check(BAG.replace("self.items", "self.things"))
    assert message.endswith("'items'\nAfter:    bag = Bag(1)\nChecked:  bag.items")


def test_expect_singles_out_no_call_among_several(make_check):
    body = "a = call(double, 1)\nexpect(a > 0, 'Sign.')\nb = call(double, 5)\nexpect(a == 2, 'No.')"
    check = make_check("double", body, BAG)
    assert check("def double(x): return -x") == "Sign.\nChecked:  double(1)"
    assert check("def double(x): return x") == "No.\nAfter:    double(1)\n          double(5)"


def test_a_comparison_of_one_call_shows_only_that(make_check):
    check = make_check("double", "same_as_solution(double, 2)\nsame_as_solution(double, 3)", BAG)
    assert shown(check("def double(x): return x * x")) == "Checked:  double(3)"


@pytest.mark.parametrize("use", ["len(f())", "f()[0]", "f().count(1)", "sum(f())", "len(values)"])
def test_an_object_in_place_of_data_is_named(make_check, use):
    check = make_check("f, values", f"expect({use}, 'No.')", "def f(): return [1]\nvalues = f()")
    message = check("class Rows: pass\ndef f(): return Rows()\nvalues = f()")
    assert "but got a Rows object" in message and "Opaque" not in message


def test_a_generator_in_place_of_a_list_is_named(make_check):
    check = make_check("f", "expect(len(f()), 'No.')", "def f(): return [1]")
    assert "'iterator' has no len()" in check("def f(): yield 1")
