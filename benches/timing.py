"""What the benchmarks against peers share."""

import time
from collections.abc import Callable

import numpy as np


def seconds(work: Callable[[], object]) -> float:
    """The least time of one call, over about a second of calls."""
    best, end = np.inf, time.perf_counter() + 1
    while (start := time.perf_counter()) < end:
        work()
        best = min(best, time.perf_counter() - start)
    return best


def row(work: str, peer: str, theirs: float, ours: float) -> None:
    times = " | ".join(f"{1e3 * own:.4g}ms" for own in (theirs, ours))
    print(f"| {work} | {peer} | {times} | {theirs / ours:.2f} |", flush=True)
