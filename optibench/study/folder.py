"""A result folder: one command at a time, and nothing of the user's is overwritten."""

import contextlib
import itertools
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import filelock

from optibench.core.errors import InputError
from optibench.reports.comparison import Comparison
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
    remove_stale(out, "study")
    write_files(out, "study", [(_free(out, Path("study.toml")), text)])


def write_report(comparison: Comparison, out: Path) -> Path:
    """The report's names are known only once it is made, so it is made elsewhere first. Returns the page's path."""
    with tempfile.TemporaryDirectory() as draft:
        page = comparison.write_report(draft)
        remove_stale(out, "report")
        files = {path: _free(out, path.relative_to(draft)) for path in Path(draft).rglob("[!.]*") if path.is_file()}
        write_files(out, "report", ((name, path.read_bytes()) for path, name in files.items()), comparison.fingerprint)
    return out / files[page]


def _free(out: Path, name: Path) -> str:
    """Once our earlier files are gone, what remains is the user's, or edited by them. Ours then gets a number."""
    names = itertools.chain([name], (name.with_stem(f"{name.stem}.{number}") for number in itertools.count(2)))
    free = next(each for each in names if not (out / each).exists())
    if free != name:
        logging.getLogger("optibench").warning("%s is yours or edited, so it stays. Ours is %s.", out / name, free.name)
    return free.as_posix()
