"""Gauss-Newton descent on one node's incoming weights, under a penalty and within limits."""

import math
from typing import NamedTuple

import numpy as np

from optibench.core.compiling import kernel, step
from optibench.core.lanes import broadcast, sum_of, where
from optibench.core.spans import span, transpose
from optibench.problems.fcm_model import LN2, MAE, MSE, curve, slope
from optibench.problems.fcm_quadratic import Quadratic, add_products, add_row, minimise

CHUNK = 64  # rows that join the Gram matrix together
_STALE = 0.3  # a row's share of the Gram matrix is renewed once it is wrong by this much
_ITERATIONS = 200


class Goal(NamedTuple):
    """The sum of the rows' losses + ridge Σw² + lasso Σ|w|, in the terms of `fcm_model.canonical`."""

    rectified: bool
    loss: int
    softness: float  # rounds the corners of MAE and of the maximum
    ridge: float
    lasso: float
    tolerance: float  # the relative gain at which descent ends


class Node(NamedTuple):
    """One fit. Rows that are not `used` only get their `misses`."""

    inputs: np.ndarray
    targets: np.ndarray
    used: np.ndarray
    weights: np.ndarray
    misses: np.ndarray
    gram: np.ndarray
    shares: np.ndarray  # each row's curvature, as `gram` holds it


class Scratch(NamedTuple):
    pulls: np.ndarray  # each row's derivative of the loss by its sum
    curvatures: np.ndarray
    rows: np.ndarray
    scaled: np.ndarray
    trial: np.ndarray


@step
def _measure(node: Node, goal: Goal, work: Scratch, weights: np.ndarray) -> float:
    """The goal's value at `weights`. Sets the misses, the pulls and the curvatures."""
    inputs, squares = node.inputs, broadcast(0.0)
    for i in range(0, len(inputs), 4):
        a = b = c = d = broadcast(0.0)
        for j in range(0, len(weights), 4):
            four = span(j, j + 4)
            w = weights[four]
            a, b = a + w * inputs[i, four], b + w * inputs[i + 1, four]
            c, d = c + w * inputs[i + 2, four], d + w * inputs[i + 3, four]
        a, b, c, d = transpose(a, b, c, d)
        u, four = (a + b) + (c + d), span(i, i + 4)
        response, used = curve(u, goal.rectified), node.used[four]
        miss, rate = response - node.targets[four], used * slope(u, response, goal.rectified)
        node.misses[four], squares = miss, squares + used * miss * miss
        work.pulls[four] = where(broadcast(goal.loss) == MSE, 2.0 * miss * rate, rate)
        work.curvatures[four] = 2.0 * rate * rate
    value = sum_of(squares) if goal.loss == MSE else _soften(node, goal, work)
    for w in weights:
        value += goal.ridge * w * w + goal.lasso * abs(w)
    return value


@step
def _soften(node: Node, goal: Goal, work: Scratch) -> float:
    """Σ √(miss² + softness²) for MAE, or the rows times log Σ cosh(miss / softness) softness for the maximum."""
    soft, value, worst, total, rows = goal.softness, 0.0, 0.0, 0.0, len(node.used)
    for i in range(rows):
        worst = max(worst, node.used[i] * abs(node.misses[i]))
    for i in range(0 if goal.loss == MAE else rows):
        miss = node.used[i] * node.misses[i]
        total += node.used[i] * (math.exp((miss - worst) / soft) + math.exp((-miss - worst) / soft))
    for i in range(rows):
        miss = node.used[i] * node.misses[i]
        if goal.loss == MAE:
            size = math.sqrt(miss * miss + soft * soft)
            value += node.used[i] * size
            pull, curvature = miss / size, 1.0 / size
        else:
            above, below = math.exp((miss - worst) / soft), math.exp((-miss - worst) / soft)
            pull, curvature = rows * (above - below) / total, rows * (above + below) / (total * soft)
        work.pulls[i] *= pull
        work.curvatures[i] *= 0.5 * curvature
    return value if goal.loss == MAE else rows * (worst + soft * math.log(total))


@step
def _linearise_at_targets(node: Node, goal: Goal, work: Scratch) -> None:
    """Pulls at zero weights for least squares on the inverted transfer, which is exact on clean data."""
    for i in range(len(node.used)):
        y, u, rate = node.targets[i], 0.0, 0.0
        if goal.rectified and y > 0.0:
            u, rate = y, 1.0
        elif 1e-100 < y < 1.0:
            u, rate = math.log((1.0 - y) / y) / LN2, LN2 * y * (1.0 - y)
        work.curvatures[i] = 2.0 * node.used[i] * rate * rate
        work.pulls[i] = -u * work.curvatures[i]


