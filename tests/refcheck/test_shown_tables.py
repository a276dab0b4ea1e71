"""How a failed check shows the tables that it passed in."""

import pandas as pd

from refcheck.values.showing import show


def test_row_numbers_are_shown_unless_they_count_from_zero():
    table = pd.DataFrame({"rent": [640, 650, 720]})
    assert show(table).splitlines() == ["rent", " 640", " 650", " 720"]
    assert show(table.iloc[::2]).splitlines() == ["   rent", "0   640", "2   720"]


def test_a_table_that_the_call_changed_is_shown_whole(make_check):
    body = """
        import pandas as pd
        table = pd.DataFrame({f"column_{n}": range(100 * n, 100 * n + 5) for n in range(6)})
        call(f, table)
        expect(table.shape == (5, 6), "It changed.")
    """
    message = make_check("f", body, "def f(t): return 1")("def f(t): return t.pop('column_0')")
    assert "column_0" in message and "302" in message and "..." not in message
