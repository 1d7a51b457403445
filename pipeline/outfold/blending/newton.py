"""The default stacker's weights: the least training loss, plus a price on their distance from equal shares.

The price is the relative entropy of the shares. Unlike a ridge, it holds near-equal members together firmly, yet lets
a weak member fall to nothing and a far better one take everything. It is fixed while the loss grows with the rows.
"""

from dataclasses import dataclass

import numpy as np

from outfold.blending.objectives import Block, Expansion, LogLoss, Objective, ValueLoss
from outfold.task import Loss

# Precisions of the priors on a classifier's total weight (around 1) and on its intercepts (around 0).
TOTAL_PRECISION = 20.0
INTERCEPT_PRECISION = 20.0
LEAST_WEIGHT = 1e-15
CLOSE_ENOUGH = 0.5  # nats over all rows; a Newton step that promises less is taken unchecked, as the last


@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    """Near `point`, the loss of any point v is v·hessian·v / 2 - pull·v, and `pull` varies by `noise` × `hessian`."""

    point: np.ndarray
    hessian: np.ndarray
    pull: np.ndarray
    noise: float


@dataclass(frozen=True)
class Prior:
    members: int
    strength: float
    sums_to_one: bool

    def value(self, point: np.ndarray) -> float:
        weights, intercepts = point[: self.members], point[self.members :]
        total = weights.sum()
        entropy = weights @ np.log(weights * self.members / total)
        return (
            self.strength * entropy
            + (TOTAL_PRECISION * (total - 1) ** 2 + INTERCEPT_PRECISION * intercepts @ intercepts) / 2
        )

    def step(self, point: np.ndarray, gradient: np.ndarray, hessian: np.ndarray) -> tuple[np.ndarray, float]:
        """Newton's step on a loss with these derivatives plus this prior, and twice the gain that it promises."""
        count = self.members
        weights, intercepts = point[:count], point[count:]
        total = weights.sum()
        by_weight = self.strength * np.log(weights * count / total) + TOTAL_PRECISION * (total - 1)
        gradient = gradient + np.concatenate([by_weight, INTERCEPT_PRECISION * intercepts])
        diagonal = np.concatenate([self.strength / weights, np.full(len(intercepts), INTERCEPT_PRECISION)])
        hessian = hessian + np.diag(diagonal + 1e-12 * hessian.diagonal())  # twin members must not make it singular
        hessian[:count, :count] += TOTAL_PRECISION - (0 if self.sums_to_one else self.strength / total)
        step, across = np.linalg.solve(hessian, np.column_stack([-gradient, np.ones(len(point))])).T
        if self.sums_to_one:
            step = step - across * step.sum() / across.sum()
        return step, -gradient @ step

    def moved(self, point: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Weights that the step would take to zero or beyond shrink by a factor instead."""
        weights, moved = point[: self.members], point + step
        change = step[: self.members] / weights
        factors = np.where(change > -0.5, 1 + change, 0.5 * np.exp(2 * change.clip(-3, -0.5) + 1))
        moved[: self.members] = np.maximum(weights * factors, LEAST_WEIGHT)
        return moved / moved.sum() if self.sums_to_one else moved

    def minimise(self, hessian: np.ndarray, pull: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, float]:
        """The best point of a quadratic loss plus this prior, and its gain on `point`."""

        def cost(point: np.ndarray) -> float:
            return point @ (hessian @ point / 2 - pull) + self.value(point)

        first = current = cost(point)
        for _ in range(200):
            step, promised = self.step(point, hessian @ point - pull, hessian)
            # A weight near zero promises little even when it ought to grow a millionfold.
            if promised < 1e-4 and (step < 0.5 * point)[: self.members].all():
                break
            for _ in range(30):
                trial = self.moved(point, step)
                if (reached := cost(trial)) < current + 1e-6:
                    break
                step = step / 2
            else:
                break
            point, current = trial, reached
        return point, first - current


def expand(objective: Objective, blocks: list[Block], point: np.ndarray) -> Expansion:
    values, gradients, hessians = zip(*(objective.expand(block, point) for block in blocks), strict=True)
    return Expansion(sum(values), np.sum(gradients, axis=0), np.sum(hessians, axis=0))


def descend(objective: Objective, blocks: list[Block], prior: Prior, point: np.ndarray) -> Solution:
    here = expand(objective, blocks, point)
    for _ in range(30):
        pull = here.hessian @ point - here.gradient
        target, promised = prior.minimise(here.hessian, pull, point)
        if promised < CLOSE_ENOUGH:
            point = target
            break
        for _ in range(20):
            there = expand(objective, blocks, target)
            if there.value + prior.value(target) < here.value + prior.value(point):
                break
            target = (target + point) / 2
        else:
            break
        point, here = target, there
    return Solution(point=point, hessian=here.hessian, pull=pull, noise=1.0)


def dispersion(objective: Objective, blocks: list[Block], solution: Solution, forward: bool) -> float:
    """How much noisier the evidence for a weight is than the loss assumes: rows of a unit move together, tails are fat.

    It is the variance of the gradient, summed within units, over the curvature, along the way to a typical member.
    Forward in time, whatever surprised the models lasts through a whole window, so windows are tried as units too.
    """
    count = len(blocks[0].x)
    shares = solution.point[:count] / solution.point[:count].sum()
    ways = np.eye(count) - shares
    rows = np.hstack([np.einsum("mrk,rk->mr", block.x, objective.slopes(block, solution.point)) for block in blocks])
    rows -= shares @ rows
    rows -= rows.mean(axis=1, keepdims=True)
    units = [block.units for block in blocks if block.units is not None]
    sums = np.array([np.bincount(np.concatenate(units), member) for member in rows]) if units else rows
    variances = (sums**2).sum(axis=1)
    if forward and (windows := len({block.part for block in blocks})) > 1:
        parts = np.concatenate([np.full(len(block.y), block.part) for block in blocks])
        sums = np.array([np.bincount(parts, member) for member in rows])
        variances = np.maximum(variances, (sums**2).sum(axis=1) * windows / (windows - 1))
    curvatures = np.einsum("ij,ij->i", ways @ solution.hessian[:count, :count], ways)
    usable = curvatures > 1e-6
    return max(1.0, float(np.median(variances[usable] / curvatures[usable]))) if usable.any() else 1.0


def fit_weights(blocks: list[Block], loss: Loss, shrinkage: float, forward: bool) -> Solution:
    count, _, outputs = blocks[0].x.shape
    classifies, start = loss.name == "logloss", np.full(count, 1 / count)
    objective: Objective
    if classifies:
        objective, start = LogLoss(), np.append(start, np.zeros(outputs))
    else:
        objective = value_loss = ValueLoss(loss, blocks)
        start = value_loss.start.clip(min=LEAST_WEIGHT)
    solution = descend(objective, blocks, Prior(count, shrinkage, not classifies), start)
    if classifies and blocks[0].units is None and not forward:
        return solution
    noise = dispersion(objective, blocks, solution, forward)
    if noise > 1.1:
        solution = descend(objective, blocks, Prior(count, shrinkage * noise, not classifies), solution.point)
    return Solution(point=solution.point, hessian=solution.hessian, pull=solution.pull, noise=noise)
