"""A plain plugin.

python -m optibench check examples/shrink.py
python -m optibench compare --plugin examples/shrink.py -a shrink,de,pso -p classic
"""

import optibench


@optibench.algorithm
def shrink(run, population: int = 40, decay: float = 0.98):
    """Sample around the best point, ever more closely."""
    spread = run.upper - run.lower
    run.evaluate(run.sample(population))
    while run.active:
        steps = run.rng.standard_normal((population, run.dim))
        run.evaluate(run.clip(run.best_x + spread * steps))
        spread = spread * decay
