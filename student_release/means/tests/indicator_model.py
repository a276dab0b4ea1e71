from otter.test_files import test_case

OK_FORMAT = False

name = "indicator_model"
points = 8

@test_case(points=0, hidden=False)
def test_two_groups(indicator_model):
    import numpy as np
    import refcheck
    y0, y1 = (np.array([2.5, -1.0]), np.array([7.0, 4.5, 9.0]))
    refcheck.same_as_solution(indicator_model, y0, y1)

@test_case(points=0, hidden=False)
def test_equal_groups(indicator_model):
    import numpy as np
    import refcheck
    y0, y1 = (np.array([2.5, -1.0]), np.array([7.0, 4.5]))
    refcheck.same_as_solution(indicator_model, y0, y1)


def _before_last_test():
    import sys
    del test_equal_groups._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_equal_groups._get_func_params()

test_equal_groups.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_equal_groups._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_two_groups', 'test_equal_groups'], {'stubs': ['049f575a9e7d', '0af2f2248b17', '0f30570b17d0', '382ab716a951', '674e863d14d9', '75255a2b7546', 'b5a0c97437e2', 'da9201d14961'], 'names': ['indicator_model']})
