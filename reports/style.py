"""The sizes and colours of every figure."""

from collections.abc import Iterable
from typing import NamedTuple

#: One column and the full text width of a two-column paper, and the height left for a figure, in points.
COLUMN, PAGE, TALLEST = 252.0, 516.0, 540.0
FONT_SIZE, SMALL = 7.0, 6.5
INK, MUTED, GRID = "#222222", "#666666", "#e4e4e4"

#: Okabe and Ito's colours for colour-blind readers, without their faint yellow; then a grey and two of Tol's.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000"]
COLOURS += ["#999999", "#332288", "#882255"]
DASHES: tuple[tuple[float, ...], ...] = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2))


class Style(NamedTuple):
    colour: str
    dash: tuple[float, ...] = ()


def styles(labels: Iterable[str]) -> dict[str, Style]:
    """A style for each distinct label. No more than ten colours can be told apart, so dashes follow."""
    return {
        label: Style(COLOURS[i % len(COLOURS)], DASHES[i // len(COLOURS) % len(DASHES)])
        for i, label in enumerate(dict.fromkeys(labels))
    }
