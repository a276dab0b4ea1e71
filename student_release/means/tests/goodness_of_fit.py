from otter.test_files import test_case

OK_FORMAT = False

name = "goodness_of_fit"
points = 12

@test_case(points=0, hidden=False)
def test_a_line(goodness_of_fit):
    import numpy as np
    import refcheck
    y = np.array([1.3, 1.1, 3.7, 4.1, 4.6, 6.1, 7.7, 7.1, 9.3])
    residuals = np.array([0.3, -0.9, 0.7, 0.1, -0.4, 0.1, 0.7, -0.9, 0.3])
    refcheck.same_as_solution(goodness_of_fit, y, residuals, 2)

@test_case(points=0, hidden=False)
def test_two_predictors(goodness_of_fit):
    import numpy as np
    import refcheck
    y = np.array([1.3, 1.1, 3.7, 4.1, 4.6, 6.1, 7.7, 7.1, 9.3])
    residuals = np.array([0.3, -0.9, 0.7, 0.1, -0.4, 0.1, 0.7, -0.9, 0.3])
    refcheck.same_as_solution(goodness_of_fit, y, residuals, 3)


def _before_last_test():
    import sys
    del test_two_predictors._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_two_predictors._get_func_params()

test_two_predictors.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_two_predictors._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_a_line', 'test_two_predictors'], {'stubs': ['049f575a9e7d', '0af2f2248b17', '0f30570b17d0', '382ab716a951', '674e863d14d9', '75255a2b7546', 'b5a0c97437e2', 'da9201d14961'], 'names': ['goodness_of_fit']})
