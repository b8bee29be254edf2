import numpy as np
import pandas as pd
import pytest

from optibench.core.trace import TARGETS, Trace, checkpoints
from optibench.reports.comparison import Comparison, Setup

BUDGET = 10_000


@pytest.fixture(scope="session")
def table():
    """Runs from {problem: {algorithm: values}}. A value of None is a failed run."""

    def build(cells, column="error", **columns):
        rows = [
            (algorithm, *(key if isinstance(key, tuple) else (key, 10, 1)), run, value)
            for key, by_algorithm in cells.items()
            for algorithm, values in by_algorithm.items()
            for run, value in enumerate(values, 1)
        ]
        runs = pd.DataFrame(rows, columns=["algorithm", "problem", "dim", "instance", "run", "best"])
        runs["best"] = runs["best"].astype(float)
        runs["status"] = np.where(runs["best"].isna(), "failed", "ok")
        return runs.assign(**{column: runs["best"]}, **columns)

    return build


@pytest.fixture(scope="session")
def study():
    """A comparison with traces, in which each algorithm tends to beat those after it.

    Run r's error after t evaluations is 10^(2 - rate x t / budget), with `rates[key][r]` as its rate.
    """

    def build(algorithms=("a", "b", "c"), problems=("p", "q"), runs=6, instances=(1,), **options):
        rng, points = np.random.default_rng(0), checkpoints(BUDGET, 10)
        rows, traces, rates = [], {}, {}
        for problem in problems:
            for instance in instances:
                for place, algorithm in enumerate(algorithms):
                    key = problem, 10, instance, algorithm
                    rate = rates[key] = rng.uniform(9, 14, runs) / (1 + place)
                    needed = np.maximum(1, np.ceil(np.outer(BUDGET / rate, 2 - np.log10(TARGETS)))).astype(int)
                    spent = np.minimum(needed[:, -1], BUDGET)
                    best = 10 ** (2 - rate[:, None] * np.minimum(points, spent[:, None]) / BUDGET)
                    traces[key] = Trace(points, best, np.where(needed <= BUDGET, needed, 0))
                    rows += [(*key, r + 1, spent[r], best[r, -1], instance == 0) for r in range(runs)]
        columns = ["problem", "dim", "instance", "algorithm", "run", "evaluations", "error", "centred"]
        frame = pd.DataFrame(rows, columns=columns)
        frame = frame.assign(best=frame["error"], budget=BUDGET, seconds=0.01, status="ok")
        options.setdefault("setup", Setup("optibench compare study.toml", {"CPU": "any"}, {"a": {"f": 0.5}}))
        comparison = Comparison(frame, traces=traces, **options)
        comparison.rates = rates
        return comparison

    return build
