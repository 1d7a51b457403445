from functools import cache

import polars as pl
import pytest
from projects import dataset_of, loans, make_project

from outfold.config.budget import BudgetConfig
from outfold.execution.runner import Runner
from outfold.execution.store import FoldStore

RISK = pl.col("risk")
# The first class has one row, so the fold that validates it is fitted without it, and the other columns could shift.
GRADE = pl.when(pl.col("id") == 0).then(pl.lit("a")).when(RISK < -0.5).then(pl.lit("b"))
TASKS = {
    "binary": ("auc", {"y": (RISK > 0).cast(int)}),
    "rare positives": ("logloss", {"y": (RISK + 2 * pl.col("id").sin() > 2.8).cast(int)}),
    "multiclass": ("logloss", {"y": GRADE.when(RISK < 1).then(pl.lit("c")).otherwise(pl.lit("d"))}),
    "multilabel": ("auc", {"y": (RISK > 0).cast(int), "z": (pl.col("debt") > 0.3).cast(int)}),
    "ratings": ("qwk", {"y": (RISK + 3).round().clip(1, 5).cast(int)}),
    "regression": ("rmse", {"y": 5000 + 300 * RISK}),
    "median": ("mae", {"y": 5000 + 300 * RISK}),
    "quantile": ("pinball@0.7", {"y": 5000 + 300 * RISK}),
    "two targets": ("rmsle", {"y": (RISK + 4).exp(), "z": (pl.col("income") + 4).exp()}),
    "counts": ("rmse", {"y": (RISK / 2).exp().floor()}),
}


@pytest.fixture(scope="session")
def dataset_for(tmp_path_factory):
    @cache
    def dataset_for(task):
        metric, targets = TASKS[task]
        rows = loans().with_columns(**targets).drop("risk")
        return dataset_of(make_project(tmp_path_factory.mktemp("task"), rows, list(targets), metric=metric))

    return dataset_for


@pytest.fixture
def fit(tmp_path_factory):
    """Fits a candidate afresh, on the given folds or on all."""

    def fit(dataset, candidate, folds=None):
        with Runner(dataset, FoldStore(tmp_path_factory.mktemp("store")), BudgetConfig()) as runner:
            return runner.run([candidate], folds)[0]

    return fit
