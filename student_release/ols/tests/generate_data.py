from otter.test_files import test_case

OK_FORMAT = False

name = "generate_data"
points = 20

@test_case(points=0, hidden=False)
def test_without_noise(generate_data):
    import numpy as np
    import refcheck
    pair = refcheck.call(generate_data, 5, 0.0)
    refcheck.expect(isinstance(pair, (tuple, list)) and len(pair) == 2, 'Return the pair x, y.')
    x, y = map(np.shape, pair)
    refcheck.expect(y != (5, 5), 'y should have shape (n,), not (n, n).')
    refcheck.expect(x == (5, 1), f'x should have shape (5, 1), not {x}.')
    refcheck.expect(y == (5,), f'y should have shape (5,), not {y}.')
    refcheck.expect(np.allclose(np.diff(np.ravel(pair[0]), 2), 0, atol=1e-05), 'Space x evenly.')
    straight = np.allclose(np.diff(pair[1], 2), 0, atol=1e-05)
    refcheck.expect(straight, 'With noise_std=0, the points should lie on a straight line.')
    refcheck.same_as_solution(generate_data, 5, 0.0)

@test_case(points=6, hidden=False)
def test_noise(generate_data):
    from math import erf
    import numpy as np
    import refcheck
    _, y = refcheck.call(generate_data, 3, 5.0)
    refcheck.expect(np.shape(y) == (3,), 'y should have shape (n,).')
    x, y = refcheck.call(generate_data, 20000, 5.0)
    x = np.ravel(x)
    refcheck.expect(len(x) == np.size(y) == 20000, 'There should be n_samples points.')
    z = (y - (3 * x + 2)) / 5.0
    spread, ordered = (z.std(), np.sort(z))
    refcheck.expect(np.isfinite(spread), 'y holds NaN or infinity.')
    refcheck.expect(abs(z).max() > 1e-06, 'y has no noise.')
    if spread < 1e-06:
        _, again = refcheck.call(generate_data, 20000, 5.0)
        refcheck.measure('a fixed shift' if np.array_equal(y, again) else 'a random shift')
    refcheck.expect(spread > 1e-06, 'Every point is the same distance from the line.')
    trend = abs(np.mean(z * (x - x.mean())))
    refcheck.expect(trend < 0.05 * spread * x.std(), 'y does not follow a line of slope 3.')
    refcheck.measure((ordered[500::1000] - z.mean()) / spread, atol=0.1)
    refcheck.expect(np.ptp(z) > 4 * spread, 'The noise has no tails, so it is not normal.')
    if abs(spread - 1) >= 0.035:
        _, quiet = refcheck.call(generate_data, 20000, 0.3)
        refcheck.measure([5 * spread, np.std(quiet - 3 * x)], rtol=0.04)
        refcheck.call(generate_data, 20000, 5.0)
    message = "With noise_std=5, the noise's standard deviation should be 5."
    refcheck.expect(abs(spread - 1) < 0.035, message, f'It is {5 * spread:.2f}.')
    refcheck.expect(abs(z.mean()) < 0.05, 'y should be centred on 3x + 2.')
    quarters = z.reshape(4, -1).std(axis=1)
    refcheck.expect(abs(quarters - 1).max() < 0.07, "The noise's size should not change with x.")
    cuts = np.arange(-2, 2.1, 0.25)
    normal = [(1 + erf(cut / 2 ** 0.5)) / 2 for cut in cuts]
    gap = abs(np.searchsorted(ordered, cuts) / 20000 - normal).max()
    far_out = np.count_nonzero(abs(z) > 3.01)
    refcheck.expect(gap < 0.026 and 10 <= far_out <= 110, 'The noise is not normally distributed.')
    repeats = np.count_nonzero(np.diff(ordered) < 1e-09)
    echo = max((abs(np.sum(z[lag:] * z[:-lag])) for lag in range(1, 6))) / 20000
    refcheck.expect(repeats < 1000, 'The noise repeats its values. Is it rounded, or reused?')
    refcheck.expect(echo < 0.055, 'The noise of a point depends on that of its neighbours.')

@test_case(points=0, hidden=False)
def test_defaults(generate_data):
    import numpy as np
    import refcheck
    x, y = refcheck.call(generate_data)
    refcheck.expect(np.size(x) == 100, 'With no arguments, x should hold 100 values.')
    refcheck.expect(np.size(y) == 100, 'y should have shape (n,).')
    spreads = []
    for arguments in [(800, 1.0), (800,)]:
        x, y = refcheck.call(generate_data, *arguments)
        spreads.append(np.std(np.ravel(y) - 3 * np.ravel(x)))
    same = np.isclose(*spreads, rtol=0.3, atol=1e-06)
    refcheck.expect(same, 'Without noise_std, the noise should be as large as with noise_std=1.')


def _before_last_test():
    import sys
    del test_defaults._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_defaults._get_func_params()

test_defaults.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_defaults._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_without_noise', 'test_noise', 'test_defaults'], {'stubs': ['7cc42dd46800', '95f5839b8d4c', 'a4c938bbd5b1', 'cc04ccea869d'], 'names': ['generate_data']})
