from otter.test_files import test_case

OK_FORMAT = False

name = "clean"
points = 14

@test_case(points=0, hidden=False)
def test_spelling(clean):
    import pandas as pd
    import refcheck
    rows = [[1, 'Old Town', 52, 'good', 810.0, 'balcony'], [2, ' park', 70, 'basic', 790.0, 'no pets'], [3, 'MILL ', 41, 'renovated', 470.0, 'balcony']]
    columns = ['flat', 'district', 'area', 'condition', 'rent', 'note']
    listings = pd.DataFrame(rows, columns=columns)
    refcheck.same_as_solution(clean, listings)

@test_case(points=0, hidden=False)
def test_unknown_values(clean):
    import pandas as pd
    import refcheck
    rows = [[1, 'park', 52, 'good', 640.0, None], [2, 'park', -1, 'basic', 790.0, 'no pets'], [3, 'mill', 41, 'renovated', None, 'balcony'], [4, 'hills', 88, 'basic', 600.0, 'balcony']]
    columns = ['flat', 'district', 'area', 'condition', 'rent', 'note']
    listings = pd.DataFrame(rows, columns=columns)
    refcheck.same_as_solution(clean, listings)

@test_case(points=0, hidden=False)
def test_repeats(clean):
    import pandas as pd
    import refcheck
    rows = [[1, 'park', 52, 'good', 640.0, 'balcony'], [2, 'mill', 70, 'basic', 650.0, 'no pets'], [2, 'mill', 70, 'basic', 650.0, 'no pets'], [3, 'park', 52, 'good', 640.0, 'balcony'], [1, 'Park ', 52, 'good', 640.0, 'balcony']]
    columns = ['flat', 'district', 'area', 'condition', 'rent', 'note']
    listings = pd.DataFrame(rows, columns=columns)
    refcheck.same_as_solution(clean, listings)

@test_case(points=0, hidden=False)
def test_argument_is_unchanged(clean):
    import pandas as pd
    import refcheck
    rows = [[1, 'Park ', 52, 'good', 640.0, 'balcony'], [1, 'Park ', 52, 'good', 640.0, 'balcony'], [2, 'mill', -1, 'basic', 650.0, 'no pets'], [3, 'mill', 41, 'good', None, 'balcony']]
    columns = ['flat', 'district', 'area', 'condition', 'rent', 'note']
    listings = pd.DataFrame(rows, columns=columns)
    before = listings.copy()
    refcheck.call(clean, listings)
    refcheck.expect(listings.equals(before), 'The table that was passed in changed. Work on a copy.')


def _before_last_test():
    import sys
    del test_argument_is_unchanged._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_argument_is_unchanged._get_func_params()

test_argument_is_unchanged.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_argument_is_unchanged._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_spelling', 'test_unknown_values', 'test_repeats', 'test_argument_is_unchanged'], {'stubs': ['226555365911', '6e26424dbb77', '99f4422eec77', '9c4e0706e798', 'b5350db09f97', 'e1f0217cfa9f', 'ea02ec5b6e94'], 'names': ['clean']})
