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

from refcheck.running import under_otter
under_otter(globals(), ['test_three_values'], {'stubs': ['049f575a9e7d', '0af2f2248b17', '0f30570b17d0', '382ab716a951', '674e863d14d9', '75255a2b7546', 'b5a0c97437e2', 'da9201d14961'], 'names': ['constant_model', 'indicator_model']})
