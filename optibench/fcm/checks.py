"""Checks of an estimator's settings. They load neither numba nor pandas."""

from typing import Any

from optibench.core.limits import whole
from optibench.core.parameters import Configurable


def check_settings(model: Any, *unchecked: str) -> None:
    """Hold an estimator's settings to their annotations."""
    settings = Configurable(type(model).__init__, type(model).__name__, ("self", "method", "seed", *unchecked))
    given = {name: getattr(model, name) for name in settings.parameters}
    vars(model).update(settings.configure(given).settings, seed=whole("The seed", model.seed, 0))
