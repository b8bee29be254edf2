"""The spacing of periods: what it is, whether it is kept, and how it goes on.

Periods are a `PeriodIndex`, or numbers for plain steps. The step may be several periods, as in a census.
Working days are daily periods without weekends, because pandas has deprecated its business-day periods.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from optibench.core.errors import InputError

_THURSDAY = np.datetime64("1970-01-01")
# Working days that may be holidays: in a row (China's and Japan's longest breaks), and as a share of the rest.
_CLOSURE, _HOLIDAY_SHARE = 6, 0.1
_WAY_OUT = "Without a column of periods, rows are taken as evenly spaced."


def as_periods(stamps: pd.DatetimeIndex) -> pd.PeriodIndex:
    """Dates as the years, quarters, months, weeks, days, hours or shorter periods that they stand for."""
    local = stamps.tz_localize(None)
    seen = local.unique().sort_values()
    if len(seen) < 2:
        return local.to_period("D")
    gaps = np.diff(seen.to_numpy()) / np.timedelta64(1, "D")
    if gaps.min() < 0.9:
        exact = stamps if stamps.tz is None else stamps.tz_convert(None)  # in UTC no hour repeats
        units = (unit for unit in ("h", "min", "s", "ms") if (exact == exact.floor(unit)).all())
        return exact.to_period(next(units, "us"))
    weekly = (seen.day_of_week == seen.day_of_week[0]).all() and np.median(gaps) <= 28
    if gaps.min() >= 25 and not weekly and not seen.to_period("M").has_duplicates:
        months = np.gcd.reduce(np.diff(seen.to_period("M").asi8))
        return local.to_period("Y" if months % 12 == 0 else "Q" if months % 3 == 0 else "M")
    if weekly:  # a Monday starts its week, and any other day ends it
        return local.to_period("W" if seen[0].day_of_week == 0 else f"W-{seen[0].day_name()[:3].upper()}")
    return local.to_period("D")


def ticks(index: pd.Index) -> tuple[np.ndarray, Callable[[np.ndarray], pd.Index]]:
    """The periods as whole numbers on their own calendar, and the way back."""
    if not isinstance(index, pd.PeriodIndex):
        values = index.to_numpy()
        if values.dtype.kind in "iu":
            return values.astype(np.int64), pd.Index
        gaps = np.diff(np.unique(values))
        unit = float(np.median(gaps)) if len(gaps) else 1.0
        counts = (values - values.min()) / unit
        if len(gaps) and (abs(counts - counts.round()) < 0.02 * np.maximum(counts, 1)).all():
            unit = float(np.ptp(values) / counts.round().max())  # the printed steps were rounded
        unit /= 10
        return (
            ((values - values.min()) / unit).round().astype(np.int64),
            lambda ticks: pd.Index([float(f"{values.min() + tick * unit:.12g}") for tick in ticks]),
        )
    if (working := working_days(index)) is not None:
        return working, _from_working_days
    return index.asi8, lambda ticks: pd.PeriodIndex.from_ordinals(ticks, freq=index.freq)


def working_days(index: pd.Index) -> np.ndarray | None:
    """The periods' numbers among Mondays to Fridays, if they are daily and skip every weekend."""
    if not isinstance(index, pd.PeriodIndex) or index.freqstr != "D" or (index.day_of_week >= 5).any():
        return None
    working = np.busday_count(_THURSDAY, index.asi8.astype("datetime64[D]"))
    spans_a_weekend = np.ptp((index.asi8 + 3) // 7) > 0  # day 0 is a Thursday
    return working if spans_a_weekend and _step(np.diff(np.unique(working))) == 1 else None


def _from_working_days(working: np.ndarray) -> pd.PeriodIndex:
    return pd.PeriodIndex.from_ordinals(np.busday_offset(_THURSDAY, working).astype(np.int64), freq="D")


def holidays(index: pd.Index) -> list[str]:
    """The working days that a series of working days skips."""
    if (working := working_days(index)) is None:
        return []
    return list(map(str, _from_working_days(np.setdiff1d(np.arange(working.min(), working.max()), working))))


def _step(gaps: np.ndarray) -> int:
    """The commonest gap."""
    sizes, counts = np.unique(gaps, return_counts=True)
    return int(sizes[np.argmax(counts)]) if len(gaps) else 1


def is_regular(index: pd.Index) -> bool:
    return len(np.unique(np.diff(np.unique(ticks(index)[0])))) <= 1


def refuse_repeats(index: pd.Index, place: Callable[[int], str]) -> None:
    if index.has_duplicates:
        again = int(np.argmax(index.duplicated()))
        first = int(np.argmax(index == index[again]))
        raise InputError(f"The period {index[again]} is repeated ({place(first)} and {place(again)}). Keep one.")


def chronological(index: pd.Index, place: Callable[[int], str]) -> np.ndarray:
    """The order that puts the oldest first, if no period is repeated and none but holidays missing.

    `place` names a row.
    """
    refuse_repeats(index, place)
    counts, periods = ticks(index)
    order = np.argsort(counts, kind="stable")
    gaps = np.diff(counts[order])
    step = _step(gaps[gaps > 0])
    faulty, why = gaps != step, ""
    if working_days(index) is not None:
        if (gaps > _CLOSURE + 1).any():
            faulty, why = gaps > _CLOSURE + 1, f" Holidays last at most {_CLOSURE} working days."
        elif (skipped := (gaps - 1).sum()) > _CLOSURE + _HOLIDAY_SHARE * len(index):
            why = f" In all {skipped:,} working days are, too many for holidays."
        else:
            return order
    if faulty.any():
        at = int(np.argmax(faulty))
        before, after = order[at], order[at + 1]
        between = f"{index[before]} ({place(before)}) and {index[after]} ({place(after)})"
        if gaps[at] % step or not gaps[at]:
            raise InputError(f"The periods are unevenly spaced: the step changes between {between}. {_WAY_OUT}")
        missing = periods(counts[[before]] + step)[0]
        raise InputError(f"The period {missing} is missing between {between}.{why} Add its value. {_WAY_OUT}")
    return order


def next_periods(index: pd.Index, horizon: int) -> pd.Index:
    """The `horizon` periods after the last of a regular `index`."""
    if isinstance(index, pd.DatetimeIndex):
        index = as_periods(index).rename(index.name)
    counts, periods = ticks(index)
    step = _step(np.diff(np.unique(counts)))
    return periods(counts.max() + step * np.arange(1, horizon + 1)).rename(index.name)
