"""The training loss of each row."""

import numpy as np

from outfold.metrics.arrays import normalised
from outfold.task import Loss, Truth


def row_losses(truth: Truth, predictions: np.ndarray, loss: Loss) -> np.ndarray:
    """The unweighted loss of each row's raw predictions, averaged over the targets; NaN for unpredicted rows."""
    if loss.name == "logloss":
        if truth.task.kind == "multiclass":
            right = np.take_along_axis(normalised(predictions), truth.y.astype(np.intp), axis=1)
        else:
            right = np.where(truth.y == 1, predictions, 1 - predictions)
        return -np.log(right.clip(1e-15, 1)).mean(axis=1)
    short = loss.forward(truth.y) - loss.forward(predictions)
    if loss.name == "quantile":
        return np.maximum(loss.quantile * short, (loss.quantile - 1) * short).mean(axis=1)
    return (short**2 if loss.name == "l2" else np.abs(short)).mean(axis=1)
