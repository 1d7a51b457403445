"""Top-k scores: of the classes listed for a row, or of the candidate rows within a group."""

from collections.abc import Callable

import numpy as np

from outfold.metrics.arrays import mean, ratio, row_sums
from outfold.task import Truth

# (whether each listed place is right, how many right answers the list could hold, k) -> the score of each list
ListScore = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


def ranks_candidates(truth: Truth) -> bool:
    """Rows are candidates for their group, such as items for a user, and the target says which are relevant."""
    return truth.task.kind == "binary" and truth.groups is not None


def score_lists(truth: Truth, answers: np.ndarray, measure: ListScore, top: int) -> float:
    if truth.groups is None or not ranks_candidates(truth):
        right = answers[:, :top] == truth.y
        # Only the first right place counts, so a list's score is one of a few.
        width = right.shape[1]
        scores = measure(np.eye(width + 1, width), np.ones(width + 1), top)
        return mean(scores[np.column_stack([right, np.ones(len(right), bool)]).argmax(axis=1)], truth.weights)

    order = np.lexsort((-answers[:, 0], truth.groups))  # tied candidates keep the order of their rows
    groups, relevant = truth.groups[order], truth.y[order, 0]
    starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
    sizes = np.diff(starts, append=len(order))
    places = np.arange(min(top, int(sizes.max())))
    right = relevant.take(starts[:, None] + places, mode="clip") * (places < sizes[:, None])
    weights = None if truth.weights is None else np.add.reduceat(truth.weights[order], starts) / sizes
    return mean(measure(right, np.add.reduceat(relevant, starts), top), weights)


def average_precision(right: np.ndarray, relevant: np.ndarray, top: int) -> np.ndarray:
    precisions = right.cumsum(axis=1) / np.arange(1, right.shape[1] + 1)
    return ratio(row_sums(precisions * right)[:, 0], np.minimum(relevant, top))


LIST_SCORES: dict[str, ListScore] = {
    "map": average_precision,
    "precision": lambda right, relevant, top: right.sum(axis=1) / top,
    "recall": lambda right, relevant, top: ratio(right.sum(axis=1), relevant),
    "hit": lambda right, relevant, top: right.max(axis=1),
}
