"""Fast, fair and repeatable comparison of metaheuristics."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from annotated_types import Interval as Interval

    from optibench.core.algorithm import algorithm as algorithm
    from optibench.core.errors import InputError as InputError
    from optibench.core.family import family as family
    from optibench.core.problem import Problem as Problem
    from optibench.core.run import Run as Run
    from optibench.study.audit import check as check
    from optibench.study.catalog import problem as problem
    from optibench.study.comparing import compare as compare
    from optibench.study.results import Study as Study
    from optibench.study.single import minimize as minimize

# Each name is imported at its first use, because numba and pandas are slow to load.
_HOMES = {
    "InputError": "optibench.core.errors",
    "Interval": "annotated_types",
    "Problem": "optibench.core.problem",
    "Run": "optibench.core.run",
    "Study": "optibench.study.results",
    "algorithm": "optibench.core.algorithm",
    "compare": "optibench.study.comparing",
    "check": "optibench.study.audit",
    "family": "optibench.core.family",
    "minimize": "optibench.study.single",
    "problem": "optibench.study.catalog",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'optibench' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
