"""Small tables and targets for the tests of validation."""

from datetime import datetime

import numpy as np
import polars as pl

from outfold.config.validation import ValidationConfig
from outfold.task import Task, Truth
from outfold.validation import make_folds, request_for


def truth_of(y, kind="regression", **more):
    y = np.asarray(y, dtype=float).reshape(len(y), -1)
    return Truth(task=Task(kind=kind, targets=tuple(f"y{k}" for k in range(y.shape[1]))), y=y, **more)


def dates(days):
    """Days from the start of 2020 as a column; NaN is a missing date."""
    since = pl.Series(np.asarray(days, dtype=float) * 86_400e6, nan_to_null=True).round().cast(pl.Int64)
    return since.cast(pl.Duration("us")) + datetime(2020, 1, 1)


def kinds_of(rows):
    def kind(column):
        return "date" if column.dtype.is_temporal() else "number" if column.dtype.is_numeric() else "category"

    return {column.name: kind(column) for column in rows if column.name != "id"}


def folds_of(columns, truth, *, using=make_folds, seed=0, group=None, time=None, **settings):
    """`truth` may be the number of training rows, whose target is then noise."""
    if isinstance(truth, int):
        truth = truth_of(np.random.default_rng(0).normal(size=truth))
    rows = pl.DataFrame(columns or {"x": np.zeros(len(truth.y) + 10)})
    id_column = "id" if "id" in rows.columns else None
    config = ValidationConfig(**settings)
    return using(
        request_for(rows, kinds_of(rows), truth, config, seed=seed, id_column=id_column, group=group, time=time)
    )


def keeps_apart(folds, keys):
    return all(not set(keys[split.fit]) & set(keys[split.valid]) for split in folds.splits)
