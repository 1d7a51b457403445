from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from projects import dataset_of, defaults, make_project, run, scores

from outfold.execution.candidate import Candidate, Fit
from outfold.members import load_members

AUTO = {"xgboost": {"use": "auto"}, "lightgbm": {"use": "auto"}}


def shops(count=1600):
    codes = np.random.default_rng(5).integers(0, 40, count)
    return defaults(count).with_columns(shop=pl.Series([f"s{code}" for code in codes]))


def fold_of(dataset, features):
    return dataset.fold_data(Fit(candidate=Candidate(name="any", family="xgboost", features=features), head=0, fold=0))


def sets_used(project):
    run(project)
    members = load_members(project.made_by("train"))
    return {name: member.about["candidate"]["features"] for name, member in members.items()}


def test_one_set_lacks_the_target_means_and_one_adds_means_and_ratios(tmp_path):
    dataset = dataset_of(make_project(tmp_path, shops()))
    usual, plain, wide = (
        {column.name for column in fold_of(dataset, name).columns} for name in ("default", "auto_plain", "auto_wide")
    )
    assert plain == usual - {"mean(shop)"} != usual
    assert wide > usual | {"debt/income", "debt*income", "mean(branch)"}


def test_the_wide_set_sees_no_validation_target(tmp_path):
    dataset = dataset_of(make_project(tmp_path, shops()))
    before, head = fold_of(dataset, "auto_wide").x, dataset.heads.each[0]
    flipped = np.where(np.isin(np.arange(len(head.y)), dataset.split(0).valid), 1 - head.y, head.y)
    changed = replace(dataset, heads=replace(dataset.heads, each=(replace(head, y=flipped),)))
    np.testing.assert_array_equal(fold_of(changed, "auto_wide").x, before)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"models": AUTO}, "auto_plain"),
        ({"models": AUTO, "features": {"search": False, "variety": False}}, "default"),
        ({"models": AUTO | {"lightgbm": {"use": True}}}, "default"),
        ({"models": AUTO | {"lightgbm": {"use": "auto", "params": {"num_leaves": 5}}}}, "default"),
    ],
)
def test_only_models_left_to_the_portfolio_get_another_set(tmp_path, settings, expected):
    used = sets_used(make_project(tmp_path, shops(), **settings))
    assert (used["xgboost"], used["lightgbm"]) == ("default", expected)


def test_the_wide_set_finds_nothing_in_noise(tmp_path):
    random, count = np.random.default_rng(1), 2000
    numbers = {f"number{k}": random.normal(size=count).round(1) for k in range(40)}
    rows = pl.DataFrame({"id": np.arange(count), **numbers, "y": random.integers(0, 2, count)})
    project = make_project(tmp_path, rows, models=AUTO)
    assert sets_used(project)["lightgbm"] == "auto_wide"
    assert scores(project)["models"]["lightgbm"] == pytest.approx(0.5, abs=0.045)  # three standard errors


def test_a_small_table_without_target_means_has_one_set(tmp_path):
    assert list(dataset_of(make_project(tmp_path)).tables) == ["default"]
