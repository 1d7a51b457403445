"""Scores of predicted numbers."""

import numpy as np

from outfold.metrics.arrays import mean, mid_ranks, weights_of
from outfold.metrics.losses import row_losses
from outfold.task import Loss, Truth


def mean_loss(truth: Truth, answers: np.ndarray, loss: Loss) -> float:
    return mean(row_losses(truth, answers, loss), truth.weights)


def root_mean_loss(truth: Truth, answers: np.ndarray, loss: Loss) -> float:
    return mean_loss(truth, answers, loss) ** 0.5


def r2(truth: Truth, answers: np.ndarray) -> float:
    y = truth.y[:, 0]
    variance = mean((y - mean(y, truth.weights)) ** 2, truth.weights)
    return 1 - mean((y - answers[:, 0]) ** 2, truth.weights) / variance if variance else np.nan


def mape(truth: Truth, answers: np.ndarray) -> float:
    """A fraction, as scikit-learn gives it."""
    y = truth.y[:, 0]
    return mean(np.abs(y - answers[:, 0]) / np.maximum(np.abs(y), np.finfo(float).eps), truth.weights)


def smape(truth: Truth, answers: np.ndarray) -> float:
    """From 0 to 200, as Kaggle gives it; zero predicted as zero is no error."""
    y, guess = truth.y[:, 0], answers[:, 0]
    return 200 * mean(np.abs(y - guess) / np.maximum(np.abs(y) + np.abs(guess), np.finfo(float).tiny), truth.weights)


def median_error(truth: Truth, answers: np.ndarray) -> float:
    errors = np.abs(truth.y - answers)[:, 0]
    if truth.weights is None and len(errors):
        return float(np.median(errors))
    order = np.argsort(errors)
    through = np.cumsum(weights_of(truth)[order])
    if not through[-1]:
        return np.nan
    middle = [np.searchsorted(through, through[-1] / 2, side) for side in ("left", "right")]
    return errors[order[middle]].mean()


def correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None) -> float:
    """Zero if either is constant."""
    first, second = first - mean(first, weights), second - mean(second, weights)
    spread = np.sqrt(mean(first**2, weights) * mean(second**2, weights))
    return mean(first * second, weights) / spread if spread else 0.0


def pearson(truth: Truth, answers: np.ndarray) -> float:
    return correlation(truth.y[:, 0], answers[:, 0], truth.weights)


def spearman(truth: Truth, answers: np.ndarray) -> float:
    weights = truth.weights
    return correlation(mid_ranks(truth.y[:, 0], weights), mid_ranks(answers[:, 0], weights), weights)


def quadratic_kappa(truth: Truth, answers: np.ndarray) -> float:
    """One less the squared error of the codes, over what it would be if answers and truth were independent."""
    y, said, weights = truth.y[:, 0], answers[:, 0], truth.weights
    by_chance = mean(y**2, weights) + mean(said**2, weights) - 2 * mean(y, weights) * mean(said, weights)
    return 1 - mean((y - said) ** 2, weights) / by_chance if by_chance > 1e-12 else np.nan


def negative_values(truth: Truth) -> str | None:
    if count := np.count_nonzero(truth.y < 0):
        return f"has {count} negative values (down to {truth.y.min():g}), which have no logarithm; choose rmse"
    return None


def zero_values(truth: Truth) -> str | None:
    if count := np.count_nonzero(truth.y == 0):
        return f"is zero in {count} rows, where a percentage error is infinite; choose smape or mae"
    return None


def one_value(truth: Truth) -> str | None:
    return "is the same in every row, so the score is undefined; check the target" if np.ptp(truth.y) == 0 else None
