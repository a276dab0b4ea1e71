from otter.test_files import test_case

OK_FORMAT = False

name = "simple_regression"
points = 20

@test_case(points=0, hidden=False)
def test_arrays(simple_regression):
    import numpy as np
    import refcheck
    x = np.array([0.0, 1.0, 2.5, 4.0, 7.0])
    y = np.array([3.1, 2.4, 6.8, 7.5, 14.2])
    refcheck.same_as_solution(simple_regression, x, y)

@test_case(points=0, hidden=False)
def test_lists(simple_regression):
    import refcheck
    x, y = ([4, 1, 6, 2], [3, 9, 0, 5])
    refcheck.same_as_solution(simple_regression, x, y)

test_lists.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
