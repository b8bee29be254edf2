"""Checks of an estimator's settings and of a command's files. They load neither numba nor pandas."""

from pathlib import Path
from typing import Any

from optibench.core.errors import InputError
from optibench.core.limits import whole
from optibench.core.parameters import Configurable


def check_settings(model: Any, *unchecked: str) -> None:
    """Hold an estimator's settings to their annotations."""
    settings = Configurable(type(model).__init__, type(model).__name__, ("self", "method", "seed", *unchecked))
    given = {name: getattr(model, name) for name in settings.parameters}
    vars(model).update(settings.configure(given).settings, seed=whole("The seed", model.seed, 0))


def spare_inputs(out: Path, names: tuple[str, ...], *inputs: Path | None) -> None:
    for path in inputs:
        if path and path.exists() and any((out / name).exists() and path.samefile(out / name) for name in names):
            raise InputError(f"The results in {out} would replace {path}, which is an input. Use another --out.")
