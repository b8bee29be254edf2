"""What a study is asked to do, from options, keywords or a TOML file, and back to a command or a file."""

import contextlib
import numbers
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from optibench.core.errors import InputError, unknown
from optibench.core.limits import MAX_BUDGET, MAX_DIM, whole

VERSION = 1  # of the TOML format
MAX_RUNS = 2_000_000
MAX_CASES = 20_000  # problems, each dimension and instance counted
MAX_CELLS = 250_000  # those times the algorithms
MAX_DIMS_IN_ALL = 20_000_000  # every problem is held in memory
MAX_JOBS = 1024

#: Checked values by the name of their long option. What is left to its default is absent.
Settings = dict[str, Any]


class Budget(NamedTuple):
    evaluations: int
    per_dimension: bool = False

    def at(self, dim: int) -> int:
        total = self.evaluations * (dim if self.per_dimension else 1)
        return whole(f"The budget at {dim}-D", total, 1, MAX_BUDGET)

    @property
    def typed(self) -> int | str:
        return f"{self.evaluations}d" if self.per_dimension else self.evaluations


def _whole(name: str, given: Any, least: int, most: int | None) -> int:
    if isinstance(given, str):
        for read in (int, float):
            with contextlib.suppress(ValueError):
                return whole(name, read(given), least, most)
    return whole(name, given, least, most)


def _budget(given: Any) -> Budget:
    scaled = re.fullmatch(r"(.+?)\s*\*?\s*[dD]\s*", given) if isinstance(given, str) else None
    try:
        return Budget(_whole("The budget", scaled[1] if scaled else given, 1, MAX_BUDGET), bool(scaled))
    except InputError as error:
        raise InputError(f"{error} Write it as 50000, or as 10000d for 10,000 per dimension.") from None


def _listed(kind: str, given: Any) -> list[Any]:
    if isinstance(given, str):
        items = [part.strip() for part in given.split(",") if part.strip()]
    else:
        items = list(given) if isinstance(given, Iterable) else [given]
    if not items:
        raise InputError(f"The list of {kind} is empty. Give at least one, or leave it out for the default.")
    return items


def _numbers(kind: str, given: Any, least: int, most: int) -> list[int]:
    found: list[int] = []
    for item in _listed(f"{kind}s", given):
        ends = re.fullmatch(r"(\d+)\s*-\s*(\d+)", item) if isinstance(item, str) else None
        first, last = (_whole(f"Each {kind}", end, least, most) for end in (ends.groups() if ends else (item, item)))
        if last < first:
            raise InputError(f"The range {item} of {kind}s is empty. Put the smaller number first.")
        if len(found) + last - first >= MAX_CASES:
            raise InputError(f"More than {MAX_CASES:,} {kind}s are past the limit of a study.")
        found += range(first, last + 1)
    return list(dict.fromkeys(found))


def _alpha(given: Any) -> float:
    if not (isinstance(given, numbers.Real) and 0 < float(given) < 1):
        raise InputError(f"alpha is {given!r}, but a significance level is a number strictly between 0 and 1.")
    return float(given)


def _of_type(name: str, kind: Any, words: str) -> Callable[[Any], Any]:
    def check(given: Any) -> Any:
        if not isinstance(given, kind):
            raise InputError(f"{name} must be {words}, not {given!r:.80}.")
        return given

    return check


def _path(name: str, given: Any) -> Path:
    return Path(_of_type(name, str | os.PathLike, "a path")(given)).expanduser()


_READERS: dict[str, Callable[[Any], Any]] = {
    "algorithms": lambda given: _listed("algorithms", given.items() if isinstance(given, Mapping) else given),
    "problems": lambda given: _listed("problems", given.items() if isinstance(given, Mapping) else given),
    "dims": lambda given: _numbers("dimension", given, 1, MAX_DIM),
    "instances": lambda given: _numbers("instance", given, 0, 10**9),
    "runs": lambda given: _whole("The number of runs", given, 1, MAX_RUNS),
    "budget": _budget,
    "plugin": lambda given: [_path("plugin", file) for file in (given if isinstance(given, list | tuple) else [given])],
    "reference": _of_type("reference", str, "an algorithm's label"),
    "alpha": _alpha,
    "protocol": lambda given: _of_type("protocol", str, "a name")(given).lower(),
    "seed": lambda given: _whole("The seed", given, 0, None),
    "jobs": lambda given: _whole("The number of jobs", given, 1, MAX_JOBS),
    "scheduler": _of_type("scheduler", str, "an address"),
    "no-report": _of_type("no-report", bool, "true or false"),
    "ioh": _of_type("ioh", bool, "true or false"),
    "out": lambda given: _path("out", given),
}


def checked(given: Mapping[str, Any]) -> Settings:
    """`given` without its Nones, and with every value in its one form."""
    for key in given.keys() - _READERS.keys():
        raise unknown("key", key, _READERS)
    return {key: _READERS[key](value) for key, value in given.items() if value is not None}


def read_toml(file: Path) -> Settings:
    """A study file. Its relative paths start at its own folder."""
    if file.suffix.lower() == ".py":
        raise InputError(f"{file} is no study file in TOML. To load it as a plugin, write --plugin {file}.")
    if not file.exists() and file.suffix.lower() != ".toml":
        raise InputError(f"There is no study file {file}. If it is part of a list, write commas and no spaces: de,pso.")
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        if (version := table.pop("version", VERSION)) != VERSION:
            raise InputError(f"Its format has version {version!r}, and this optibench reads {VERSION}. Upgrade it.")
        table.pop("environment", None)
        settings = checked({key.replace("_", "-"): value for key, value in table.items()})
    except (ValueError, OSError) as error:
        raise InputError(f"The study file {file} cannot be used. {error}") from None
    if "plugin" in settings:
        settings["plugin"] = [file.parent / plugin for plugin in settings["plugin"]]
    if "out" in settings:
        settings["out"] = file.parent / settings["out"]
    return settings


def as_toml(options: Mapping[str, Any], environment: Mapping[str, str], folder: Path, objects: list[str]) -> str:
    """The study file in `folder` that repeats a study. `objects` names what was passed to it from Python."""
    folder = folder.resolve()
    plugins = [
        Path(os.path.relpath(file, folder) if Path(file).anchor == folder.anchor else file).as_posix()
        for file in options.get("plugin", [])
    ]
    heading = "# Repeats this study: optibench compare THIS_FILE --out DIR\n"
    if objects:
        heading += f"# These were passed from Python, so add a --plugin that defines them: {objects!r}\n"
    return heading + tomli_w.dumps(
        {"version": VERSION, **options, **({"plugin": plugins} if plugins else {}), "environment": environment}
    )


def as_command(options: Mapping[str, Any]) -> str:
    words = ["optibench", "compare"]
    for key, value in options.items():
        joined = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        for text in value if key == "plugin" else [joined]:
            words += [f"--{key}", text]
    return shlex.join(words)
