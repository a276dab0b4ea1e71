"""Other right answers and known mistakes. Students see a mistake's hint, never its code."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from autograder.answers import mistake, right

# clean


@right("clean")
def step_by_step_on_a_copy(listings):
    flats = listings.copy()
    flats["district"] = flats["district"].apply(lambda name: name.lower().strip())
    flats["area"] = flats["area"].replace(-1, np.nan)
    flats = flats.dropna(subset=["area", "rent"]).drop_duplicates("flat", keep="last")
    return flats.reset_index(drop=True)


@right("clean")
def one_group_for_each_flat(listings):
    flats = listings.query("area > 0 and rent > 0").groupby("flat").first()
    flats["district"] = flats["district"].str.lower().str.strip()
    return flats.sort_values("rent")


def spelt(listings):
    return listings.assign(district=listings["district"].str.lower().str.strip())


def known(listings):
    return listings[(listings["area"] > 0) & listings["rent"].notna()]


@mistake("clean", hint="Some districts still have a space at one end.")
def spaces_kept(listings):
    return known(listings.assign(district=listings["district"].str.lower())).drop_duplicates()


@mistake(
    "clean",
    hint="The districts come back as they were typed. String methods return a new column, which "
    "you must store in the table that you return.",
)
def spelling_not_stored(listings):
    listings["district"].str.lower().str.strip()
    return known(listings).drop_duplicates()


@mistake("clean", hint="Flats that lack only a note are lost. Which columns must be known?")
def any_missing_value_dropped(listings):
    return known(spelt(listings)).dropna().drop_duplicates()


@mistake("clean", hint="Flats with an area of -1 are still there. To pandas, -1 is not missing.")
def unknown_areas_kept(listings):
    return spelt(listings).dropna(subset=["area", "rent"]).drop_duplicates()


@mistake("clean", hint="Flats without a rent are still there. `notna()` tells which have one.")
def missing_rents_kept(listings):
    return spelt(listings)[
        (listings["area"] != -1) & (listings["rent"] != np.nan)
    ].drop_duplicates()


@mistake(
    "clean",
    hint="A flat still appears twice if its district was typed in two ways. Tidy the spelling "
    "before you look for repeats.",
)
def repeats_dropped_too_early(listings):
    return known(spelt(listings.drop_duplicates()))


@mistake("clean")
def argument_changed(listings):
    listings["district"] = listings["district"].str.lower().str.strip()
    return known(listings).drop_duplicates()


# add_distance


@right("add_distance")
def with_map(flats, districts):
    flats["distance"] = flats["district"].map(districts.set_index("district")["distance"])
    return flats


@right("add_distance")
def joined_on_the_index(flats, districts):
    return flats.set_index("district").join(districts.set_index("district"))


@right("add_distance")
def merged_from_the_right(flats, districts):
    return pd.merge(districts, flats, how="right", sort=True)


@mistake(
    "add_distance", hint="Flats in an unknown district are lost. Which kind of join keeps them?"
)
def inner_join(flats, districts):
    return flats.merge(districts)


@mistake("add_distance", hint="Districts without flats get rows of their own. Keep only the flats.")
def outer_join(flats, districts):
    return flats.merge(districts, how="outer")


@mistake("add_distance", hint="Your join keeps every district. It should keep every flat instead.")
def right_join(flats, districts):
    return flats.merge(districts, how="right")


@mistake("add_distance", hint="Rows are paired by their row numbers. Pair them by district.")
def paired_by_row_number(flats, districts):
    return flats.assign(distance=districts["distance"])


@mistake("add_distance", hint="An unknown distance should stay missing: 0 means the main square.")
def unknown_distance_is_zero(flats, districts):
    return flats.merge(districts, how="left").fillna({"distance": 0})


@mistake(
    "add_distance",
    hint="Distances go astray when the row numbers have gaps. pandas places a Series by its row "
    "numbers, and yours are not those of `flats`.",
)
def column_with_new_row_numbers(flats, districts):
    return flats.assign(distance=flats.merge(districts, how="left")["distance"])


@mistake(
    "add_distance", hint="These distances are the notebook's. Use the table that is passed in."
)
def notebook_table_used(flats, districts):
    return flats.merge(pd.read_csv("districts.csv"), how="left")


# encode


@right("encode")
def dummies_of_a_categorical(flats):
    flats["condition"] = pd.Categorical(flats["condition"], ["basic", "good", "renovated"])
    return pd.get_dummies(flats, columns=["condition"], drop_first=True)


@right("encode")
def dummies_filled_in(flats):
    dummies = pd.get_dummies(flats["condition"], prefix="condition")
    dummies = dummies.reindex(columns=["condition_renovated", "condition_good"], fill_value=0)
    return pd.concat([dummies, flats.drop(columns="condition")], axis=1)


@right("encode")
def ones_and_zeros_by_hand(flats):
    conditions = flats.pop("condition")
    flats["condition_good"] = [1 if each == "good" else 0 for each in conditions]
    flats["condition_renovated"] = np.where(conditions == "renovated", 1.0, 0.0)
    return flats


OCCURRING = (
    "Your columns depend on which conditions occur in the table. Make both indicators, whatever "
    "it holds."
)


@mistake("encode", hint=OCCURRING)
def first_that_occurs_dropped(flats):
    return pd.get_dummies(flats, columns=["condition"], drop_first=True)


@mistake("encode", hint=OCCURRING)
def only_those_that_occur(flats):
    dummies = pd.get_dummies(flats, columns=["condition"])
    return dummies.drop(columns="condition_basic", errors="ignore")


@mistake("encode", hint="There is a column for `basic`. The baseline gets none.")
def plain_dummies(flats):
    return pd.get_dummies(flats, columns=["condition"])


@mistake("encode", hint="Other columns of text are encoded too. Encode only `condition`.")
def every_text_column(flats):
    return pd.get_dummies(flats, drop_first=True)


# why_a_baseline

right("third_indicator", "'C'")
mistake("third_indicator", "'a'", hint="Can the new column be worked out from the other two?")
mistake("third_indicator", "'b'", hint="One more column cannot worsen the fit: its b could be 0.")
mistake("third_indicator", "'d'", hint="It could be 0, but must it? Add up the three indicators.")


# LinearModel


@right("LinearModel")
class NormalEquations:
    def __init__(self):
        self.intercept_ = self.coef_ = None

    def fit(self, X, y):
        A = X.assign(ones=1.0)
        b = pd.Series(np.linalg.solve(A.T @ A, A.T @ y), A.columns)
        self.intercept_, self.coef_ = b["ones"], b.drop("ones")
        return self

    def predict(self, X):
        return X @ self.coef_ + self.intercept_


@right("LinearModel")
class CentredWithLists:
    def fit(self, X, y):
        self.names = list(X)
        centred = (X - X.mean()).values
        self.coef_ = list(np.linalg.inv(centred.T @ centred) @ centred.T @ y.values)
        self.intercept_ = float(y.mean() - np.dot(X.mean(), self.coef_))
        return self

    def predict(self, X):
        return [self.intercept_ + np.dot(row[self.names], self.coef_) for _, row in X.iterrows()]


def solve(X, y):
    return np.linalg.pinv(np.c_[np.ones(len(X)), X]) @ np.array(y)


def remember(model, X, intercept, coefficients):
    model.columns_, model.intercept_, model.coef_ = list(X), intercept, coefficients
    return model


@mistake("LinearModel.fit", hint="Your fit passes through the origin. It needs a column of ones.")
def no_column_of_ones(self, X, y):
    return remember(self, X, 0.0, np.linalg.lstsq(X, y)[0])


@mistake(
    "LinearModel.fit",
    hint="The right numbers are in the wrong places. The intercept is the b of the column of ones.",
)
def intercept_taken_from_the_end(self, X, y):
    return remember(self, X, solve(X, y)[-1], solve(X, y)[:-1])


@mistake("LinearModel.fit", hint="Each slope is that of its column alone. Fit them all at once.")
def one_column_at_a_time(self, X, y):
    slopes = np.array([np.polyfit(X[name], y, 1)[0] for name in X])
    return remember(self, X, y.mean() - X.mean() @ slopes, slopes)


@mistake("LinearModel.fit")
def self_not_returned(self, X, y):
    remember(self, X, solve(X, y)[0], solve(X, y)[1:])


@mistake("LinearModel.fit", hint="Fitting one model changes another. Store the fit on `self`.")
def stored_on_the_class(self, X, y):
    remember(type(self), X, solve(X, y)[0], solve(X, y)[1:])
    return self


@mistake("LinearModel.predict", hint="Your predictions leave out the intercept.")
def intercept_not_added(self, X):
    return np.array(X[self.columns_]) @ self.coef_


@mistake(
    "LinearModel.predict",
    hint="Columns are matched by position. Remember their names in `fit`, and put them in that "
    "order in `predict`.",
)
def columns_by_position(self, X):
    return self.intercept_ + np.array(X) @ self.coef_


# held_out_rmse


@right("held_out_rmse")
def with_norm(model, X_train, y_train, X_test, y_test):
    predicted = model.fit(X_train, y_train).predict(X_test)
    return float(np.linalg.norm(predicted - y_test.values) / len(X_test) ** 0.5)


@right("held_out_rmse")
def in_plain_python(model, X_train, y_train, X_test, y_test):
    model.fit(X_train, y_train)
    squares = [(a - b) ** 2 for a, b in zip(y_test, model.predict(X_test), strict=True)]
    return (sum(squares) / len(squares)) ** 0.5


def misses(model, X_fit, y_fit, X, y):
    return np.array(y) - model.fit(X_fit, y_fit).predict(X)


def root_mean_square(values):
    return np.mean(values**2) ** 0.5


@mistake("held_out_rmse", hint="That is the error on the training rows. Score the test rows.")
def scored_on_training_rows(model, X_train, y_train, X_test, y_test):
    return root_mean_square(misses(model, X_train, y_train, X_train, y_train))


SEEN = "Your model has seen the test rows. Fit it on the training rows only."


@mistake("held_out_rmse", hint=SEEN)
def fitted_on_test_rows(model, X_train, y_train, X_test, y_test):
    return root_mean_square(misses(model, X_test, y_test, X_test, y_test))


@mistake("held_out_rmse", hint=SEEN)
def fitted_on_all_rows(model, X_train, y_train, X_test, y_test):
    X, y = pd.concat([X_train, X_test]), pd.concat([y_train, y_test])
    return root_mean_square(misses(model, X, y, X_test, y_test))


@mistake("held_out_rmse", hint="That is the mean squared error. Its root is missing.")
def no_root(model, X_train, y_train, X_test, y_test):
    return np.mean(misses(model, X_train, y_train, X_test, y_test) ** 2)


@mistake("held_out_rmse", hint="That is the mean absolute error. Square, average, then the root.")
def root_before_mean(model, X_train, y_train, X_test, y_test):
    return np.mean(np.sqrt(misses(model, X_train, y_train, X_test, y_test) ** 2))


@mistake("held_out_rmse", hint="Errors of opposite sign cancel. Square each before you average.")
def mean_before_square(model, X_train, y_train, X_test, y_test):
    return np.sqrt(np.mean(misses(model, X_train, y_train, X_test, y_test)) ** 2)


@mistake("held_out_rmse", hint="That is the root of the sum of squares. Take that of their mean.")
def sum_for_mean(model, X_train, y_train, X_test, y_test):
    return np.linalg.norm(misses(model, X_train, y_train, X_test, y_test))


@mistake(
    "held_out_rmse",
    hint="Rents are paired with the wrong predictions. pandas subtracts two Series by their row "
    "numbers, and a new Series counts from 0.",
)
def subtracted_by_row_number(model, X_train, y_train, X_test, y_test):
    predicted = pd.Series(model.fit(X_train, y_train).predict(X_test))
    return ((y_test - predicted) ** 2).mean() ** 0.5


# plot_residuals


@right("plot_residuals")
def pyplot_with_a_drawn_line(actual, predicted):
    plt.plot(predicted, actual - predicted, "o")
    plt.plot(predicted, np.zeros(len(predicted)), "k--")
    plt.xlabel("prediction")
    plt.ylabel("residual")
    plt.show()


@right("plot_residuals")
def with_pandas(actual, predicted):
    table = pd.DataFrame({"prediction": predicted, "residual": actual - predicted})
    panel = table.plot.scatter("prediction", "residual", grid=True)
    panel.hlines(0, predicted.min(), predicted.max())
    return panel


def draw(across, up, style="o"):
    plt.plot(across, up, style)
    plt.axhline(0)
    plt.xlabel("prediction")
    plt.ylabel("residual")


@mistake("plot_residuals", hint="Your plot is upside down: a residual is actual minus predicted.")
def sign_reversed(actual, predicted):
    draw(predicted, predicted - actual)


@mistake("plot_residuals", hint="The actual rent runs across. It should be the predicted rent.")
def against_actual(actual, predicted):
    draw(actual, actual - predicted)


@mistake("plot_residuals", hint="The row's number runs across. It should be the predicted rent.")
def against_row_number(actual, predicted):
    draw(range(len(actual)), actual - predicted)


@mistake("plot_residuals", hint="The heights are the actual rents. They should be the residuals.")
def rents_for_residuals(actual, predicted):
    draw(predicted, actual)


@mistake("plot_residuals", hint="The flats are joined by a line. Draw each as a point instead.")
def joined_by_a_line(actual, predicted):
    draw(predicted, actual - predicted, "-")


@mistake("plot_residuals", hint="The points are right, but the line at zero is missing.")
def no_zero_line(actual, predicted):
    plt.scatter(predicted, actual - predicted)
    plt.gca().set(xlabel="prediction", ylabel="residual")


@mistake("plot_residuals")
def no_labels(actual, predicted):
    plt.scatter(predicted, actual - predicted)
    plt.axhline(0)
