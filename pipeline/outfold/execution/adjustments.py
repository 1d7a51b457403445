"""Changes to a fold's training rows that any family can use, each with its way back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from outfold.recipe.fold import FoldData

Undo = Callable[[np.ndarray], np.ndarray]


def balanced(data: FoldData) -> tuple[FoldData, Undo]:
    """Every class weighs the same in training; the probabilities are then put back on the true priors."""
    head, codes = data.head, data.head.y.astype(np.intp)
    priors = np.bincount(codes, data.weights, minlength=head.classes) / data.fit_rows
    weights = (1 if data.weights is None else data.weights) / priors[codes].clip(min=1e-12)

    def undo(predictions: np.ndarray) -> np.ndarray:
        shares = np.hstack([1 - predictions, predictions]) if head.objective == "binary" else predictions
        shares = shares * priors + 1e-12
        return (shares / shares.sum(axis=1, keepdims=True))[:, -head.outputs :]

    return data.changed(weights=weights / weights.mean()), undo


def transformed(data: FoldData, method: str) -> tuple[FoldData, Undo]:
    from outfold_features import TargetTransform

    transform = TargetTransform(method).fit(data.head.y)

    def undo(predictions: np.ndarray) -> np.ndarray:
        return transform.inverse_transform(predictions[:, 0])[:, None]

    return data.changed(head=replace(data.head, y=transform.transform(data.head.y))), undo


def with_pseudo_labels(data: FoldData, test_predictions: np.ndarray, share: float, seed: int) -> FoldData:
    """Adds the surest `share` of the test rows, labelled by this fold's own first fit, to the rows to fit."""
    head, count = data.head, len(test_predictions)
    if head.is_classification:
        shares = np.hstack([1 - test_predictions, test_predictions]) if head.outputs == 1 else test_predictions
        labels, sureness = shares.argmax(axis=1), shares.max(axis=1)
    else:
        labels, sureness = test_predictions[:, 0], np.random.default_rng(seed).random(count)
    chosen = np.sort(np.argsort(-sureness, kind="stable")[: round(share * count)])
    order = np.concatenate(
        [np.arange(data.fit_rows), len(data.x) - count + chosen, np.arange(data.fit_rows, len(data.x))]
    )
    return data.changed(
        x=data.x[order],
        rows=data.rows[order],
        head=replace(head, y=np.concatenate([head.y, labels[chosen]])),
        weights=None if data.weights is None else np.concatenate([data.weights, np.ones(len(chosen))]),
    )
