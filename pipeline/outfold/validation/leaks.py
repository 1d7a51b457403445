"""Signs that a score is too good to be true."""

import numpy as np
import polars as pl

from outfold.task import ColumnKind, Folds, Truth
from outfold.validation.columns import as_bins, quantile_bins, sample
from outfold.validation.folds import fold_numbers

SAMPLED_ROWS = 20_000
GIVES_THE_TARGET = 0.95  # share of the variance explained, out of fold
COMMONEST_CLASSES = 10
LEAST_SHARE = 0.01  # of the rows; fewer repeats than this cannot move a score
TIMES_CHANCE = 3


def leak_warnings(
    rows: pl.DataFrame, kinds: dict[str, ColumnKind], truth: Truth, folds: Folds, id_column: str | None
) -> list[str]:
    """A sentence for each column that almost gives the target, for repeats across folds, and for test rows in train."""
    # An id makes every row distinct, unless it is a date, which is part of what the row says.
    features = [
        column for column in rows if (column.dtype.is_temporal() if column.name == id_column else column.name in kinds)
    ]
    if not features:
        return []
    table, fold = pl.DataFrame(features), fold_numbers(folds, len(truth.y))[:, 0]
    return _telling_columns(table, truth, fold) + _repeated_rows(table, fold)


def _telling_columns(table: pl.DataFrame, truth: Truth, fold: np.ndarray) -> list[str]:
    """Even and odd folds predict each other by the target's mean in each bin or level of a column."""
    taken = sample(np.arange(len(fold)), SAMPLED_ROWS, np.random.default_rng(0))
    side, bins = fold[taken] % 2, int(np.clip(len(taken) // 12, 2, 256))
    targets = {name: _centred(y[taken], truth) for name, y in zip(truth.task.targets, truth.y.T, strict=True)}
    warnings = []
    for column in table[taken]:
        codes = as_bins(column, bins)
        own, other, cells = 2 * codes + side, 2 * codes + 1 - side, 2 * codes.max() + 2
        counts = np.bincount(own, minlength=cells).clip(min=1)
        for name, parts in targets.items():
            missed = sum(np.square(y - (np.bincount(own, y, cells) / counts)[other]).sum() for y in parts)
            total = np.square(parts).sum()
            if missed < (1 - GIVES_THE_TARGET) * total:
                warnings.append(
                    f'"{column.name}" alone explains {1 - missed / total:.1%} of "{name}" out of fold, on '
                    f"{len(taken):,} rows; check that it is known before the target is."
                )
    return warnings


def _centred(y: np.ndarray, truth: Truth) -> np.ndarray:
    """A target as lines of mean zero: its rank, which no outlier dominates, or an indicator for each common class."""
    if truth.task.kind == "multiclass":
        parts = y == np.argsort(-np.bincount(y.astype(np.int64)), kind="stable")[:COMMONEST_CLASSES, None]
    else:
        parts = quantile_bins(y, len(y))[None]
    return parts - parts.mean(axis=1, keepdims=True)


def _repeated_rows(table: pl.DataFrame, fold: np.ndarray) -> list[str]:
    """Rows of few, coarse columns coincide anyway: only far more repeats than in mismatched columns are news."""
    train_rows, test_rows = len(fold), len(table) - len(fold)
    across, in_test = _count_repeats(table.hash_rows().to_numpy(), fold)
    if across < LEAST_SHARE * train_rows and in_test <= LEAST_SHARE * test_rows:
        return []
    across_by_chance, in_test_by_chance = _repeats_by_chance(table, fold)
    warnings = []
    if across > max(LEAST_SHARE * train_rows, TIMES_CHANCE * (across_by_chance + 2)):
        effect = (
            "test repeats training rows too, so cv stays fair."
            if 2 * in_test * train_rows > across * test_rows
            else "test seldom does, so cv is too hopeful: drop the copies, or name their key in data.group."
        )
        warnings.append(
            f"{across:,} of {train_rows:,} training rows repeat the features of a row in another fold; {effect}"
        )
    if in_test > max(LEAST_SHARE * test_rows, TIMES_CHANCE * (in_test_by_chance + 2)):
        warnings.append(f"{in_test:,} of {test_rows:,} test rows have the same features as a training row.")
    return warnings


def _repeats_by_chance(table: pl.DataFrame, fold: np.ndarray) -> tuple[int, int]:
    """With each column from another random row. More columns only lower the counts, so it ends once they are slight."""
    order, hashes = np.random.default_rng(0).permutation(len(table)), np.zeros(len(table), np.uint64)
    slight = LEAST_SHARE / TIMES_CHANCE / 2 * np.array([len(fold), len(table) - len(fold)])
    for number, column in enumerate(table, start=1):
        hashes += column.hash(number).to_numpy()[np.roll(order, number)]
        if number > 1 and number.bit_count() == 1 and np.all((counts := _count_repeats(hashes, fold)) <= slight):
            return counts
    return _count_repeats(hashes, fold)


def _count_repeats(hashes: np.ndarray, fold: np.ndarray) -> tuple[int, int]:
    """Training rows with a twin in another fold, and test rows with a twin in train."""
    # The fold takes a hash's lowest bits, so that one sort brings twins together in the order of their folds.
    folds = (fold - fold.min()).astype(np.uint64)
    bits = int(folds.max()).bit_length()
    marked = np.sort(hashes[: len(fold)] >> bits << bits | folds)
    train, test = marked >> bits, np.sort(hashes[len(fold) :] >> bits)
    same = train[1:] == train[:-1]
    twins = marked[np.r_[same, False] | np.r_[False, same]]
    edges = np.flatnonzero(np.diff(twins >> bits, prepend=~twins[:1], append=~twins[-1:]))
    across = np.diff(edges)[twins[edges[:-1]] != twins[edges[1:] - 1]].sum()
    return int(across), int((train[train.searchsorted(test).clip(max=len(train) - 1)] == test).sum())
