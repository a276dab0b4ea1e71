from otter.test_files import test_case

OK_FORMAT = False

name = "constant_model"
points = 4

@test_case(points=0, hidden=False)
def test_three_values(constant_model):
    import numpy as np
    import refcheck
    y = np.array([2.5, -1.0, 4.0])
    refcheck.same_as_solution(constant_model, y)

test_three_values.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
