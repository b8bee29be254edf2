"""Which column of a table, or its header, holds the periods."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from optibench.tables import dates
from optibench.tables.table import Table

_YEAR = r"(fiscal |calendar )?years?|yr|fy|jahr|ann[eé]e|a[ñn]o|anno|год|年度?|年份"
_SURELY_TIME = rf"{_YEAR}|(time[ _]?)?step|(\w+[ _])?date|date[ _]?time|timestamp|datum|fecha|日付|日期"
_MAYBE_TIME = r"t|k|n|ds|time|(time[ _])?period|quarter|month|week|day|hour|iter(ation)?|epoch|tick|index"


def find_periods(table: Table, spare: int | None = None) -> tuple[pd.Index | None, list[int]]:
    """Each row's period, if the table gives one, and the columns that do so. `spare` holds values."""
    if combined := _from_parts(table):
        return combined
    sure = table.find(_SURELY_TIME)
    maybe = [column for column in table.find(_MAYBE_TIME) if _counts(table, column, any_step=True)]
    dated = [column for column in range(len(table.names)) if _is_dated(table, column)]
    unnamed = [0] if len(table.names) > 1 and _counts(table, 0, any_step=False) else []
    if sure or dated:  # then a column named n or x that happens to count is data
        maybe = [column for column in maybe if len(table.names[column]) > 1]
        unnamed = [column for column in unnamed if not table.names[column]]
    columns = [column for column in dict.fromkeys(sure + dated + maybe + unnamed) if column != spare]
    columns = [column for column in columns if not table.is_empty(column)]
    if not columns:
        return None, []
    index = _read(table, columns[0])
    for column in columns[1:]:  # a year column beside full dates
        if index.has_duplicates and column in dated:
            index = _read(table, column)
    return index, columns


def _read(table: Table, column: int) -> pd.Index:
    table.require(table.cells[:, column].astype(bool), column, "has no period.")
    name = table.names[column]
    try:
        if _is_dated(table, column) or not table.is_numeric(column) or table.parsed(column)[1].any():
            index = dates.from_text(table.text(column), table.options.date_order)
        else:
            index = _from_numbers(table, column)
    except dates.NoPeriod as failure:
        cause = "is not a period spelled like the others, such as 2024, 2024Q1, 2024-01 or 2024-01-31."
        raise table.fault(failure.row, column, cause) from None
    return index.rename(name or None)


def _from_numbers(table: Table, column: int) -> pd.Index:
    if all(
        re.fullmatch(r"\d\d?\.\d{4}", cell) and float(cell) % 1 >= 0.18 for cell in table.cells[:, column]
    ):
        with suppress(dates.NoPeriod):  # 01.2024
            return dates.from_text(table.text(column))
    return dates.from_numbers(table.numbers(column), table.names[column])


def _is_dated(table: Table, column: int) -> bool:
    sample = table.cells[:20, column]
    return 2 * sum(map(dates.is_date, sample)) > len(sample)


def _counts(table: Table, column: int, any_step: bool) -> bool:
    """Whether a column mostly moves in equal steps, as time does and a measurement does not."""
    cells = table.cells[:200, column]
    if not table.is_numeric(column):
        return any_step and all(re.fullmatch(r"[A-Za-z]+[ _=#]*\d+", cell) for cell in cells)
    values = table.parsed(column)[0][:200]
    values = values[np.isfinite(values)]
    gaps = abs(np.diff(values))
    gaps = gaps[gaps > 0]
    if not len(gaps):
        return False
    whole = bool((values % 1 == 0).all())
    even = np.isclose(gaps, np.median(gaps), rtol=0.15 if whole else 0.02).mean() > 0.6
    if any_step and not whole and column > 1 and len(table.names[column]) == 1:  # a node named K or T
        return False
    if any_step:
        return bool(even or (whole and len(np.unique(values)) > 2 and np.mean(gaps == 1) >= 0.5))
    one_way = abs(np.sign(np.diff(values)).mean()) > 0.6
    years = dates.is_year(values) and np.median(gaps) <= 10 and len(values) >= 3
    rows = whole and values.min() in (0, 1) and np.median(gaps) == 1
    return bool(even and one_way and (years or (rows and (len(values) >= 4 or not table.names[column]))))


def _from_parts(table: Table) -> tuple[pd.Index, list[int]] | None:
    """Periods from a year column beside a quarter, or a month and perhaps a day."""
    years, quarters = table.find(_YEAR), table.find("quarter|qtr")
    months, days = table.find("month|monat|mois|mes|月|period"), table.find("day")
    columns = years[:1] + ((months[:1] + days[:1]) if months else quarters[:1])
    if not years or len(columns) < 2 or _is_dated(table, columns[1]):
        return None
    year, part, *day = (pd.Series(table.text(column)) for column in columns)
    year = year.mask(year == "").ffill().fillna("")  # merged cells
    quarterly = not months or part.str.match("[Qq]").all()
    named = dates.month_numbers(part).map("{:.0f}".format)
    part = part.str.lstrip("QqMm").where(named == "nan", named)
    labels = year + ("Q" + part.str.lstrip("0") if quarterly else "-" + part.str.zfill(2))
    labels = labels + "-" + day[0] if day else labels
    try:
        return dates.from_text(labels.to_numpy(dtype=object)).rename("period"), columns
    except dates.NoPeriod as failure:
        raise table.fault(
            failure.row, columns[1], f"with the year {year[failure.row]!r} is no period."
        ) from None


def periods_down(table: Table) -> tuple[Table, list[list[str]]]:
    """The table with its periods running down, and each column's other names if it had to be turned."""
    timed = [column for column, name in enumerate(table.names) if dates.is_date(name) or name.isdecimal()]
    labels = [column for column in range(timed[0] if timed else 0) if not table.is_empty(column)]
    names = np.array([table.names[column] for column in timed], dtype=object)
    if all(map(str.isdecimal, names)):  # numbered nodes and steps look alike; the corner tells them apart
        across = dates.is_year(names.astype(float)) or 0 in table.find(f"{_SURELY_TIME}|{_MAYBE_TIME}")
        across = across and not (labels and _counts(table, 0, any_step=True))
    else:  # X1000 may be a node
        across = not labels or not _is_dated(table, 0)
    if len(timed) < 3 or 2 * len(timed) < len(table.names) - len(labels) or not across:
        return table, []
    aliases = np.array([table.text(column) for column in labels] or [[""] * len(table.cells)]).T.tolist()
    telling = max(range(len(aliases[0])), key=lambda column: len({row[column] for row in aliases}))
    corner = "date" if not names[0].isdecimal() else "year" if len(names[0]) == 4 else "timestep"
    turned = replace(
        table,
        names=[corner, *(row[telling] for row in aliases)],
        cells=np.column_stack([names, table.cells[:, timed].T]),
        lines=table.columns[timed],
        columns=np.array([table.lines[0] - 1, *table.lines]),
        turned=True,
    )
    return turned, [[], *aliases]
