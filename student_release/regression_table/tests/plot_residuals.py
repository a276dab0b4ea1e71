from otter.test_files import test_case

OK_FORMAT = False

name = "plot_residuals"
points = 10

@test_case(points=0, hidden=False)
def test_four_flats(plot_residuals):
    import numpy as np
    import refcheck
    actual = np.array([520.0, 940.0, 610.0, 1300.0])
    predicted = np.array([480.0, 1010.0, 700.0, 1150.0])
    panel, = refcheck.same_figure_as_solution(plot_residuals, actual, predicted)
    refcheck.expect(panel['xlabel'] and panel['ylabel'], 'Each axis needs a label.')


def _before_last_test():
    import sys
    del test_four_flats._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_four_flats._get_func_params()

test_four_flats.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_four_flats._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_four_flats'], {'stubs': ['226555365911', '6e26424dbb77', '99f4422eec77', '9c4e0706e798', 'b5350db09f97', 'e1f0217cfa9f', 'ea02ec5b6e94'], 'names': ['plot_residuals']})
