"""Time one piece of work done by gpu_panel and by its peers, after checking that they agree."""

import functools
import statistics
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import psutil

from gpu_panel.device import choose_device
from gpu_panel_kernels import cores

_SECONDS_PER_CALL = 1.5  # quicker calls are repeated until about this much time has gone
_MOST_REPEATS = 15


class Unavailable(Exception):
    """Raised by a peer that is not installed."""


@dataclass(frozen=True)
class Timed:
    """A peer's result with its own timing, such as that of an R script without R's start-up."""

    result: Any
    seconds: float

    @classmethod
    def of(cls, call: Callable[..., Any], *arguments: Any, **options: Any) -> "Timed":
        start = time.perf_counter()
        return cls(call(*arguments, **options), time.perf_counter() - start)


@dataclass(frozen=True)
class Case:
    """Calls take no arguments, and their data is made before they are timed."""

    work: str
    shape: tuple[int, int]  # features, samples
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    agree: Callable[[Any, Any], None] = np.testing.assert_allclose  # asserts on our result and a peer's
    target: float | None = None  # the least ratio of the fastest peer's time to ours
    bytes_read: float = 0  # the least traffic and arithmetic that the work needs
    flops: float = 0


@dataclass(frozen=True)
class Timing:
    result: Any
    first: float
    warm: float  # the median of later calls
    peak_bytes: int  # the most that the first call added to the process


def measure(call: Callable[[], Any], wait: Callable[[], None] = lambda: None) -> Timing:
    """`wait` returns once the device is idle. A first call of over 15 s, too long for compiling, counts as warm."""

    def once() -> tuple[Any, float]:
        start = time.perf_counter()
        result = call()
        wait()
        return (result.result, result.seconds) if isinstance(result, Timed) else (result, time.perf_counter() - start)

    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        result, first = once()
    finally:
        done.set()
    later = [first] if first > 15 else [once()[1]]
    while sum(later) < _SECONDS_PER_CALL and len(later) < _MOST_REPEATS:
        later.append(once()[1])
    return Timing(result, first, statistics.median(later), max(sizes) - sizes[0])


def run_cases(cases: Iterable[Case], device: str, log: Callable[[str], None]) -> pd.DataFrame:
    """A row for each case. A peer that disagrees stops the run."""
    wait, rows = synchroniser(device), []
    for case in cases:
        ours, peers = measure(case.ours, wait), {}
        for name, call in case.peers.items():
            try:
                peers[name] = measure(call, wait)
            except Unavailable as reason:
                log(f"  {name} is not available: {reason}")
            else:
                case.agree(ours.result, peers[name].result)
        row: dict[str, Any] = {"Work": case.work, "Features x samples": "{:,} x {:,}".format(*case.shape)}
        row |= {"First call (s)": ours.first, "Warm (s)": ours.warm, "Peak (MB)": round(ours.peak_bytes / 2**20)}
        if peers:
            fastest = min(peers, key=lambda name: peers[name].warm)
            ratio = peers[fastest].warm / ours.warm
            row |= {"Fastest peer": fastest, "Peer (s)": peers[fastest].warm, "Ratio": ratio}
            row["Target"] = "" if case.target is None else f"{case.target:.2g}{', missed' * (ratio < case.target)}"
        if case.bytes_read or case.flops:
            bandwidth, arithmetic = limits(device)
            row["Share of limit"] = f"{max(case.bytes_read / bandwidth, case.flops / arithmetic) / ours.warm:.0%}"
        log("  " + ", ".join(f"{value:.3g}" if isinstance(value, float) else str(value) for value in row.values()))
        rows.append(row)
    return pd.DataFrame(rows)


def synchroniser(device: str) -> Callable[[], None]:
    xp = choose_device(device).xp
    return (lambda: None) if xp is np else xp.cuda.runtime.deviceSynchronize


@functools.cache
def limits(device: str) -> tuple[float, float]:
    """Bytes a second in a plain copy, and float32 operations a second in a matrix product, on all cores."""
    xp, wait = choose_device(device).xp, synchroniser(device)
    parts, square = [xp.ones((2, 2**24)) for _ in range(cores.total(xp))], xp.ones((4096, 4096), np.float32)
    copy = measure(lambda: cores.spread(lambda part: xp.copyto(part[0], part[1]), parts, xp), wait).warm
    return sum(part.nbytes for part in parts) / copy, 2 * 4096**3 / measure(lambda: square @ square, wait).warm
