import numpy as np
import pytest
import scipy.optimize

import optibench


@pytest.mark.parametrize("update", ["polak_ribiere", "fletcher_reeves"])
def test_solves_a_quadratic_in_about_as_many_iterations_as_dimensions(update):
    scales = np.logspace(0, 2, 8)
    problem = optibench.Problem(
        lambda x: scales @ x**2, [(-9, 9)] * 8, x0=np.ones(8), gradient=lambda x: 2 * scales * x
    )
    assert optibench.minimize(problem, method=f"cg:update={update}:iterations=16").fun < 1e-8


def test_needs_no_more_gradients_than_twice_scipys_on_rosenbrock():
    problem = optibench.problem("rosenbrock", 10, 0)
    x0 = np.zeros(10)
    theirs = scipy.optimize.minimize(scipy.optimize.rosen, x0, jac=scipy.optimize.rosen_der, method="CG")
    started = optibench.Problem(problem.objective, [(-5, 10)] * 10, x0=x0)
    assert optibench.minimize(started, method=f"cg:restart=false:iterations={2 * theirs.njev}").fun <= theirs.fun


def test_finds_the_bounded_least_squares_solution():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(20, 8)), 9 * rng.normal(size=20)
    theirs = scipy.optimize.lsq_linear(a, b, (-1, 1), method="bvls").x
    result = optibench.minimize(lambda x: ((a @ x - b) ** 2).sum(), [(-1, 1)] * 8, "cg:restart=false")
    assert 0 < (abs(theirs) == 1).sum() < 8
    assert result.nfev < 2000
    np.testing.assert_allclose(result.x, theirs, atol=1e-4)
