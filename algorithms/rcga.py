"""A real-coded genetic algorithm."""

import math
from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Interval

from optibench.algorithms.operators import Iterations, Population, Share, going
from optibench.algorithms.ranking import room_for, survive
from optibench.core.algorithm import algorithm
from optibench.core.compiling import inline, step
from optibench.core.lanes import Lanes, any_of, copysign, floor, maximum, minimum, where
from optibench.core.maths import clamp, exp, log, power
from optibench.core.run import Run
from optibench.core.spans import flat, spans

Index: TypeAlias = Annotated[float, Interval(ge=0, le=1000)]  # the larger, the nearer a child to its parent
_BLOCK = 16  # mutations that are computed together


@step
def _hold_tournaments(run: Run, costs: np.ndarray, parents: np.ndarray, entrants: np.ndarray) -> None:
    """Each parent is the better of two. Every member enters equally often, by way of random permutations."""
    for k in range(len(entrants)):
        first = k - k % len(costs)
        other = first + run.below(k - first + 1)
        entrants[k] = entrants[other]
        entrants[other] = k - first
    for i in range(len(parents)):
        a, b = entrants[2 * i], entrants[2 * i + 1]
        parents[i] = b if costs[b] < costs[a] else a


@inline
def _spread(u: Lanes, eta: float) -> Lanes:
    """SBX's spread factor β at the quantile `u` of its distribution."""
    return exp(copysign(log(2.0 * minimum(u, 1.0 - u) + 1e-300), u - 0.5) * (1.0 / (eta + 1.0)))


@inline
def _spread_within(u: Lanes, room: Lanes, half: Lanes, eta: float) -> Lanes:
    """β with its distribution cut off where a child, β `half` from the middle, would use up its `room`."""
    return _spread(u * (1.0 - 0.5 * power(half / maximum(room, half + 1e-300), eta + 1.0)), eta)


@step
def _cross(
    run: Run,
    children: np.ndarray,
    members: np.ndarray,
    parents: np.ndarray,
    rate: float,
    eta: float,
    draws: np.ndarray,
    spreads: np.ndarray,
) -> None:
    """Bounded simulated binary crossover (Deb and Agrawal 1995) of half the coordinates of each pair."""
    run.fill_uniform(draws)
    quantiles, choices = draws[0], draws[1]
    for j in spans(spreads.size):
        flat(spreads)[j] = _spread(flat(quantiles)[j], eta)
    reach = 2.0 ** (24 / (eta + 1.0))  # a bound further off than this moves no 24-bit quantile
    for pair in range(len(spreads)):
        mother, father = parents[2 * pair], parents[2 * pair + 1]
        share = 0.5 if run.uniform() < rate else 0.0
        for j in spans(run.dim):
            a, b, lower, upper = members[mother, j], members[father, j], run.lower[j], run.upper[j]
            middle, half, crossed = 0.5 * (a + b), 0.5 * abs(a - b), choices[pair, j] < share
            down = up = spreads[pair, j]
            if any_of(crossed & (minimum(middle - lower, upper - middle) < reach * half)):
                down = _spread_within(quantiles[pair, j], middle - lower, half, eta)
                up = _spread_within(quantiles[pair, j], upper - middle, half, eta)
            low, high = maximum(middle - down * half, lower), minimum(middle + up * half, upper)
            exchanged = choices[pair, j] < 0.25
            children[2 * pair, j] = where(crossed, where(exchanged, high, low), a)
            children[2 * pair + 1, j] = where(crossed, where(exchanged, low, high), b)


@inline
def _perturb(x: Lanes, lower: Lanes, upper: Lanes, u: Lanes, eta: float) -> Lanes:
    """Bounded polynomial mutation (Deb and Goyal 1996). The side of 1/2 that `u` is on gives the direction."""
    width, fold = upper - lower, 2.0 * minimum(u, 1.0 - u)
    behind = where(u < 0.5, upper - x, x - lower) / maximum(width, 1e-300)
    size = 1.0 - power(fold + (1.0 - fold) * power(behind, eta + 1.0), 1.0 / (eta + 1.0))
    return clamp(x + copysign(size, u - 0.5) * width, lower, upper)


@step
def _mutate(run: Run, children: np.ndarray, rate: float, eta: float, room: np.ndarray, places: np.ndarray) -> None:
    """With chance `rate`, a child has each coordinate mutated with chance 1/dim (1/2 in one dimension)."""
    genes, dim = flat(children), run.dim
    gaps, u, x, lower, upper = room[0], room[1], room[2], room[3], room[4]
    scale = 1.0 / math.log(1.0 - min(0.5, 1.0 / dim))
    place, child, chosen = -1, -1, False
    while place < genes.size:
        run.fill_uniform(room[:2])
        for j in spans(_BLOCK):  # the gaps between mutations are geometric
            gaps[j] = floor(log(1.0 - gaps[j]) * scale) + 1.0
        count = 0
        for k in range(_BLOCK):
            place += int(gaps[k])
            if place >= genes.size:
                break
            row, column = divmod(np.uint64(place), np.uint64(dim))
            fresh = run.uniform() < rate
            child, chosen = np.int64(row), chosen if np.int64(row) == child else fresh
            places[count], x[count], lower[count], upper[count] = (
                place,
                genes[place],
                run.lower[column],
                run.upper[column],
            )
            count += chosen
        for j in spans(count):
            x[j] = _perturb(x[j], lower[j], upper[j], u[j], eta)
        for k in range(count):
            genes[places[k]] = x[k]


@algorithm(compiled=True)
def rcga(
    run: Run,
    population: Population = 50,
    crossover: Share = 0.9,
    crossover_index: Index = 15.0,
    mutation: Share = 0.9,
    mutation_index: Index = 20.0,
    iterations: Iterations = 0,
) -> None:
    """Real-coded GA: binary tournaments, SBX, polynomial mutation and elitist survival (Deb and Agrawal 1995).

    The rates are those of pymoo's GA. Unlike it, a child that equals a member is evaluated, not bred again.
    """
    members = run.sample(population)
    costs = run.evaluate(members)
    pairs = (population + 1) // 2
    children, child_costs = np.empty((2 * pairs, run.dim)), np.empty(population)
    parents, entrants = np.empty(2 * pairs, np.int64), np.zeros(4 * pairs, np.int64)
    draws, spreads = np.empty((2, pairs, run.dim), np.float32), np.empty((pairs, run.dim))
    genes, places = np.empty((5, _BLOCK)), np.empty(_BLOCK, np.int64)
    everyone, room = np.arange(population), room_for(2 * population)

    iteration = 0
    while going(run, iteration, iterations):
        _hold_tournaments(run, costs, parents, entrants)
        _cross(run, children, members, parents, crossover, crossover_index, draws, spreads)
        _mutate(run, children, mutation, mutation_index, genes, places)
        run.evaluate(children[:population], child_costs)
        survive(members, costs, children, child_costs, everyone, room)
        iteration += 1
