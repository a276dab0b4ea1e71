"""Writes the lesson's three tables. Every flat, district and rent is made up. Not for students."""

from pathlib import Path

import numpy as np
import pandas as pd

# No flat is in the airport district, and districts.csv leaves out the new town.
DISTANCES = {"centre": 0.5, "old town": 1.5, "harbour": 3.0, "park": 5.0, "mill": 8.0}
DISTANCES |= {"hills": 12.0, "airport": 15.0, "new town": 6.5}
PREMIUMS = {"basic": 1.0, "good": 1.1, "renovated": 1.25}
# Renovated flats are small, so they rent for less on average in spite of their premium.
TYPICAL_AREAS = {"basic": 80, "good": 66, "renovated": 46}


def listings(first, n, seed):
    # Unlike `default_rng`, this gives the same numbers in every version of NumPy.
    rng = np.random.RandomState(seed)
    names = [name for name in DISTANCES if name != "airport"]
    district = pd.Series(rng.choice(names, n, p=[0.16] * 6 + [0.04]))
    condition = pd.Series(rng.choice(list(PREMIUMS), n))
    area = (condition.map(TYPICAL_AREAS) * rng.lognormal(0, 0.27, n)).round()
    # The effects multiply, so a model that adds them leaves a bend in its residuals.
    per_square_metre = 16 * condition.map(PREMIUMS) * np.exp(-0.07 * district.map(DISTANCES))
    table = pd.DataFrame(
        {
            "flat": range(first, first + n),
            "district": district,
            "area": area,
            "condition": condition,
            "rent": (area * per_square_metre * rng.lognormal(0, 0.05, n)).round(),
            "note": rng.choice(["", "balcony", "no pets"], n, p=[0.6, 0.2, 0.2]),
        }
    )
    table.loc[rng.rand(n) < 0.04, "area"] = -1
    table.loc[rng.rand(n) < 0.04, "rent"] = np.nan
    table = pd.concat([table, table.sample(n // 15, random_state=rng)]).sort_values("flat")
    spellings = [str] * 6 + [str.title, str.upper, "{} ".format, " {}".format]
    table["district"] = [rng.choice(spellings)(name) for name in table["district"]]
    return table


def write(folder):
    districts = pd.DataFrame(DISTANCES.items(), columns=["district", "distance"])
    tables = {
        "listings.csv": listings(1, 300, seed=1),
        "next_month.csv": listings(301, 90, seed=2),
        "districts.csv": districts[districts["district"] != "new town"],
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False, float_format="%g", lineterminator="\n")


if __name__ == "__main__":
    write(Path(__file__).parent)
