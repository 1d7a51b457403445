import logging
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from projects import change, dataset_of, make_project, run, scores
from ruamel.yaml import YAML

from outfold.execution.candidate import Candidate, Fit
from outfold.prepared import Prepared
from outfold.search.effort import PRESETS
from outfold.search.plan import Plan

ROWS = 6000


def planted():
    """The target follows which shop sells which item, and the ratio of two numbers that each say little alone."""
    random = np.random.default_rng(0)
    shop, item, other = random.integers(0, 20, (3, ROWS))
    scale, share = np.exp(random.normal(0, 2, ROWS)), np.exp(random.normal(0, 0.1, ROWS))
    logit = 1.5 * random.normal(size=(20, 20))[shop, item] + 12 * np.log(share)
    return pl.DataFrame(
        {
            "id": np.arange(ROWS),
            "shop": [f"s{code}" for code in shop],
            "item": [f"i{code}" for code in item],
            "other": [f"o{code}" for code in other],
            "debt": scale * share,
            "income": scale,
            "noise": random.normal(size=ROWS),
            "y": (logit + random.logistic(size=ROWS) > 0).astype(int),
        }
    )


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """The project, its recipe and its first fold."""
    project = make_project(tmp_path_factory.mktemp("planted"), planted(), features={}, models={"lightgbm": {}})
    fold = first_fold(project)
    return project, YAML(typ="safe").load(project.made_by("features") / "recipe.yaml"), fold


def first_fold(project):
    return dataset_of(project).fold_data(Fit(candidate=Candidate(name="any", family="linear"), head=0, fold=0))


def test_finds_a_planted_pair_and_ratio(searched):
    project, recipe, _ = searched
    lists = [value for step in recipe["steps"] for value in step.values() if isinstance(value, list)]
    groups = [set(item) for items in lists for item in items if isinstance(item, list)]
    assert {"shop", "item"} in groups
    assert {"debt", "/", "income"} in groups
    cv = {}
    for search in (True, False):
        change(project, features={"search": search})
        run(project)
        cv[search] = scores(project)["cv"]
    assert cv[True] > cv[False] + 0.1


def test_a_pinned_recipe_gives_the_same_features(searched, tmp_path):
    _, recipe, found = searched
    pinned = first_fold(make_project(tmp_path, planted(), features=recipe))
    assert pinned.columns == found.columns
    np.testing.assert_array_equal(pinned.x, found.x)


def test_a_plan_made_on_a_sample_is_read_back(searched, tmp_path):
    """Its probe is null, which must not be taken for a key left empty."""
    plan = Plan.load(searched[0].made_by("features") / "plan.json").model_copy(update={"probe": None})
    plan.save(tmp_path / "plan.json")
    assert Plan.load(tmp_path / "plan.json") == plan


def test_a_sample_keeps_some_of_a_short_test(searched):
    prepared = Prepared.load(searched[0].made_by("prepare"))
    short = replace(prepared, form=replace(prepared.form, test_ids=prepared.form.test_ids.head(7)))
    assert short.sample(50, seed=0).test_rows == 7


def test_a_sample_does_not_pass_a_key_or_a_rare_flag_for_useless(tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "quick", replace(PRESETS["quick"], search_rows=100))
    random, ids = np.random.default_rng(0), np.arange(12_000)
    names = np.array(["".join(letters) for letters in random.choice(list("abcdefgh"), (len(ids), 10))])
    columns = {"user": names[ids % 3000], "receipt": names, "flag": (ids == 5000).astype(int), "same": ids * 0}
    project = make_project(tmp_path, pl.DataFrame({"id": ids, **columns, "y": random.integers(0, 2, len(ids))}))
    seen = {column.name for column in first_fold(project).columns}
    assert seen == {"user", "count(user)", "mean(user)", "flag"}


def test_a_target_of_pure_noise_stays_at_chance(tmp_path):
    random, count = np.random.default_rng(1), 2000
    numbers = {f"number{k}": random.normal(size=count).round(2) for k in range(30)}
    keys = {f"key{k}": [f"c{code}" for code in random.integers(0, 3 + 20 * k, count)] for k in range(20)}
    rows = pl.DataFrame({"id": np.arange(count), **numbers, **keys, "y": random.integers(0, 2, count)})
    project = make_project(tmp_path, rows, features={}, models={"lightgbm": {}, "linear": {}})
    run(project)
    assert scores(project)["cv"] == pytest.approx(0.5, abs=0.045)  # three standard errors on 1,500 rows


def test_adversarial_validation_names_the_column_that_moved(tmp_path, caplog, monkeypatch):
    rows = planted().with_columns(noise=pl.col("noise") + 2 * (pl.col("id") >= ROWS * 3 // 4))
    monkeypatch.setattr(logging.getLogger("outfold"), "propagate", True)
    with caplog.at_level(logging.INFO, "outfold"):
        run(make_project(tmp_path, rows))
    [line] = [line for line in caplog.messages if line.startswith("Adversarial")]
    assert line.endswith('by "noise".')


def test_numbers_that_name_things_are_encoded_as_identifiers(tmp_path):
    random = np.random.default_rng(0)
    user, item = random.integers(0, 300, (2, 12_000))
    logit = random.normal(size=300)[user] + random.normal(size=300)[item]
    y = (logit + random.logistic(size=len(user)) > 0).astype(int)
    rows = pl.DataFrame({"id": np.arange(len(y)), "user": user * 7, "item": item * 3, "y": y})
    settings = {"budget": {"preset": "standard"}, "tune": {"trials": 0}, "features": {}}
    project = make_project(tmp_path, rows, models={"linear": {}}, **settings)
    run(project)
    assert Plan.load(project.made_by("features") / "plan.json").trials[0].columns.keys() >= {"user", "item"}
    assert scores(project)["cv"] > 0.72


def test_the_spread_across_like_columns_is_found(tmp_path):
    random = np.random.default_rng(0)
    readings = random.normal(size=(3000, 12))
    y = readings.std(axis=1) + random.normal(0, 0.05, 3000)
    rows = pl.DataFrame(readings).with_columns(price=1000 * random.random(3000), y=y).with_row_index("id")
    project = make_project(tmp_path, rows, metric="rmse", features={})
    run(project)
    assert scores(project)["cv"] < 0.06 < y.std() / 3


def test_the_linear_model_sees_every_level_of_rows_that_repeat_in_a_cycle(tmp_path):
    """Every nth row of this table would be the same shop."""
    shop = np.arange(60_000) % 12
    y = shop % 5 + np.random.default_rng(0).normal(0, 0.1, len(shop))
    rows = pl.DataFrame({"id": np.arange(len(y)), "day": np.arange(len(y)) // 12, "shop": shop.astype(str), "y": y})
    rows = rows.with_columns(shop="shop " + pl.col("shop"))
    settings = {"validation": {"scheme": "forward", "folds": 2}, "data": {"target": ["y"], "time": "day"}}
    project = make_project(tmp_path, rows, metric="rmse", models={"linear": {}}, **settings)
    run(project)
    assert scores(project)["cv"] < 0.15
