from otter.test_files import test_case

OK_FORMAT = False

name = "least_squares_regression"
points = 20

@test_case(points=0, hidden=False)
def test_arrays(least_squares_regression):
    import numpy as np
    import refcheck
    x = np.array([0.0, 1.0, 2.5, 4.0, 7.0])
    y = np.array([3.1, 2.4, 6.8, 7.5, 14.2])
    refcheck.same_as_solution(least_squares_regression, x, y)

@test_case(points=0, hidden=False)
def test_lists(least_squares_regression):
    import refcheck
    x, y = ([4, 1, 6, 2], [3, 9, 0, 5])
    refcheck.same_as_solution(least_squares_regression, x, y)

@test_case(points=0, hidden=False)
def test_far_from_zero(least_squares_regression):
    import numpy as np
    import refcheck
    x = np.arange(100.0)
    y = x + 20 * np.sin(x)
    near = refcheck.same_as_solution(least_squares_regression, x, y)
    far = refcheck.call(least_squares_regression, x + 1000000000.0, y)
    steady = np.allclose(far, near, atol=0.001)
    refcheck.expect(steady, 'Adding 1e9 to every x should not change the fitted values.')


def _before_last_test():
    import sys
    del test_far_from_zero._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_far_from_zero._get_func_params()

test_far_from_zero.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_far_from_zero._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_arrays', 'test_lists', 'test_far_from_zero'], {'stubs': ['05a332ced10d', '3fcf873c699e', '855f07356046', '878761e67731'], 'names': ['least_squares_regression', 'simple_regression']})
