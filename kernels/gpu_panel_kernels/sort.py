"""Sort each feature once. Every rank statistic is then a scan of that order."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int32, uint16

from . import cuda
from .arrays import Array, namespace, on_gpu
from .launch import CpuKernel, Kernel

RUN_END = 0x8000  # top bit of an entry: the next sorted value differs
SAMPLE = 0x7FFF  # the other bits: the sample, which caps their number
_SHARED_MEMORY_SAMPLES = 4096
_MISSING = int(np.float64(math.inf).view(np.int64))  # the least key of a missing value

_cuda: Any = None


class Order(NamedTuple):
    entries: Array  # [features, samples] uint16, ascending, missing values last
    observed: Array  # [features] int32


def sort_features(x: Array) -> Order:
    """Order the rows of `x[features, samples]`, which may hold NaN but no infinity."""
    xp = namespace(x)
    x = xp.ascontiguousarray(x)
    missing = xp.isnan(x)
    entries = xp.empty(x.shape, np.uint16)
    if on_gpu(x) and x.shape[1] <= _SHARED_MEMORY_SAMPLES:
        width = max(64, 1 << (x.shape[1] - 1).bit_length())
        cuda.start(bitonic_sort(width), x.shape[0], min(256, width // 2), x, entries)
    else:
        # Sorting keys that end in the sample's number takes a quarter of the time of an argsort.
        keys, muddled = xp.empty(x.shape, np.int64), xp.zeros(len(x), bool)
        _pack(x.shape, x, keys, cost=0.5)
        keys.sort(axis=1)
        if x.dtype == np.float32 and xp is np:
            _mark_runs_by_key((1, len(x)), keys, entries, cost=x.shape[1] / 2)
        else:
            _mark_runs(x.shape, x, keys, entries, muddled, cost=1)
        if muddled.any():
            keys[muddled] = xp.argsort(xp.where(missing[muddled], np.inf, x[muddled]), axis=1)
            _mark_runs(x.shape, x, keys, entries, muddled, cost=1)
    return Order(entries, (x.shape[1] - missing.sum(axis=1, dtype=np.int32)))


@Kernel
def _pack(feature: int, sample: int, x: Array, keys: Array) -> None:
    """A float64's bits, in an order that rises with it. The sample takes the last 15, which float32 leaves empty."""
    value = x[feature, sample]
    bits = np.float64(math.inf if math.isnan(value) else value + 0.0).view(np.int64)
    keys[feature, sample] = ((bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)) & ~SAMPLE) | sample


@Kernel
def _mark_runs(feature: int, k: int, x: Array, keys: Array, entries: Array, muddled: Array) -> None:
    """Also notes the features whose values differ only in the bits that the keys lost, and are out of order."""
    sample, following = uint16(keys[feature, k] & SAMPLE), uint16(keys[feature, min(k + 1, x.shape[1] - 1)] & SAMPLE)
    here, after = x[feature, sample], x[feature, following]
    entries[feature, k] = sample | (RUN_END if (here != after) | (sample == following) else 0)
    if here > after:
        muddled[feature] = True


@CpuKernel
def _mark_runs_by_key(_: int, feature: int, keys: Array, entries: Array) -> None:
    """A float32's key holds all of it, so no value is looked up and the loop vectorises."""
    for k in range(keys.shape[1] - 1):
        ends = (keys[feature, k + 1] > keys[feature, k] | SAMPLE) | (keys[feature, k] >= _MISSING)
        entries[feature, k] = (keys[feature, k] & SAMPLE) | (RUN_END if ends else 0)
    entries[feature, -1] = (keys[feature, -1] & SAMPLE) | RUN_END


@functools.cache
def bitonic_sort(width: int) -> Any:
    """GPU only: a block sorts one feature in shared memory, padded with infinity to `width`, a power of two."""
    global _cuda
    _cuda = cuda.load()

    def sort(x: Array, entries: Array) -> None:
        keys = _cuda.shared.array(width, float64)
        index = _cuda.shared.array(width, uint16)
        feature, n = _cuda.blockIdx.x, x.shape[1]
        first, threads = _cuda.threadIdx.x, _cuda.blockDim.x
        for i in range(first, width, threads):
            keys[i] = x[feature, i] if i < n and not math.isnan(x[feature, i]) else math.inf
            index[i] = i
        size = int32(2)
        while size <= width:
            stride = int32(size >> 1)
            while stride > 0:
                _cuda.syncthreads()
                for pair in range(first, width // 2, threads):
                    low = uint16(2 * pair - (pair & (stride - 1)))
                    high = uint16(low + stride)
                    a, b = keys[low], keys[high]
                    # The index breaks ties, which keeps padding behind the missing values.
                    if (a > b or (a == b and index[low] > index[high])) == ((low & size) == 0):
                        keys[low], keys[high] = b, a
                        index[low], index[high] = index[high], index[low]
                stride = int32(stride >> 1)
            size = int32(size << 1)
        _cuda.syncthreads()
        for i in range(first, n, threads):
            ends = i == n - 1 or keys[i] != keys[i + 1] or keys[i] == math.inf
            entries[feature, i] = index[i] | (RUN_END if ends else 0)

    sort.__qualname__ = f"bitonic_sort_{width}"
    return _cuda.jit(sort, cache=True)
