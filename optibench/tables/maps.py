"""The files of fuzzy cognitive maps: states of the nodes, and matrices between them."""

import numpy as np
import pandas as pd

from optibench.core.errors import InputError
from optibench.tables.options import ReadOptions
from optibench.tables.periods import chronological, ticks
from optibench.tables.table import FilePath, Table, frame_table, named, open_table
from optibench.tables.timeline import TIME, find_periods, periods_down

_SEQUENCE = (
    r"(seq(uence)?|run|series|trajectory|traj|episode|scenario|trial|experiment|simulation|subject|patient|case|"
    r"sample|obs(ervation)?|row)([ _]?(id|no\.?|number))?|(\w+[ _])?id|no\.?|#|unnamed: 0"
)


def read_states(path: FilePath, options: ReadOptions | None = None, keep_order: bool = False) -> list[pd.DataFrame]:
    """The sequences of states in a file, each oldest first, with a column a node.

    With `keep_order` the rows are separate observations: one frame holds them all, as the file has them.
    Nodes without a name are C1, C2 and so on, and then `attrs["labelled"]` is False. Columns of text
    and empty ones are no nodes; `attrs["ignored"]` names them.
    """
    with open_table(path, options) as table:
        return _states(periods_down(table)[0], keep_order)


def label_columns(frame: pd.DataFrame) -> list[int]:
    """The columns that may tell sequences or periods, by their names or types. `read_states` has left none."""
    dated = [place for place, kind in enumerate(frame.dtypes) if kind.kind == "M" or isinstance(kind, pd.PeriodDtype)]
    return [] if "labelled" in frame.attrs else dated + named(frame.columns, f"{_SEQUENCE}|{TIME}")


def frame_states(frame: pd.DataFrame, keep_order: bool = False) -> list[pd.DataFrame]:
    """`read_states` for a DataFrame."""
    labels = None if isinstance(frame.index, pd.RangeIndex) else frame.index
    return _states(frame_table(frame), keep_order, labels)


def _states(table: Table, keep_order: bool, labels: pd.Index | None = None) -> list[pd.DataFrame]:
    identifiers = [column for column in table.find(_SEQUENCE) if _identifies(table, column)]
    index, timing = find_periods(table, spare=identifiers[0] if identifiers else None)
    others = [column for column in range(len(table.names)) if column not in timing + identifiers]
    nodes = [column for column in others if table.is_measure(column)]
    if not nodes:
        raise InputError("No column holds the numbers of a node.")
    names = [table.names[column] or f"C{number}" for number, column in enumerate(nodes, 1)]
    values = np.column_stack([table.numbers(column) for column in nodes])
    for place, column in enumerate(nodes):
        table.require(np.isfinite(values[:, place]), column, "has no finite value. Every node needs one.")
    frame = pd.DataFrame(
        values, index=labels if index is None else index, columns=table.distinct_names(nodes, names), copy=False
    )
    frame.attrs["labelled"] = any(table.names[column] for column in nodes)
    words = [column for column in others if not table.is_numeric(column) and column not in nodes]
    frame.attrs["ignored"] = [table.name(column) for column in others if column not in nodes]
    if index is None and labels is None and (texts := identifiers + words):
        frame.index = pd.Index(table.text(texts[0]), name=table.names[texts[0]] or None)
    if keep_order:
        return [frame]
    # Text beside periods that repeat tells the sequences of a panel apart, whatever its name.
    panel = [column for column in words if index is not None and _completes(table, column, index)]
    groups = _groups(table, identifiers + panel[:1])
    if index is not None:
        groups = [run for rows in groups for run in _runs(table, index, rows)]
    return [frame.iloc[rows] for rows in groups]


def paired(targets: pd.DataFrame, labels: pd.Index) -> pd.DataFrame:
    """Rows pair up by position, unless their labels show that the two files are in different orders."""
    own = targets.index
    if own.is_unique and labels.is_unique and len(own) == len(labels) and own.isin(labels).all():
        return targets.loc[labels]
    timed = not any(isinstance(index, pd.RangeIndex) or pd.api.types.is_string_dtype(index) for index in (own, labels))
    opposed = any(a.is_monotonic_increasing and b.is_monotonic_decreasing for a, b in ((own, labels), (labels, own)))
    return targets.iloc[::-1] if timed and opposed and own.is_unique and labels.is_unique else targets


