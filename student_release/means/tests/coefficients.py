from otter.test_files import test_case

OK_FORMAT = False

name = "coefficients"
points = 6

@test_case(points=0, hidden=False)
def test_a_line(coefficients):
    import numpy as np
    import refcheck
    X = np.array([[1, -1.5], [1, 0.5], [1, 1], [1, 2.5], [1, 4]])
    y = np.array([-2.1, 3.9, 4.6, 9.8, 12.7])
    refcheck.same_as_solution(coefficients, X, y)


def _before_last_test():
    import sys
    del test_a_line._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_a_line._get_func_params()

test_a_line.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_a_line._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_a_line'], {'stubs': ['049f575a9e7d', '0af2f2248b17', '0f30570b17d0', '382ab716a951', '674e863d14d9', '75255a2b7546', 'b5a0c97437e2', 'da9201d14961'], 'names': ['coefficients']})
