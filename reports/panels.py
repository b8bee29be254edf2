"""Grids of small panels, of lines with bands or of boxes, sized for a two-column paper."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from optibench.reports.axis import Axis
from optibench.reports.drawing import Drawing, shorten, text_width
from optibench.reports.style import COLUMN, FONT_SIZE, GRID, MUTED, PAGE, SMALL, Style, styles

TITLE, TICKS, BOX_PITCH = 13.0, 15.0, 9.0
_LABEL, _SAMPLE, _LEGEND_PITCH, _WIDEST_NAME = 11.0, 16.0, 10.0, 105.0


@dataclass(frozen=True)
class Line:
    """A curve, perhaps with a band from `low` to `high`. It breaks where `y` is not finite."""

    label: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    markers: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    lines: Sequence[Line]
    log_x: bool = False
    log_y: bool = False
    #: Values that the vertical axis covers besides the data, such as (0, 1) for a share.
    y_covers: Sequence[float] = ()


@dataclass(frozen=True)
class Boxes:
    """`quantiles` has a row a label: the minimum, the three quartiles and the maximum, or NaNs."""

    title: str
    quantiles: np.ndarray
    log: bool = False


class _Frame(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def columns_for(panels: int) -> int:
    return panels if panels <= 3 else 2 if panels == 4 else 3 if panels <= 9 or panels == 15 else 4


def line_panels(
    panels: Sequence[Panel],
    x_label: str = "",
    y_label: str = "",
    *,
    style: Mapping[str, Style] | None = None,
    columns: int | None = None,
    width: float | None = None,
) -> Drawing:
    """Panels under one legend. Pass the same `style` to several figures to keep each label's colour."""
    labels = list(dict.fromkeys(line.label for panel in panels for line in panel.lines))
    style = style or styles(labels)
    columns = columns or columns_for(len(panels))
    named = [label for label in style if label and label in labels]
    narrow = len(panels) == 1 and len({y for _, y, _ in _legend_places(named, COLUMN).values()}) <= 4
    width = width or (COLUMN if narrow else PAGE)
    legend = _legend_places(named, width)
    top = max((y for _, y, _ in legend.values()), default=-6) + 8
    left = _LABEL if y_label else 0
    pitch = (width - left) / columns
    height = min(0.62 * pitch, 220)
    rows = math.ceil(len(panels) / columns)
    bottom = top + rows * (TITLE + height + TICKS)
    drawing = Drawing(width, bottom + (_LABEL if x_label else 0))
    for label, (x, y, text) in legend.items():
        drawing.line([x, x + _SAMPLE], y, style[label].colour, 1.4, style[label].dash)
        drawing.text(x + _SAMPLE + 3, y, text)
    drawing.text((left + width) / 2, bottom + 4, x_label, "middle")
    drawing.text(5, (top + bottom) / 2, y_label, "middle", upwards=True)

    axes = [_axes(panel, pitch) for panel in panels]
    for i, (panel, (across, up)) in enumerate(zip(panels, axes, strict=True)):
        row, column = divmod(i, columns)
        gutter = 5 + max(text_width(text, SMALL) for _, y in axes[column::columns] for _, text in y.ticks)
        y = top + row * (TITLE + height + TICKS) + TITLE
        frame = _Frame(left + column * pitch + gutter, y, pitch - gutter - 10, height)
        _draw_frame(drawing, frame, panel.title, across, up)
        _draw_lines(drawing, frame, panel.lines, across, up, style)
    return drawing


def box_panels(
    panels: Sequence[Boxes], style: Mapping[str, Style], x_label: str = "", *, columns: int | None = None
) -> Drawing:
    """Panels of horizontal boxes, one for each label of `style`, named at the left."""
    columns = columns or columns_for(len(panels))
    width = COLUMN if len(panels) == 1 else PAGE
    names = [shorten(label, min(_WIDEST_NAME, 0.4 * width), SMALL) for label in style]
    left = max(14, *(text_width(name, SMALL) + 5 for name in names))
    pitch, height = (width - left) / columns, BOX_PITCH * len(names) + 2
    bottom = math.ceil(len(panels) / columns) * (TITLE + height + TICKS)
    drawing = Drawing(width, bottom + _LABEL)
    drawing.text((left + width) / 2, bottom + 4, x_label, "middle")
    for i, panel in enumerate(panels):
        row, column = divmod(i, columns)
        frame = _Frame(left + column * pitch, row * (TITLE + height + TICKS) + TITLE, pitch - 14, height)
        axis = Axis(panel.quantiles, log=panel.log, ticks=max(4, int(frame.width / 26)))
        _draw_frame(drawing, frame, panel.title, axis, None)
        places = frame.left + frame.width * axis.place(panel.quantiles)
        for j, (name, (colour, _)) in enumerate(zip(names, style.values(), strict=True)):
            y = frame.top + 1 + BOX_PITCH * (j + 0.5)
            if column == 0:
                drawing.text(left - 3, y, name, "end", size=SMALL)
            if not np.isnan(places[j]).any():
                least, low, median, high, most = places[j]
                drawing.line([[least, low], [high, most]], y, colour)
                drawing.polygon([low, high, high, low], np.add(y, [-2.5, -2.5, 2.5, 2.5]), colour, 0.3, colour)
                drawing.line(median, [y - 3.2, y + 3.2], colour, 1.5)
    return drawing


