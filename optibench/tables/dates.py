"""Periods as people spell them."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from optibench.core.errors import InputError
from optibench.tables.periods import as_periods, is_regular

#: Each month in English, German, French and Spanish, with the short forms that spreadsheets write.
_MONTH_NAMES = (
    "jan january januar jän jänner janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär mrz märz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
MONTH = rf"(?<![a-z])({'|'.join(_MONTHS)})(?![a-z])\.?"
_TIME = r"(?:[ t,]+(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?) ?(?P<zone>z|utc|[+-]\d\d:?\d\d)?)?"
_YEAR, _SHORT = r"(?P<y>\d{4})", r"(?P<y>\d{4}|\d\d)"
_DAY, _NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", f"(?P<name>{MONTH})"
# The first spelling that fits every label is taken. Groups: year, quarter, month, week, day; a and b are
# day and month in an unknown order.
_SPELLINGS = [
    re.compile(spelling, re.IGNORECASE | re.ASCII)
    for spelling in (
        rf"(?:fy ?|x|yr?)?{_YEAR}(?:年度?|년| ?\[yr\d+\]| ?\*+| ?\(?[pe]\)?)?",
        rf"{_YEAR}[-/–](?P<next>\d\d|\d{{4}})",
        rf"{_YEAR}[-/ :]?q(?P<q>[1-4])",
        rf"q(?P<q>[1-4])[-/ ']*{_SHORT}",
        rf"(?P<q>[1-4])q[-/ ']*{_SHORT}",
        rf"{_YEAR}[- ]?w(?P<w>\d\d?)",
        rf"{_YEAR}(?:[-/. 年]|[- ]?m)(?P<m>\d\d?)月?",
        rf"(?P<m>\d\d?)[-/.]{_YEAR}",
        rf"{_NAME}[-/ ,']*{_SHORT}",
        rf"{_SHORT}[-/ ]*{_NAME}",
        rf"{_YEAR}[-/. 年](?P<m>\d\d?)[-/. 月](?P<d>\d\d?)日?{_TIME}",
        rf"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)[-/.] ?{_SHORT}{_TIME}",
        rf"(?:[a-z]+,? )?{_DAY}[-/. ]*{_NAME}[-/ ,]*{_SHORT}{_TIME}",
        rf"(?:[a-z]+,? )?{_NAME}[-/ ]*{_DAY}[-/ ,]+{_SHORT}{_TIME}",
        rf"{_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
        rf"{_YEAR}-(?P<m>\d\d)-(?P<d>\d\d)/(?P<end>\d{{4}}-\d\d-\d\d)",
    )
]
_ANY = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", each.pattern) for each in _SPELLINGS), re.I | re.ASCII)
_COUNTED = re.compile(r"[a-z]+[ _=#]*(\d{1,9})", re.IGNORECASE | re.ASCII)


class NoPeriod(Exception):
    """The label at `row` is not a period, or is spelled unlike the others."""

    def __init__(self, row: int) -> None:
        self.row = row


def is_date(cell: str) -> bool:
    """Whether `cell` spells a period in a way that a plain number does not."""
    return bool(_ANY.fullmatch(cell)) and not re.fullmatch(r"[\d]*\.?\d*", cell)


def is_year(values: np.ndarray) -> bool:
    return bool(((values >= 1000) & (values < 3000) & (values % 1 == 0)).all())


def month_numbers(labels: pd.Series) -> pd.Series:
    return labels.str.lower().str.rstrip(".").map(_MONTHS)


def from_numbers(values: np.ndarray, name: str = "") -> pd.Index:
    """Years, 202401, 20240131, a spreadsheet's serial days, 2024.25, or else plain steps."""
    if not (abs(values) < 2**53).all():
        raise NoPeriod(int(np.argmin(abs(values) < 2**53)))
    whole = values.astype(np.int64)
    if re.match(r"(step|iter|epoch|tick|index)", name, re.IGNORECASE):
        return pd.Index(whole if (whole == values).all() else values)
    dated = re.search(r"date|datum|day|month|week|period", name, re.IGNORECASE)
    if dated and ((values > 10_000) & (values < 80_000)).all():
        return as_periods(pd.to_datetime(values, unit="D", origin="1899-12-30").round("s"))
    if (whole != values).any():
        return _from_fractions(values) if is_year(whole) else pd.Index(values)
    named = re.search(r"year|jahr|ann[eé]e|a[ñn]o|年", name, re.IGNORECASE)
    if is_year(whole) or (named and whole.min() > 1 and whole.max() < 10_000):
        return pd.PeriodIndex.from_ordinals(whole - 1970, freq="Y")
    with suppress(NoPeriod):
        if is_year(whole // 100):
            return _months(whole // 100, whole % 100)
        if is_year(whole // 10_000):
            return as_periods(_days(whole // 10_000, whole // 100 % 100, whole % 100))
    return pd.Index(whole)


def _from_fractions(values: np.ndarray) -> pd.Index:
    """2024.25 as R writes it, or 2024.04."""
    twelfths, hundredths = (values - 1970) * 12, values % 1 * 100
    if (abs(twelfths - twelfths.round()) < 0.06).all():
        return as_periods(pd.DatetimeIndex(twelfths.round().astype(np.int64).astype("datetime64[M]")))
    if (abs(hundredths - hundredths.round()) < 1e-6).all() and 0.5 < hundredths.min() < hundredths.max() < 12.5:
        return _months(values.astype(np.int64), hundredths.round().astype(np.int64))
    return pd.Index(values)


def from_text(labels: np.ndarray, order: str | None = None) -> pd.Index:
    """The periods that `labels` spell. Labels like t1, t2 are plain steps."""
    codes, distinct = pd.factorize(labels)
    failures = [0]
    for spelling in _SPELLINGS:
        if not spelling.fullmatch(distinct[0]):
            continue
        try:
            return _periods(_groups(spelling, distinct), distinct, order)[codes]
        except NoPeriod as failure:
            failures.append(failure.row)
    if len(failures) == 1 and _COUNTED.fullmatch(distinct[0]):
        prefix = re.escape(distinct[0].rstrip("0123456789"))
        counts = pd.Series(distinct).str.extract(f"(?i)^{prefix}([0-9]{{1,9}})$")[0]
        if counts.notna().all():
            return pd.Index(counts.to_numpy(dtype=np.int64)[codes])
        failures.append(int(np.argmax(counts.isna())))
    raise NoPeriod(int(np.argmax(codes == max(failures))))


def _groups(spelling: re.Pattern[str], labels: np.ndarray) -> dict[str, np.ndarray]:
    found = re.findall(f"^(?:{spelling.pattern})()$", "\n".join(labels), spelling.flags | re.MULTILINE)
    if len(found) != len(labels):
        raise NoPeriod(next((row for row, each in enumerate(labels) if not spelling.fullmatch(each)), 0))
    groups = np.array(found, dtype=object)
    return {name: groups[:, number - 1] for name, number in spelling.groupindex.items()}


def _periods(parts: dict[str, np.ndarray], labels: np.ndarray, order: str | None) -> pd.Index:
    number = {key: parts[key].astype(np.int64) for key in ("y", "next", *"qwmdab") if key in parts}
    if "name" in parts:
        number["m"] = month_numbers(pd.Series(parts["name"])).to_numpy(dtype=np.int64)
    year = _full_year(number["y"]) if len(parts["y"][0]) == 2 else number["y"]
    if "a" in parts:
        return _either_order(parts, number, year, labels, order)
    if "end" in parts:
        ends = pd.to_datetime(parts["end"], format="ISO8601", errors="coerce")
        _check(ends - _days(year, number["m"], number["d"]) == pd.Timedelta(days=6))
        return ends.to_period(f"W-{ends[0].day_name()[:3].upper()}")
    if "d" in parts:
        return _timed(_days(year, number["m"], number["d"]), parts)
    if "w" in parts:
        mondays = pd.to_datetime(parts["y"] + "-" + parts["w"] + "-1", format="%G-%V-%u", errors="coerce")
        _check(mondays.notna())
        return mondays.to_period("W")
    if "q" in parts:
        return pd.PeriodIndex.from_ordinals((year - 1970) * 4 + number["q"] - 1, freq="Q")
    if "m" in number:
        return _months(year, number["m"])
    if "next" in parts:  # 2005/06 is a fiscal year if every label says so, and else a month
        _check((number["next"] - year) % 100 == 1)
    return pd.PeriodIndex.from_ordinals(year - 1970, freq="Y")


def _full_year(years: np.ndarray) -> np.ndarray:
    """Two-digit years, as one run that ends between 1945 and 2044 where it can."""
    seen = np.unique(years)
    gaps = np.diff(seen, prepend=seen[-1] - 100)
    first = seen[np.argmax(gaps)]
    run = first + (years - first) % 100
    return run + (1900 if run.max() >= 45 else 2000)


def _either_order(
    parts: dict[str, np.ndarray],
    number: dict[str, np.ndarray],
    year: np.ndarray,
    labels: np.ndarray,
    order: str | None,
) -> pd.Index:
    """01/02/2024: the reading that gives real dates, and of two such the one that is evenly spaced."""
    a, b = number["a"], number["b"]
    fields = {"dmy": (year, b, a), "mdy": (year, a, b), "ymd": (_full_year(a), b, number["y"])}
    orders = [order] if order else ["dmy"] if parts["mark"][0] == "." else ["dmy", "mdy"]
    readings, failures = [], []
    for each in orders:
        try:
            readings.append(_timed(_days(*fields[each]), parts))
        except NoPeriod as failure:
            failures.append(failure.row)
    if not readings:
        raise NoPeriod(max(failures))
    readings = [reading for reading in readings if is_regular(reading)] or readings
    if not readings[0].equals(readings[-1]):
        raise InputError(
            f"The date {labels[np.argmax(a != b)]!r} can have the day or the month first. "
            "Give --date-order dmy or --date-order mdy."
        )
    return readings[0]


def _check(good: np.ndarray) -> None:
    if not good.all():
        raise NoPeriod(int(np.argmin(good)))


def _months(year: np.ndarray, month: np.ndarray) -> pd.PeriodIndex:
    _check((month >= 1) & (month <= 12))
    return pd.PeriodIndex.from_ordinals((year - 1970) * 12 + month - 1, freq="M")


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> pd.DatetimeIndex:
    months = _months(year, month).asi8.astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    _check(days.astype("datetime64[M]") == months)
    return pd.DatetimeIndex(days.astype("datetime64[s]"))


def _timed(days: pd.DatetimeIndex, parts: dict[str, np.ndarray]) -> pd.Index:
    """`days` with their times of day. Where the offset from UTC changes, times are in UTC."""
    if not parts["time"].any():
        return as_periods(days)
    codes, clock = pd.factorize(parts["time"])
    times = pd.to_datetime("2000-01-01 " + clock, format="mixed", errors="coerce")[codes]
    _check(times.notna())
    stamps = days + (times - times.normalize()).as_unit("ms")
    codes, zones = pd.factorize(parts["zone"])
    if len(zones) > 1 and len(clock) > 1:
        offsets = [pd.Timestamp(f"2000-01-01 00:00{zone.upper() or 'Z'}").utcoffset() for zone in zones]
        stamps -= pd.to_timedelta(offsets)[codes]
    return as_periods(stamps)
