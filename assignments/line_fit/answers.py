"""Other right answers and known mistakes. Students see a mistake's hint, never its code."""

import random

import matplotlib.pyplot as plt
import numpy as np

from autograder.answers import mistake, right

# generate_data


@right("generate_data")
def lists_without_numpy(n=100, err=20):
    x = list(range(n))
    return x, [value + random.uniform(-err, err) for value in x]


@right("generate_data")
def seeded_and_rescaled(n=100, err=20):
    x = np.linspace(0, n - 1, n)
    return x, x + err * (2 * np.random.default_rng(0).random(n) - 1)


def line_plus(noise, n):
    return np.arange(n), np.arange(n) + noise


@mistake("generate_data", hint="Your points lie exactly on the line: no noise reaches y.")
def no_noise(n=100, err=20):
    return line_plus(0, n)


@mistake("generate_data", hint="All points get the same random number. Each needs its own.")
def one_draw_for_all(n=100, err=20):
    return line_plus(np.random.uniform(-err, err), n)


@mistake("generate_data", hint="Your noise thins out like normal noise. It should be uniform.")
def normal_noise(n=100, err=20):
    return line_plus(np.random.normal(0, err, n), n)


@mistake("generate_data", hint="Your noise pushes one way only. Check where its range starts.")
def one_sided_noise(n=100, err=20):
    return line_plus(err * np.random.rand(n), n)


WHOLE = (
    "Your noise has no decimals. Is it drawn as whole numbers, rounded, or stored in an array "
    "of whole numbers, as `np.zeros_like(x)` makes?"
)


@mistake("generate_data", hint=WHOLE)
def whole_noise(n=100, err=20):
    return line_plus(np.array([random.randint(-err, err) for _ in range(n)]), n)


@mistake("generate_data", hint=WHOLE)
def stored_as_whole_numbers(n=100, err=20):
    noise = np.zeros_like(np.arange(n))
    noise[:] = np.random.uniform(-err, err, n)
    return line_plus(noise, n)


@mistake("generate_data", hint="Every y lies exactly err above the line. Draw the noise at random.")
def err_added(n=100, err=20):
    return line_plus(err, n)


@mistake("generate_data", hint="With err=0, your y is all zeros. Is x added to the noise?")
def noise_alone(n=100, err=20):
    return np.arange(n), np.random.uniform(-err, err, n)


@mistake(
    "generate_data",
    hint="The noise is in the first of your pair. Return x first, without noise, and then y.",
)
def pair_reversed(n=100, err=20):
    return line_plus(np.random.uniform(-err, err, n), n)[::-1]


@mistake(
    "generate_data",
    hint="Your x and y hold the same noisy values. Are they one array? `y = x` makes no copy.",
)
def y_is_x(n=100, err=20):
    y = x = np.arange(n, dtype=float)
    y += np.random.uniform(-err, err, n)
    return x, y


@mistake("generate_data")
def no_defaults(n, err):
    return line_plus(np.random.uniform(-err, err, n), n)


@mistake("generate_data")
def fifty_by_default(n=50, err=20):
    return line_plus(np.random.uniform(-err, err, n), n)


@mistake("generate_data")
def less_noise_by_default(n=100, err=10):
    return line_plus(np.random.uniform(-err, err, n), n)


@mistake("generate_data", hint="Your x counts from 1. It should count from 0.")
def counts_from_one(n=100, err=20):
    x = np.arange(1, n + 1)
    return x, x + np.random.uniform(-err, err, n)


@mistake("generate_data")
def half_the_width(n=100, err=20):
    return line_plus(err * (np.random.rand(n) - 0.5), n)


# simple_regression and least_squares_regression


def arrays(x, y):
    return np.array(x, float), np.array(y, float)


def slope_of(x, y):
    return np.cov(x, y)[0, 1] / np.var(x, ddof=1)


def through_the_means(x, y, slope):
    return np.mean(y) + slope * (x - np.mean(x))


