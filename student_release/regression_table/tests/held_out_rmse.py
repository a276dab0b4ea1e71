from otter.test_files import test_case

OK_FORMAT = False

name = "held_out_rmse"
points = 10

@test_case(points=0, hidden=False)
def test_three_test_rows(held_out_rmse, RuleOfThumb):
    import pandas as pd
    import refcheck
    X_train = pd.DataFrame({'area': [40.0, 60.0, 30.0, 70.0]}, index=[0, 3, 4, 5])
    y_train = pd.Series([450.0, 560.0, 330.0, 660.0], index=X_train.index)
    X_test = pd.DataFrame({'area': [50.0, 80.0, 45.0]}, index=[1, 2, 6])
    y_test = pd.Series([530.0, 760.0, 570.0], index=X_test.index)
    refcheck.same_as_solution(held_out_rmse, RuleOfThumb(), X_train, y_train, X_test, y_test)


def _before_last_test():
    import sys
    del test_three_test_rows._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_three_test_rows._get_func_params()

test_three_test_rows.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_three_test_rows._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_three_test_rows'], {'stubs': ['226555365911', '6e26424dbb77', '99f4422eec77', '9c4e0706e798', 'b5350db09f97', 'e1f0217cfa9f', 'ea02ec5b6e94'], 'names': ['RuleOfThumb', 'held_out_rmse']})
