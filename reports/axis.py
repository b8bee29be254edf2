"""A linear or logarithmic axis that fits its data, with round ticks."""

import math

import numpy as np
from numpy.typing import ArrayLike

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_HUGE = 1e300


class Axis:
    """`ticks` holds (place, label) pairs; a place runs from 0 to 1 along the axis."""

    def __init__(self, values: ArrayLike, *, log: bool = False, ticks: int = 5, margin: float = 0.04) -> None:
        data = np.asarray(values, dtype=float)
        data = data[np.isfinite(data)]
        positive = data[data > 0]
        # Within one decade a logarithmic axis has no ticks, and shows nothing more than a linear one.
        self.log = bool(log and positive.size and not 0.1 < positive.min() / positive.max() < 1)
        data = self._scaled(positive if self.log else data) if data.size else np.array([0.0, 1.0])
        low, high = float(data.min()), float(data.max())
        if high - low <= max(1e-12 * abs(high), 1 / _HUGE):
            half = 1.5 if self.log or abs(high) <= 1 / _HUGE else abs(high) / 2
            low, high = low - half, high + half
        self.low, self.high = low - margin * (high - low), high + margin * (high - low)

        if self.log and high - low < 2.2:
            near = np.outer(10.0 ** np.arange(math.floor(low), math.ceil(high) + 1), [1, 2, 5]).ravel()
            near = near[(np.log10(near) >= self.low) & (np.log10(near) <= self.high)]
            self.ticks = [(float(self.place(mark)), _labels([mark], mark)[0]) for mark in near]
        else:
            self.ticks = self._even_ticks(ticks, self.log or bool((data % 1 == 0).all() and high - low > 1))

    def _even_ticks(self, ticks: int, whole: bool) -> list[tuple[float, str]]:
        least = (self.high - self.low) / ticks
        step = math.ceil(least) if self.log and least < 5 else _round_step(least, whole)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        if last <= first:
            step = _round_step(step / 2.5, whole)
            first, last = math.ceil(self.low / step), math.floor(self.high / step)
        marks = [i * step for i in range(first, last + 1)]
        labels = [_power(mark) for mark in marks] if self.log else _labels(marks, step)
        places = [(mark - self.low) / (self.high - self.low) for mark in marks]
        return list(zip(places, labels, strict=True))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log10(np.clip(values, 1 / _HUGE, _HUGE)) if self.log else np.clip(values, -_HUGE, _HUGE)

    def place(self, values: ArrayLike) -> np.ndarray:
        """Where values lie. Those off the axis, such as 0 on a logarithmic one, are at its ends."""
        scaled = np.clip(self._scaled(np.asarray(values, dtype=float)), self.low, self.high)
        return (scaled - self.low) / (self.high - self.low)


def _round_step(least: float, whole: bool) -> float:
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least * (1 - 1e-9))
    return max(step, 1) if whole else step


def _power(exponent: float) -> str:
    return "10" + str(round(exponent)).translate(_SUPERSCRIPTS)


def _labels(marks: list[float], step: float) -> list[str]:
    largest = max(map(abs, marks), default=0)
    decade = math.floor(math.log10(step) + 1e-9)
    if largest >= 1e4 and decade >= 3 and largest < 1e9:
        unit, suffix = (1e6, "M") if largest >= 1e6 else (1e3, "k")
        labels = [f"{mark / unit:.9g}{suffix}" if mark else "0" for mark in marks]
    elif largest == 0 or 1e-3 <= largest < 1e9:
        labels = [f"{mark:.{max(0, -decade)}f}" for mark in marks]
    else:
        digits = max(0, math.floor(math.log10(largest) + 1e-9) - decade)
        labels = [f"{mark:.{digits}e}" if mark else "0" for mark in marks]
    return [label.replace("-", "−") for label in labels]
