from otter.test_files import test_case

OK_FORMAT = False

name = "generate_data"
points = 16

@test_case(points=0, hidden=False)
def test_without_noise(generate_data):
    import numpy as np
    import refcheck
    pair = refcheck.call(generate_data, 5, 0)
    refcheck.expect(isinstance(pair, (tuple, list)) and len(pair) == 2, 'Return the pair x, y.')
    refcheck.expect(np.shape(pair[0]) == np.shape(pair[1]) == (5,), 'x and y need shape (n,).')
    refcheck.same_as_solution(generate_data, 5, 0)

@test_case(points=6, hidden=False)
def test_noise(generate_data):
    import numpy as np
    import refcheck
    x, y = refcheck.call(generate_data, 12, 4)
    refcheck.expect(np.shape(x) == np.shape(y) == (12,), 'x and y need shape (n,).')
    x, y = refcheck.call(generate_data, 20000, 4)
    refcheck.expect(np.size(x) == np.size(y) == 20000, 'There should be n points.')
    _, again = refcheck.call(generate_data, 20000, 4)
    z = np.subtract(y, x) / 4
    steady_x, steady_y = (np.ptp(np.diff(each)) < 1e-06 for each in (x, y))
    signs = {'y is x': np.array_equal(x, y), 'only y is steady': steady_y and (not steady_x), 'a fixed shift': np.ptp(z) < 1e-06 and np.array_equal(y, again), 'a random shift': np.ptp(z) < 1e-06, 'whole values': not (4 * z % 1).any() and len(np.unique(z)) > 3}
    refcheck.measure(next((sign for sign in signs if signs[sign]), ''))
    refcheck.expect(steady_x, 'x should rise in even steps, without noise.')
    ordered, measured = (np.sort(z), f'Yours runs from {4 * z.min():.2f} to {4 * z.max():.2f}.')
    refcheck.expect(np.isfinite(z).all(), 'y holds NaN or infinity.')
    refcheck.expect(abs(z).max() > 1e-06, 'y has no noise.')
    refcheck.expect(np.ptp(z) > 1e-06, 'Every point is the same distance from the line.')
    drift = abs(z[:1000].mean() - z[-1000:].mean())
    refcheck.expect(drift <= max(2, z.std()), 'y does not follow the line y = x.')
    several = np.count_nonzero(np.diff(ordered) > 1e-09) > 2
    refcheck.expect(several, 'The noise takes two or three values, and none between them.')
    refcheck.expect((4 * z % 1).any(), 'The noise takes whole values only.')
    refcheck.measure((ordered[500::1000] - z.mean()) / z.std(), atol=0.1)
    refcheck.expect(np.ptp(z) < 6 * z.std(), 'The noise has tails, so it is not uniform.', measured)
    refcheck.measure([z.min(), z.max()], atol=0.01)
    refcheck.expect(z.min() < -1e-06 and z.max() > 1e-06, 'The noise has one sign only.', measured)
    ends = max(abs(z.min() + 1), abs(z.max() - 1))
    refcheck.expect(ends < 0.004, 'The noise should run from -err to err.', measured)
    gap = abs((ordered + 1) / 2 - np.arange(1, 20001) / 20000).max()
    refcheck.expect(gap < 0.026, 'The noise is not spread evenly.')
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
    refcheck.expect(np.shape(x) == np.shape(y) == (100,), 'x and y need shape (n,).')
    spreads = []
    for arguments in [(50000, 20), (50000,)]:
        x, y = refcheck.call(generate_data, *arguments)
        spreads.append(np.std(np.subtract(y, x)))
    same = np.isclose(*spreads, rtol=0.04, atol=1e-06)
    refcheck.expect(same, 'Without err, the noise should be as large as with err=20.')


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
under_otter(globals(), ['test_without_noise', 'test_noise', 'test_defaults'], {'stubs': ['05a332ced10d', '3fcf873c699e', '855f07356046', '878761e67731'], 'names': ['generate_data']})
