from otter.test_files import test_case

OK_FORMAT = False

name = "t_and_interval"
points = 12

@test_case(points=0, hidden=False)
def test_two_coefficients(t_and_interval):
    import numpy as np
    import refcheck
    beta, se = (np.array([-1.5, 6.0]), np.array([2.0, 0.4]))
    refcheck.same_as_solution(t_and_interval, beta, se, 8, rtol=0.0001)


def _before_last_test():
    import sys
    del test_two_coefficients._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_two_coefficients._get_func_params()

test_two_coefficients.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_two_coefficients._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_two_coefficients'], {'stubs': ['049f575a9e7d', '0af2f2248b17', '0f30570b17d0', '382ab716a951', '674e863d14d9', '75255a2b7546', 'b5a0c97437e2', 'da9201d14961'], 'names': ['t_and_interval']})
