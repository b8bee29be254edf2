"""Results of algorithms on problems, in the long or the wide form."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd

from optibench.core.errors import InputError
from optibench.tables.layout import SUMMARY
from optibench.tables.options import ReadOptions
from optibench.tables.table import FilePath, Table, open_table

# Each role's column names, the most telling first.
_ROLES = {
    "algorithm": ["algorithms?([ _]?name)?", "algo?|method|optimi[sz]er|solver|classifier|model"],
    "problem": [
        "problems?([ _]?name)?",
        "functions?([ _]?(name|id))?",
        "func?|fid|data[ _]?sets?|benchmark|task",
    ],
    "dim": ["dims?|dimensions?|dimensionality"],
    "instance": ["instance|iid"],
    "run": ["run([ _]?(id|no\\.?|number))?", "trial|rep(etition|licate)?|fold", "seed"],
    "best": ["best", "value", "best[ _]?(f|y|value|fitness)|fitness|objective|result|score"],
    "error": ["error"],
    "held_out": ["held[ _-]?out"],
    "seconds": ["seconds"],
    "status": ["status"],
}
_MEAN = r"(?i:mean|average|ave?g?\.?)"
_SPREAD = r"(?i:sd|std\.?[ _]?(?:dev\.?)?|stdev|var|variance)"
_STATISTIC = rf"{_MEAN}|{_SPREAD}|(?i:best|worst|median|min|max|rank|time|p[ -]?value)"
_NO_ALGORITHM = rf"(.*[ _(])?{_SPREAD}\)?|optimum|f_?(opt|min|\*)|budget|evaluations"
_KEY = ["algorithm", "problem", "dim", "instance", "run"]


def read_results(path: FilePath, options: ReadOptions | None = None) -> pd.DataFrame:
    """A row a run: algorithm, problem, dim, instance, run, best, error, held_out, seconds and status.

    `best` is the error where the file has nothing else. A run without a value has the status failed.
    """
    with open_table(path, options) as table:
        if not any(table.names):
            raise InputError("No header names the algorithms or the columns. Add one, or give --header-row.")
        table = _means_only(table)
        roles = _roles(table)
        runs = _long(table, roles) if "algorithm" in roles and "problem" in roles else _wide(table, roles)
        for role in ("dim", "instance"):
            runs[role] = _whole(table, roles[role])[runs["row"]] if role in roles else None
            runs[role] = runs[role].astype("Int64")
        if "run" in roles:
            runs["run"] = _run_numbers(table, roles["run"])[runs["row"]]
        else:
            runs["run"] = runs.groupby(_KEY[:-1], dropna=False, sort=False).cumcount() + 1
        _refuse_duplicates(table, runs)
        return runs.reindex(columns=list(_ROLES))


def _roles(table: Table) -> dict[str, int]:
    roles = {}
    for role, patterns in _ROLES.items():
        if found := next(filter(None, map(table.find, patterns)), None):
            table.distinct_names(found)
            roles[role] = found[0]
    if "problem" not in roles and "instance" in roles and not table.is_numeric(roles["instance"]):
        roles["problem"] = roles.pop("instance")
    for column in table.find("d"):  # the dimension, unless it is one of the algorithms A, B, C and D
        if "algorithm" in roles or (column == 1 and all(map(str.isdecimal, table.cells[:, column]))):
            roles.setdefault("dim", column)
    return roles


def _means_only(table: Table) -> Table:
    """A paper's table with rows for Mean, Std and so on under each problem, cut down to the means."""
    for column in range(1, min(len(table.names), 4)):
        statistics = pd.Series(table.cells[:, column])
        if all(re.fullmatch(_STATISTIC, cell) for cell in statistics):
            means = statistics.str.fullmatch(_MEAN).to_numpy(dtype=bool)
            if means.any() and not means.all():
                labels = [_labels(table, label) for label in range(column)]
                return replace(table, cells=np.column_stack([*labels, table.cells[:, column:]])).rows(means)
    return table


def _labels(table: Table, column: int) -> np.ndarray:
    """A column of names. An empty cell repeats the one above, as merged cells are saved."""
    labels = table.text(column)
    table.require(labels[:1].astype(bool), column, "has no name.")
    if not table.find("status"):  # in a study's own file, de and DE are labels as typed
        spellings: dict[str, str] = {}
        for name in pd.unique(labels):
            other = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
            if other != name:
                cause = f"looks like {other!r} above. Spell them alike, or give them names that differ more."
                table.require(labels != name, column, cause)
    return labels[np.maximum.accumulate(np.where(labels.astype(bool), np.arange(len(labels)), 0))]


def _measures(table: Table, taken: list[int]) -> list[int]:
    columns = [column for column in range(len(table.names)) if column not in taken]
    if columns[:1] == [0] and not table.names[0]:  # row numbers
        columns = columns[1:]
    written = [column for column in columns if any(table.cells[:, column])]  # NaN throughout: all runs failed
    return [column for column in written if table.is_numeric(column) or table.is_measure(column)]


