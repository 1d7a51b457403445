"""A task as the single-target problems that models solve, and the arithmetic of their losses."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from outfold.task import Loss, Truth

Objective = Literal["binary", "multiclass", "l2", "l1", "quantile"]

# Several 0/1 targets become one multiclass problem if at most this share of rows has more than one set,
# and if each target keeps this share of its rows when those go to the first of their targets.
NEARLY_EXCLUSIVE = 0.01
LEAST_KEPT = 0.9
TINY = 1e-7


@dataclass(frozen=True, kw_only=True, eq=False)
class Head:
    """One problem. Its predictions are (rows, outputs): probabilities, or values on the scale of the loss."""

    objective: Objective
    y: np.ndarray
    outputs: int = 1
    quantile: float = 0.5

    @property
    def is_classification(self) -> bool:
        return self.objective in ("binary", "multiclass")

    @property
    def classes(self) -> int:
        return max(self.outputs, 2)

    def take(self, rows: np.ndarray) -> Head:
        return replace(self, y=self.y[rows])

    def row_losses(self, predictions: np.ndarray) -> np.ndarray:
        if self.objective == "multiclass":
            return -np.log(predictions[np.arange(len(self.y)), self.y.astype(np.intp)].clip(min=TINY))
        error = self.y - predictions[:, 0]
        if self.objective == "binary":
            return -np.log((1 - np.abs(error)).clip(min=TINY))
        if self.objective == "l2":
            return error**2
        return 2 * np.maximum(self.quantile * error, (self.quantile - 1) * error)

    def loss(self, predictions: np.ndarray, weights: np.ndarray | None = None) -> float:
        return float(np.average(self.row_losses(predictions), weights=weights))

    def indicators(self) -> np.ndarray:
        """The target in the shape of the predictions."""
        if self.objective == "multiclass":
            return (self.y[:, None] == np.arange(self.outputs)).astype(np.float32)
        return self.y[:, None].astype(np.float32)

    def sides(self) -> np.ndarray:
        """The indicators of the classes or, in a regression, of lying above the median."""
        if self.is_classification:
            return self.indicators()
        return (self.y > np.median(self.y))[:, None].astype(np.float32)

    def constant(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The best prediction that ignores the features, as one row."""
        if self.objective in ("l1", "quantile"):
            return np.quantile(self.y, [[self.quantile]], weights=weights, method="inverted_cdf")
        return np.average(self.indicators(), axis=0, weights=weights)[None]

    def from_margin(self, margin: np.ndarray) -> np.ndarray:
        if self.objective == "binary":
            return 1 / (1 + np.exp(-margin.clip(-30, 30)))
        if self.objective == "multiclass":
            shares = np.exp(margin - margin.max(axis=1, keepdims=True))
            return shares / shares.sum(axis=1, keepdims=True)
        return margin

    def to_margin(self, predictions: np.ndarray) -> np.ndarray:
        if not self.is_classification:
            return predictions
        shares = predictions.clip(1e-6, 1 - 1e-6)
        return np.log(shares / (1 - shares)) if self.objective == "binary" else np.log(shares)


@dataclass(frozen=True, kw_only=True, eq=False)
class Heads:
    """All the problems of a task, and the way from their predictions back to the task's."""

    each: tuple[Head, ...]
    loss: Loss
    outputs: int

    @classmethod
    def of(cls, truth: Truth, loss: Loss) -> Heads:
        task, y = truth.task, truth.y
        if task.kind == "multiclass":
            each = [Head(objective="multiclass", y=y[:, 0], outputs=task.outputs)]
        elif task.kind == "multilabel" and _nearly_exclusive(y):
            none = task.outputs
            each = [Head(objective="multiclass", y=np.where(y.any(axis=1), y.argmax(axis=1), none), outputs=none + 1)]
        elif loss.name == "logloss":
            each = [Head(objective="binary", y=column) for column in y.T]
        else:
            each = [Head(objective=loss.name, y=column, quantile=loss.quantile) for column in loss.forward(y).T]
        return cls(each=tuple(each), loss=loss, outputs=task.outputs)

    def joined(self, predictions: list[np.ndarray]) -> np.ndarray:
        return self.loss.backward(np.hstack(predictions)[:, : self.outputs].astype(np.float64))


def _nearly_exclusive(y: np.ndarray) -> bool:
    kept = np.bincount(y.argmax(axis=1)[y.any(axis=1)], minlength=y.shape[1])
    return bool(np.mean(y.sum(axis=1) > 1) <= NEARLY_EXCLUSIVE and (kept >= LEAST_KEPT * y.sum(axis=0)).all())
