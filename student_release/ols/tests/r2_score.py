from otter.test_files import test_case

OK_FORMAT = False

name = "r2_score"
points = 20

@test_case(points=0, hidden=False)
def test_good_predictions(r2_score):
    import numpy as np
    import refcheck
    y_true = np.array([1.0, 3.0, 4.0, 7.0, 9.0])
    y_pred = np.array([2.5, 3.5, 6.0, 6.5, 9.5])
    refcheck.same_as_solution(r2_score, y_true, y_pred)

@test_case(points=0, hidden=False)
def test_worse_than_the_mean(r2_score):
    import numpy as np
    import refcheck
    y_true = np.array([1.0, 3.0, 4.0, 7.0, 9.0])
    y_pred = np.array([8.0, 5.5, 6.0, 7.5, 4.0])
    refcheck.same_as_solution(r2_score, y_true, y_pred)


def _before_last_test():
    import sys
    del test_worse_than_the_mean._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_worse_than_the_mean._get_func_params()

test_worse_than_the_mean.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_worse_than_the_mean._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_good_predictions', 'test_worse_than_the_mean'], {'stubs': ['7cc42dd46800', '95f5839b8d4c', 'a4c938bbd5b1', 'cc04ccea869d'], 'names': ['r2_score']})
