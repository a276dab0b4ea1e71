from otter.test_files import test_case

OK_FORMAT = False

name = "add_distance"
points = 12

@test_case(points=0, hidden=False)
def test_known_districts(add_distance):
    import pandas as pd
    import refcheck
    flats = pd.DataFrame({'flat': [1, 2, 4], 'district': ['park', 'mill', 'park'], 'rent': [640, 650, 720]}, index=[0, 2, 5])
    districts = pd.DataFrame({'district': ['mill', 'park'], 'distance': [7.5, 4.0]})
    refcheck.same_as_solution(add_distance, flats, districts)

@test_case(points=0, hidden=False)
def test_districts_without_a_match(add_distance):
    import pandas as pd
    import refcheck
    flats = pd.DataFrame({'flat': [1, 2, 3], 'district': ['park', 'island', 'mill'], 'note': [None, 'lift', 'lift']})
    districts = pd.DataFrame({'district': ['mill', 'zoo', 'park'], 'distance': [7.5, 9.0, 4.0]})
    refcheck.same_as_solution(add_distance, flats, districts)


def _before_last_test():
    import sys
    del test_districts_without_a_match._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_districts_without_a_match._get_func_params()

test_districts_without_a_match.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_districts_without_a_match._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_known_districts', 'test_districts_without_a_match'], {'stubs': ['226555365911', '6e26424dbb77', '99f4422eec77', '9c4e0706e798', 'b5350db09f97', 'e1f0217cfa9f', 'ea02ec5b6e94'], 'names': ['add_distance']})