def _identifies(table: Table, column: int) -> bool:
    """Whether a column named like an identifier is one, and not a node that happens to be named so."""
    if not table.is_numeric(column):
        return True
    values = table.parsed(column)[0]
    values = values[np.isfinite(values)]
    in_blocks = np.count_nonzero(np.diff(values)) < len(np.unique(values))
    return bool((values % 1 == 0).all() and (in_blocks or column in table.find("seq.*|run.*|.*id")))


def _completes(table: Table, column: int, index: pd.Index) -> bool:
    labels = table.cells[:, column]
    if not index.has_duplicates or not labels.all() or len(set(labels)) > len(labels) / 2:
        return False
    return pd.MultiIndex.from_arrays([labels, index]).is_unique


def _groups(table: Table, columns: list[int]) -> list[np.ndarray]:
    """The rows of each sequence. A column with another label in every row names rows, not sequences."""
    labels = pd.DataFrame({column: table.text(column) for column in columns})
    labels = labels.mask(labels == "").ffill().fillna("")  # merged cells
    keys = [column for column in columns if not labels[column].is_unique]
    if not keys:
        return [np.arange(len(table.cells))]
    numbers = labels.groupby(keys, sort=False).ngroup().to_numpy()
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def _runs(table: Table, index: pd.Index, rows: np.ndarray) -> list[np.ndarray]:
    """`rows` in the order of time, cut where time starts again."""
    runs = [rows]
    if index[rows].has_duplicates:
        moves = np.sign(np.diff(ticks(index[rows])[0]))
        runs = np.split(rows, np.flatnonzero(moves == (1 if moves.sum() < 0 else -1)) + 1)
        runs = runs if min(map(len, runs)) > 1 else [rows]  # a lone row is a repeat, not a sequence

    def in_order(run: np.ndarray) -> np.ndarray:
        return run[chronological(index[run], lambda row: table.place(run[row]))]

    return [in_order(run) for run in runs]


def read_matrix(path: FilePath, options: ReadOptions | None = None) -> pd.DataFrame:
    """A square matrix with the rows in the order of the columns. An empty cell or a dash is 0.

    Without labels the nodes are C1, C2 and so on, and `attrs["labelled"]` is False.
    """
    with open_table(path, options) as table:
        height, width = table.cells.shape
        words = [column for column in range(width) if not table.is_numeric(column)]
        words = words or [0] * (width == height + 1 and _is_numbering(table))
        columns = [column for column in range(width) if column not in words]
        if len(columns) != height:
            raise InputError(
                f"The matrix has {height} rows and {len(columns)} columns of numbers, but must be square. "
                "If its first line was misread, give --header-row."
            )
        across = table.distinct_names(columns) if any(table.names[column] for column in columns) else []
        rows = table.text(words[0]).tolist() if words else []
        if rows:
            table.require(~pd.Index(rows).duplicated(), words[0], "labels an earlier row too.")
        order = _matching(table, words[0], across) if rows and across else np.arange(height)
        values = np.column_stack([table.numbers(column) for column in columns])
        values[np.isin(table.cells[:, columns], ["", "-", "–", "—", "."])] = 0
        for place, column in enumerate(columns):
            table.require(np.isfinite(values[:, place]), column, "is not finite. Write 0 for no link.")
        labels = across or rows or [f"C{number}" for number in range(1, height + 1)]
        matrix = pd.DataFrame(values[order], index=labels, columns=labels)
        matrix.attrs["labelled"] = bool(across or rows)
        return matrix


def _is_numbering(table: Table) -> bool:
    """Whether the first column's numbers are labels."""
    labels = table.text(0).tolist()
    counting = any(labels == [str(first + row) for row in range(len(labels))] for first in (0, 1))
    return (counting and (len(labels) > 2 or not table.names[0])) or sorted(labels) == sorted(table.names[1:])


def _matching(table: Table, labels: int, columns: list[str]) -> np.ndarray:
    """The row of each column's label, in any letter case. Rows that are only numbered keep their order."""
    rows = table.text(labels).tolist()
    for fold in (str, str.casefold):
        places = {fold(name): row for row, name in enumerate(rows)}
        if sorted(places) == sorted(map(fold, columns)):
            return np.array([places[fold(name)] for name in columns])
    if not (table.is_numeric(0) and _is_numbering(table)):
        table.require(np.isin(rows, columns), labels, f"is not among the columns' labels: {', '.join(columns[:20])}.")
    return np.arange(len(rows))
