from otter.test_files import test_case

OK_FORMAT = False

name = "goodness_of_fit"
points = 12

@test_case(points=0, hidden=False)
def test_a_line(goodness_of_fit):
    import numpy as np
    import refcheck
    y = np.array([1.3, 1.1, 3.7, 4.1, 4.8])
    residuals = np.array([0.3, -0.9, 0.7, 0.1, -0.2])
    refcheck.same_as_solution(goodness_of_fit, y, residuals, 2)

test_a_line.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
