import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optibench


def pathological(x):
    a, b = x[:-1], x[1:]
    return np.sum(0.5 + (np.sin(np.sqrt(100 * a**2 + b**2)) ** 2 - 0.5) / (1 + 0.001 * (a - b) ** 4))


FORMULAS = {
    "sphere": lambda x: np.sum(x**2),
    "rastrigin": lambda x: np.sum(x**2 - 10 * np.cos(2 * np.pi * x) + 10),
    "griewank": lambda x: np.sum(x**2) / 4000 - np.prod(np.cos(x / np.sqrt(np.arange(1, len(x) + 1)))) + 1,
    "ackley": lambda x: -20 * np.exp(-0.2 * np.mean(x**2) ** 0.5) - np.exp(np.mean(np.cos(2 * np.pi * x))) + 20 + np.e,
    "alpine": lambda x: np.sum(abs(x * np.sin(x) + 0.1 * x)),
    "pathological": pathological,
    "rosenbrock": lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
}
every_function = pytest.mark.parametrize("name", FORMULAS)


@every_function
@given(dim=st.integers(2, 41), instance=st.integers(0, 3), rows=st.integers(1, 9), near=st.booleans())
def test_function_equals_its_numpy_formula_wherever_the_point_is_in_a_batch(name, dim, instance, rows, near):
    problem = optibench.problem(name, dim, instance)
    points = np.random.default_rng(dim).uniform(problem.lower, problem.upper, (rows, dim))
    points = problem.optimum_x + 1e-3 * (points - problem.optimum_x) if near else points
    shift = problem.optimum_x - optibench.problem(name, dim, 0).optimum_x
    values = problem(points)
    np.testing.assert_allclose(values, [FORMULAS[name](x - shift) for x in points], rtol=1e-10, atol=1e-12)
    assert values.tolist() == [problem(x) for x in points]


def test_reference_values():
    expected = [96.25, 196.25, 1.0240634700958593, 10.964595702307175, 19.114019653060947, 4.986399736853634]
    values = [optibench.problem(name, 10, 0)(np.arange(1, 11) / 2) for name in list(FORMULAS)[:6]]
    np.testing.assert_allclose(values, expected, rtol=1e-14)


@every_function
@pytest.mark.parametrize("dim", [2, 7, 12])
def test_gradient_equals_central_differences(name, dim):
    problem = optibench.problem(name, dim)
    x = problem.optimum_x + np.random.default_rng(dim).uniform(-0.5, 0.5, dim)
    steps = 1e-6 * np.eye(dim)
    expected = (problem(x + steps) - problem(x - steps)) / 2e-6
    np.testing.assert_allclose(problem.objective.slope(x), expected, rtol=1e-5, atol=1e-6)
    assert not problem.objective.slope(problem.optimum_x).any()


@every_function
def test_the_optimum_is_exactly_zero_and_moves_within_the_inner_box(name):
    problems = [optibench.problem(name, 30, instance) for instance in range(4)]
    assert [problem(problem.optimum_x) for problem in problems] == [0, 0, 0, 0]
    assert [problem.centred for problem in problems] == [name != "rosenbrock", False, False, False]
    shares = np.array([(p.optimum_x - p.lower) / (p.upper - p.lower) for p in problems[1:]])
    assert 0.1 <= shares.min() < 0.2 and 0.8 < shares.max() <= 0.9  # noqa: PT018
    assert len(np.unique(shares)) == shares.size


def test_a_function_of_neighbouring_coordinates_refuses_one_dimension():
    with pytest.raises(optibench.InputError, match="at least 2 dimensions"):
        optibench.problem("rosenbrock", 1)
