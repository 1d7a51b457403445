"""What the boosters share: pacing to a deadline, categories, and a margin to start from."""

import math
import time
from collections.abc import Iterator

import numpy as np

from outfold.errors import OutfoldError, suggestion
from outfold.models.family import Params, Run
from outfold.models.linear import linear_margin
from outfold.recipe.fold import FoldData

FASTEST_RATE = 0.4
MOST_ROUNDS = 20_000
# A split on a set of levels overfits when they are many; such columns have target means instead.
MOST_NATIVE_LEVELS = 40
LOG_LINKS = ("poisson", "tweedie", "gamma", "count:poisson", "reg:tweedie", "reg:gamma")


class Pace:
    """Rounds and learning rates with which a booster finishes rather than being cut off.

    A booster's progress is its *reach*, the sum of its rounds' rates, and its best stop lies at much the same reach
    whatever the rate. So when the expected reach cannot be had by the deadline, the rate rises until it can.
    """

    def __init__(self, params: Params, run: Run) -> None:
        self.wanted = float(params.pop("learning_rate", 0.05))
        self.expected = float(params.pop("reach", 10.0))
        self.most_rounds = int(params.pop("rounds", MOST_ROUNDS))
        self.run = run
        self.reached = 0.0

    def rate(self, seconds_a_round: float) -> float:
        if self.run.deadline == math.inf or not seconds_a_round:
            return self.wanted
        rounds = max(self.run.seconds_left() / seconds_a_round, 1)
        to_go = max(self.expected - self.reached, 0.15 * self.reached)
        return max(self.wanted, min(to_go / rounds, FASTEST_RATE))

    def stride(self, reached: float) -> float:
        """The reach from one stop to the next."""
        return max(0.3, reached * (0.15 if self.run.fine else 0.07))

    def legs(self) -> Iterator[tuple[int, float]]:
        """The rounds to boost before each stop, and their rate."""
        done, seconds_a_round = 0, 0.0
        while done < self.most_rounds:
            rate = self.rate(seconds_a_round)
            rounds = min(math.ceil(self.stride(self.reached) / rate), self.most_rounds - done)
            if self.run.deadline < math.inf:
                affordable = self.run.seconds_left() / seconds_a_round if done else 3
                rounds = max(1, min(rounds, int(affordable)))
            done, self.reached, started = done + rounds, self.reached + rounds * rate, time.monotonic()
            yield rounds, rate
            latest = (time.monotonic() - started) / rounds
            seconds_a_round = (seconds_a_round + latest) / 2 if seconds_a_round else latest


def native_categories(data: FoldData) -> list[int]:
    return [position for position, column in enumerate(data.columns) if 3 < column.levels <= MOST_NATIVE_LEVELS]


def starting_margin(data: FoldData, baseline: str | None, objective: str) -> np.ndarray | None:
    """For each row of `data.x`, what the trees add to: nothing, the linear model's margin, or a column."""
    if baseline is None:
        return None
    if baseline == "linear":
        margin = data.view(linear_margin)
        return np.log(margin.clip(min=data.head.y.mean() / 20)) if objective in LOG_LINKS else margin
    names = [column.name for column in data.columns]
    if baseline not in names:
        remedy = suggestion(baseline, ["linear", *names])
        raise OutfoldError(f'params.yaml: a model\'s baseline is "{baseline}", which is not a column; {remedy}')
    if data.head.outputs > 1:
        raise OutfoldError(f'params.yaml: the column "{baseline}" cannot be the baseline of several classes.')
    return np.nan_to_num(data.x[:, [names.index(baseline)]])


def depth_for(leaves: int) -> int:
    return round(math.log2(leaves))
