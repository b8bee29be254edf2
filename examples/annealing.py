"""Another library's optimiser as a plugin. When the budget is spent, `run.evaluate` ends the call.

python -m optibench compare --plugin examples/annealing.py -a annealing,de -p classic --budget 5000
"""

from scipy.optimize import dual_annealing

import optibench


@optibench.algorithm
def annealing(run, initial_temp: float = 5230.0):
    """SciPy's dual annealing, restarted until the budget is spent."""
    bounds = list(zip(run.lower, run.upper + 1e-9 * (run.lower == run.upper), strict=True))  # it wants lower < upper
    while run.active:
        dual_annealing(lambda x: run.evaluate(run.clip(x)), bounds, initial_temp=initial_temp, rng=run.rng)
