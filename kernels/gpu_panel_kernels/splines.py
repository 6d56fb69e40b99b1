"""Multivariate adaptive regression splines (Friedman, 1991), with the spans and stopping rules of R's earth.

The forward pass is a chain of dependent choices, so it runs on the host.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .launch import CpuKernel

LINEAR, UNUSED = 2, 0  # beside 1 for max(0, x - knot) and -1 for max(0, knot - x)
_LEAST_GAIN = 0.001  # in R squared


class Terms(NamedTuple):
    """Each is [terms, degree]. A term is the product of its factors, and the first is the constant."""

    feature: np.ndarray
    knot: np.ndarray
    kind: np.ndarray

    def basis(self, x: np.ndarray) -> np.ndarray:
        """[terms, rows] from `x[features, rows]`."""
        kind, moved = self.kind[:, :, None], x[self.feature] - self.knot[:, :, None]
        return np.where(kind == UNUSED, 1.0, np.where(kind == LINEAR, moved, np.maximum(kind * moved, 0))).prod(axis=1)

    def take(self, which: np.ndarray | list[int]) -> "Terms":
        return Terms(*(array[which] for array in self))


class Splines(NamedTuple):
    terms: Terms
    coefficients: np.ndarray  # [outputs, terms]
    gcv: float
    importance: np.ndarray  # [features]: the fall in squared error over the pruning steps that hold the feature


def fit_splines(x: np.ndarray, y: np.ndarray, weight: np.ndarray, degree: int, most: int, penalty: float) -> Splines:
    """Grow up to `most` terms on `x[features, rows]` for `y[rows, outputs]`, and prune them by GCV."""
    root, n = np.sqrt(weight), len(weight)
    terms, target = _forward(np.ascontiguousarray(x), y * root[:, None], root, degree, most), y * root[:, None]
    basis = terms.basis(x) * root
    subsets, errors = _backward(basis, target)
    sizes = np.array([len(subset) for subset in subsets])
    room = 1 - (sizes + penalty * (sizes - 1) / 2) / n
    gcv = np.where(room > 0, errors / n / np.maximum(room, 1e-9) ** 2, np.inf)
    best, importance = int(gcv.round(12).argmin()), np.zeros(len(x))
    for size in range(1, best + 1):
        inside = terms.take(subsets[size])
        importance[np.unique(inside.feature[inside.kind != UNUSED])] += max(errors[size - 1] - errors[size], 0)
    coefficients = np.linalg.lstsq(basis[subsets[best]].T, target, rcond=None)[0].T
    return Splines(terms.take(subsets[best]), coefficients, float(gcv[best]), importance)


def _forward(x: np.ndarray, target: np.ndarray, root: np.ndarray, degree: int, most: int) -> Terms:
    width, n = x.shape
    terms = Terms(np.zeros((1, degree), np.int32), np.zeros((1, degree)), np.zeros((1, degree), np.int32))
    order, q = np.argsort(x, axis=1, kind="stable"), (root / np.linalg.norm(root))[:, None]
    residual = target - q @ (q.T @ target)
    total = error = (residual * residual).sum()
    for turn in range((most - 1) // 2):
        depth = (terms.kind != UNUSED).sum(axis=1)
        parents = np.flatnonzero(depth < degree)
        gain, knot = np.zeros((2, len(parents), width))
        basis, known = terms.take(parents).basis(x) * root, np.hstack([q, residual])
        limits = q.shape[1], 0.01 if turn < 7 else 1e-5
        _best_knots(gain.shape, x, order, basis, depth[parents], known, *limits, gain, knot, cost=3 * known.size)
        for i, parent in enumerate(parents):
            gain[i, terms.feature[parent, : depth[parent]]] = 0
        i, feature = np.unravel_index((gain / (total + 1e-300)).round(10).argmax(), gain.shape)
        if not gain[i, feature] > 1e-10 * total:
            break
        for kind in (LINEAR,) if np.isnan(knot[i, feature]) else (1, -1):
            new, at = terms.take(parents[i : i + 1]), (0, depth[parents[i]])
            new.feature[at], new.knot[at], new.kind[at] = feature, np.nan_to_num(knot[i, feature]), kind
            column = new.basis(x)[0] * root
            rest = column - q @ (q.T @ column)
            if rest @ rest > 1e-10 * (column @ column):
                rest = (rest / np.linalg.norm(rest))[:, None]
                q, residual = np.hstack([q, rest]), residual - rest @ (rest.T @ residual)
                terms = Terms(*map(np.concatenate, zip(terms, new, strict=True)))
        before, error = error, (residual * residual).sum()
        if before - error < _LEAST_GAIN * total or error < _LEAST_GAIN * total or q.shape[1] > n - 3:
            break
    return terms


def _backward(basis: np.ndarray, target: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The best terms seen of each size from one up, and their squared errors.

    The least useful term goes first. On the way, every leading part of the terms that are left is tried too.
    """
    gram, pull, total, count = basis @ basis.T, basis @ target, (target * target).sum(), len(basis)
    subsets, errors = np.zeros((count, count), np.int64), np.full(count, np.inf)
    _prune((1, 1), gram, pull, total, subsets, errors)
    return [subset[: size + 1] for size, subset in enumerate(subsets)], errors


