"""What every step in the registry must do."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from outfold_features import STEPS, CrossFitted, SentenceEmbedding

OPTIONS = {
    "group_stats": {"by": "x0", "statistics": ["mean", "std", "min", "max", "median", "nunique", "zscore"]},
    "lags": {"time": "x0", "windows": [2]},
    "target_lags": {"time": "x0", "horizon": 0.1},
    "entity_embedding": {"n_updates": 3},
    "sentence_embedding": {"model": "letters", "n_components": 2},
    "gaussian_mixture": {"n_clusters": 2},
    "tfidf_svd": {"n_components": 2},
    "tree_bins": {"min_rows": 2},
    "rare_levels": {"min_count": 2},
} | {name: {"target_type": "continuous"} for name in ("target_spread", "target_quantiles", "quantile_encoding")}
TEXT = {"split_code", "string_stats", "tokens", "tfidf_svd", "sentence_embedding"}
ANY_TYPE = {"impute", "missing_count", "missing_indicator", "rare_levels"}
CROSS_FITTED = [name for name, step in STEPS.items() if issubclass(step, CrossFitted)]

every_step = pytest.mark.parametrize("name", STEPS)


class LetterCounts:
    """Stands in for a downloaded model."""

    def encode(self, texts, show_progress_bar):
        return np.array([[text.count(letter) for letter in "ab123"] for text in texts], dtype=np.float32)


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(SentenceEmbedding, "_load", lambda self: LetterCounts())


def build(name, **options):
    few_folds = {"folds": 2} if name in CROSS_FITTED else {}
    return STEPS[name](**few_folds | OPTIONS.get(name, {}) | options)


def table(name, rows=40, seed=0):
    """Columns of the types that the step takes, with missing and infinite values and a constant."""
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "x0": rng.integers(5 + 5 * seed, size=rows),
            "real": rng.choice([*rng.normal(size=8), np.nan, np.inf, -np.inf], rows),
            "constant": np.full(rows, 0.1),
            "empty": pl.Series([None] * rows, dtype=pl.Float64),
            "when": [datetime(2024, 1, 1) + timedelta(hours=int(h)) for h in rng.integers(9000, size=rows)],
            "code": [f"{'ab'[i % 2]}/{i}" if i else None for i in rng.integers(6 + 6 * seed, size=rows)],
            "kind": pl.Series([["b", "a", None][i] for i in rng.integers(3, size=rows)], dtype=pl.Enum(["b", "a"])),
        }
    )
    if name in TEXT:
        return frame["code", "kind", "empty", "constant"]
    if name.endswith("_encoding"):
        return frame["real", "code"]
    return frame if name in ANY_TYPE or hasattr(STEPS[name], "keys") else frame.drop("code", "kind")


def labels(rows=40):
    return np.arange(rows) % 2


def assert_clean(made, rows):
    assert made.height == rows
    assert all(column.is_finite().all() for column in made if column.dtype.is_float())


@every_step
@pytest.mark.parametrize("full", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["api", "full"])
def test_scikit_learn_checks(name, full):
    step = build(name)
    if name in CROSS_FITTED and hasattr(step, "keys"):
        step.set_params(keys=["x0"])
    expected = {}
    if step.supervised:
        expected["check_sample_weight_equivalence_on_dense_data"] = "smoothing and neighbours count rows, not weight"
    if name in CROSS_FITTED:
        crossed = "fit_transform is cross-fitted, so it differs from transform"
        expected |= dict.fromkeys(["check_transformer_general", "check_transformer_data_not_an_array"], crossed)
    results = check_estimator(step, legacy=full, expected_failed_checks=expected, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(r["status"] == "passed" for r in results) > (30 if full else 10)


@every_step
def test_polars_and_pandas_give_the_same_values(name):
    train, test = table(name), table(name, seed=1)
    ours, theirs = build(name), build(name)
    index = pd.RangeIndex(40)[::-1]
    pairs = [
        (ours.fit_transform(train, labels()), theirs.fit_transform(train.to_pandas().set_axis(index), labels())),
        (ours.transform(test), theirs.transform(test.to_pandas().set_axis(index))),
    ]
    for from_polars, from_pandas in pairs:
        assert from_polars.width > 0
        assert list(ours.get_feature_names_out()) == from_polars.columns
        pd.testing.assert_frame_equal(from_pandas, from_polars.to_pandas().set_axis(index))


@every_step
def test_unseen_missing_infinite_and_constant_values_pass(name):
    step = build(name)
    made = step.fit_transform(table(name), labels())
    assert_clean(made, 40)
    later = table(name, seed=1)
    for rows in (later, later.head(1), later.clear(), later.clear(3)):
        assert_clean(step.transform(rows), rows.height)
        assert step.transform(rows).schema == made.schema


@every_step
def test_a_single_row_can_be_fitted(name):
    step = build(name)
    made = step.fit_transform(table(name).head(1), labels(1))
    assert_clean(made, 1)
    assert step.transform(table(name, seed=1)).columns == made.columns


@every_step
def test_results_repeat_across_threads_and_pickling(name):
    steps, rows = [build(name), clone(build(name))], table(name)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda step: step.fit_transform(rows, labels()), steps)
    assert_frame_equal(first, second, check_exact=True)
    assert_frame_equal(pickle.loads(pickle.dumps(steps[0])).transform(rows), steps[1].transform(rows), check_exact=True)


def held_out_correlation(made, y):
    """How well a linear model on the columns predicts the target, on other rows than it was fitted on."""
    design = np.column_stack([made.fill_null(0).to_numpy(), np.ones(len(y))])
    predicted = design[1::2] @ np.linalg.lstsq(design[::2], y[::2])[0]
    return np.corrcoef(predicted, y[1::2])[0, 1]


@pytest.mark.parametrize("name", [name for name in CROSS_FITTED if name != "tree_bins"])
def test_a_random_target_scores_chance_only_when_cross_fitted(name):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"x0": rng.integers(700, size=3000)})
    y = (rng.random(3000) < 0.3).astype(int)
    step = build(name, folds=4, **({"n_updates": 40} if name == "entity_embedding" else {}))
    assert abs(held_out_correlation(step.fit_transform(X, y), y)) < 0.08
    assert held_out_correlation(step.transform(X), y) > 0.2


def test_tree_bins_score_chance_only_when_cross_fitted():
    # A bin's value says nothing linear about the target, so each bin is scored by its mean on the other half.
    def score(made):
        means = pd.Series(y[::2]).groupby(made.to_numpy()[::2, 0]).mean()
        return np.corrcoef(means.reindex(made.to_numpy()[1::2, 0]).fillna(0), y[1::2])[0, 1]

    X, y = np.random.default_rng(0).normal(size=(2, 3000))
    X, step = pl.DataFrame({"x": X}), STEPS["tree_bins"](n_bins=300, min_rows=5)
    assert abs(score(step.fit_transform(X, y))) < 0.08
    assert score(step.transform(X)) > 0.2


def test_target_lags_score_chance_only_because_they_look_back():
    X, y = pl.DataFrame({"day": np.arange(3000)}), np.random.default_rng(0).normal(size=3000)
    step = STEPS["target_lags"](time="day", horizon=1)
    assert abs(held_out_correlation(step.fit_transform(X, y), y)) < 0.08
    assert held_out_correlation(step.transform(X + 1), y) > 0.9


@pytest.mark.parametrize("name", [name for name in CROSS_FITTED if "target_type" not in OPTIONS.get(name, {})])
def test_an_absent_class_keeps_its_columns(name):
    step = build(name, target_type="multiclass", n_classes=3)
    rows = table(name)[:, :1]
    assert clone(step).fit_transform(rows, 2 * labels()).columns == step.fit_transform(rows, np.arange(40) % 3).columns


@every_step
def test_the_manual_lists_the_step_and_its_options(name):
    manual = (Path(__file__).parents[2] / "docs" / "steps.md").read_text().partition("## Speed")[0]
    (row,) = [line for line in manual.splitlines() if line.startswith(f"| `{name}` |")]
    shared = {"target_type", "n_classes", "random_state", "folds"}
    assert [
        field.name for field in fields(STEPS[name]) if field.name not in shared and f"`{field.name}" not in row
    ] == []


@pytest.mark.slow
def test_importing_loads_no_heavy_library():
    heavy = {"torch", "category_encoders", "sentence_transformers", "sklearn.cluster", "outfold"}
    subprocess.run(
        [sys.executable, "-c", f"import sys, outfold_features; assert not {heavy} & set(sys.modules)"], check=True
    )
