"""Greedy selection with replacement, on the second-order expansion of the training loss.

On the expansion a step costs nothing for each row, and resampling the rows amounts to adding noise to its slope.
"""

import numpy as np

from outfold.blending.newton import INTERCEPT_PRECISION, Solution
from outfold.config.blend import BlendConfig

TINY = 1e-12


def climb(solution: Solution, members: int, config: BlendConfig, seed: int) -> np.ndarray:
    """Weights, then intercepts. In classification the selection is scaled and shifted to be calibrated."""
    hessian, pull = solution.hessian[:members, :members], solution.pull[:members]
    cross, own = solution.hessian[members:, :members], solution.hessian[members:, members:]
    classifies = len(own) > 0
    # The best intercepts are a linear function of the weights, so they drop out of the search.
    inverse = np.linalg.inv(own + INTERCEPT_PRECISION * np.eye(len(own)))
    hessian, pull = hessian - cross.T @ inverse @ cross, pull - cross.T @ inverse @ solution.pull[members:]

    pulls = pull[None]
    if config.climb_bags > 1:
        variances, axes = np.linalg.eigh(solution.noise * hessian)
        draws = np.random.default_rng(seed).normal(size=((config.climb_bags + 1) // 2, members))
        jitter = draws @ (axes * np.sqrt(variances.clip(min=0))) @ axes.T
        pulls = pull + np.vstack([jitter, -jitter])[: config.climb_bags]  # mirrored pairs cancel the luck of the draw
    weights = select(hessian, pulls, config, classifies).mean(axis=0)
    if classifies:
        weights *= max(pull @ weights / max(weights @ hessian @ weights, TINY), 1e-3)
    return np.append(weights, inverse @ (solution.pull[members:] - cross @ weights))


def select(hessian: np.ndarray, pulls: np.ndarray, config: BlendConfig, any_scale: bool) -> np.ndarray:
    """For each row of `pulls`, the shares at the best step of its climb. All climbs advance together."""
    moves = np.eye(len(hessian))
    if config.climb_negative:
        moves = np.vstack([moves, -moves])
    bends, gains, sizes = moves @ hessian, pulls @ moves.T, moves.sum(axis=1)
    own = (bends * moves).sum(axis=1)
    bags = np.arange(len(pulls))
    counts, best, lowest = np.zeros(pulls.shape), np.zeros(pulls.shape), np.full(len(pulls), np.inf)
    for _ in range(config.climb_steps):
        square = ((counts @ hessian) * counts).sum(axis=1, keepdims=True) + 2 * counts @ bends.T + own
        linear = (counts * pulls).sum(axis=1, keepdims=True) + gains
        total = counts.sum(axis=1, keepdims=True) + sizes
        divisor = np.maximum(total, 1)
        costs = (
            -linear / np.sqrt(np.maximum(square, TINY)) if any_scale else (square / (2 * divisor) - linear) / divisor
        )
        costs[total < 1] = np.inf
        taken = costs.argmin(axis=1)
        counts += moves[taken]
        better = costs[bags, taken] < lowest
        best[better], lowest[better] = counts[better], costs[bags, taken][better]
    return best / best.sum(axis=1, keepdims=True)
