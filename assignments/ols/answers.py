"""Other right answers and known mistakes. Students see a mistake's hint, never its code."""

import math
import random

import numpy as np

from autograder.answers import mistake, right

# generate_data


def column_grid(n):
    return np.linspace(0, 10, n).reshape(-1, 1)


@right("generate_data")
def randn_times_the_level(n_samples=100, noise_std=1.0):
    x = column_grid(n_samples)
    print("x is", x.shape)
    return x, (2 + 3 * x + noise_std * np.random.randn(n_samples, 1)).ravel()


@right("generate_data")
def seeded_generator(n_samples=100, noise_std=1.0):
    x = column_grid(n_samples)
    return x, np.random.default_rng(42).normal(3 * x[:, 0] + 2, noise_std)


@right("generate_data")
def unseeded_generator(n_samples=100, noise_std=1.0):
    x = column_grid(n_samples)
    return x, 3 * x.ravel() + 2 + noise_std * np.random.default_rng().standard_normal(n_samples)


@right("generate_data")
def lists_without_numpy(n_samples=100, noise_std=1.0):
    x = [[10 * i / (n_samples - 1)] for i in range(n_samples)]
    return x, [3 * row[0] + 2 + random.gauss(0, noise_std) for row in x]


def line_plus(noise, n):
    x = column_grid(n)
    return x, 3 * x[:, 0] + 2 + noise


@mistake("generate_data", hint="Your points lie exactly on the line: no noise reaches y.")
def no_noise(n_samples=100, noise_std=1.0):
    return line_plus(0, n_samples)


UNIFORM = (
    "Your noise stops dead at two limits, as uniform noise (`uniform`, `rand`, `random`) does. "
    "The model asks for normal noise."
)


@mistake("generate_data", hint=UNIFORM)
def uniform_noise(n_samples=100, noise_std=1.0):
    return line_plus(np.random.uniform(-noise_std, noise_std, n_samples), n_samples)


@mistake("generate_data", hint=UNIFORM)
def uniform_noise_of_one_size(n_samples=100, noise_std=1.0):
    return line_plus(np.random.uniform(-1, 1, n_samples), n_samples)


@mistake(
    "generate_data",
    hint="The noise has the same size whatever noise_std is. Does noise_std reach the generator, "
    "and as the right argument?",
)
def level_ignored(n_samples=100, noise_std=1.0):
    return line_plus(np.random.randn(n_samples), n_samples)


VARIANCE = (
    "The size of your noise follows the square or the root of noise_std. Variance and standard "
    "deviation may be mixed up, or noise_std applied twice. Look up what your generator takes."
)


@mistake("generate_data", hint=VARIANCE)
def variance_for_standard_deviation(n_samples=100, noise_std=1.0):
    return line_plus(np.random.normal(0, noise_std**2, n_samples), n_samples)


@mistake("generate_data", hint=VARIANCE)
def level_taken_for_variance(n_samples=100, noise_std=1.0):
    return line_plus(np.random.normal(0, math.sqrt(noise_std), n_samples), n_samples)


@mistake(
    "generate_data",
    hint="One random number is added to all points. Each point needs its own draw.",
)
def one_draw_for_all(n_samples=100, noise_std=1.0):
    return line_plus(np.random.normal(0, noise_std), n_samples)


@mistake(
    "generate_data",
    hint="Every y lies exactly noise_std above the line. noise_std is the size of the noise, and "
    "the noise itself has to be drawn at random.",
)
def level_added(n_samples=100, noise_std=1.0):
    return line_plus(noise_std, n_samples)


@mistake("generate_data", hint="You return y and then x. The pair should be x, y.")
def pair_reversed(n_samples=100, noise_std=1.0):
    return line_plus(np.random.normal(0, noise_std, n_samples), n_samples)[::-1]


@mistake("generate_data", hint="Slope and intercept are swapped. Which one multiplies x?")
def slope_and_intercept_swapped(n_samples=100, noise_std=1.0):
    x = column_grid(n_samples)
    return x, 2 * x[:, 0] + 3 + np.random.normal(0, noise_std, n_samples)


N_BY_N = (
    "Adding a column of shape (n, 1) to a flat array of shape (n,) broadcasts to n by n. "
    "Print the shapes of your line and of your noise."
)


