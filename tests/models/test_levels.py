"""Forecasts: finding the series, and carrying their levels forward."""

import numpy as np
import polars as pl
import pytest
from projects import dataset_of, make_project, run

from outfold.execution.candidate import REFIT, Candidate, Fit
from outfold.execution.fitting import fit_fold
from outfold.members import load_members

DAYS, SHOPS = 1460, 3


def sales(days=DAYS, growth=0.01):
    """Each shop has a level and a growth of its own. The last quarter of the days is the test."""
    random = np.random.default_rng(0)
    day, shop = np.divmod(np.arange(days * SHOPS), SHOPS)
    season = 3 * np.sin(2 * np.pi * day / 365.25) + 2 * (day % 7 == 0)
    return pl.DataFrame(
        {
            "id": np.arange(len(day)),
            "date": np.datetime64("2020-01-01") + day.astype("m8[D]"),
            "shop": shop + 1,
            "offer": random.integers(2, size=len(day)),
            "y": 20 * shop + growth * (shop + 1) * day + season + random.normal(0, 0.3, len(day)),
        }
    )


def error_ahead(dataset, rows, level):
    candidate = Candidate(name="x", family="lightgbm", params={"learning_rate": 0.2}, level=level)
    said = fit_fold(dataset, Fit(candidate=candidate, head=0, fold=REFIT, stop=10)).predictions[0, :, 0]
    return np.abs(said - rows["y"].to_numpy()[dataset.train_rows :]).mean()


@pytest.fixture(scope="module")
def growing(tmp_path_factory):
    return dataset_of(make_project(tmp_path_factory.mktemp("sales"), sales(), metric="rmse"))


def test_a_number_can_name_the_series_and_a_passing_flag_does_not(growing):
    assert growing.series.codes.tolist() == (sales()["shop"] - 1).to_list()


def test_the_trend_is_carried_beyond_what_trees_can_reach(growing):
    assert error_ahead(growing, sales(), "trend") < 1.5 < 3 < error_ahead(growing, sales(), None)


def test_the_recent_level_follows_a_late_step_but_not_the_season(tmp_path):
    rows = sales(growth=0).with_columns(pl.col("y") + 10 * (pl.col("id") >= SHOPS * (DAYS * 3 // 4 - 60)))
    dataset = dataset_of(make_project(tmp_path, rows, metric="rmse"))
    assert error_ahead(dataset, rows, "recent") < 1.5 < 5 < error_ahead(dataset, rows, "trend")


@pytest.mark.parametrize("level", ["recent", "trend"])
def test_no_level_sees_a_validation_target(tmp_path, growing, level):
    last = len(growing.folds.splits) - 1
    moved = pl.col("id").is_in(growing.split(last).valid.tolist())
    spoiled = dataset_of(make_project(tmp_path, sales().with_columns(pl.col("y") + 99 * moved), metric="rmse"))
    fit = Fit(candidate=Candidate(name="x", family="linear", level=level), head=0, fold=last, stop=1)
    assert np.array_equal(fit_fold(growing, fit).predictions, fit_fold(spoiled, fit).predictions)


@pytest.mark.parametrize("level", ["recent", "trend"])
def test_short_histories_and_shops_that_open_or_close_are_predicted(tmp_path, level):
    opens, closes = (
        (pl.col("shop") == 3) & (pl.col("id") < 290),
        (pl.col("shop") == 1) & pl.col("id").is_between(90, 300),
    )
    rows = sales(days=120).filter(~opens & ~closes)
    assert error_ahead(dataset_of(make_project(tmp_path, rows, metric="rmse")), rows, level) < 15


def test_models_on_auto_take_levels_and_the_users_own_do_not(tmp_path):
    project = make_project(
        tmp_path, sales(days=200), metric="rmse", models={"xgboost": {"use": "auto"}, "lightgbm": {}}
    )
    run(project)
    levels = {name: each.about["candidate"]["level"] for name, each in load_members(project.made_by("train")).items()}
    assert levels == {"xgboost": "recent", "lightgbm": None}
