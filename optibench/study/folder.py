"""A result folder: one command at a time, and nothing of the user's is overwritten."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

import filelock

from optibench.core.errors import InputError
from optibench.reports.folder import remove_stale, write_files

STORE = "runs.sqlite"
_BEGINNINGS = {
    "runs.csv": b"algorithm,problem,dim,instance,run,seed,budget,",
    "summary.csv": b"problem,dim,instance,algorithm,best,worst,",
    "tests.csv": b"problem,dim,instance,algorithm,rival,",
    "ranks.csv": b"algorithm,mean_rank",
    "pairs.csv": b"algorithm,rival,r_plus,",
}


@contextlib.contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Hold the folder `out`. The system frees the lock when a process ends, however it does."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(out / ".optibench.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another optibench command is writing to {out}. Wait for it, or use another --out.") from None
    except OSError as error:
        raise InputError(f"The folder {out} cannot be written: {error.strerror}. Use another --out.") from None
    with lock:
        for name, beginning in _BEGINNINGS.items():
            if (out / name).exists() and not _begins(out / name, beginning):
                raise InputError(f"{out / name} is not as optibench wrote it. Move it, or use another --out.")
        if (out / "report.html").exists() and not (out / ".optibench-report.json").exists():
            raise InputError(f"{out / 'report.html'} is not as optibench wrote it. Move it, or use another --out.")
        yield


def _begins(path: Path, beginning: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(beginning)) == beginning


def refuse_overlap(table: Path, out: Path) -> None:
    """The report of a `table` from elsewhere may replace neither that table nor a study's results."""
    if any((out / name).exists() and (out / name).samefile(table) for name in _BEGINNINGS):
        raise InputError(f"The results in {out} would overwrite {table}, which is the input. Use another --out.")
    if (out / STORE).exists():
        raise InputError(f"{out} holds a study, whose tables would be replaced. Use another --out.")


def write_study_file(out: Path, text: str) -> None:
    """Write study.toml. If the user has one there, or has edited ours, write study-2.toml instead."""
    remove_stale(out, "study")
    names = itertools.chain(["study.toml"], (f"study-{number}.toml" for number in itertools.count(2)))
    write_files(out, "study", [(next(name for name in names if not (out / name).exists()), text)])