@step
def _approximate(node: Node, work: Scratch, gradient: np.ndarray, negligible: float) -> float:
    """Set the loss's gradient, and renew the rows whose curvature has changed. Gives the Gram matrix's trace."""
    gram, size, rows, count, renewed = node.gram, len(node.gram), len(node.used), 0, False
    for j in range(size):
        gradient[j] = 0.0
    for i in range(rows):
        row, change = node.inputs[i], work.curvatures[i] - node.shares[i]
        add_row(gradient, work.pulls[i], row, 0, size)
        if abs(change) > _STALE * min(node.shares[i], work.curvatures[i]) + negligible:
            node.shares[i] = work.curvatures[i]
            for j in range(0, size, 4):
                four = span(j, j + 4)
                work.rows[count, four], work.scaled[count, four] = row[four], change * row[four]
            count += 1
        if count == CHUNK or (count and i == rows - 1):
            for j in range(0, size, 4):
                add_products(gram, j, size, 1.0, work.scaled, work.rows, count)
            count, renewed = 0, True
    trace = 0.0
    for j in range(size):
        trace += gram[j, j]
        for k in range(j if renewed else 0):
            gram[j, k] = gram[k, j]
    return trace


@step
def _descend(node: Node, goal: Goal, work: Scratch, q: Quadratic, fresh: bool) -> None:
    weights, size, rows = node.weights, len(node.weights), len(node.used)
    value, damping = _measure(node, goal, work, weights), 1e-13
    for _ in range(_ITERATIONS):
        if fresh:
            _linearise_at_targets(node, goal, work)
        negligible = 0.0 if fresh or goal.loss != MSE else 0.1 * value / (rows * rows)
        trace = _approximate(node, work, q.slope, negligible)
        for j in range(size):
            q.point[j] = weights[j]
            q.slope[j] += 2.0 * goal.ridge * weights[j]
        promised = minimise(q, node.gram, 2.0 * goal.ridge + damping * max(trace, 0.0) / size + 1e-100, goal.lasso)
        length, lower = 1.0, value
        for _ in range(12):
            for j in range(size):
                work.trial[j] = q.point[j] + (1.0 - length) * (weights[j] - q.point[j])
            lower = _measure(node, goal, work, work.trial)
            if value - lower >= (0.0 if fresh else 0.1 * length * promised):
                break
            length *= 0.4
        gain, moved = value - lower, 0.0
        if gain > 0.0:
            for j in range(size):
                moved = max(moved, abs(weights[j] - work.trial[j]))
                weights[j] = work.trial[j]
            value = lower
        else:
            _measure(node, goal, work, weights)
        if not fresh:
            if promised <= goal.tolerance * value or (length == 1.0 and moved < 1e-10) or damping > 1e3:
                break
            damping = max(0.1 * damping, 1e-13) if length == 1.0 else damping * (10.0 if length > 0.1 else 1e3)
        fresh = False


class Batch(NamedTuple):
    """Several fits to the same inputs, each with a row of every other array. One Gram matrix may serve all."""

    inputs: np.ndarray
    targets: np.ndarray
    used: np.ndarray
    limits: np.ndarray
    weights: np.ndarray
    misses: np.ndarray
    grams: np.ndarray
    shares: np.ndarray


@kernel
def descend(batch: Batch, start: int, stop: int, goal: Goal, work: Scratch, q: Quadratic, fresh: bool) -> None:
    """Run these fits of the batch: from where they are, or, if `fresh`, from zero weights."""
    for k in range(start, stop):
        slot = k % len(batch.grams)
        gram, shares = batch.grams[slot], batch.shares[slot]
        if fresh or len(batch.grams) < len(batch.weights):
            for i in range(len(shares)):
                shares[i] = 0.0
            for i in range(len(gram)):
                for j in range(len(gram)):
                    gram[i, j] = 0.0
        for j in range(len(gram)):
            q.limits[j] = batch.limits[k, j]
        node = Node(batch.inputs, batch.targets[k], batch.used[k], batch.weights[k], batch.misses[k], gram, shares)
        _descend(node, goal, work, q, fresh)
