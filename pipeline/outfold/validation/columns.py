"""Columns and targets as the plain arrays that folds are made from."""

import numpy as np
import polars as pl

from outfold.task import Truth

MICROSECONDS_A_DAY = 86_400e6
MOST_STRATA = 256


def as_numbers(column: pl.Series) -> np.ndarray:
    """Floats, with dates as days and NaN for whatever is missing or infinite."""
    if column.dtype.is_temporal():
        return column.dt.epoch("us").cast(pl.Float64).to_numpy() / MICROSECONDS_A_DAY
    values = column.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def as_levels(column: pl.Series) -> np.ndarray:
    """Codes from 0 in the order of the values, and -1 for a missing one."""
    levels = column.drop_nulls().unique().sort()
    if levels.is_empty():
        return np.full(len(column), -1)
    return column.replace_strict(levels, np.arange(len(levels)), default=-1, return_dtype=pl.Int64).to_numpy()


def as_bins(column: pl.Series, bins: int) -> np.ndarray:
    """Codes from 0, which stands for a missing value: quantile bins of numbers and dates, levels of the rest."""
    if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
        return as_levels(column) + 1
    values = as_numbers(column)
    known = ~np.isnan(values)
    codes = np.zeros(len(values), dtype=np.int64)
    if known.any():
        codes[known] = quantile_bins(values[known], bins) + 1
    return codes


def quantile_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """About equally full bins in ascending order; a bin for each value where there are few."""
    ordered = np.sort(values)
    edges = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(edges) > bins:
        cuts = ordered[np.arange(bins) * len(ordered) // bins]
        # A value that fills several bins, such as zero, must not share its bin with the values just above it.
        edges = np.union1d(cuts, np.nextafter(cuts[1:][cuts[1:] == cuts[:-1]], np.inf))
    return np.searchsorted(edges, values, side="right") - 1


def strata(truth: Truth) -> np.ndarray:
    """For each row, the class, combination of labels or quantile of the target that folds should share evenly."""
    if truth.task.kind == "regression":
        return quantile_bins(truth.y[:, 0], min(20, len(truth.y) // 10 + 1))
    if truth.task.kind != "multilabel":
        return truth.y[:, 0].astype(np.int64)
    # The rarest label is the highest bit, so its rows stay neighbours when there are too many combinations.
    combination = np.zeros(len(truth.y), dtype=np.int64)
    for label in np.argsort(truth.y.sum(axis=0), kind="stable")[:62]:
        combination = 2 * combination + (truth.y[:, label] > 0)
    return quantile_bins(combination, MOST_STRATA)


def sample(positions: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """At most `most` of the positions, shuffled."""
    return random.choice(positions, min(most, len(positions)), replace=False)