@right("simple_regression")
def raw_sums_in_plain_python(x, y):
    n, sx, sy = len(x), sum(x), sum(y)
    sxy = sum(a * b for a, b in zip(x, y, strict=True))
    slope = (n * sxy - sx * sy) / (n * sum(a * a for a in x) - sx**2)
    return [(sy - slope * sx) / n + slope * a for a in x]


@mistake("simple_regression")
@right("least_squares_regression")
def centred_in_plain_python(x, y):
    mx, my = sum(x) / len(x), sum(y) / len(y)
    sxy = sum((a - mx) * (b - my) for a, b in zip(x, y, strict=True))
    slope = sxy / sum((a - mx) ** 2 for a in x)
    return [my - slope * mx + slope * a for a in x]


@mistake("simple_regression")
@right("least_squares_regression")
def with_covariance(x, y):
    print("slope", slope_of(x, y))
    return through_the_means(x, y, slope_of(x, y))


@mistake("simple_regression")
@right("least_squares_regression")
def with_polyfit(x, y):
    return np.polyval(np.polyfit(x, y, 1), x)


COEFFICIENTS = "You return the line's two coefficients. The task asks for its height at each x."
NO_INTERCEPT = "Your line passes through the origin: the intercept is missing."
LISTS = "This works for arrays but not for lists, on which `*` and `**` mean something else."
Y_SPREAD = "The slope's denominator measures the spread of y. It should involve x alone."


@mistake("simple_regression", hint=COEFFICIENTS)
@mistake("least_squares_regression", hint=COEFFICIENTS)
def slope_and_intercept(x, y):
    return slope_of(x, y), np.mean(y) - slope_of(x, y) * np.mean(x)


@mistake("simple_regression", hint=COEFFICIENTS)
@mistake("least_squares_regression", hint=COEFFICIENTS)
def intercept_and_slope(x, y):
    return np.mean(y) - slope_of(x, y) * np.mean(x), slope_of(x, y)


@mistake("simple_regression", hint=NO_INTERCEPT)
@mistake("least_squares_regression", hint=NO_INTERCEPT)
def intercept_dropped(x, y):
    return slope_of(x, y) * np.array(x)


@mistake("simple_regression", hint=Y_SPREAD)
@mistake("least_squares_regression", hint=Y_SPREAD)
def divided_by_spread_of_y(x, y):
    return through_the_means(x, y, slope_of(y, x))


@mistake("simple_regression", hint=LISTS)
def arrays_only(x, y):
    return through_the_means(x, y, (np.mean(x * y) - np.mean(x) * np.mean(y)) / np.var(x))


@mistake("simple_regression", hint="The formula's n is the length of x, which is not always 100.")
def hundred_points_assumed(x, y):
    x, y = arrays(x, y)
    slope = (100 * x @ y - x.sum() * y.sum()) / (100 * x @ x - x.sum() ** 2)
    return (y.sum() - slope * x.sum()) / 100 + slope * x


@mistake("simple_regression", hint="The sum of the squares is not the square of the sum.")
def sum_of_squares_twice(x, y):
    x, y = arrays(x, y)
    n = len(x)
    return through_the_means(x, y, (n * x @ y - x.sum() * y.sum()) / (n * x @ x - x @ x))


@mistake("least_squares_regression")
def mean_method_on_lists(x, y):
    return y.mean() + slope_of(x, y) * (x - x.mean())


@mistake("least_squares_regression", hint="The slope is right, but it multiplies an uncentred x.")
def mean_taken_for_intercept(x, y):
    return np.mean(y) + slope_of(x, y) * np.array(x)


@mistake(
    "least_squares_regression",
    hint="The slope is too steep by n / (n - 1): `np.cov` divides by n - 1, but `np.var` by n.",
)
def mixed_denominators(x, y):
    return through_the_means(x, y, np.cov(x, y)[0, 1] / np.var(x))


@mistake(
    "least_squares_regression",
    hint="Your formula is right on paper, but loses its digits far from zero, as raw sums do. "
    "Subtract the means before you multiply.",
)
def raw_sums_again(x, y):
    x, y = arrays(x, y)
    n = len(x)
    slope = (n * x @ y - x.sum() * y.sum()) / (n * x @ x - x.sum() ** 2)
    return through_the_means(x, y, slope)


