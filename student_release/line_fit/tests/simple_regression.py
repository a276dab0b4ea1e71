from otter.test_files import test_case

OK_FORMAT = False

name = "simple_regression"
points = 20

@test_case(points=0, hidden=False)
def test_arrays(simple_regression):
    import numpy as np
    import refcheck
    x = np.array([0.0, 1.0, 2.5, 4.0, 7.0])
    y = np.array([3.1, 2.4, 6.8, 7.5, 14.2])
    refcheck.same_as_solution(simple_regression, x, y)

@test_case(points=0, hidden=False)
def test_lists(simple_regression):
    import refcheck
    x, y = ([4, 1, 6, 2], [3, 9, 0, 5])
    refcheck.same_as_solution(simple_regression, x, y)

@test_case(points=0, hidden=False)
def test_raw_sums(simple_regression):
    import numpy as np
    import refcheck
    x = 1.1 * np.arange(40)
    y = 3 * x + 20 * np.sin(x)
    near = refcheck.same_as_solution(simple_regression, x, y)
    fitters = ('np.polyfit', 'np.polynomial', 'np.linalg', 'np.cov', 'np.corrcoef')
    refcheck.avoids(simple_regression, *fitters)
    far = refcheck.call(simple_regression, x + 100000000.0, y)
    rounds = not np.allclose(far, near, rtol=0, atol=1e-06)
    refcheck.expect(rounds, 'Raw sums lose digits when x is near 1e8, so these are not raw sums.')


def _before_last_test():
    import sys
    del test_raw_sums._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_raw_sums._get_func_params()

test_raw_sums.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_raw_sums._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_arrays', 'test_lists', 'test_raw_sums'], {'stubs': ['05a332ced10d', '3fcf873c699e', '855f07356046', '878761e67731'], 'names': ['least_squares_regression', 'simple_regression']})
