from otter.test_files import test_case

OK_FORMAT = False

name = "encode"
points = 10

@test_case(points=0, hidden=False)
def test_all_conditions(encode):
    import pandas as pd
    import refcheck
    flats = pd.DataFrame({'flat': [1, 2, 4, 7], 'district': ['park', 'mill', 'park', 'hills'], 'condition': ['good', 'basic', 'renovated', 'good']}, index=[0, 2, 5, 6])
    refcheck.same_as_solution(encode, flats)

@test_case(points=0, hidden=False)
def test_absent_conditions(encode):
    import pandas as pd
    import refcheck
    for present in [['renovated', 'good'], ['basic', 'basic']]:
        flats = pd.DataFrame({'flat': [1, 2], 'condition': present, 'note': [None, 'lift']})
        refcheck.same_as_solution(encode, flats)


def _before_last_test():
    import sys
    del test_absent_conditions._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_absent_conditions._get_func_params()

test_absent_conditions.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_absent_conditions._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_all_conditions', 'test_absent_conditions'], {'stubs': ['226555365911', '6e26424dbb77', '99f4422eec77', '9c4e0706e798', 'b5350db09f97', 'e1f0217cfa9f', 'ea02ec5b6e94'], 'names': ['encode']})
