"""CSV files that read back exactly and that a spreadsheet opens as plain data."""

import os
import re
import uuid
from pathlib import Path

import numpy as np
import pandas as pd

# Apostrophes that are already there get one more, so that reading can always take one off.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_ROWS_AT_ONCE = 50_000


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str], index: bool = False) -> None:
    """Write `frame` as UTF-8. `path` holds its old content or all of the new one, never a part.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which the readers remove.
    """
    path = Path(path)
    names = [*(frame.index.names if index else []), *frame.columns]
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            file.write(",".join("" if name is None else _cell(name) for name in names) + "\n")
            for start in range(0, len(frame), _ROWS_AT_ONCE):
                rows = frame.iloc[start : start + _ROWS_AT_ONCE]
                labels = [rows.index.get_level_values(level) for level in range(rows.index.nlevels) if index]
                columns = [*labels, *(column for _, column in rows.items())]
                file.write("\n".join(map(",".join, zip(*map(_cells, columns), strict=True))) + "\n")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _cells(column: pd.Series | pd.Index) -> list[str]:
    if column.dtype == np.float64:
        return [repr(value) if value == value else "" for value in column.tolist()]
    if column.dtype == object:  # may mix 1, 1.0 and True, which factorize takes for one value
        return ["" if gone else _cell(value) for value, gone in zip(column, column.isna(), strict=True)]
    codes, distinct = pd.factorize(column)
    return np.array([*map(_cell, distinct.tolist()), ""], dtype=object)[codes].tolist()


def _cell(value: object) -> str:
    text = str(value)
    if isinstance(value, str) and FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
