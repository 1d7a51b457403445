"""The user's own function as a metric."""

import inspect
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from outfold.errors import OutfoldError
from outfold.metrics.metric import Metric
from outfold.task import Truth


def custom_metric(name: str, function: Callable[..., float], like: Metric) -> Metric:
    """`function(y_true, y_pred)`, with the form of answer, loss, rule and (unless it says) direction of `like`."""
    takes_weights = "sample_weight" in inspect.signature(function).parameters

    def score(truth: Truth, answers: np.ndarray) -> float:
        y, said = (values[:, 0] if values.shape[1] == 1 else values for values in (truth.y, answers))
        if truth.weights is None:
            return float(function(y, said))
        if takes_weights:
            return float(function(y, said, sample_weight=truth.weights))
        if (truth.weights % 1).any():
            raise OutfoldError(f'params.yaml: metric "{name}" cannot weigh rows; give it a sample_weight argument.')
        copies = truth.weights.astype(np.intp)  # a resample's weights count copies of each row
        return float(function(y.repeat(copies, axis=0), said.repeat(copies, axis=0)))

    def objection(truth: Truth) -> str | None:
        if truth.weights is not None and not takes_weights:
            return "has row weights, which the function cannot take; give it a sample_weight argument"
        return like.objection(truth) if like.objection else None

    return replace(
        like,
        name=name,
        function=score,
        greater_is_better=getattr(function, "greater_is_better", like.greater_is_better),
        objection=objection,
        pools_targets=True,
    )
