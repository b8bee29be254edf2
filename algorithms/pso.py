"""Particle swarm optimisation with a global best."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from optibench.algorithms.operators import (
    Iterations,
    Population,
    Weight,
    elapsed,
    fittest,
    fly,
    going,
    keep_better,
)
from optibench.core.algorithm import algorithm
from optibench.core.maths import clamp
from optibench.core.run import Run
from optibench.core.spans import spans


@algorithm(compiled=True)
def pso(
    run: Run,
    population: Population = 50,
    c1: Weight = 2.0,
    c2: Weight = 2.0,
    inertia_start: Weight = 0.9,
    inertia_end: Weight = 0.4,
    speed_limit: Annotated[float, Interval(gt=0, le=10)] = 0.2,
    iterations: Iterations = 0,
) -> None:
    """Global-best particle swarm with linearly falling inertia (Shi and Eberhart 1998).

    Our choices: velocities start uniform within `speed_limit` times the range and stay there, the whole swarm
    moves before any best is updated, and a coordinate that reaches a bound stops.
    """
    positions = run.sample(population)
    memories, remembered = positions.copy(), run.evaluate(positions)
    velocities, limit = np.empty_like(positions), np.empty(run.dim)
    run.fill_uniform(velocities)
    for j in spans(run.dim):
        limit[j] = speed_limit * (run.upper[j] - run.lower[j])
        for i in range(population):
            velocities[i, j] = (2.0 * velocities[i, j] - 1.0) * limit[j]
    own, social = np.empty(positions.shape, np.float32), np.empty(positions.shape, np.float32)
    costs, winners = np.empty(population), np.empty(population, np.int64)

    iteration = 0
    while going(run, iteration, iterations):
        inertia = inertia_start + (inertia_end - inertia_start) * elapsed(run, iteration, iterations)
        best = fittest(remembered)
        run.fill_uniform(own)
        run.fill_uniform(social)
        for i in range(population):
            for j in spans(run.dim):
                x = positions[i, j]
                pull = c1 * own[i, j] * (memories[i, j] - x) + c2 * social[i, j] * (memories[best, j] - x)
                velocity = clamp(inertia * velocities[i, j] + pull, -limit[j], limit[j])
                positions[i, j], velocities[i, j] = fly(x, velocity, run.lower[j], run.upper[j])
        run.evaluate(positions, costs)
        keep_better(memories, remembered, positions, costs, winners)
        iteration += 1