def _long(table: Table, roles: dict[str, int]) -> pd.DataFrame:
    typical = table.find(_MEAN) or table.find("median")
    if typical and "error" not in roles and roles.get("best") in table.find("best"):
        roles["best"] = typical[0]  # in a table of summaries, "best" is only the luckiest run
    if "best" not in roles and "error" not in roles:
        measures = _measures(table, list(roles.values()))
        if len(measures) != 1:
            raise InputError(
                f"No column is named error or value. Rename the one to compare: {', '.join(table.names[:30])}."
            )
        roles["best"] = measures[0]
    runs = pd.DataFrame({"row": np.arange(len(table.cells)), "algorithm": _labels(table, roles["algorithm"])})
    runs["problem"] = _labels(table, roles["problem"]) if "problem" in roles else "problem"
    for role in ("best", "error", "held_out", "seconds"):
        runs[role] = table.numbers(roles[role]) if role in roles else np.nan
    runs["best"] = runs["best"].fillna(runs["error"])
    failed = runs["best"].isna()
    if "status" in roles:
        failed |= pd.Series(table.text(roles["status"])).str.match("fail|error|crash|abort", case=False)
    runs["status"] = np.where(failed, "failed", "ok")
    return runs


def _wide(table: Table, roles: dict[str, int]) -> pd.DataFrame:
    """A row a problem and a column an algorithm, or the other way round under a column named algorithm."""
    if "algorithm" in roles and ("best" in roles or "error" in roles):
        return _long(table, roles)
    down, across = ("algorithm", "problem") if "algorithm" in roles else ("problem", "algorithm")
    keys = [roles[role] for role in _KEY if role in roles]
    words = [
        column
        for column in range(len(table.names))
        if column not in keys and not table.is_numeric(column) and not table.is_measure(column)
    ]
    labels = roles.get(down, words[0] if words else 0 if _numbers_rows(table) and 0 not in keys else None)
    taken = [*keys, *table.find(_NO_ALGORITHM)]
    columns = _measures(table, taken if labels is None else [*taken, labels])
    columns = [column for column in columns if not _sums_up(table, column, columns)]
    if not columns or "error" in roles or roles.get("best") in table.find("value"):
        raise InputError(
            "Expected the columns algorithm, problem, and error or value; or else a row a problem and a "
            f"column of numbers an algorithm. Found: {', '.join(filter(None, table.names[:30]))}."
        )
    for column in columns:
        if not table.names[column]:
            raise InputError(f"Column {table.columns[column]} has no name. Give one, or give --header-row.")
    count = len(table.cells)
    if labels is not None:
        names = _labels(table, labels)
    else:  # runs on one problem, or problems without names
        names = np.full(count, "problem") if "run" in roles else np.arange(1, count + 1).astype(str)
    runs = pd.DataFrame(
        {
            "row": np.tile(np.arange(count), len(columns)),
            down: np.tile(names, len(columns)),
            across: np.repeat(table.distinct_names(columns), count),
            "best": np.concatenate([table.numbers(column) for column in columns]),
        }
    )
    runs["status"] = np.where(runs["best"].isna(), "failed", "ok")
    return runs[table.cells[:, columns].T.ravel().astype(bool)].reset_index(drop=True)  # empty: never run


def _sums_up(table: Table, column: int, columns: list[int]) -> bool:
    """Whether a column sums up the others. Its name does not settle that: Mean may be a baseline."""
    if not SUMMARY.fullmatch(table.names[column]):
        return False
    others = pd.DataFrame({each: table.numbers(each) for each in columns if not SUMMARY.fullmatch(table.names[each])})
    with np.errstate(invalid="ignore"):
        summaries = (others.mean(axis=1), others.median(axis=1), others.sum(axis=1), others.std(axis=1))
    matches = any(
        np.allclose(table.numbers(column), each, rtol=0.01, equal_nan=True) for each in summaries if len(each)
    )
    return matches or "rank" in table.names[column].lower()


def _numbers_rows(table: Table) -> bool:
    return not table.names[0] or 0 in table.find(r"f|fn|id|no\.?|#|name")


def _whole(table: Table, column: int) -> np.ndarray:
    """Whole numbers, also written as 10D or run 3; NaN where missing."""
    values, stray = table.parsed(column)
    if stray.any():
        digits = pd.Series(table.text(column)).str.extract(r"^[A-Za-z _=#]*([0-9]+) ?-?[Dd]?$")[0]
        values = np.where(stray, digits.astype(float).fillna(np.inf), values)
    good = np.isnan(values) | ((values == values.round()) & (abs(values) < 2**53))
    table.require(good, column, "is not a whole number.")
    return values


def _run_numbers(table: Table, column: int) -> np.ndarray:
    if column in table.find("seed"):  # may be too long for a float
        return pd.factorize(table.cells[:, column])[0] + 1
    numbers = _whole(table, column)
    table.require(~np.isnan(numbers), column, "has no run number.")
    return numbers.astype(np.int64)


def _refuse_duplicates(table: Table, runs: pd.DataFrame) -> None:
    again = runs.duplicated(_KEY).to_numpy()
    if again.any():
        groups = runs.groupby(_KEY, dropna=False, sort=False).ngroup().to_numpy()
        both = runs[groups == groups[np.argmax(again)]].iloc[:2]
        run = both.iloc[0]
        raise InputError(
            f"Run {run['run']} of {run['algorithm']} on {run['problem']} appears twice "
            f"({' and '.join(map(table.place, both['row']))}). "
            "Remove one, or tell them apart by dim or instance."
        )