@CpuKernel
def _prune(_row: int, _column: int, gram: Array, pull: Array, total: float, subsets: Array, errors: Array) -> None:
    """`whiten` is the inverse Cholesky factor of the terms that are left; a drop keeps its earlier rows."""
    count, outputs = pull.shape
    alive, whiten, along, dropped = np.arange(count), np.zeros((count, count)), np.zeros((count, outputs)), 0
    for left in range(count, 0, -1):
        for i in range(dropped, left):
            whiten[i], along[i], rest = 0.0, 0.0, gram[alive[i], alive[i]]
            for j in range(i):
                shared = 0.0
                for k in range(j + 1):
                    shared += whiten[j, k] * gram[alive[i], alive[k]]
                for k in range(j + 1):
                    whiten[i, k] -= shared * whiten[j, k]
                rest -= shared * shared
            whiten[i, i], scale = 1.0, 1 / math.sqrt(rest) if rest > 0 else 0.0
            for k in range(i + 1):
                whiten[i, k] *= scale
                for c in range(outputs):
                    along[i, c] += whiten[i, k] * pull[alive[k], c]
        error, least = total, math.inf
        for i in range(left):
            loss = spread = 0.0
            for c in range(outputs):
                slope = 0.0
                for j in range(i, left):
                    slope += whiten[j, i] * along[j, c]
                error, loss = error - along[i, c] ** 2, loss + slope * slope
            for j in range(i, left):
                spread += whiten[j, i] ** 2
            if max(error, 0.0) < errors[i] - 1e-10 * total:
                errors[i] = max(error, 0.0)
                for j in range(i + 1):
                    subsets[i, j] = alive[j]
            loss = loss / spread if spread > 0 else 0.0
            if i > 0 and loss < least - 1e-10 * total:
                dropped, least = i, loss
        for i in range(dropped, left - 1):
            alive[i] = alive[i + 1]


@CpuKernel
def _best_knots(
    parent: int,
    feature: int,
    x: Array,
    order: Array,
    basis: Array,
    depth: Array,
    known: Array,
    terms: int,
    novelty: float,
    gain: Array,
    knot: Array,
) -> None:
    """The fall in squared error from a pair of hinges, which span a straight line and one hinge.

    `known[rows, ...]` holds `terms` orthonormal columns and then the residuals. Running sums give a hinge's
    product with each of them as the knot moves down. The knot is NaN if the line alone does as well. A hinge counts
    only if the terms so far leave a share `novelty` of its variance.
    """
    values, b, (n, columns) = x[feature], basis[parent], known.shape
    line, along = b * values, np.zeros(columns)
    length = (line * line).sum()
    for i in range(n):
        for j in range(columns):
            along[j] += line[i] * known[i, j]
    left = length - (along[:terms] ** 2).sum()
    scale = 1 / math.sqrt(left) if left > 1e-8 * length else 0.0
    straight = ((along[terms:] * scale) ** 2).sum()
    gain[parent, feature], knot[parent, feature] = straight, math.nan

    end = int(7.32193 + math.log2(len(x))) * (3 if depth[parent] else 1)
    end = max(1, min(end, n // 2 - 1))
    span = max(1, int((2.9702 + math.log(len(x) * max(1, (b > 0).sum()))) / 1.7329))
    room = max(0, n - 2 * end)
    wait = end + (room // 2 if room <= span else (room % span or span) // 2)
    sums, products = np.zeros(columns), np.zeros(columns)
    b_b = b_hinge = squares = b_line = hinge_line = 0.0
    for k in range(n - 2, end - 1, -1):
        row, here = order[feature, k + 1], values[order[feature, k]]
        fall = values[row] - here
        b_b, b_line = b_b + b[row] * b[row], b_line + b[row] * line[row]
        squares += fall * (2 * b_hinge + fall * b_b)
        b_hinge, hinge_line = b_hinge + fall * b_b, hinge_line + fall * b_line
        for j in range(columns):
            sums[j] += b[row] * known[row, j]
            products[j] += fall * sums[j]
        if b[row] > 0 and squares > 0:
            wait -= 1
        if wait == 0:
            wait, rest, shared = span, squares, hinge_line
            for j in range(terms):
                rest, shared = rest - products[j] * products[j], shared - products[j] * along[j]
            shared *= scale
            rest, extra = rest - shared * shared, 0.0
            for j in range(terms, columns):
                extra += (products[j] - shared * scale * along[j]) ** 2
            if rest > novelty * (squares - products[0] ** 2) > 0 and straight + extra / rest > gain[parent, feature]:
                gain[parent, feature], knot[parent, feature] = straight + extra / rest, here
