"""The map objectives against batched NumPy, and the regularised fit against SciPy's L-BFGS-B."""

import numpy as np
import pytest
from scipy.optimize import minimize

import optibench
from optibench.fcm import FuzzyCognitiveMap, sample_map

POPULATION, REPEATS = 50, 20


def batches(problem, peer):
    points = np.random.default_rng(0).uniform(problem.lower, problem.upper, (POPULATION, problem.dim))
    np.testing.assert_allclose(problem(points), peer(points))
    # Runs call an objective from compiled code, so ours enters Python once for all the populations.
    many = np.tile(points, (REPEATS, 1))
    return lambda: problem(many), lambda: [peer(points) for _ in range(REPEATS)]


@pytest.mark.parametrize("nodes", [4, 8, 20])
def test_reconstruction_objective(race, nodes):
    sample = sample_map(1, nodes, 2 * nodes)
    inputs, targets = np.ascontiguousarray(-2.5 * sample.inputs.T), sample.targets.T.ravel()

    def peer(points):
        misses = 1 / (1 + np.exp(points.reshape(-1, nodes) @ inputs)).reshape(len(points), -1) - targets
        return np.einsum("pt,pt->p", misses, misses) / targets.size

    ours, theirs = batches(optibench.problem("fcm.reconstruction", nodes=nodes, observations=2 * nodes), peer)
    race(ours, numpy=theirs, per=POPULATION * REPEATS, goal=6.0)


@pytest.mark.parametrize("nodes", [4, 8, 20])
def test_coverage_objective(race, nodes):
    sample = sample_map(1, nodes, 3 * nodes)
    sums = sample.inputs @ FuzzyCognitiveMap().fit(sample.inputs, sample.targets).weights_
    with np.errstate(divide="ignore"):
        gaps = (np.log(sample.targets / (1 - sample.targets)) / 2.5 - sums).T.ravel()
    inputs, depths = np.ascontiguousarray(sample.inputs.T), -gaps

    def peer(points):
        raw, symmetries = points[:, : nodes**2], points[:, nodes**2 :]
        mean = raw.mean(axis=1, keepdims=True)
        slope = 0.3 / np.maximum(mean, 1 - mean)
        sizes = slope * raw + np.where(mean > 0.5, 0, 0.6 - slope)
        down = sizes * symmetries
        rise, fall = ((reach.reshape(-1, nodes) @ inputs).reshape(len(points), -1) for reach in (sizes - down, down))
        return np.count_nonzero((rise < gaps) | (fall < depths), axis=1) / gaps.size

    ours, theirs = batches(optibench.problem("fcm.coverage", nodes=nodes, observations=3 * nodes), peer)
    race(ours, numpy=theirs, per=POPULATION * REPEATS, goal=6.0)


@pytest.mark.parametrize(("noise", "strength"), [(0.05, 3e-5), (0.4, 6e-3)])
def test_fit_of_200_nodes(race, noise, strength):
    """The peer stops within 0.1% of our penalised loss, or after 500 iterations if it has not got there."""
    _, X, Y, *_ = sample_map(1, 200, 1000, noise)
    model = FuzzyCognitiveMap(penalty="ridge", strength=strength)

    def loss(point):
        weights = point.reshape(200, 200)
        responses = 1 / (1 + np.exp(np.minimum(-2.5 * (X @ weights), 700)))
        misses = responses - Y
        slope = X.T @ (misses * responses * (1 - responses)) * (5 / len(X)) + 2 * strength * weights
        return np.vdot(misses, misses) / len(X) + strength * (point @ point), slope.ravel()

    goal = 1.001 * loss(model.fit(X, Y).weights_.ravel())[0]

    def stop(intermediate_result):
        if intermediate_result.fun <= goal:
            raise StopIteration

    def peer():
        settings = {"bounds": [(-1, 1)] * 200**2, "options": {"maxiter": 500, "ftol": 0, "gtol": 0}}
        minimize(loss, np.zeros(200**2), jac=True, method="L-BFGS-B", callback=stop, **settings)

    race(lambda: model.fit(X, Y), lbfgsb=peer, goal=3.0)


@pytest.mark.parametrize(("nodes", "rows"), [(200, 1000), (20, 1000), (20, 10_000)])
def test_default_fit_a_row(race, nodes, rows):
    """With the choice of the penalty. The time a row should not grow with the rows."""
    _, X, Y, *_ = sample_map(1, nodes, rows, 0.1)
    race(lambda: FuzzyCognitiveMap().fit(X, Y), per=rows)
