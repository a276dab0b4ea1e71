from otter.test_files import test_case

OK_FORMAT = False

name = "predict"
points = 15

@test_case(points=0, hidden=False)
def test_a_line(predict):
    import numpy as np
    import refcheck
    X = np.array([[1, 0.5], [1, 2], [1, 4]])
    beta = np.array([2.5, 3])
    refcheck.same_as_solution(predict, X, beta)

@test_case(points=0, hidden=False)
def test_two_predictors(predict):
    import numpy as np
    import refcheck
    X = np.array([[1, -1.5, 2], [1, 0.5, -1], [1, 1, 1.5], [1, 2.5, 0.5]])
    beta = np.array([-1.5, 2, 0.25])
    refcheck.same_as_solution(predict, X, beta)

@test_case(points=0, hidden=False)
def test_one_row_without_ones(predict):
    import numpy as np
    import refcheck
    X = np.array([[0.7, -3.5, 1.5]])
    beta = np.array([-1.5, 2, 0.25])
    refcheck.same_as_solution(predict, X, beta)


def _before_last_test():
    import sys
    del test_one_row_without_ones._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_one_row_without_ones._get_func_params()

test_one_row_without_ones.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_one_row_without_ones._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_a_line', 'test_two_predictors', 'test_one_row_without_ones'], {'stubs': ['7cc42dd46800', '95f5839b8d4c', 'a4c938bbd5b1', 'cc04ccea869d'], 'names': ['predict', 'y_pred']})