@mistake("generate_data", hint=N_BY_N)
def n_by_n(n_samples=100, noise_std=1.0):
    return line_plus(np.random.normal(0, noise_std, (n_samples, 1)), n_samples)


@mistake("generate_data", hint=N_BY_N)
def n_by_n_flattened(n_samples=100, noise_std=1.0):
    x, y = line_plus(np.random.normal(0, noise_std, (n_samples, 1)), n_samples)
    return x, y.ravel()


@mistake("generate_data", hint=N_BY_N)
def n_by_n_from_a_column(n_samples=100, noise_std=1.0):
    x = column_grid(n_samples)
    return x, 3 * x + 2 + np.random.normal(0, noise_std, n_samples)


@mistake("generate_data", hint=N_BY_N)
def n_by_n_from_a_column_flattened(n_samples=100, noise_std=1.0):
    x = column_grid(n_samples)
    return x, (3 * x + 2 + np.random.normal(0, noise_std, n_samples)).ravel()


@mistake("generate_data", hint="Your x is flat. It should be a column, with one row a point.")
def flat_x(n_samples=100, noise_std=1.0):
    x, y = line_plus(np.random.normal(0, noise_std, n_samples), n_samples)
    return x.ravel(), y


@mistake("generate_data", hint="Your y is a column, like x. It should be flat.")
def column_y(n_samples=100, noise_std=1.0):
    x, y = line_plus(np.random.normal(0, noise_std, n_samples), n_samples)
    return x, y[:, None]


@mistake("generate_data", hint="Your x stops short of 10. Both ends belong to the grid.")
def last_point_missing(n_samples=100, noise_std=1.0):
    x = np.linspace(0, 10, n_samples, endpoint=False)
    return x[:, None], 3 * x + 2 + np.random.normal(0, noise_std, n_samples)


@mistake("generate_data")
def heavy_tails(n_samples=100, noise_std=1.0):
    return line_plus(np.random.logistic(0, noise_std * math.sqrt(3) / np.pi, n_samples), n_samples)


@mistake("generate_data")
def correlated_noise(n_samples=100, noise_std=1.0):
    draws = np.random.normal(0, noise_std, n_samples + 1)
    return line_plus(0.99 * draws[1:] + 0.14 * draws[:-1], n_samples)


@mistake("generate_data")
def wrong_default_level(n_samples=100, noise_std=0.8):
    return line_plus(np.random.normal(0, noise_std, n_samples), n_samples)


# ols_fit


