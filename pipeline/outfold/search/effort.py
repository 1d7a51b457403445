"""A budget as amounts of work."""

import math
import time
from dataclasses import dataclass

from outfold.config.budget import BudgetConfig


@dataclass(frozen=True, kw_only=True)
class Effort:
    search_rows: int  # the probe and the search work on a sample of at most this many
    candidates: int  # features to screen on 20,000 rows; fewer on more
    search_rounds: int
    prunes: bool
    trials: int
    learning_rate: float
    most_rounds: int


PRESETS = {
    "quick": Effort(
        search_rows=50_000, candidates=500, search_rounds=1, prunes=False, trials=0, learning_rate=0.08, most_rounds=300
    ),
    "standard": Effort(
        search_rows=200_000,
        candidates=5_000,
        search_rounds=2,
        prunes=True,
        trials=12,
        learning_rate=0.04,
        most_rounds=5_000,
    ),
    "thorough": Effort(
        search_rows=500_000,
        candidates=20_000,
        search_rounds=3,
        prunes=True,
        trials=80,
        learning_rate=0.02,
        most_rounds=20_000,
    ),
}


def effort_for(budget: BudgetConfig) -> Effort:
    """Under a time limit these are ceilings, and the clock decides the rest."""
    return PRESETS["thorough" if budget.time_limit else budget.preset]


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf  # on `time.time`, which the stages' processes share

    @property
    def exists(self) -> bool:
        return self.at < math.inf

    def left(self) -> float:
        return self.at - time.time()

    def share(self, share: float) -> Deadline:
        """When that share of the time left will have passed."""
        return Deadline(time.time() + share * self.left()) if self.exists else self

    def less(self, seconds: float) -> Deadline:
        return Deadline(self.at - seconds)


def closing_seconds(rows: int, outputs: int, start_up: float) -> float:
    """To keep back for blend, submit and report, which each take about `start_up` seconds to start."""
    return 1.5 + 3 * start_up + 5e-6 * rows * outputs**0.5
