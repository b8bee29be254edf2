"""Whole runs through `minimize`, beside pygmo, SciPy and pymoo at equal settings and evaluations."""

import functools

import numpy as np
import pygmo
import pytest
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.optimize import minimize as pymoo_minimize
from pymoo.problems import get_problem
from scipy.optimize import differential_evolution

import optibench

BUDGET = 50_000
PYMOO = {"de": DE, "pso": PSO, "rcga": GA}


def matched(name, dim, generations):
    """Our method, and pygmo's with the same settings. Its PSO has a constant inertia, and no run stops early."""
    if name == "de":  # what pygmo calls rand-to-best/1/bin starts from the current member
        return "de:strategy=currenttobest1bin", pygmo.de(generations, F=0.8, CR=0.8, variant=8, ftol=0, xtol=0, seed=1)
    if name == "pso":
        theirs = pygmo.pso(generations, omega=0.65, eta1=2, eta2=2, max_vel=0.2, variant=1, neighb_type=1, seed=1)
        return "pso:inertia_start=0.65:inertia_end=0.65", theirs
    options = {"crossover": "sbx", "mutation": "polynomial", "selection": "tournament"}
    return "rcga", pygmo.sga(generations, cr=0.9, eta_c=15, m=0.9 / dim, param_m=20, param_s=2, seed=1, **options)


def against_pygmo(race, name, function, dim, population):
    generations = BUDGET // population - 1
    budget = population * (generations + 1)
    method, peer = matched(name, dim, generations)
    theirs = pygmo.problem(getattr(pygmo, function)(dim))
    ours = optibench.Problem(optibench.problem(function, dim, 0).objective, np.column_stack(theirs.get_bounds()))

    def evolve():
        evolved = pygmo.algorithm(peer).evolve(pygmo.population(theirs, population, seed=2))
        assert evolved.problem.get_fevals() == budget

    search = functools.partial(optibench.minimize, ours, method=f"{method}:population={population}", budget=budget)
    race(search, pygmo=evolve, per=budget, goal=20)


@pytest.mark.parametrize("dim", [10, 30, 100])
@pytest.mark.parametrize("function", ["rastrigin", "ackley", "griewank", "rosenbrock"])
@pytest.mark.parametrize("name", ["de", "pso", "rcga"])
def test_headline_cells(race, name, function, dim):
    against_pygmo(race, name, function, dim, 50)


@pytest.mark.parametrize(("dim", "population"), [(2, 50), (5, 10), (17, 24), (50, 334), (21, 1000), (300, 78)])
@pytest.mark.parametrize("function", ["rastrigin", "rosenbrock"])
@pytest.mark.parametrize("name", ["de", "pso", "rcga"])
def test_other_sizes(race, name, function, dim, population):
    """The populations are even because pygmo's SBX needs that."""
    against_pygmo(race, name, function, dim, population)


@pytest.mark.parametrize("kind", ["scalar", "vectorized", "compiled"])
def test_de_beside_scipy(race, kind):
    """SciPy gets the same Python objective; beside our compiled one, it gets the vectorised one."""
    bounds, budget, vectorized = [(-5.12, 5.12)] * 10, 10_000, kind != "scalar"
    f = (lambda rows: (rows * rows).sum(axis=1)) if vectorized else (lambda x: x @ x)
    given = (optibench.problem("sphere", 10, 0),) if kind == "compiled" else (f, bounds)

    def scipy():
        settings = {"popsize": 5, "mutation": 0.8, "recombination": 0.8, "init": "random", "updating": "deferred"}
        settings |= {"maxiter": budget // 50 - 1, "tol": 0, "polish": False, "vectorized": vectorized, "rng": 1}
        theirs = (lambda columns: f(columns.T)) if vectorized else f
        differential_evolution(theirs, bounds, strategy="randtobest1bin", **settings)

    race(lambda: optibench.minimize(*given, method="de", budget=budget, vectorized=vectorized), scipy=scipy, per=budget)


@pytest.mark.parametrize("name", PYMOO)
def test_beside_pymoo(race, name):
    ours, theirs, budget = optibench.problem("rastrigin", 10, 0), get_problem("rastrigin", n_var=10), 10_000
    race(
        lambda: optibench.minimize(ours, method=name, budget=budget),
        pymoo=lambda: pymoo_minimize(theirs, PYMOO[name](pop_size=50), ("n_eval", budget), seed=1),
        per=budget,
    )


@pytest.mark.parametrize("name", PYMOO)
def test_pymoo_through_our_adapter(race, name):
    """The adapter may add 15%, which is a ratio of 0.87."""
    problem, budget = get_problem("rastrigin", n_var=10), 5000
    race(
        lambda: optibench.minimize(problem, method=PYMOO[name](pop_size=50), budget=budget),
        pymoo=lambda: pymoo_minimize(problem, PYMOO[name](pop_size=50), ("n_eval", budget), seed=1),
        per=budget,
        goal=0.87,
    )
