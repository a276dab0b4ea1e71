"""What the build asks about a table's labels and the order of its rows."""

import pandas as pd
import pytest
from authoring_support import FUNCTION_TESTS, question, write_source
from support import autograder
from value_support import refusal

from autograder.authoring.build.row_labels import label_source
from autograder.model.cell_analysis import parse_cell

LABELS = [
    "t = pd.Series(Counter(v))",
    "t = pd.Series(collections.Counter(v)).sort_index() / len(v)",
    "t = 100 * pd.Series({k: v.count(k) for k in v})",
    "t = pd.Series(data=dict(zip(a, b)))",
    "t = pd.Series(counts, index=range(1, 7))",
    "t = pd.Series(counts, faces)",
    "t = pd.DataFrame(rows, index=years).dropna()",
    "t = pd.DataFrame({'n': Counter(v)})",
    "t = pd.DataFrame.from_dict(d, orient='index')",
    "t = pd.DataFrame({2019: a, 2020: b}).T",
    "t = pd.Series(v).value_counts().rename('n').to_frame()",
    "t = s.groupby(v)['x'].sum()",
    "g = s.groupby(v)\nt = np.sqrt(g.var())",
    "t = s.set_axis(years)",
    "t = s.rename(lambda n: n + 1)",
    "d = Counter(v)\nt = pd.Series(d.copy())",
    "t = s.reindex(range(1, 7), fill_value=0)",
    "t = pd.Series(v)\nt.index = years",
    "t = pd.Series(v)\nt.index += 1",
    "t = pd.Series()\nfor k in v:\n    t[k] = 1",
    "def t(v):\n    d = {}\n    for k in v:\n        d[k] = 1\n    return pd.Series(d)",
    "def tally(v): return Counter(v)\ndef t(v): return pd.Series(tally(v))",
    "def wrap(d): return pd.Series(d)\ndef t(v): return wrap(Counter(v))",
    "t = lambda v: pd.Series(Counter(v))",
    "rows, t = df, pd.Series(Counter(v))",
    "class Die:\n    def t(self): return pd.Series(Counter(self.v))",
    "class D:\n    def __init__(self): self.n = Counter()\n    def t(self): return Series(self.n)",
]
ROW_NUMBERS = [
    "t = df[df.x > 0].sort_values('x')",
    "t = df['count'].dropna()",
    "s = pd.Series(v)\nt = s[s > 0]",
    "t = pd.DataFrame({'a': [1, 2], 'b': v}).query('a > 1')",
    "t = pd.DataFrame([{'a': k} for k in v])",
    "t = pd.DataFrame(scaled, index=df.index)",
    "t = pd.Series(v, index=range(len(v)))",
    "t = pd.Series(list(Counter(v).values()))",
    "t = df.x.map(pd.Series(Counter(v)))",
    "t = df.x / df.x.value_counts().max()",
    "t = df.groupby('a').x.transform('sum')",
    "t = df.groupby('a', as_index=False).x.sum()",
    "t = df.x.value_counts()\nt = t.reset_index().sort_values('x')",
    "t = df.x.value_counts()\nt.reset_index(drop=True, inplace=True)",
    "t = df.reindex(columns=names)",
    "t = df.rename({'a': 'b'}, axis=1).b.rename('c')",
    "t = df.reindex(df.x.abs().sort_values().index)",
    "t = df.set_axis(names, axis=1)",
    "t, counts = df.dropna(), df.x.value_counts()",
    "df = pd.Series(Counter(v))\ndef t(df): return df.dropna()",
    "def t(df): return t(df[1:]) if len(df) > 3 else df",
]


@pytest.mark.parametrize("code", LABELS + ROW_NUMBERS)
def test_labels_are_told_from_row_numbers(code):
    assert bool(label_source([], [parse_cell(code)], "t", None)) == (code in LABELS)


def test_each_part_of_a_result_is_traced_alone_and_through_earlier_cells():
    earlier = [parse_cell("counts = pd.Series(Counter(v))")]
    solution = [parse_cell("def t(df): return df.dropna(), counts.head()")]
    assert not label_source(earlier, solution, "t", 0)
    assert label_source(earlier, solution, "t", 1) == "Counter(v)"


def test_labels_from_a_dict_argument_are_refused():
    assert "rename_axis" in refusal(pd.Series({6: 3, 2: 1}), counts={6: 3, 2: 1})


def test_the_build_asks_only_where_a_grade_would_be_a_guess(tmp_path):
    split = "X, y = df[['a', 'b']][1:], df.b[1:]"
    cases = {
        "faces": ("X = y = pd.Series(Counter([6, 6, 2]))", "same(X)"),
        "named": ("X = y = pd.Series(Counter([6, 6, 2])).rename_axis('face')", "same(X)"),
        "split": (split, "same(X); same(y)"),
        "pair": ("X = y = df, df.b.to_numpy()", "same(X)"),
        "column": ("X, y = df[['a', 'b']], df[['b']]", "same(X); same(y)"),
        "chosen": (split, "same(X, ordered=True); same(y)"),
        "unrelated": ("X, y = df[['a']], df.b[1:]", "same(X); same(y)"),
    }
    cells = ["import pandas as pd\nfrom collections import Counter"]
    cells.append("df = pd.DataFrame({'a': [3, 1, 2], 'b': [4, 5, 6]})")
    for name, (solution, checks) in cases.items():
        test = f"def test_{name}(X, y):\n    from refcheck import same_as_solution as same\n"
        test += f"    {checks}\ntest_{name}(X, y)"
        cells += question(f"# BEGIN SOLUTION\n{solution}\n# END SOLUTION", test, name)
    write_source(tmp_path, cells, FUNCTION_TESTS)
    done = autograder("build", cwd=tmp_path, status=1)
    said = " ".join((done.stdout + done.stderr).split())
    assert [name for name in cases if f"test_{name} " in said] == [
        "faces",
        "split",
        "pair",
        "column",
    ]
    assert "rename_axis" in said and "ordered=True" in said
