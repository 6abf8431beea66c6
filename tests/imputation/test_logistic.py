import numpy as np
import pytest
import statsmodels.api as sm

from jlink.core.imputation.logistic import fit_logit


@pytest.mark.parametrize("width", [5, 80])
def test_a_fit_from_the_last_draw_ends_well_within_its_standard_errors(width):
    rng = np.random.default_rng(width)
    x = np.vstack([np.ones(3000), rng.normal(size=(width - 1, 3000))])
    y, start = (rng.logistic(size=3000) < 2 * x[1] - x[2] - 1).astype(int), None
    for weights in rng.standard_exponential((3, 3000)):
        start, _ = fit_logit(x, y, weights, 1e-9 * np.eye(width), start)
        exact = sm.GLM(y, x.T, sm.families.Binomial(), var_weights=weights).fit()
        assert np.abs((start[0] - exact.params) / exact.bse).max() < 0.1
