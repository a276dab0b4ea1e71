from otter.test_files import test_case

OK_FORMAT = False

name = "difference_of_means"
points = 12

@test_case(points=0, hidden=False)
def test_two_groups(difference_of_means):
    import numpy as np
    import refcheck
    y0, y1 = (np.array([2.5, -1.0, 1.5]), np.array([7.0, 4.5, 12.0, 9.5, 3.0]))
    refcheck.same_as_solution(difference_of_means, y0, y1)

test_two_groups.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