# plot_fits


def draw(panels, x, y, fits):
    for panel, fit in zip(panels, fits, strict=True):
        panel.scatter(x, y)
        panel.plot(x, fit, "r")
        panel.set_title("A fit")


@right("plot_fits")
def scatter_on_shared_axes(x, y, raw_fit, centred_fit):
    figure, panels = plt.subplots(2, 1, sharex=True)
    draw(panels, x, y, [raw_fit, centred_fit])
    return figure


@right("plot_fits")
def pyplot_with_two_ends(x, y, raw_fit, centred_fit):
    for number, fit in [(2, centred_fit), (1, raw_fit)]:
        plt.subplot(2, 1, number)
        plt.plot(x[[0, -1]], fit[[0, -1]], label="fit")
        plt.plot(x, y, "o")
        plt.axhline(0)
        plt.title(f"Formula {number}")
    plt.show()


@mistake("plot_fits", hint="The panels stand side by side. Rows come first, then columns.")
def side_by_side(x, y, raw_fit, centred_fit):
    draw(plt.subplots(1, 2)[1], x, y, [raw_fit, centred_fit])


@mistake("plot_fits", hint="Everything lands in one panel. Each fit needs its own.")
def one_panel(x, y, raw_fit, centred_fit):
    draw([plt.subplots()[1]] * 2, x, y, [raw_fit, centred_fit])


@mistake(
    "plot_fits",
    hint="Each fit lands in a figure of its own. Make one figure, and show it only at the end.",
)
def two_figures(x, y, raw_fit, centred_fit):
    draw([plt.subplots()[1], plt.subplots()[1]], x, y, [raw_fit, centred_fit])


@mistake("plot_fits", hint="The top line is not raw_fit against x. Are the two fits swapped?")
def fits_swapped(x, y, raw_fit, centred_fit):
    draw(plt.subplots(2)[1], x, y, [centred_fit, raw_fit])


@mistake("plot_fits", hint="The bottom line is not centred_fit against x. Is one fit drawn twice?")
def one_fit_twice(x, y, raw_fit, centred_fit):
    draw(plt.subplots(2)[1], x, y, [raw_fit, raw_fit])


@mistake("plot_fits", hint="The data needs markers: `plot` without one joins points into a line.")
def data_as_a_line(x, y, raw_fit, centred_fit):
    for panel, fit in zip(plt.subplots(2)[1], [raw_fit, centred_fit], strict=True):
        panel.plot(x, y, x, fit)


@mistake(
    "plot_fits",
    hint="Only the top fit is seen. Draw the bottom panel too, before any `plt.show()`.",
)
def shown_between_panels(x, y, raw_fit, centred_fit):
    for panel, fit in zip(plt.subplots(2)[1], [raw_fit, centred_fit], strict=True):
        draw([panel], x, y, [fit])
        plt.show()


@mistake("plot_fits", hint="Both fits are in both panels. Each panel should show only its own.")
def both_fits_in_both(x, y, raw_fit, centred_fit):
    for panel in plt.subplots(2)[1]:
        draw([panel], x, y, [raw_fit])
        panel.plot(x, centred_fit)


ONE_PANEL_OF_POINTS = "All the points land in one panel. Call `scatter` on each panel itself."


def draw_points_in(number, x, y, fits):
    panels = plt.subplots(2)[1]
    for panel, fit in zip(panels, fits, strict=True):
        panels[number].scatter(x, y)
        panel.plot(x, fit)
        panel.set_title("A fit")


@mistake("plot_fits", hint=ONE_PANEL_OF_POINTS)
def points_at_the_top(x, y, raw_fit, centred_fit):
    draw_points_in(0, x, y, [raw_fit, centred_fit])


@mistake("plot_fits", hint=ONE_PANEL_OF_POINTS)
def points_at_the_bottom(x, y, raw_fit, centred_fit):
    draw_points_in(1, x, y, [raw_fit, centred_fit])
