"""Scores of predicted labels, as functions of three counts a class, so that one call can score many thresholds."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from outfold.metrics.arrays import ratio, weights_of
from outfold.task import Truth

Average = Literal["binary", "macro", "micro", "weighted"]


class Tally(NamedTuple):
    """For each class, along the last axis: the weight of the rows rightly given it, given it, and truly in it."""

    hits: np.ndarray
    said: np.ndarray
    actual: np.ndarray
    multilabel: bool = False  # the classes are the no and yes of each target in turn


TallyScore = Callable[[Tally], np.ndarray]


def tally(truth: Truth, answers: np.ndarray) -> Tally:
    classes = max(len(truth.task.classes), 2)
    offsets = classes * np.arange(truth.y.shape[1])
    actual, said = ((codes.astype(np.intp) + offsets).ravel() for codes in (truth.y, answers))
    weights = np.repeat(weights_of(truth), len(offsets))
    pairs = ((actual, weights * (actual == said)), (said, weights), (actual, weights))
    hits, given, present = (np.bincount(codes, each, classes * len(offsets)) for codes, each in pairs)
    return Tally(hits, given, present, truth.task.kind == "multilabel")


def score_labels(truth: Truth, answers: np.ndarray, measure: TallyScore) -> float:
    return float(measure(tally(truth, answers)))


def accuracy(counts: Tally) -> np.ndarray:
    return ratio(counts.hits.sum(-1), counts.actual.sum(-1))


def error_rate(counts: Tally) -> np.ndarray:
    return 1 - accuracy(counts)


def balanced_accuracy(counts: Tally) -> np.ndarray:
    return ratio(recall(counts).sum(-1), (counts.actual > 0).sum(-1))


def specificity(counts: Tally) -> np.ndarray:
    return recall(counts)[..., 0]


def mcc(counts: Tally) -> np.ndarray:
    total = counts.actual.sum(-1)
    covariance = counts.hits.sum(-1) * total - (counts.said * counts.actual).sum(-1)
    said, actual = ((each.sum(-1) ** 2 - (each**2).sum(-1)).clip(min=0) for each in (counts.said, counts.actual))
    return ratio(covariance, np.sqrt(said * actual))


def precision(counts: Tally) -> np.ndarray:
    return ratio(counts.hits, counts.said)


def recall(counts: Tally) -> np.ndarray:
    return ratio(counts.hits, counts.actual)


def f_score(counts: Tally, beta: float) -> np.ndarray:
    return ratio((1 + beta**2) * counts.hits, beta**2 * counts.actual + counts.said)


def averaged(counts: Tally, per_class: TallyScore, average: Average) -> np.ndarray:
    """As in scikit-learn: over the classes that occur or are predicted, or over the targets of a multilabel task."""
    if average == "binary":
        return per_class(counts)[..., 1]
    if counts.multilabel:
        counts = Tally(counts.hits[..., 1::2], counts.said[..., 1::2], counts.actual[..., 1::2], True)
    if average == "micro":
        return per_class(Tally(counts.hits.sum(-1), counts.said.sum(-1), counts.actual.sum(-1)))
    shares = counts.actual if average == "weighted" else (counts.actual + counts.said > 0) | counts.multilabel
    return ratio((per_class(counts) * shares).sum(-1), shares.sum(-1))
