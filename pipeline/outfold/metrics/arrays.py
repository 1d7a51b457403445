"""Weighted arithmetic that scores and rules share."""

import numpy as np

from outfold.task import Truth


def weights_of(truth: Truth) -> np.ndarray:
    return np.ones(len(truth.y)) if truth.weights is None else truth.weights


def mean(values: np.ndarray, weights: np.ndarray | None) -> float:
    """NaN when no row has weight, as can happen in a resample."""
    if weights is None:
        return float(values.mean())
    total = weights.sum()
    return float((values * weights).sum() / total) if total else np.nan


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Zero where `below` is, which is what competitions make of an undefined precision or recall."""
    return np.where(below > 0, above / np.where(below > 0, below, 1), 0.0)


def sort_with_ties(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ascending order, and the place in it of the last row of each run of equal values."""
    order = np.argsort(values)
    ascending = values[order]
    return order, np.flatnonzero(np.append(ascending[1:] != ascending[:-1], True))


def mid_ranks(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The share of the weight that lies below each value, counting half of what equals it."""
    order, ends = sort_with_ties(values)
    through = ends + 1.0 if weights is None else np.cumsum(weights[order])[ends]
    middles = (through + np.append(0, through[:-1])) / (2 * through[-1] or 1)
    ranks = np.empty(len(values))
    ranks[order] = np.repeat(middles, np.diff(ends, prepend=-1))
    return ranks


def row_sums(values: np.ndarray) -> np.ndarray:
    """As a column. Several times as fast as `sum(axis=1)` on short rows."""
    return np.einsum("ij->i", values)[:, None]


def normalised(shares: np.ndarray) -> np.ndarray:
    """Probabilities: rows of classes sum to one, and a binary task's single column lies between 0 and 1."""
    if shares.shape[1] == 1:
        return shares.clip(0, 1)
    shares = np.maximum(shares, 1e-15)
    return shares / row_sums(shares)
