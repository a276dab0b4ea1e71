from otter.test_files import test_case

OK_FORMAT = False

name = "plot_fits"
points = 20

@test_case(points=0, hidden=False)
def test_panels(plot_fits):
    import numpy as np
    import refcheck
    x, y = (np.array([1.0, 2.0, 4.0, 5.0]), np.array([1.0, 0.5, 3.0, 2.5]))
    raw_fit, centred_fit = (0.7 * x + 0.7, 2.5 - 0.5 * x)
    panels = refcheck.same_figure_as_solution(plot_fits, x, y, raw_fit, centred_fit)
    for place, panel in zip(['top', 'bottom'], panels, strict=True):
        refcheck.expect(panel['title'], f'The {place} panel has no title.')


def _before_last_test():
    import sys
    del test_panels._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_panels._get_func_params()

test_panels.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_panels._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_panels'], {'stubs': ['05a332ced10d', '3fcf873c699e', '855f07356046', '878761e67731'], 'names': ['plot_fits']})
