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

test_two_groups.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
