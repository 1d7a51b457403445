"""The training loss of a blend as a function of its weights, in nats, with the derivatives for Newton's method.

A point holds a weight for each member and then, in classification, an intercept for each output.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from outfold.blending.scales import shares_of
from outfold.metrics.arrays import row_sums
from outfold.task import Loss


@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    """A few rows of one part. `x` is (members, rows, outputs): logs of probabilities, or errors of values."""

    part: int
    x: np.ndarray
    y: np.ndarray  # (rows, outputs), true where the row has that class
    base: np.ndarray  # (outputs,): the logs of the probabilities when all weights and intercepts are zero
    weights: np.ndarray
    units: np.ndarray | None

    @property
    def flat(self) -> np.ndarray:
        return self.x.reshape(len(self.x), -1)


class Expansion(NamedTuple):
    value: float
    gradient: np.ndarray
    hessian: np.ndarray


class Objective(Protocol):
    def expand(self, block: Block, point: np.ndarray) -> Expansion: ...

    def slopes(self, block: Block, point: np.ndarray) -> np.ndarray:
        """The derivative of the loss by each row's blended outputs."""


class LogLoss:
    """Products with `x` are in single precision, which halves their time; logs are small and blocks are short."""

    def shares(self, block: Block, point: np.ndarray) -> np.ndarray:
        members = len(block.x)
        logs = (point[:members].astype(np.float32) @ block.flat).reshape(block.y.shape)
        return shares_of(logs + (block.base + point[members:]))

    def slopes(self, block: Block, point: np.ndarray) -> np.ndarray:
        return block.weights[:, None] * (self.shares(block, point) - block.y)

    def expand(self, block: Block, point: np.ndarray) -> Expansion:
        shares, weights = self.shares(block, point), block.weights[:, None]
        weighted, ones, binary = weights * shares, np.ones(len(shares), np.float32), shares.shape[1] == 1
        right = np.where(block.y, shares, 1 - shares)[:, 0] if binary else row_sums(shares * block.y)[:, 0]
        curvature = (weighted * (1 - shares) if binary else weighted).astype(np.float32)
        scaled = block.x * curvature
        gram, cross = scaled.reshape(len(scaled), -1) @ block.flat.T, ones @ scaled
        hessian = np.block([[gram, cross], [cross.T, np.diag(ones @ curvature)]]).astype(float)
        if not binary:  # moving all of a row's classes together changes nothing
            sums = np.vstack([scaled @ np.ones(shares.shape[1], np.float32), curvature.T])
            hessian -= (sums / block.weights) @ sums.T
        slopes = weighted - weights * block.y
        gradient = np.append(block.flat @ slopes.ravel().astype(np.float32), ones @ slopes)
        return Expansion(-block.weights @ np.log(np.maximum(right, 1e-300)), gradient, (hessian + hessian.T) / 2)


class ValueLoss:
    """Squared or pinball loss, scaled to be the likelihood of the best member's errors."""

    def __init__(self, loss: Loss, blocks: list[Block]) -> None:
        self.squared, self.tilt = loss.name == "l2", 0.5 - (loss.quantile if loss.name == "quantile" else 0.5)
        total = sum(block.weights.sum() for block in blocks)
        sizes = sum(self.size(block.flat) @ block.weights for block in blocks) / total
        self.unit = np.min(sizes) or 1e-9 * np.max(sizes) or 1.0
        # One wild member would put equal weights far from where the loss has any curvature.
        merits = (self.unit / np.maximum(sizes, self.unit)) ** 2
        self.start = merits / merits.sum()

    def size(self, errors: np.ndarray) -> np.ndarray:
        return errors**2 if self.squared else np.abs(errors) / 2 + self.tilt * errors

    def terms(self, block: Block, point: np.ndarray) -> list[np.ndarray]:
        """Each row's loss, slope and curvature."""
        errors = point @ block.flat
        if self.squared:
            terms = errors**2 / 2, errors, np.ones(len(errors))
        else:
            corner = 0.1 * self.unit  # rounded off, so that there is a curvature
            length = np.sqrt(errors**2 + corner**2)
            terms = (
                length / 2 + self.tilt * errors,
                errors / (2 * length) + self.tilt,
                (corner / length) ** 2 / (2 * length),
            )
        return [term * block.weights / self.unit for term in terms]

    def slopes(self, block: Block, point: np.ndarray) -> np.ndarray:
        return self.terms(block, point)[1][:, None]

    def expand(self, block: Block, point: np.ndarray) -> Expansion:
        values, slopes, curvatures = self.terms(block, point)
        return Expansion(values.sum(), block.flat @ slopes, (block.flat * curvatures) @ block.flat.T)
