"""Your own problems, in the three forms.

python -m optibench compare --plugin examples/own_problem.py -a de,pso,rcga -p decay_fit,sensor_spread,trid
"""

import numba
import numpy as np

import optibench

TIMES = np.linspace(0, 5, 40)
SIGNAL = 3.0 * np.exp(-0.4 * TIMES) + 1.5 * np.exp(-2.5 * TIMES)


def misfit(points):
    """Fit two exponential decays to a signal."""
    a, p, b, q = points.T[:, :, None]
    return ((a * np.exp(-p * TIMES) + b * np.exp(-q * TIMES) - SIGNAL) ** 2).mean(axis=1)


decay_fit = optibench.Problem(misfit, [(0, 5)] * 4, name="decay_fit", optimum=0, vectorized=True)


def closest_pair(x):
    """Spread five sensors over a unit square."""
    sensors = x.reshape(-1, 2)
    return min(np.hypot(*(a - b)) for k, a in enumerate(sensors) for b in sensors[:k])


sensor_spread = optibench.Problem(closest_pair, [(0, 1)] * 10, name="sensor_spread", maximize=True)


@numba.njit
def trid_value(x):
    return ((x - 1) ** 2).sum() - (x[1:] * x[:-1]).sum()


@optibench.family
def trid(dim):
    """The Trid function, in whatever dimensions `-d` asks for."""
    return optibench.Problem(trid_value, [(-(dim**2), dim**2)] * dim, optimum=-dim * (dim + 4) * (dim - 1) / 6)
