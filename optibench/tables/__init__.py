"""The one reader of users' files, and the writer of ours.

Names load on first use, so that `ReadOptions` can be imported without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from optibench.tables.options import ReadOptions

if TYPE_CHECKING:
    from optibench.tables.writing import write_csv

_MODULES = {
    "write_csv": "writing",
}
__all__ = ["ReadOptions", "write_csv"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
