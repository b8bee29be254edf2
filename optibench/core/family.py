"""The `family` decorator: problems that come in several dimensions, instances or settings."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

from optibench.core.errors import InputError
from optibench.core.limits import MAX_DIM, whole
from optibench.core.parameters import Configurable
from optibench.core.problem import Problem


class Family(Configurable):
    """A function that makes a `Problem` from `dim`, `instance` and typed parameters, each of them optional."""

    def __init__(self, function: Callable[..., Problem], name: str | None = None) -> None:
        super().__init__(function, name or function.__name__, supplied=("dim", "instance"))
        arguments = inspect.signature(function).parameters
        self.scalable, self.instanced = "dim" in arguments, "instance" in arguments

    @classmethod
    def of(cls, problem: Problem) -> "Family":
        """The family whose one member is `problem`."""
        single = cls(functools.partial(copy.copy, problem), problem.name)
        single.__doc__, single.place = problem.__doc__, problem.place
        return single

    def __call__(self, dim: int = 10, instance: int = 1, **options: Any) -> Problem:
        """One problem, named by the label. A family with a size of its own ignores `dim`."""
        configured = self.configure(options)
        arguments = dict(configured.settings)
        if self.scalable:
            arguments["dim"] = whole("The dimension", dim, 1, MAX_DIM)
        if self.instanced:
            arguments["instance"] = whole("The instance", instance, 0, 10**9)
        problem = self.function(**arguments)
        if not isinstance(problem, Problem):
            raise InputError(f"The family {self.name} must return an optibench.Problem, not {problem!r:.60}.")
        problem.name = configured.label
        return problem


def family(function: Callable[..., Problem] | None = None, *, name: str | None = None) -> Any:
    """Make a family of `function(dim, instance, parameter: type = default, ...) -> Problem`.

    Leave out `dim` if the problem has a size of its own, and `instance` if it has only one.
    """
    return functools.partial(Family, name=name) if function is None else Family(function, name)
