"""What a text's words say of the target, as a few columns, for the models that cannot take a column for each word."""

from typing import Any

import numpy as np

from outfold.recipe.fold import FoldData
from outfold.recipe.table import Column

INNER_FOLDS = 5
SMOOTHING = 0.1
# The ridge passes over the words twenty times as often as naive Bayes does.
MOST_RIDGE_TERMS = 10_000_000


def with_word_scores(data: FoldData, units: np.ndarray | None, seed: int) -> FoldData:
    """Each row to fit is scored by models that saw neither it nor its unit; the rows ahead get those models' mean."""
    assert data.table.text is not None
    words, ahead = data.halves(data.table.text[data.rows])
    rows = data.rows[: data.fit_rows]
    unit = np.unique(rows if units is None else units[rows], return_inverse=True)[1]
    part_of = np.random.default_rng(seed).permutation(unit.max() + 1)[unit] % INNER_FOLDS
    if not (parts := part_of.max() + 1) > 1:
        return data
    weights = np.ones(data.fit_rows) if data.weights is None else data.weights
    learners = [_naive_bayes, _ridge] if data.head.outputs == 1 and words.nnz <= MOST_RIDGE_TERMS else [_naive_bayes]
    scores = np.zeros((len(data.x), data.head.outputs * len(learners)), np.float32)
    for part in range(parts):
        others = (weights * (part_of != part)).astype(np.float32)
        by_word = np.hstack([learn(words, data, others) for learn in learners], dtype=np.float32)
        held = np.flatnonzero(part_of == part)
        scores[held] = words[held] @ by_word
        scores[data.fit_rows :] += ahead @ by_word / parts
    columns = (Column(f"word_score{number}") for number in range(scores.shape[1]))
    return data.changed(x=np.hstack([data.x, scores]), columns=(*data.columns, *columns))


def _naive_bayes(words: Any, data: FoldData, weights: np.ndarray) -> np.ndarray:
    """How much likelier each word is on each side of the target, in logs."""
    sides = data.head.sides()
    sides = np.hstack([1 - sides, sides]) if sides.shape[1] == 1 else sides
    sums = words.T @ (sides * weights[:, None]) + SMOOTHING
    logs = np.log(sums / sums.sum(axis=0))
    return (logs - logs.mean(axis=1, keepdims=True))[:, -data.head.outputs :]


def _ridge(words: Any, data: FoldData, weights: np.ndarray) -> np.ndarray:
    from scipy.sparse.linalg import lsqr

    roots, y = np.sqrt(weights), data.head.y
    centred = (y - weights @ y / max(weights.sum(), 1e-30)) * roots
    return lsqr(words.multiply(roots[:, None]).tocsr(), centred.astype(np.float32), damp=1.5, iter_lim=10)[0][:, None]
