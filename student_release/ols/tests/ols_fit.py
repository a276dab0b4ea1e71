from otter.test_files import test_case

OK_FORMAT = False

name = "ols_fit"
points = 25

@test_case(points=0, hidden=False)
def test_a_line(ols_fit):
    import numpy as np
    import refcheck
    X = np.array([[1, -1.5], [1, 0.5], [1, 1], [1, 2.5]])
    y = np.array([-2.1, 3.9, 4.6, 9.8])
    refcheck.same_as_solution(ols_fit, X, y)

@test_case(points=0, hidden=False)
def test_two_predictors(ols_fit):
    import numpy as np
    import refcheck
    X = np.array([[1, -1.5, 2], [1, 0.5, -1], [1, 1, 1.5], [1, 2.5, 0.5]])
    y = np.array([-4.2, 5.1, 1.3, 6.4])
    refcheck.same_as_solution(ols_fit, X, y)

@test_case(points=0, hidden=False)
def test_two_points(ols_fit):
    import numpy as np
    import refcheck
    X = np.array([[1, -0.5], [1, 2]])
    y = np.array([1.3, 7.4])
    refcheck.same_as_solution(ols_fit, X, y)

@test_case(points=0, hidden=False)
def test_without_ones(ols_fit):
    import numpy as np
    import refcheck
    X = np.array([[2, -1.5], [-0.5, 0.5], [3, 1], [1.5, 2.5], [0.5, -2]])
    y = np.array([-4.2, 5.1, 1.3, 6.4, 0.9])
    refcheck.same_as_solution(ols_fit, X, y)


def _before_last_test():
    import sys
    del test_without_ones._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_without_ones._get_func_params()

test_without_ones.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_without_ones._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_a_line', 'test_two_predictors', 'test_two_points', 'test_without_ones'], {'stubs': ['7cc42dd46800', '95f5839b8d4c', 'a4c938bbd5b1', 'cc04ccea869d'], 'names': ['ols_fit', 'plot_fit']})