@right("ols_fit")
def explicit_inverse(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y


@right("ols_fit")
def with_solve_and_dot(X, y):
    return list(np.linalg.solve(X.T.dot(X), X.T.dot(y)))


@right("ols_fit")
def with_lstsq(X, y):
    return np.linalg.lstsq(X, y, rcond=None)[0]


@right("ols_fit")
def with_pinv_in_place(X, y):
    y *= 2
    return np.linalg.pinv(X) @ y / 2


STAR = "In NumPy, `*` multiplies element by element. The formula needs matrix products."


@mistake("ols_fit", hint=STAR)
def star_everywhere(X, y):
    return np.linalg.inv(X.T * X) * X.T * y


@mistake("ols_fit", hint=STAR)
def star_after_the_inverse(X, y):
    return np.linalg.inv(X.T @ X) * X.T @ y


@mistake("ols_fit", hint=STAR)
def star_between_the_halves(X, y):
    return np.linalg.inv(X.T @ X) * (X.T @ y)


@mistake("ols_fit", hint=STAR)
def star_before_y(X, y):
    return np.linalg.inv(X.T @ X) @ X.T * y


@mistake(
    "ols_fit",
    hint="`** -1` and `1 /` take the reciprocal of each entry, which is not the matrix inverse.",
)
def reciprocal_for_inverse(X, y):
    return (X.T @ X) ** -1 @ X.T @ y


SECOND_ONES = (
    "It looks as if you add a column of ones. X is the whole design matrix already, and two "
    "equal columns leave the fit without a unique answer."
)


@mistake("ols_fit", hint=SECOND_ONES)
def second_column_of_ones(X, y):
    X = np.column_stack([np.ones(len(X)), X])
    return np.linalg.inv(X.T @ X) @ X.T @ y


@mistake("ols_fit", hint=SECOND_ONES)
def second_column_of_ones_with_lstsq(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=None)[0]


@mistake("ols_fit", hint=SECOND_ONES)
def ones_appended(X, y):
    return np.linalg.pinv(np.column_stack([X, np.ones(len(X))])) @ y


@mistake("ols_fit", hint="`polyfit` reverses the coefficients' order, and fits one predictor only.")
def with_polyfit(X, y):
    return np.polyfit(X[:, 1], y, 1)


@mistake("ols_fit", hint="The coefficients are in reverse order. They should follow X's columns.")
def coefficients_reversed(X, y):
    return np.linalg.solve(X.T @ X, X.T @ y)[::-1]


ONE_PREDICTOR = (
    "This fits an intercept and one predictor only. X can have any number of columns, and each "
    "needs a coefficient."
)


@mistake("ols_fit", hint=ONE_PREDICTOR)
def one_predictor_only(X, y):
    x = X[:, 1]
    slope = np.cov(x, y)[0, 1] / np.var(x, ddof=1)
    return np.array([y.mean() - slope * x.mean(), slope])


@mistake("ols_fit", hint=ONE_PREDICTOR)
def last_predictor_only(X, y):
    return np.polyfit(X[:, -1], y, 1)[::-1]


@mistake("ols_fit", hint=ONE_PREDICTOR)
def first_two_coefficients(X, y):
    return np.linalg.solve(X.T @ X, X.T @ y)[:2]


@mistake("ols_fit")
def two_coefficients_unpacked(X, y):
    intercept, slope = np.linalg.solve(X.T @ X, X.T @ y)
    return np.array([intercept, slope])


@mistake("ols_fit", hint="`lstsq` returns four things, and the coefficients are only one of them.")
def all_of_lstsq(X, y):
    return np.linalg.lstsq(X, y, rcond=None)


@mistake("ols_fit")
def hard_coded_coefficients(X, y):
    public = [[2.21221374, 2.94045802], [2.31883117, 1.94545455, -1.84632035]]
    return public[X.shape[1] > 2]


# predict


@right("predict")
def with_dot(X, beta):
    return np.dot(X, beta)


@right("predict")
def with_a_loop(X, beta):
    return [sum(entry * weight for entry, weight in zip(row, beta, strict=True)) for row in X]


@right("predict")
def weighted_in_place(X, beta):
    X *= beta
    print(X)
    return X.sum(axis=1)


@mistake(
    "predict",
    hint="This is an element-wise product: every entry is weighted, but no row is added up.",
)
def elementwise_product(X, beta):
    return X * beta


NO_INTERCEPT = (
    "The intercept is dropped. The first column and its coefficient count like any other."
)


@mistake("predict", hint=NO_INTERCEPT)
def intercept_dropped(X, beta):
    return X[:, 1:] @ beta[1:]


@mistake("predict", hint=NO_INTERCEPT)
def slope_alone(X, beta):
    return beta[1] * X[:, 1]


@mistake("predict", hint=NO_INTERCEPT)
def last_slope_alone(X, beta):
    return beta[-1] * X[:, -1]


@mistake("predict", hint="The products are added up along the wrong axis: each row needs its sum.")
def columns_added_up(X, beta):
    return (X * beta).sum(axis=0)


@mistake("predict")
def ones_added(X, beta):
    return np.column_stack([np.ones(len(X)), X]) @ beta


@mistake("predict", hint="The values are right, but they form a column (n, 1), not a vector (n,).")
def column_for_vector(X, beta):
    return X @ beta.reshape(-1, 1)


@mistake("predict", hint="Only two columns are used. X can have any number of them.")
def line_only(X, beta):
    return beta[0] + beta[1] * X[:, 1]


@mistake("predict", hint="This takes the first column to be all ones, which it need not be.")
def ones_assumed(X, beta):
    return beta[0] + X[:, 1:] @ beta[1:]


@mistake("predict")
def no_return(X, beta):
    print(X @ beta)


# r2_score


def squares(values):
    return float(np.dot(values, values))


@right("r2_score")
def mean_error_over_variance(y_true, y_pred):
    return 1 - np.mean((y_pred - y_true) ** 2) / np.var(y_true)


@right("r2_score")
def in_plain_python(y_true, y_pred):
    mean = sum(y_true) / len(y_true)
    total = sum((y - mean) ** 2 for y in y_true)
    return (total - sum((y - p) ** 2 for y, p in zip(y_true, y_pred, strict=True))) / total


@right("r2_score")
def centred_in_place(y_true, y_pred):
    y_pred -= y_true
    y_true -= y_true.mean()
    return 1 - squares(y_pred) / squares(y_true)


CORRELATION = (
    "This is the squared correlation. It equals R² for a least-squares fit, but is blind to "
    "predictions that are shifted or scaled."
)


@mistake("r2_score", hint=CORRELATION)
def squared_correlation(y_true, y_pred):
    return np.corrcoef(y_true, y_pred)[0, 1] ** 2


@mistake("r2_score", hint=CORRELATION)
def squared_correlation_matrix(y_true, y_pred):
    return np.corrcoef(y_true, y_pred) ** 2


EXPLAINED = (
    "This is explained over total variation. It equals R² only for a least-squares fit, and "
    "y_pred can be any predictions. Start from the residuals."
)


@mistake("r2_score", hint=EXPLAINED)
def explained_over_total(y_true, y_pred):
    return squares(y_pred - y_true.mean()) / squares(y_true - y_true.mean())


@mistake("r2_score", hint=EXPLAINED)
def ratio_of_variances(y_true, y_pred):
    return np.var(y_pred) / np.var(y_true)


@mistake(
    "r2_score",
    hint="Your SS_tot measures the spread of the predictions, not of the observed values. Are "
    "y_true and y_pred swapped?",
)
def arguments_swapped(y_true, y_pred):
    return 1 - squares(y_pred - y_true) / squares(y_pred - y_pred.mean())


@mistake("r2_score", hint="Your SS_tot is not centred: it measures distances from zero.")
def total_uncentred(y_true, y_pred):
    return 1 - squares(y_true - y_pred) / squares(y_true)


@mistake(
    "r2_score",
    hint="Your SS_tot is centred on the mean of the predictions. It should not depend on them.",
)
def total_centred_on_predictions(y_true, y_pred):
    return 1 - squares(y_true - y_pred) / squares(y_true - y_pred.mean())


@mistake("r2_score", hint="Your SS_tot sums over the predictions. It should not depend on them.")
def total_of_the_predictions(y_true, y_pred):
    return 1 - squares(y_true - y_pred) / squares(y_pred - y_true.mean())


@mistake(
    "r2_score",
    hint="The variance of the residuals subtracts their mean, which forgives a constant bias. "
    "SS_res does not.",
)
def residuals_centred(y_true, y_pred):
    return 1 - np.var(y_true - y_pred) / np.var(y_true)


@mistake("r2_score", hint="Your SS_res is the square of a sum. Square each residual, then add.")
def square_of_the_sum(y_true, y_pred):
    return 1 - np.sum(y_true - y_pred) ** 2 / squares(y_true - y_true.mean())


@mistake("r2_score", hint="This is the share that is left unexplained: 0 for a perfect fit.")
def unexplained_share(y_true, y_pred):
    return squares(y_true - y_pred) / squares(y_true - y_true.mean())


@mistake(
    "r2_score",
    hint="Your R² is clipped at zero. Predictions can be worse than the mean.",
    any_cause=True,
)
def clipped_at_zero(y_true, y_pred):
    return max(0.0, 1 - squares(y_true - y_pred) / squares(y_true - y_true.mean()))


@mistake("r2_score", hint="The sign is dropped. Predictions worse than the mean score below zero.")
def sign_dropped(y_true, y_pred):
    return abs(1 - squares(y_true - y_pred) / squares(y_true - y_true.mean()))


@mistake("r2_score", hint="The result is empty. R² is a single number.", any_cause=True)
def empty_array(y_true, y_pred):
    return np.array([])


@mistake(
    "r2_score",
    hint="The result is an object of another kind. R² is a plain number.",
    any_cause=True,
)
def always_equal(y_true, y_pred):
    class Anything:
        def __eq__(self, other):
            return True

    return Anything()
