"""Train against test, for the columns that best tell them apart."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from outfold.report.bins import Bins
from outfold.report.run import Run
from outfold.units import as_units
from outfold.validation import drift
from outfold.validation.columns import sample
from outfold.validation.shift import DRIFT_ROWS

DRIFTING_AUC = 0.6
STANDARD_ERRORS = 4  # of a chance AUC; many columns are tried
MOST_SHOWN, FEWEST_SHOWN = 6, 3
BINS = 7


@dataclass(frozen=True, kw_only=True)
class Shift:
    column: str
    auc: float
    drifts: bool
    expected: bool  # the folds are split by it too
    hidden: bool  # from the models, as is every feature named after it


def shifts(run: Run) -> list[Shift]:
    """The most drifting first."""
    prepared = run.prepared
    if not run.table.width or not prepared.test_rows:
        return []
    chance = math.sqrt(sum(1 / min(rows, DRIFT_ROWS) for rows in (prepared.train_rows, prepared.test_rows)) / 12)
    bar = max(DRIFTING_AUC, 0.5 + STANDARD_ERRORS * chance)
    return [
        Shift(
            column=found.column,
            auc=found.auc,
            drifts=found.auc > bar,
            expected=found.auc > bar and _splits_folds(run, found.column),
            hidden=found.column in run.plan.recipe.hide
            and not any(found.column in name for name in run.plan.importance),
        )
        for found in drift(run.table, prepared.kinds, prepared.train_rows)
    ]


def compared(run: Run, found: list[Shift]) -> list[tuple[Shift, list[tuple[str, float, float]]]]:
    """For the first few columns, each bin's label with its share of train and of test."""
    shown = found[: int(np.clip(sum(shift.drifts for shift in found), FEWEST_SHOWN, MOST_SHOWN))]
    random, train_rows = np.random.default_rng(run.seed), run.prepared.train_rows
    train, test = (sample(part, DRIFT_ROWS, random) for part in np.split(np.arange(len(run.table)), [train_rows]))
    rows = np.concatenate([train, test])
    binned = [Bins.of(run.table[shift.column][rows], run.prepared.kinds[shift.column], BINS) for shift in shown]
    return [(shift, _shares(bins, len(train))) for shift, bins in zip(shown, binned, strict=True)]


def _splits_folds(run: Run, name: str) -> bool:
    """Whether it is the folds' time, or the key of their groups."""
    prepared, units = run.prepared, run.prepared.folds.units
    if name == prepared.time or (prepared.folds.scheme == "time_blocks" and prepared.kinds[name] == "date"):
        return True
    if units is None:
        return False
    pairs = pl.DataFrame({"unit": units, "value": as_units(run.table[name][: prepared.train_rows])})
    return pairs.n_unique() == pairs["unit"].n_unique() == pairs["value"].n_unique()


def _shares(bins: Bins, train_rows: int) -> list[tuple[str, float, float]]:
    train, test = (
        np.bincount(part, minlength=bins.codes.max() + 1) / len(part) for part in np.split(bins.codes, [train_rows])
    )
    codes = np.flatnonzero(train + test)
    if bins.ranges or len(codes) <= BINS + 1:
        return [(bins.label(code), train[code], test[code]) for code in codes]
    # Of many levels, those that differ most. The rest are split, since new levels are the usual cause of drift.
    shown = codes[np.argsort(-np.abs(train - test)[codes], kind="stable")[: BINS - 1]]
    rest = np.setdiff1d(codes, shown)
    others = {"(others seen in train)": rest[train[rest] > 0], "(others)": rest[train[rest] == 0]}
    return [(bins.label(code), train[code], test[code]) for code in shown] + [
        (label, train[each].sum(), test[each].sum()) for label, each in others.items() if len(each)
    ]
