"""The parts over which blend weights and decision rules are cross-fitted."""

import numpy as np

from outfold.errors import OutfoldError
from outfold.task import Folds

PARTS = 5


def deal(rows: np.ndarray, units: np.ndarray | None, hands: int, forward: bool) -> np.ndarray:
    """A hand for each of `rows`. Units stay whole unless there is only one, and time blocks stay consecutive."""
    codes = np.arange(len(rows))
    if units is not None and np.ptp(units[rows]) > 0:
        codes = np.unique(units[rows], return_inverse=True)[1]
    count = int(codes.max()) + 1
    places = np.arange(count) if forward else np.random.default_rng(0).permutation(count)
    return (places * min(hands, count) // count)[codes]


def cross_fitting_parts(folds: Folds, row_count: int) -> np.ndarray:
    """For each row, its part from 0, or -1 if no fold validates it. A part is made of whole folds where possible."""
    parts = np.full(row_count, -1, np.int8)
    per_repeat = len(folds.splits) // folds.repeats
    for index, split in reversed(list(enumerate(folds.splits))):
        parts[split.valid] = index % per_repeat % PARTS
    rows = np.flatnonzero(parts >= 0)
    if len(rows) < 2:
        raise OutfoldError(f"params.yaml: validation scores {len(rows)} row; choose a scheme that validates more.")
    if parts.max() == 0:
        parts[rows] = deal(rows, folds.units, PARTS, folds.forward)
    return parts
