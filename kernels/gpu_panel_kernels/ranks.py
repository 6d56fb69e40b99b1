"""U and KS for any number of comparisons, as exact integer scans of one sorted order."""

from typing import NamedTuple

import numpy as np
from numba import int32, int64, uint16, uint32, uint64

from .arrays import Array, namespace, on_gpu
from .comparisons import LANES, Comparisons, Sizes
from .launch import CpuKernel, Kernel, step
from .sort import RUN_END, SAMPLE, Order

_FEW = 8  # comparisons that a CPU scans faster one by one than side by side


class RankSums(NamedTuple):
    """Each is [features, comparisons], over observed values."""

    case: Array  # group sizes
    reference: Array
    twice_u: Array
    gap: Array  # the KS distance times both group sizes
    ties: Array  # the sum of t^3 - t over runs of t equal values


def scan(order: Order, comparisons: Comparisons) -> RankSums:
    xp = namespace(order.entries)
    features, samples = order.entries.shape
    shape = (features, len(comparisons))
    sums = RankSums(*(xp.empty(shape, dtype) for dtype in (np.int32, np.int32, np.int32, np.int32, np.int64)))
    if on_gpu(order.entries):
        _scan_one(shape, order, comparisons.tiles, comparisons.sizes, sums)
    elif len(comparisons) <= _FEW:
        _scan_runs(shape, order, comparisons.counts, sums, cost=samples)
    else:
        tiles = comparisons.tiles
        _scan_lanes((features, len(tiles)), order, tiles, comparisons.sizes, sums, cost=5 * samples)
    return sums


@step
def _pass_run(a: int, b: int, u: int, gap: int, run_a: int, run_b: int, na: int, nb: int) -> tuple[int, int, int, int]:
    """Step over equal values, `run_a` cases and `run_b` references, with `a` and `b` of each below them."""
    u = int32(u + run_a * (2 * b + run_b))
    a, b = int32(a + run_a), int32(b + run_b)
    return a, b, u, max(int32(gap), int32(abs(int32(a * nb - b * na))))


@step
def _tie_term(run: int) -> int:
    return int64(int32(run * run - 1)) * int64(int32(run))


@Kernel
def _scan_one(feature: int, comparison: int, order: Order, tiles: Array, sizes: Sizes, sums: RankSums) -> None:
    """A thread owns one feature and comparison; neighbours read neighbouring membership bytes."""
    tile, lane = comparison // LANES, comparison % LANES
    na, nb = sizes.case[comparison], sizes.reference[comparison]
    for k in range(order.observed[feature], order.entries.shape[1]):
        side = tiles[tile, order.entries[feature, k] & SAMPLE, lane]
        na, nb = int32(na - (side & 1)), int32(nb - (side >> 1))
    a = b = u = gap = run_a = run_b = int32(0)
    ties = 0
    for k in range(order.observed[feature]):
        entry = order.entries[feature, k]
        side = tiles[tile, entry & SAMPLE, lane]
        run_a, run_b = int32(run_a + (side & 1)), int32(run_b + (side >> 1))
        # Inside a run this passes an empty one, which is quicker than a branch that ties make unpredictable.
        ends = -int32(entry // RUN_END)
        done_a, done_b = int32(run_a & ends), int32(run_b & ends)
        a, b, u, gap = _pass_run(a, b, u, gap, done_a, done_b, na, nb)
        ties, run_a, run_b = ties + _tie_term(done_a + done_b), int32(run_a - done_a), int32(run_b - done_b)
    at = feature, comparison
    sums.case[at], sums.reference[at], sums.twice_u[at], sums.gap[at], sums.ties[at] = na, nb, u, gap, ties


@CpuKernel
def _scan_runs(feature: int, comparison: int, order: Order, counts: Array, sums: RankSums) -> None:
    """The CPU's loop nest for few comparisons: count up to each run's end, and then runs are vector lanes."""
    below, total, runs = np.empty(order.entries.shape[1] + 1, np.uint32), uint32(0), uint64(0)
    below[0] = 0
    for k in range(order.observed[feature]):
        entry = order.entries[feature, k]
        total = uint32(total + counts[comparison, uint16(entry & SAMPLE)])
        below[runs + uint64(1)] = total
        runs += uint64(entry // RUN_END)
    na, nb, u, gap, ties = int32(total & 0xFFFF), int32(total >> 16), int32(0), int32(0), 0
    for i in range(int64(runs)):
        run = uint32(below[i + 1] - below[i])
        run_a, run_b = int32(run & 0xFFFF), int32(run >> 16)
        _, _, u, gap = _pass_run(int32(below[i] & 0xFFFF), int32(below[i] >> 16), u, gap, run_a, run_b, na, nb)
        ties += _tie_term(run_a + run_b)
    at = feature, comparison
    sums.case[at], sums.reference[at], sums.twice_u[at], sums.gap[at], sums.ties[at] = na, nb, u, gap, ties


_A, _B, _U, _GAP, _RUN_A, _RUN_B, _NA, _NB = (LANES * i for i in range(8))


@step
def _pass_run_in_lane(s: Array, i: int, run_a: int, run_b: int) -> None:
    s[_A + i], s[_B + i], s[_U + i], s[_GAP + i] = _pass_run(
        s[_A + i], s[_B + i], s[_U + i], s[_GAP + i], run_a, run_b, s[_NA + i], s[_NB + i]
    )


@CpuKernel
def _scan_lanes(feature: int, tile: int, order: Order, tiles: Array, sizes: Sizes, sums: RankSums) -> None:
    """The CPU's loop nest: a tile's comparisons are vector lanes.

    The state is one array with constant offsets, so the compiler can see that nothing overlaps.
    """
    s, ties = np.zeros(8 * LANES, np.int32), np.zeros(LANES, np.int64)
    first = tile * LANES
    used = min(LANES, len(sizes.case) - first)
    for i in range(used):
        s[_NA + i], s[_NB + i] = sizes.case[first + i], sizes.reference[first + i]
    for k in range(order.observed[feature], order.entries.shape[1]):
        sample = order.entries[feature, k] & SAMPLE
        for i in range(LANES):
            s[_NA + i] -= tiles[tile, sample, i] & 1
            s[_NB + i] -= tiles[tile, sample, i] >> 1
    inside_run = False
    for k in range(order.observed[feature]):
        sample, ends = order.entries[feature, k] & SAMPLE, order.entries[feature, k] >= RUN_END
        if ends and not inside_run:
            for i in range(LANES):
                _pass_run_in_lane(s, i, tiles[tile, sample, i] & 1, tiles[tile, sample, i] >> 1)
            continue
        for i in range(LANES):
            s[_RUN_A + i] += tiles[tile, sample, i] & 1
            s[_RUN_B + i] += tiles[tile, sample, i] >> 1
        inside_run = not ends
        if ends:
            for i in range(LANES):
                _pass_run_in_lane(s, i, s[_RUN_A + i], s[_RUN_B + i])
                ties[i] += _tie_term(s[_RUN_A + i] + s[_RUN_B + i])
                s[_RUN_A + i] = s[_RUN_B + i] = 0
    for i in range(used):
        at = feature, first + i
        sums.case[at], sums.reference[at] = s[_NA + i], s[_NB + i]
        sums.twice_u[at], sums.gap[at], sums.ties[at] = s[_U + i], s[_GAP + i], ties[i]
