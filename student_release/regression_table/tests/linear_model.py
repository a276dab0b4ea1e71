from otter.test_files import test_case

OK_FORMAT = False

name = "linear_model"
points = 20

@test_case(points=0, hidden=False)
def test_fit(LinearModel):
    import numpy as np
    import pandas as pd
    import refcheck
    X = pd.DataFrame({'distance': [1.0, 4.0, 2.0, 8.0, 5.0], 'area': [40.0, 55.0, 70.0, 62.0, 90.0]}, index=[0, 2, 3, 7, 8])
    y = pd.Series([610.0, 640.0, 980.0, 590.0, 1030.0], index=X.index)
    model = LinearModel()
    model.fit(X, y)
    refcheck.same_as_solution(np.asarray(model.coef_))
    refcheck.same_as_solution(model.intercept_)
    refcheck.avoids(LinearModel, 'sklearn', 'statsmodels')

@test_case(points=0, hidden=False)
def test_predict(LinearModel):
    import pandas as pd
    import refcheck
    X = pd.DataFrame({'distance': [1.0, 4.0, 2.0, 8.0, 5.0], 'area': [40.0, 55.0, 70.0, 62.0, 90.0]}, index=[0, 2, 3, 7, 8])
    y = pd.Series([610.0, 640.0, 980.0, 590.0, 1030.0], index=X.index)
    new = pd.DataFrame({'distance': [3.0, 6.0, 1.0], 'area': [50.0, 80.0, 65.0]}, index=[9, 4, 1])
    model = LinearModel()
    model.fit(X, y)
    refcheck.same_as_solution(model.predict, new)
    refcheck.same_as_solution(model.predict, new.head(1))

@test_case(points=0, hidden=False)
def test_columns_in_another_order(LinearModel):
    import numpy as np
    import pandas as pd
    import refcheck
    X = pd.DataFrame({'distance': [1.0, 4.0, 2.0, 8.0, 5.0], 'area': [40.0, 55.0, 70.0, 62.0, 90.0]}, index=[0, 2, 3, 7, 8])
    y = pd.Series([610.0, 640.0, 980.0, 590.0, 1030.0], index=X.index)
    new = pd.DataFrame({'distance': [3.0, 6.0, 1.0], 'area': [50.0, 80.0, 65.0]}, index=[9, 4, 1])
    model = LinearModel()
    model.fit(X, y)
    reordered = new[['area', 'distance']]
    predictions = (refcheck.call(model.predict, new), refcheck.call(model.predict, reordered))
    refcheck.expect(np.allclose(*predictions, equal_nan=True), 'The order of the columns changes the predictions. Match them to `coef_` by name.')

@test_case(points=0, hidden=False)
def test_fitting_again(LinearModel):
    import numpy as np
    import pandas as pd
    import refcheck
    X = pd.DataFrame({'distance': [1.0, 4.0, 2.0, 8.0, 5.0], 'area': [40.0, 55.0, 70.0, 62.0, 90.0]}, index=[0, 2, 3, 7, 8])
    y = pd.Series([610.0, 640.0, 980.0, 590.0, 1030.0], index=X.index)
    first, second, before = (LinearModel(), LinearModel(), X.copy())
    refcheck.expect(first.fit(X, y) is first, '`fit` should return self.')
    refcheck.expect(X.equals(before), '`fit` changed X. Work on a copy.')
    second.fit(X, 2 * y)
    second.fit(X[['area']], y)
    refcheck.same_as_solution(np.asarray(second.coef_))
    refcheck.same_as_solution(second.predict, X[['area']])
    refcheck.same_as_solution(first.predict, X)


def _before_last_test():
    import sys
    del test_fitting_again._get_func_params
    tests = sys._getframe(2).f_locals["self"]
    if not all(result.passed for result in tests.test_case_results):
        tests.test_cases[-1].success_message = None
    return test_fitting_again._get_func_params()

test_fitting_again.success_message = 'Hidden tests remain, so passing here does not yet mean full marks.'
test_fitting_again._get_func_params = _before_last_test

from refcheck.running import under_otter
under_otter(globals(), ['test_fit', 'test_predict', 'test_columns_in_another_order', 'test_fitting_again'], {'stubs': ['0b97445f8db2', '226555365911', '6e26424dbb77', '99f4422eec77', '9c4e0706e798', 'b5350db09f97', 'e1f0217cfa9f', 'ea02ec5b6e94'], 'names': ['LinearModel', 'model']})
