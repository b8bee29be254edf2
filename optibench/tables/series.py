"""One evenly spaced series, oldest first, from a file or from Python."""

import datetime
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from optibench.core.errors import InputError, unknown
from optibench.tables import dates
from optibench.tables.options import ReadOptions
from optibench.tables.periods import as_periods, chronological, refuse_repeats, working_days
from optibench.tables.table import FilePath, Table, frame_table, label, open_table
from optibench.tables.timeline import find_periods, months_down, periods_down


def read_series(path: FilePath, column: str | None = None, options: ReadOptions | None = None) -> pd.Series:
    """The series in `column`, or the only one in the file. Without periods, steps count from 1."""
    with open_table(path, options) as table:
        table, aliases = periods_down(_stand_up(table if column else months_down(table)))
        chosen = None if column is None else _named(table, column, aliases)
        index, timing = find_periods(table, spare=chosen)
        if chosen is None:
            if index is not None:
                refuse_repeats(index, table.place)
            chosen = _only_measure(table, timing)
        if index is None and len(table.names) == 1:
            _refuse_skipped_lines(table)
        name = table.names[chosen] or "value"
        return _regular(table.numbers(chosen), index, name, table.place)


def _stand_up(table: Table) -> Table:
    """A single row of values, perhaps after a name, as a column."""
    if len(table.cells) > 1 or any(table.names) or len(table.names) < 3:
        return table
    first = 0 if table.is_numeric(0) else 1
    return replace(
        table,
        names=[table.text(0)[0] if first else ""],
        cells=table.cells[:, first:].T,
        lines=table.columns[first:],
        columns=table.lines,
        turned=True,
    )


def _refuse_skipped_lines(table: Table) -> None:
    """In a lone column an empty line may be a missing value, and passing it would shift all that follow."""
    gaps = np.diff(table.lines)
    if len(gaps) and gaps.max() > gaps.min():
        raise InputError(
            f"A value is missing after {table.place(int(np.argmax(gaps)))}. Fill the gap in, or delete it."
        )


def _named(table: Table, wanted: str, aliases: list[list[str]]) -> int:
    columns = range(len(table.names))
    names = [[table.name(column), *(aliases[column] if aliases else [])] for column in columns]
    wanted = label(str(wanted).strip())
    for fold in (str, str.casefold):
        if found := [column for column in columns if fold(wanted) in map(fold, names[column])]:
            if len(found) > 1:
                places = ", ".join(str(table.columns[column]) for column in found[:10])
                kind = "lines" if table.turned else "columns"
                raise InputError(f"--column {wanted!r} fits {kind} {places}. Give a name that only one has.")
            return found[0]
    if wanted.isdecimal() and not table.turned and int(wanted) in table.columns:
        return table.columns.tolist().index(int(wanted))
    raise unknown("--column", wanted, map(table.name, columns[table.turned :]))


def _only_measure(table: Table, timing: list[int]) -> int:
    others = [column for column in range(len(table.names)) if column not in timing]
    measures = [column for column in others if table.is_measure(column)]
    if not measures and len(timing) == 1 and table.is_numeric(timing[0]) and not others:
        raise InputError(f"The only column, {table.name(timing[0])}, holds periods. Give --column to use it.")
    if not measures:
        raise InputError(f"No column holds numbers. Found: {', '.join(map(table.name, others[:20])) or 'none'}.")
    if len(measures) > 1:
        names = ", ".join(map(table.name, measures[:20])) + (", ..." if len(measures) > 20 else "")
        raise InputError(f"There are {len(measures)} series: {names}. Choose one with --column.")
    return measures[0]


def regular_series(series: Any) -> pd.Series:
    """A Series, DataFrame, list or array as `read_series` would return it: floats, oldest first, without gaps."""
    if isinstance(series, pd.DataFrame):
        series = _only_column(series)
    try:
        if isinstance(series, pd.Series):
            values = series.to_numpy(dtype=float, na_value=np.nan)
        else:
            values = np.asarray(series, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"A series must be a sequence of numbers: {error}.") from None
    if values.ndim == 0 or values.size != len(values):
        raise InputError(f"A series has one value a period, but this has the shape {values.shape}.")
    labelled = isinstance(series, pd.Series) and len(series) > 0
    index = _index(series.index) if labelled else None
    return _regular(values.ravel(), index, series.name if labelled else None, lambda row: f"position {row}")


def _only_column(frame: pd.DataFrame) -> pd.Series:
    """The values of a DataFrame that has one column of them, perhaps beside its periods."""
    index, timing = find_periods(frame_table(frame)) if frame.shape[1] > 1 and len(frame) else (None, [])
    others = [column for column in range(frame.shape[1]) if column not in timing]
    if len(others) != 1:
        names = ", ".join(map(str, frame.columns[others[:20]])) or "none"
        raise InputError(f"A series is one column of values, but the DataFrame has {names}. Pass one column.")
    return frame.iloc[:, others[0]].set_axis(frame.index if index is None else index)


def _index(index: pd.Index) -> pd.Index | None:
    if isinstance(index, pd.MultiIndex):
        raise InputError("The series has a MultiIndex. Index it by one level of periods.")
    if index.hasnans:
        raise InputError(f"The series has no period at position {np.argmax(index.isna())}.")
    if isinstance(index, pd.PeriodIndex):
        return index
    if isinstance(index[0], datetime.date):
        return as_periods(pd.DatetimeIndex(index)).rename(index.name)
    try:
        if isinstance(index, pd.RangeIndex) and not dates.is_year(np.array([index[0], index[-1]])):
            return index
        with suppress(TypeError, ValueError):
            return dates.from_numbers(index.to_numpy(dtype=float), str(index.name or "")).rename(index.name)
        return dates.from_text(index.astype(str).to_numpy(dtype=object)).rename(index.name)
    except dates.NoPeriod as failure:
        if failure.row == 0:  # plain labels
            return None
        raise InputError(f"The label {index[failure.row]!r} is not a period like the others.") from None


def _regular(values: np.ndarray, index: pd.Index | None, name: Any, place: Callable[[int], str]) -> pd.Series:
    what = "The series" if name is None else str(name)
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        raise InputError(f"{what} has no values.")
    if index is None:
        index = pd.RangeIndex(1 - known[0], 1 - known[0] + len(values))
    rows = np.flatnonzero((index >= index[known].min()) & (index <= index[known].max()))
    if working_days(index[known]) is not None:  # an empty weekend or holiday is as good as an absent one
        refuse_repeats(index[rows], lambda row: place(rows[row]))
        rows = known
    rows = rows[chronological(index[rows], lambda row: place(rows[row]))]
    if not np.isfinite(values[rows]).all():
        row = rows[np.argmin(np.isfinite(values[rows]))]
        fault = "no value" if np.isnan(values[row]) else "an infinite value"
        raise InputError(
            f"{what} has {fault} for the period {index[row]} ({place(row)}). Give one, or cut the series there."
        )
    return pd.Series(values[rows], index=index[rows], name=name)
