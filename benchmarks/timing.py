"""What the wide benchmarks share: timing a call beside its counterpart, and naming the gaps."""

import sys
import time
from collections.abc import Callable

MOST_RATIO = 1.5
START_UP = 0.01  # seconds that any call may take on top
ENOUGH = 1.0  # seconds of repeats, of which the fastest counts


def seconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 5 and sum(times) < ENOUGH:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


class Race:
    def __init__(self) -> None:
        self.ratios: list[float] = []
        self.gaps: list[str] = []

    def run(self, name: str, ours: Callable[[], object], theirs: Callable[[], object] | None) -> None:
        own = seconds(ours)
        if theirs is None:
            print(f"{name:44}{own:9.4f} s", flush=True)
            return
        other = seconds(theirs)
        slow = own > MOST_RATIO * other + START_UP
        self.ratios.append(own / other)
        self.gaps += [name] * slow
        print(f"{name:44}{own:9.4f} s against {other:8.4f} s {own / other:6.2f}×{'  SLOW' * slow}", flush=True)

    def finish(self) -> None:
        median = sorted(self.ratios)[len(self.ratios) // 2]
        print(f"{len(self.ratios)} pairs, median {median:.2f}×; {len(self.gaps)} over {MOST_RATIO}×: {self.gaps}")
        sys.exit(bool(self.gaps))
