from otter.test_files import test_case

OK_FORMAT = False

name = "information_criteria"
points = 12

@test_case(points=0, hidden=False)
def test_a_line(information_criteria):
    import numpy as np
    import refcheck
    residuals = np.array([0.3, -0.9, 0.7, 0.1, -0.2])
    refcheck.same_as_solution(information_criteria, residuals, 2)

test_a_line.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
