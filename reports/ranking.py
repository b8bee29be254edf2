"""The critical-difference diagram, drawn from the pairwise verdicts rather than from a rank threshold."""

import math

import numpy as np

from optibench.reports.comparison import Comparison
from optibench.reports.drawing import Drawing, shorten, text_width
from optibench.reports.style import COLUMN, INK, MUTED, PAGE, SMALL, styles

_AXIS, _BAR_PITCH, _NAME_PITCH, _WIDEST_NAME = 22.0, 4.5, 10.5, 150.0


def tied_groups(comparison: Comparison) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Places in `ranks`: the (first, last) of each longest run of mutual ties, and the other tied pairs."""
    place = {name: i for i, name in enumerate(comparison.ranks["algorithm"])}
    ties = comparison.pairs[comparison.pairs["verdict"] == "tie"]
    tied = np.eye(len(place), dtype=bool)
    for first, second in zip(ties["algorithm"], ties["rival"], strict=True):
        tied[place[first], place[second]] = tied[place[second], place[first]] = True
    runs, last, left_over = [], 0, np.triu(tied, 1)
    for first in range(len(place)):
        start = last = max(last, first)
        while last + 1 < len(place) and tied[last + 1, first : last + 1].all():
            last += 1
        if last > start:
            runs.append((first, last))
            left_over[first : last + 1, first : last + 1] = False
    return runs, [(first, second) for first, second in np.argwhere(left_over).tolist()]


def critical_difference(comparison: Comparison) -> Drawing:
    """Mean ranks on an axis, best at the left, with bars over algorithms that cannot be told apart."""
    names, ranks = comparison.ranks["algorithm"].tolist(), comparison.ranks["mean_rank"].to_numpy()
    k, half = len(names), math.ceil(len(names) / 2)
    labels = [f"{shorten(name, _WIDEST_NAME)} ({rank:.2f})" for name, rank in zip(names, ranks, strict=True)]
    left, right = (max(map(text_width, side)) + 12 for side in (labels[:half], labels[half:]))
    width = COLUMN if COLUMN - left - right >= max(60, 10 * k) else PAGE
    step = (width - left - right) / (k - 1)
    on_axis = left + (ranks - 1) * step
    # Below the axis, close ranks fan out, so that it stays clear whose lines a bar spans.
    gaps = min(4.5, step) * np.arange(k)
    x = (np.maximum.accumulate(on_axis - gaps) + np.minimum.accumulate((on_axis - gaps)[::-1])[::-1]) / 2 + gaps

    runs, pairs = tied_groups(comparison)
    ends: list[float] = []  # of the last bar on each level
    bars = []
    for first, last in sorted(runs + pairs):
        level = next((i for i, end in enumerate(ends) if end + 9 < x[first]), len(ends))
        ends[level : level + 1] = [x[last]]
        bars.append((first, last, _AXIS + 10 + level * _BAR_PITCH))
    top = _AXIS + 14 + len(ends) * _BAR_PITCH
    drawing = Drawing(width, top + (half - 1) * _NAME_PITCH + 6)

    # The figure travels without its caption, and a lack of bars would read as significance.
    note = " (too few problems to test pairs)" if (comparison.pairs["verdict"] == "untestable").any() else ""
    drawing.text(width / 2 if note else (left + width - right) / 2, 5, f"mean rank{note}", "middle", colour=MUTED)
    drawing.line([left, width - right], _AXIS)
    for rank in range(1, k + 1, math.ceil((5 + text_width(str(k), SMALL)) / step)):
        drawing.line(left + (rank - 1) * step, [_AXIS - 3, _AXIS])
        drawing.text(left + (rank - 1) * step, _AXIS - 7.5, str(rank), "middle", size=SMALL)
    style = styles(comparison.algorithms)
    for i, (name, label) in enumerate(zip(names, labels, strict=True)):
        y = top + (i if i < half else k - 1 - i) * _NAME_PITCH
        edge = left - 8 if i < half else width - right + 8
        drawing.line(
            [on_axis[i], x[i], x[i], edge],
            [_AXIS, _AXIS + 7, y, y],
            style[name].colour,
            0.9,
            style[name].dash,
        )
        drawing.circle(on_axis[i], _AXIS, 1.7, style[name].colour)
        drawing.text(edge - 3 if i < half else edge + 3, y, label, "end" if i < half else "start")
    for first, last, y in bars:
        if (first, last) in runs:
            drawing.line([x[first] - 1.5, x[last] + 1.5], y, INK, 2.2)
        else:
            drawing.line(x[[first, last]], y, INK, 0.5)
            drawing.circle(x[[first, last]], y, 1.3, INK)
    return drawing