def _legend_places(labels: list[str], width: float) -> dict[str, tuple[float, float, str]]:
    """Each label's place and text: in one row if they fit, else in aligned columns."""
    texts = [shorten(label, width - _SAMPLE - 14) for label in labels]
    widths = np.array([text_width(text) + _SAMPLE + 12 for text in texts])
    for rows in range(1, len(labels) + 1):
        columns = math.ceil(len(labels) / rows)
        spans = np.array([widths[column::columns].max() for column in range(columns)])
        if spans.sum() <= width:
            starts = (width - spans.sum() + 9) / 2 + spans.cumsum() - spans
            return {
                label: (starts[i % columns], 6 + i // columns * _LEGEND_PITCH, texts[i])
                for i, label in enumerate(labels)
            }
    return {}


def _axes(panel: Panel, width: float) -> tuple[Axis, Axis]:
    across = [np.ravel(line.x) for line in panel.lines]
    up = [np.ravel(part) for line in panel.lines for part in (line.y, line.low, line.high) if part is not None]
    margin = 0.03 if any(line.markers for line in panel.lines) else 0.001
    return (
        Axis(np.concatenate([[], *across]), log=panel.log_x, ticks=max(4, int(width / 30)), margin=margin),
        Axis(np.concatenate([panel.y_covers, *up]), log=panel.log_y, ticks=6),
    )


def _draw_frame(drawing: Drawing, frame: _Frame, title: str, across: Axis, up: Axis | None) -> None:
    left, top, width, height = frame
    right, bottom = left + width, top + height
    drawing.text(left + width / 2, top - 6, shorten(title, width + 8, FONT_SIZE), "middle")
    columns = [[left + width * place] for place, _ in across.ticks]
    drawing.line(columns, [top, bottom + 2], GRID, 0.4)
    free = -math.inf
    for [x], (_, label) in zip(columns, across.ticks, strict=True):
        half = text_width(label, SMALL) / 2
        if x - half >= max(free, left - 14) and x + half <= right + 10:
            drawing.text(x, bottom + 6.5, label, "middle", size=SMALL, colour=MUTED)
            free = x + half + 3
    if up is not None:
        rows = [[bottom - height * place] for place, _ in up.ticks]
        drawing.line([left - 2, right], rows, GRID, 0.4)
        for [y], (_, label) in zip(rows, up.ticks, strict=True):
            drawing.text(left - 3, y, label, "end", size=SMALL, colour=MUTED)
    drawing.line([left, left, right], [top, bottom, bottom], MUTED, 0.5)


def _draw_lines(
    drawing: Drawing, frame: _Frame, lines: Sequence[Line], across: Axis, up: Axis, style: Mapping[str, Style]
) -> None:
    def heights(values: ArrayLike) -> np.ndarray:
        return frame.top + frame.height * (1 - up.place(values))

    # In reverse, so that the first line, usually the subject, lies on top.
    placed = [(line, frame.left + frame.width * across.place(line.x)) for line in reversed(lines)]
    for line, x in placed:
        if line.low is not None and line.high is not None:
            low, high = heights(line.low), heights(line.high)
            for piece in _pieces(np.isfinite(x + low + high) & np.isfinite(line.y)):
                outline = np.append(x[piece], x[piece][::-1]), np.append(low[piece], high[piece][::-1])
                drawing.polygon(*outline, style[line.label].colour, 0.16 if len(lines) <= 10 else 0.07)
    for line, x in placed:
        y, (colour, dash) = heights(line.y), style[line.label]
        for piece in _pieces(np.isfinite(x) & np.isfinite(line.y)):
            drawing.line(x[piece], y[piece], colour, 0.9, dash)
            if line.markers or len(piece) == 1:
                drawing.circle(x[piece], y[piece], 1.5, colour)


def _pieces(valid: np.ndarray) -> list[np.ndarray]:
    """The indices of each unbroken stretch of valid points."""
    kept = np.flatnonzero(valid)
    return np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1) if len(kept) else []
