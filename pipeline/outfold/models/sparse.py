"""The sparse columns of the linear model: levels, pairs of levels, and words."""

from itertools import combinations
from typing import Any

import numpy as np

from outfold.recipe.fold import FoldData

MOST_PAIRED_COLUMNS = 8


def one_hots(data: FoldData) -> Any:
    """Of the keys, and of whole numbers with few values, such as the hour."""
    numbers = [codes for position, codes in _few_levels(data).items() if not data.columns[position].levels]
    return _matrix([*data.table.keys[data.rows].T, *(codes for codes in numbers if codes.max() > 1)], data)


def paired_one_hots(data: FoldData) -> Any:
    """Of each pair of the columns with few levels that say most on their own."""
    errors = data.head.indicators() - data.head.constant()

    def explained(codes: np.ndarray) -> float:
        fitted = codes[: data.fit_rows]
        sums = np.array([np.bincount(fitted, output) for output in errors.T])
        return float((sums**2 / (np.bincount(fitted) + 1) - errors.var(axis=0)[:, None]).sum())

    best = sorted(_few_levels(data).values(), key=explained, reverse=True)[:MOST_PAIRED_COLUMNS]
    return _matrix([first * (second.max() + 1) + second for first, second in combinations(best, 2)], data)


def by_contrast(words: Any, data: FoldData) -> Any:
    """Each term scaled by how unevenly it falls between the classes, or about the median, as in NB-SVM."""
    sides = data.head.sides()
    present = data.halves(words)[0].sign().T
    inside, outside = present @ sides + 1, present @ (1 - sides) + 1
    contrast = np.abs(np.log(inside / inside.sum(axis=0) / (outside / outside.sum(axis=0)))).max(axis=1)
    return words.multiply(contrast.astype(np.float32)).tocsr()


def _few_levels(data: FoldData) -> dict[int, np.ndarray]:
    """Codes by position, for the target-free columns that hold a short range of whole numbers."""
    few = [position for position, column in enumerate(data.columns) if column.few_values and not column.runs_away]
    filled = ((position, np.nan_to_num(data.x[:, position])) for position in few)
    return {position: (values - values.min()).astype(np.int32) for position, values in filled if np.ptp(values)}


def _matrix(codes: list[np.ndarray], data: FoldData) -> Any:
    """A column for each level that is fitted on and occurs again."""
    from scipy.sparse import csr_matrix

    offsets = np.cumsum([0, *(column.max() + 1 for column in codes)])
    places = (np.array(codes).reshape(len(codes), len(data.x)).T + offsets[:-1]).ravel().astype(np.int64)
    starts = np.arange(len(data.x) + 1) * len(codes)
    matrix = csr_matrix((np.ones(len(places), np.float32), places, starts), shape=(len(data.x), offsets[-1] + 1))
    fitted, everywhere = (np.bincount(p, minlength=matrix.shape[1]) for p in (places[: starts[data.fit_rows]], places))
    return matrix[:, np.flatnonzero((fitted > 0) & (everywhere > 1))]
