"""Scores of predicted probabilities. With several classes, AUCs are the mean of each class against the rest."""

from collections.abc import Callable

import numpy as np

from outfold.metrics.arrays import mean, ratio, row_sums, sort_with_ties, weights_of
from outfold.task import Truth

Curve = Callable[[np.ndarray, np.ndarray, Truth], float]


def indicators(truth: Truth, columns: int) -> np.ndarray:
    """The truth in the shape of its predictions."""
    return truth.y == (1 if columns == 1 else np.arange(columns))


def weight_through(positive: np.ndarray, scores: np.ndarray, truth: Truth) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores, ascending, with the weight of the positives and of the negatives up to and at each."""
    order, ends = sort_with_ties(scores)
    weights = weights_of(truth)[order]
    of_positives = weights * positive[order]
    return scores[order[ends]], np.cumsum(of_positives)[ends], np.cumsum(weights - of_positives)[ends]


def roc_area(positive: np.ndarray, scores: np.ndarray, truth: Truth) -> float:
    if truth.weights is None:  # sorting values is several times as fast as sorting positions
        above, below = np.sort(scores.compress(positive)), np.sort(scores.compress(~positive))
        pairs = 2 * len(above) * len(below)
        wins = below.searchsorted(above, "left").sum() + below.searchsorted(above, "right").sum()
    else:
        _, positives, negatives = weight_through(positive, scores, truth)
        pairs = 2 * positives[-1] * negatives[-1]
        wins = (np.diff(positives, prepend=0) * (negatives + np.append(0, negatives[:-1]))).sum()
    return wins / pairs if pairs else np.nan


def average_precision(positive: np.ndarray, scores: np.ndarray, truth: Truth) -> float:
    _, positives, negatives = weight_through(positive, -scores, truth)
    return mean(ratio(positives, positives + negatives), np.diff(positives, prepend=0))


def over_classes(truth: Truth, answers: np.ndarray, curve: Curve) -> float:
    pairs = zip(indicators(truth, answers.shape[1]).T, answers.T, strict=True)
    areas = np.array([curve(positive, scores, truth) for positive, scores in pairs])
    return np.nan if np.isnan(areas).all() else np.nanmean(areas)


def auc(truth: Truth, answers: np.ndarray) -> float:
    return over_classes(truth, answers, roc_area)


def gini(truth: Truth, answers: np.ndarray) -> float:
    return 2 * auc(truth, answers) - 1


def pr_auc(truth: Truth, answers: np.ndarray) -> float:
    return over_classes(truth, answers, average_precision)


def brier(truth: Truth, answers: np.ndarray) -> float:
    return mean(row_sums((answers - indicators(truth, answers.shape[1])) ** 2)[:, 0], truth.weights)
