import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optibench.tables import read_table, write_csv


@given(st.lists(st.floats(), min_size=1, max_size=20))
def test_floats_come_back_bit_for_bit(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    write_csv(pd.DataFrame({"name": "a", "x": [*values, 1.0]}), path)
    np.testing.assert_array_equal(read_table(path)["x"], [*values, 1.0])


def test_formulas_are_text_in_a_spreadsheet_and_themselves_when_read(tmp_path):
    names = ["=my_alg&50%<b>", "+a", "-a", "@a", "\ta", "'=a", '=a,"b"', "'plain"]
    frame = pd.DataFrame({"=name": names, "x": -1.5})
    write_csv(frame, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert {row[0][0] for row in rows} == {"'"}
    assert rows[1][1] == "-1.5"
    assert read_table(tmp_path / "a.csv").to_dict("list") == frame.to_dict("list")


def test_the_file_is_what_pandas_would_write(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["é", None, "a,b"],
            "count": pd.array([1, None, -3], dtype="Int64"),
            "x": [0.1, np.nan, 1e-300],
        },
        index=pd.period_range("2020", periods=3, freq="Q", name="period"),
    )
    write_csv(frame, tmp_path / "a.csv", index=True)
    assert (tmp_path / "a.csv").read_bytes() == frame.to_csv(lineterminator="\n").encode()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(UnicodeError):
        write_csv(pd.DataFrame({"x": pd.Series(["\ud800"], dtype=object)}), tmp_path / "a.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]
