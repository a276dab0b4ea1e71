"""A pandas assignment with doctests, as courses write them for stock otter, and a class for it."""

import random

import nbformat
import numpy as np
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

ROWS = 20_000
SET_UP = [
    "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd",
    'trips = pd.read_csv("trips.csv", parse_dates=["start"])\ntrips.head()',
    'stations = pd.read_csv("stations.csv")\nstations.describe()',
]
CLOSING = 'trips["minutes"].plot.hist(bins=30)\nplt.show()'
# Name -> right answers, a wrong one, a public test and a hidden test.
QUESTIONS = {
    "clean": (
        ["trips.dropna().query('minutes < 90')", "trips[trips.minutes < 90].dropna()"],
        "trips.query('minutes < 90')",
        "list(clean.columns)",
        "clean.shape",
    ),
    "by_rider": (
        [
            "trips.groupby('rider')['minutes'].mean()",
            "trips.pivot_table('minutes', 'rider')['minutes']",
        ],
        "trips.groupby('rider')['minutes'].median()",
        "list(by_rider.index)",
        "by_rider.round(3).tolist()",
    ),
    "districts": (
        [
            "trips.merge(stations, on='station')['district'].value_counts()",
            "trips.station.map(stations.set_index('station').district).value_counts()",
        ],
        "stations['district'].value_counts()",
        "len(districts)",
        "districts.sort_index().tolist()",
    ),
    "monthly": (
        [
            "trips.set_index('start').resample('MS').size()",
            "trips.groupby(trips.start.dt.month).size()",
        ],
        "trips.groupby(trips.start.dt.month)['age'].count()",
        "len(monthly)",
        "monthly.tolist()",
    ),
    "table": (
        [
            "pd.crosstab(trips.start.dt.dayofweek, trips.rider)",
            "trips.groupby([trips.start.dt.dayofweek, 'rider']).size().unstack()",
        ],
        "pd.crosstab(trips.start.dt.dayofweek, trips.rider, normalize=True)",
        "table.shape",
        "table.to_numpy().tolist()",
    ),
    "longest": (
        [
            "trips.nlargest(5, 'minutes')['station'].str.upper().tolist()",
            "[s.upper() for s in trips.sort_values('minutes').station.tail(5)][::-1]",
        ],
        "trips.nsmallest(5, 'minutes')['station'].str.upper().tolist()",
        "len(longest)",
        "longest",
    ),
}


def write_assignment(folder):
    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    names = [f"station {number}" for number in range(60)]
    districts = rng.choice(["north", "east", "south", "west"], len(names))
    stations = {"station": names, "district": districts, "docks": rng.integers(8, 40, len(names))}
    pd.DataFrame(stations).to_csv(folder / "stations.csv", index=False)
    trips = {
        "start": pd.Timestamp("2025") + pd.to_timedelta(rng.integers(0, 525_600, ROWS), "min"),
        "station": rng.choice(names, ROWS),
        "rider": rng.choice(["member", "casual", "student"], ROWS),
        "minutes": rng.lognormal(2.7, 0.8, ROWS).round(3),
        "age": np.where(rng.random(ROWS) < 0.1, np.nan, rng.integers(16, 80, ROWS)),
    }
    pd.DataFrame(trips).to_csv(folder / "trips.csv", index=False)

    config = "name: trips\nfiles: [trips.csv, stations.csv]\nexport_cell: {pdf: false}"
    cells = [new_raw_cell(f"# ASSIGNMENT CONFIG\n{config}"), *map(new_code_cell, SET_UP)]
    for name, (right, _, public, hidden) in QUESTIONS.items():
        cells += [
            new_raw_cell(f"# BEGIN QUESTION\nname: {name}\npoints: 2"),
            new_markdown_cell(f"Compute `{name}`."),
            new_raw_cell("# BEGIN SOLUTION"),
            new_code_cell(f"{name} = {right[0]} # SOLUTION\n{name}"),
            new_raw_cell("# END SOLUTION"),
            new_raw_cell("# BEGIN TESTS"),
            new_code_cell(public),
            new_code_cell(f"# HIDDEN\nprint({hidden})"),
            new_raw_cell("# END TESTS"),
            new_raw_cell("# END QUESTION"),
        ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    notebook = new_notebook(cells=[*cells, new_code_cell(CLOSING)], metadata={"kernelspec": kernel})
    nbformat.write(notebook, folder / "trips.ipynb")


def answers(chance: random.Random):
    """A cell for each question, and the questions that it gets wrong."""
    wrong = {name for name in QUESTIONS if chance.random() < 0.1}
    cells = {
        f"{name} = ": f"{name} = {mistake if name in wrong else chance.choice(right)}\n{name}"
        for name, (right, mistake, _, _) in QUESTIONS.items()
    }
    return cells, wrong
