from otter.test_files import test_case

OK_FORMAT = False

name = "information_criteria"
points = 12

@test_case(points=0, hidden=False)
def test_a_line(information_criteria):
    import numpy as np
    import refcheck
    residuals = np.array([0.3, -0.9, 0.7, 0.1, -0.4, 0.1, 0.7, -0.9, 0.3])
    refcheck.same_as_solution(information_criteria, residuals, 2)

@test_case(points=0, hidden=False)
def test_no_intercept(information_criteria):
    import numpy as np
    import refcheck
    residuals = np.array([2, 1.5, -1, -0.5])
    refcheck.same_as_solution(information_criteria, residuals, 1)


def _before_last_test():
    import sys
    del test_no_intercept._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_no_intercept._get_func_params()

test_no_intercept.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_no_intercept._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_a_line', 'test_no_intercept'], {'stubs': ['049f575a9e7d', '0af2f2248b17', '0f30570b17d0', '382ab716a951', '674e863d14d9', '75255a2b7546', 'b5a0c97437e2', 'da9201d14961'], 'names': ['information_criteria']})
