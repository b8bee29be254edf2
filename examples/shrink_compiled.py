"""The plugin of shrink.py compiled: first as it is, and then written as the built-ins are.

python -m optibench compare --plugin examples/shrink_compiled.py -a shrink_compiled,shrink_tuned,de -p classic
"""

from typing import Annotated

import numpy as np

import optibench
from optibench.compiled import clamp, spans

Decay = Annotated[float, optibench.Interval(gt=0, le=1)]


@optibench.algorithm(compiled=True)
def shrink_compiled(run, population: int = 40, decay: Decay = 0.98):
    """Sample around the best point, ever more closely."""
    spread = run.upper - run.lower
    run.evaluate(run.sample(population))
    while run.active:
        steps = run.rng.standard_normal((population, run.dim))
        run.evaluate(run.clip(run.best_x + spread * steps))
        spread = spread * decay


@optibench.algorithm(compiled=True)
def shrink_tuned(run, population: int = 40, decay: Decay = 0.98):
    """The same search, with block random numbers, four coordinates at a time, and arrays that it reuses."""
    points = run.sample(population)
    costs = run.evaluate(points)
    steps, scale = np.empty(points.shape, np.float32), 1.0
    while run.active:
        best = run.best_x
        run.fill_normal(steps)
        for i in range(population):
            for j in spans(run.dim):
                lower, upper = run.lower[j], run.upper[j]
                points[i, j] = clamp(best[j] + scale * (upper - lower) * steps[i, j], lower, upper)
        run.evaluate(points, costs)
        scale *= decay
