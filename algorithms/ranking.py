"""Sorting and selection by cost, which is never NaN.

Random costs make branches unpredictable, so these loops count instead of branching. Their indices are
unsigned, which spares numba its test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from optibench.core.compiling import inline, kernel, step
from optibench.core.spans import copy_row


class Room(NamedTuple):
    """Scratch for ranking, made once a run by `room_for`."""

    values: np.ndarray
    indices: np.ndarray


@kernel
def room_for(count: int) -> Room:
    """Scratch for ranking up to `count` costs."""
    return Room(np.empty((3, count + 1)), np.empty((2, count + 1), np.int64))


@step
def sort_order(costs: np.ndarray, order: np.ndarray, room: Room) -> None:
    """Fill `order` with the indices of `costs`, lowest first and ties in their own order: a merge sort."""
    count = len(costs)
    source, target = room.indices[0], room.indices[1]
    keys, merged = room.values[0], room.values[1]
    for i in range(count):
        source[i], keys[i] = i, costs[i]
    width = 1
    while width < count:
        for first in range(0, count, 2 * width):
            middle, stop = np.uint64(min(first + width, count)), np.uint64(min(first + 2 * width, count))
            left, right = np.uint64(first), middle
            for k in range(np.uint64(first), stop):
                from_right = (left == middle) | ((right < stop) & (keys[right] < keys[left]))
                taken = right if from_right else left
                target[k], merged[k] = source[taken], keys[taken]
                right += np.uint64(from_right)
                left += np.uint64(not from_right)
        source, target, keys, merged, width = target, source, merged, keys, 2 * width
    for i in range(count):
        order[i] = source[i]


@inline
def _select(count: int, rank: int, room: Room) -> float:
    """Quickselect among the first `count` of `room.values[0]`."""
    pool, low, high = room.values[0], room.values[1], room.values[2]
    while True:
        a, b, c = pool[0], pool[count >> 1], pool[count - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        under = over = np.uint64(0)
        for i in range(count):
            low[under] = high[over] = value = pool[i]
            under += np.uint64(value < pivot)
            over += np.uint64(value > pivot)
        if rank < np.int64(under):
            pool, low, count = low, pool, np.int64(under)
        elif rank >= count - np.int64(over):
            pool, high, rank, count = high, pool, rank - (count - np.int64(over)), np.int64(over)
        else:
            return pivot


@step
def survive(
    points: np.ndarray,
    costs: np.ndarray,
    rivals: np.ndarray,
    rival_costs: np.ndarray,
    rows: np.ndarray,
    room: Room,
) -> None:
    """Among these `rows` of both arrays, the better half ends up in `points`. A tie goes to the incumbent.

    `room` must be for twice as many costs as there are rows.
    """
    size, pool = len(rows), room.values[0]
    worst = -np.inf
    for k in range(size):
        pool[k] = costs[np.uint64(rows[k])]
        worst = max(worst, pool[k])
    entering, leaving, hopeful = room.indices[0], room.indices[1], np.uint64(0)
    for i in rows:
        entering[hopeful], pool[np.uint64(size) + hopeful] = i, rival_costs[np.uint64(i)]
        hopeful += np.uint64(rival_costs[np.uint64(i)] < worst)
    if not hopeful:
        return
    cut = _select(size + np.int64(hopeful), size - 1, room)

    entered = left = np.uint64(0)
    for i in rows:
        entering[entered], leaving[left] = i, i
        entered += np.uint64(rival_costs[np.uint64(i)] < cut)
        left += np.uint64(costs[np.uint64(i)] > cut)
    for i in rows:  # those that cost exactly `cut` make up the numbers
        if entered == left:
            break
        entering[entered], leaving[left] = i, i
        if entered < left:
            entered += np.uint64(rival_costs[np.uint64(i)] == cut)
        else:
            left += np.uint64(costs[np.uint64(i)] == cut)
    for k in range(entered):
        place, rival = np.uint64(leaving[k]), np.uint64(entering[k])
        copy_row(points[place], rivals[rival])
        costs[place] = rival_costs[rival]
