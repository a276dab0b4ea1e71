"""Other right answers and known mistakes. Students see a mistake's hint, never its code."""

import math

import numpy as np

from autograder.answers import mistake, right

# coefficients


@right("coefficients")
def explicit_inverse(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y


@right("coefficients")
def with_lstsq(X, y):
    return list(np.linalg.lstsq(X, y, rcond=None)[0])


@mistake("coefficients", hint="`** -1` takes each entry's reciprocal, not the matrix inverse.")
def reciprocal_for_inverse(X, y):
    return (X.T @ X) ** -1 @ X.T @ y


@mistake("coefficients", hint="`lstsq` returns four things. The coefficients are one of them.")
def all_of_lstsq(X, y):
    return np.linalg.lstsq(X, y, rcond=None)


@mistake("coefficients", hint="The coefficients are reversed. They should follow X's columns.")
def coefficients_reversed(X, y):
    return (np.linalg.pinv(X) @ y)[::-1]


# standard_errors


def covariance(X, residuals, df):
    return np.sum(residuals**2) / df * np.linalg.inv(X.T @ X)


@right("standard_errors")
def rows_of_the_pseudoinverse(X, residuals):
    s = np.linalg.norm(residuals) / math.sqrt(X.shape[0] - X.shape[1])
    return [s * np.linalg.norm(row) for row in np.linalg.pinv(X)]


BY_N = "You divide by n, but fitting uses up degrees of freedom."
BY_N_MINUS_ONE = "n - 1 suits a mean. Here every column costs a degree of freedom."


@mistake("standard_errors", hint=BY_N)
def divided_by_n(X, residuals):
    return np.sqrt(np.diag(covariance(X, residuals, len(X))))


@mistake("standard_errors", hint=BY_N)
def variance_of_the_residuals(X, residuals):
    return np.sqrt(np.diag(covariance(X, residuals - residuals.mean(), len(X))))


@mistake("standard_errors", hint=BY_N_MINUS_ONE)
def divided_by_n_minus_one(X, residuals):
    return np.sqrt(np.diag(covariance(X, residuals, len(X) - 1)))


@mistake("standard_errors", hint=BY_N_MINUS_ONE)
def sample_variance_of_the_residuals(X, residuals):
    return np.sqrt(np.diag(covariance(X, residuals - residuals.mean(), len(X) - 1)))


CENTRED = "A variance subtracts the residuals' mean, which is zero only with an intercept."


@mistake("standard_errors", hint=CENTRED)
def variance_with_ddof(X, residuals):
    return np.sqrt(np.diag(covariance(X, residuals - residuals.mean(), len(X) - X.shape[1])))


@mistake("standard_errors", hint="n - 2 suits a line, but X can have any number of columns.")
def divided_by_n_minus_two(X, residuals):
    return np.sqrt(np.diag(covariance(X, residuals, len(X) - 2)))


@mistake("standard_errors", hint="These are the coefficients' variances, not standard errors.")
def root_forgotten(X, residuals):
    return np.diag(covariance(X, residuals, len(X) - X.shape[1]))


@mistake(
    "standard_errors",
    hint="You use the reciprocals of the diagonal's entries. They are not the diagonal of the "
    "matrix inverse.",
)
def diagonal_before_inverse(X, residuals):
    return np.sqrt(residuals @ residuals / (len(X) - X.shape[1]) / np.diag(X.T @ X))


# t_and_interval


def critical(df):
    return t_critical(df)  # noqa: F821 (the notebook gives it)


@right("t_and_interval")
def one_at_a_time(beta, se, df):
    reach = critical(df)
    rows = [(b / s, b - reach * s, b + reach * s) for b, s in zip(beta, se, strict=True)]
    return np.array(rows).T


@mistake("t_and_interval", hint="1.96 holds for huge samples only. Here t* depends on df.")
def normal_quantile(beta, se, df):
    return beta / se, beta - 1.96 * se, beta + 1.96 * se


@mistake("t_and_interval", hint="The margin uses each t value, where it needs the critical t*.")
def t_value_for_critical_value(beta, se, df):
    t = beta / se
    return t, beta - t * se, beta + t * se


@mistake("t_and_interval", hint="A t value keeps the sign of its coefficient.")
def sign_dropped(beta, se, df):
    return abs(beta / se), beta - critical(df) * se, beta + critical(df) * se


@mistake("t_and_interval", hint="df is the degrees of freedom already. Subtract nothing from it.")
def degrees_subtracted_twice(beta, se, df):
    margin = critical(df - 1) * se
    return beta / se, beta - margin, beta + margin


# goodness_of_fit


def from_r2(r2, n, model_df, residual_df):
    return r2, 1 - (1 - r2) * (n - 1) / residual_df, r2 / model_df / ((1 - r2) / residual_df)


@right("goodness_of_fit")
def all_from_r2(y, residuals, p):
    return list(from_r2(np.corrcoef(y, y - residuals)[0, 1] ** 2, len(y), p - 1, len(y) - p))


TWICE = "p counts the intercept already, so n - p - 1 counts it twice."


@mistake("goodness_of_fit", hint=TWICE)
def intercept_counted_twice(y, residuals, p):
    return from_r2(1 - residuals.var() / y.var(), len(y), p, len(y) - p - 1)


@mistake("goodness_of_fit", hint=TWICE)
def counted_twice_in_adjusted_r2(y, residuals, p):
    r2, _, f = from_r2(1 - residuals.var() / y.var(), len(y), p - 1, len(y) - p)
    return r2, 1 - (1 - r2) * (len(y) - 1) / (len(y) - p - 1), f


@mistake("goodness_of_fit", hint="F's numerator counts the predictors, without the intercept.")
def intercept_counted_in_f(y, residuals, p):
    return from_r2(1 - residuals.var() / y.var(), len(y), p, len(y) - p)


@mistake("goodness_of_fit", hint="Your F is right for one predictor only. Look at its numerator.")
def one_predictor_only(y, residuals, p):
    return from_r2(1 - residuals.var() / y.var(), len(y), 1, len(y) - p)


@mistake("goodness_of_fit", hint="Your SS_tot is not centred: it measures distances from zero.")
def total_uncentred(y, residuals, p):
    return from_r2(1 - residuals @ residuals / (y @ y), len(y), p - 1, len(y) - p)


# information_criteria


def criteria(residuals, p, variance, log=math.log):
    n = len(residuals)
    likelihood = -n / 2 * (log(2 * math.pi * variance) + 1)
    return likelihood, 2 * (p - likelihood), p * log(n) - 2 * likelihood


@right("information_criteria")
def sum_of_log_densities(residuals, p):
    variance = np.mean(residuals**2)
    total = sum(-0.5 * math.log(2 * math.pi * variance) - e * e / (2 * variance) for e in residuals)
    return total, -2 * total + 2 * p, -2 * total + math.log(len(residuals)) * p


@mistake("information_criteria", hint="Unlike s², the likelihood's variance divides by n.")
def unbiased_variance(residuals, p):
    return criteria(residuals, p, residuals @ residuals / (len(residuals) - p))


@mistake("information_criteria", hint="ln is the natural logarithm, not the one to base 10.")
def base_ten(residuals, p):
    return criteria(residuals, p, np.mean(residuals**2), math.log10)


@mistake("information_criteria", hint="You count one parameter too many: p includes the intercept.")
def one_parameter_more(residuals, p):
    return criteria(residuals, p + 1, np.mean(residuals**2))


@mistake("information_criteria", hint=CENTRED)
def residuals_centred(residuals, p):
    return criteria(residuals, p, np.var(residuals))


# constant_model


@right("constant_model")
def rows_as_lists(y):
    return [[1] for _ in y]


@mistake(
    "constant_model",
    hint="A design matrix has two dimensions, even with a single column.",
    any_cause=True,
)
def flat_ones(y):
    return np.ones_like(y)


@mistake("constant_model", hint="The mean is what the fit finds. X holds only what multiplies it.")
def filled_with_the_mean(y):
    return np.full((len(y), 1), y.mean())


# indicator_model


@right("indicator_model")
def built_from_lists(y0, y1):
    return [[1, 0]] * len(y0) + [[1, 1]] * len(y1), [*y0, *y1]


@mistake("indicator_model", hint="Your indicator marks group 0, which flips the slope's sign.")
def groups_flipped(y0, y1):
    return np.array([[1, 1]] * len(y0) + [[1, 0]] * len(y1)), np.r_[y0, y1]


@mistake("indicator_model", hint="An indicator for each group gives two means, not a difference.")
def one_column_a_group(y0, y1):
    return np.array([[1, 0]] * len(y0) + [[0, 1]] * len(y1)), np.r_[y0, y1]


@mistake("indicator_model", hint="The columns are swapped. The ones come first.")
def columns_swapped(y0, y1):
    return np.array([[0, 1]] * len(y0) + [[1, 1]] * len(y1)), np.r_[y0, y1]


@mistake("indicator_model", hint="Your y is the sum of the two groups. Join them end to end.")
def groups_added(y0, y1):
    return np.array([[1, 0]] * len(y0) + [[1, 1]] * len(y1)), y0 + y1


# difference_of_means


def both_errors(y0, y1, ddof=1, spread=np.var):
    n0, n1, v0, v1 = len(y0), len(y1), spread(y0, ddof=ddof), spread(y1, ddof=ddof)
    pooled = np.average([v0, v1], weights=[n0 - 1, n1 - 1])
    return math.sqrt(v0 / n0 + v1 / n1), math.sqrt(pooled / n0 + pooled / n1)


@right("difference_of_means")
def centred_in_place(y0, y1):
    difference = y1.mean() - y0.mean()
    y0 -= y0.mean()
    y1 -= y1.mean()
    return difference, *both_errors(y0, y1)


@mistake("difference_of_means", hint="`np.var` and `np.std` divide by n unless told otherwise.")
def population_variances(y0, y1):
    return y1.mean() - y0.mean(), *both_errors(y0, y1, ddof=0)


@mistake("difference_of_means", hint="You use standard deviations where the formulas square them.")
def deviations_for_variances(y0, y1):
    return y1.mean() - y0.mean(), *both_errors(y0, y1, spread=np.std)


@mistake("difference_of_means", hint="The difference has the wrong sign. Which mean comes first?")
def difference_reversed(y0, y1):
    return y0.mean() - y1.mean(), *both_errors(y0, y1)


@mistake("difference_of_means", hint="The two standard errors are in the wrong order.")
def errors_swapped(y0, y1):
    return y1.mean() - y0.mean(), *both_errors(y0, y1)[::-1]


@mistake("difference_of_means", hint="Pooling is no plain average: a larger group weighs more.")
def pooled_without_weights(y0, y1):
    pooled = (y0.var(ddof=1) + y1.var(ddof=1)) / 2
    error = math.sqrt(pooled / len(y0) + pooled / len(y1))
    return y1.mean() - y0.mean(), both_errors(y0, y1)[0], error
