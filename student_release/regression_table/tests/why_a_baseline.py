from otter.test_files import test_case

OK_FORMAT = False

name = "why_a_baseline"
points = 4

@test_case(points=0, hidden=False)
def test_is_a_letter(third_indicator):
    import refcheck
    letter = str(third_indicator).strip(' .').lower()
    refcheck.expect(letter in ['a', 'b', 'c', 'd'], 'Answer with "a", "b", "c" or "d".')


def _before_last_test():
    import sys
    del test_is_a_letter._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_is_a_letter._get_func_params()

test_is_a_letter.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_is_a_letter._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_is_a_letter'], {'stubs': ['17740e681f25', '226555365911', '6e26424dbb77', '99f4422eec77', '9c4e0706e798', 'b5350db09f97', 'e1f0217cfa9f', 'ea02ec5b6e94'], 'names': ['third_indicator']})
