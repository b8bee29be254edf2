"""Evaluating BBOB against ioh, which gets the whole batch as one array, so that its loop stays in C++."""

import ioh
import numpy as np
import pytest

from optibench.study.catalog import problem

POINTS = 1000


@pytest.mark.parametrize("dim", [10, 40])
@pytest.mark.parametrize("number", range(1, 25))
def test_bbob_evaluation(race, number, dim):
    ours, theirs = problem(f"bbob.f{number}", dim, 1), ioh.get_problem(number, 1, dim)
    points = np.random.default_rng(number).uniform(-5, 5, (POINTS, dim))
    np.testing.assert_allclose(ours(points), theirs(points), rtol=1e-6)
    race(lambda: ours(points), ioh=lambda: theirs(points), per=POINTS, goal=4.0)
