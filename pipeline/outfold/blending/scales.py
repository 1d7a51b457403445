"""The scales on which predictions are added up. Each is fixed by out-of-fold predictions, and sees no target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from outfold.metrics.arrays import normalised, row_sums
from outfold.task import Loss

RANK_KNOTS = 256


@dataclass(frozen=True)
class Scale:
    forward: Callable[[int, np.ndarray], np.ndarray]  # of a member's position and its predictions
    backward: Callable[[np.ndarray], np.ndarray]


def loss_scale(loss: Loss) -> Scale:
    return Scale(lambda _, values: loss.forward(values), loss.backward)


def logs_of(shares: np.ndarray, floor: float) -> np.ndarray:
    """Log-odds of one column, log-probabilities of several. Adding the floor keeps the order of tiny shares."""
    shares = shares.clip(0, 1)
    return np.log((shares + floor) / (1 - shares + floor) if shares.shape[1] == 1 else shares + floor)


def shares_of(logs: np.ndarray) -> np.ndarray:
    odds = np.exp(logs.clip(-300, 300))
    return odds / (1 + odds if logs.shape[1] == 1 else row_sums(odds))


def floor_of(shares: np.ndarray) -> float:
    """What a model means by zero: less than its rows can show or, if it is common, about the next smallest share."""
    small = np.minimum(shares, 1 - shares) if shares.shape[1] == 1 else shares
    least, zeros = 0.02 / len(shares), np.count_nonzero(small <= 0) / small.size
    if zeros in (0, 1):
        return max(least, 0.01 * zeros)
    return max(least, min(float(np.quantile(small[small > 0], min(zeros, 0.02))) / 2, 0.01))


def log_scale(samples: Sequence[np.ndarray]) -> Scale:
    floors = [floor_of(shares) for shares in samples]
    return Scale(lambda member, shares: logs_of(shares, floors[member]), shares_of)


def rank_scale(samples: Sequence[np.ndarray], classes: bool) -> Scale:
    """Ranks within each column of `samples`, interpolated; back through the mean of the members' quantiles."""
    # Knots crowd towards the ends, where values lie far apart.
    grid = (1 - np.cos(np.linspace(0, np.pi, RANK_KNOTS))) / 2

    def knots(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ascending = np.sort(values)
        kept = np.unique(ascending[(grid * (len(values) - 1)).astype(np.intp)])
        return kept, (ascending.searchsorted(kept, "left") + ascending.searchsorted(kept, "right")) / (2 * len(values))

    maps = [[knots(column) for column in sample.T] for sample in samples]
    quantiles = np.mean([[np.interp(grid, ranks, values) for values, ranks in member] for member in maps], axis=0)

    def forward(member: int, values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(column, *each) for column, each in zip(values.T, maps[member], strict=True)])

    def backward(ranks: np.ndarray) -> np.ndarray:
        values = np.column_stack([np.interp(rank, grid, each) for rank, each in zip(ranks.T, quantiles, strict=True)])
        return normalised(values) if classes else values

    return Scale(forward, backward)
