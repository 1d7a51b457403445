"""Settings and hooks that show only when the stages run together."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from workbench.bench import configure, labelled, metrics, new_project, rows, write_custom

from outfold.errors import OutfoldError
from outfold.search.plan import Plan
from outfold.stages.runner import run_for_dvc
from outfold.validation import fold_numbers
from outfold.workbench.runs import Run

TEST_Y = rows(60, 1, 1000)["y"]


def submitted(project):
    return pl.read_csv(project.submission)["y"]


def test_a_blender_that_cannot_serve_the_target_is_refused_before_any_fit(tmp_path, rerun):
    project = new_project(tmp_path, "rmse", ["blend.method=log_average"])
    with pytest.raises(OutfoldError, match="negative values"):
        rerun()
    assert not project.store.exists()


@pytest.mark.parametrize("key", ["data.group", "data.time", "validation.column"])
def test_a_misspelled_column_is_refused_with_the_nearest(tmp_path, rerun, key):
    new_project(tmp_path, settings=[f"{key}=shp", "validation.folds=null"])
    with pytest.raises(OutfoldError, match=f"{key}.*did you mean shop"):
        rerun()


@pytest.mark.parametrize("spelling", ["Fold", "fold"])
def test_folds_come_from_a_column_that_only_train_has(tmp_path, rerun, spelling):
    train = labelled(rows(300), "auc").with_columns(Fold=pl.int_range(300) % 4)
    project = new_project(tmp_path, settings=[f"validation.column={spelling}", "validation.folds=null"], train=train)
    rerun()
    run = Run.of(project)
    assert fold_numbers(run.prepared.folds, 300)[:, 0].tolist() == train["Fold"].to_list()
    assert "Fold" not in run.context.plan.importance


@pytest.mark.parametrize("route", ["run", "dvc"])
def test_a_failed_run_sets_the_earlier_submission_aside(project, rerun, route):
    earlier = project.submission.read_bytes()
    write_custom(project, "def add_columns(rows):\n    return rows.head(5)")
    with pytest.raises(OutfoldError, match="add_columns"):
        rerun() if route == "run" else run_for_dvc("prepare")
    assert not project.submission.exists() and project.stale_submission.read_bytes() == earlier
    write_custom(project, "")
    rerun()
    assert project.submission.read_bytes() == earlier and not project.stale_submission.exists()


def test_a_submission_that_is_still_true_survives_a_failure(project, rerun, monkeypatch):
    def full_disk(context):
        raise OSError("No space left on device")

    monkeypatch.setattr("outfold.stages.train.run", full_disk)
    with pytest.raises(OSError, match="No space"):
        rerun()
    assert project.submission.exists()


@pytest.mark.parametrize("with_features", [False, True])
def test_models_stack_over_two_levels(project, rerun, with_features):
    levels = ["blend.method=stacking", "blend.levels=[[lightgbm, linear], [linear, extra_trees]]"]
    configure(project, "auc", *levels, f"blend.with_features={with_features}")
    before = project.submission.read_bytes()
    rerun()
    assert list(Run.of(project).scores["weights"]["stacking"]) == ["linear", "extra_trees"]
    assert metrics(project)["cv"] > 0.88 and roc_auc_score(TEST_Y > 0, submitted(project)) > 0.85
    assert project.submission.read_bytes() != before


def test_sealed_targets_reach_only_the_audit(tmp_path, rerun):
    project = new_project(tmp_path, "rmse", ["validation.sealed=0.25", "validation.scheme=forward", "data.time=code"])
    rerun()
    before, first, ids = metrics(project), submitted(project), Run.of(project).prepared.sealed_rows["id"]
    assert len(ids) == 75 and before["sealed"] == pytest.approx(before["cv"], rel=0.25)
    shifted = pl.col("y") + 50 * pl.col("id").is_in(ids.implode())
    rows(300).with_columns(shifted).write_csv(project.raw / "train.csv")
    rerun()
    assert metrics(project)["sealed"] > 45 and metrics(project)["cv"] == before["cv"]
    assert submitted(project).equals(first)


def test_postprocess_changes_cv_the_sealed_score_and_the_submission_alike(tmp_path, rerun):
    project = new_project(tmp_path, "rmse", ["validation.sealed=0.2"])
    write_custom(project, "def postprocess(rows, values):\n    return values + 2 * (rows['code'].to_numpy() % 2) - 1")
    rerun()
    scores = metrics(project)["cv"], metrics(project)["sealed"], root_mean_squared_error(TEST_Y, submitted(project))
    assert max(scores) < 0.6  # without knowing whether the code is odd, no model gets below 1


def test_own_code_reads_a_side_table(tmp_path, rerun):
    both = pl.concat([rows(300), rows(60, 1, 1000)])
    project = new_project(tmp_path, "rmse", notes=both.select("id", odd=pl.col("code") % 2))
    write_custom(
        project,
        "from pathlib import Path\nfrom outfold.tables import read_side_table\n\ndef add_columns(rows):\n"
        "    return rows.join(read_side_table(Path('data/raw'), 'notes'), on='id', how='left', maintain_order='left')",
    )
    rerun()
    assert metrics(project)["cv"] < 0.6


def checkered(table):
    """A pattern that takes more rows to learn than train has."""
    return table.with_columns(y=(2 * pl.col("a")).sin() * (2 * pl.col("b")).sin())


def test_an_original_data_set_is_trained_on_but_never_validated(tmp_path, outfold, rerun):
    files = {"train": checkered(rows(120)), "source": checkered(rows(1500, 4)).drop("id")}
    project = new_project(tmp_path, "rmse", ["data.original=source.csv", "data.original_weight=0.5"], **files)
    rerun()
    run, helped = Run.of(project), metrics(project)["cv"]
    assert run.context.plan.original == "rows" and len(run.blend.predictions.oof) == 120
    assert set(run.context.dataset.weights[120:]) == {0.5}
    outfold("predict", "data/raw/test.csv", "-o", "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == project.submission.read_bytes()
    configure(project, "rmse")
    rerun()
    assert helped < 0.7 * metrics(project)["cv"]


def test_an_original_data_set_on_another_scale_gives_means(tmp_path, rerun):
    effects = np.random.default_rng(0).normal(size=200)

    def made(count, seed, start=0):
        shop = np.random.default_rng(seed).integers(200, size=count)
        return rows(count, seed, start).with_columns(shop=pl.Series([f"s{n}" for n in shop]), y=effects[shop])

    files = {"train": made(300, 0), "test": made(60, 1, 1000).drop("y")}
    source = made(1500, 2).drop("id").with_columns(y=-100 * pl.col("y"))
    project = new_project(tmp_path, "rmse", ["data.original=source.csv"], source=source, **files)
    rerun()
    assert Run.of(project).context.plan.original == "means" and metrics(project)["cv"] < 0.3


def test_an_original_data_set_that_does_not_help_is_left_out(project, rerun):
    noise = rows(600, 4).drop("id").with_columns(y=pl.int_range(600) % 2)
    noise.write_csv(project.raw / "source.csv")
    configure(project, "auc", "data.original=source.csv")
    rerun()
    plan = Plan.load(project.made_by("features") / "plan.json")
    assert plan.original is None and [trial.kept for trial in plan.trials] == [False, False]


def test_pseudo_labels_change_the_fit_and_learn_nothing_from_a_random_target(tmp_path, rerun):
    train = rows(300).with_columns(y=np.random.default_rng(3).integers(2, size=300))
    # Test repeats train, so labels from models that had seen a fold would carry its targets back to it.
    test = train.drop("y").with_columns(pl.col("id") + "t")
    entry = {"family": "extra_trees", "pseudo_labels": 1.0}
    models = [f"models.pseudo={json.dumps(entry)}", "models.extra_trees.use=true", "validation.scheme=stratified"]
    project = new_project(tmp_path, "auc", models, train=train, test=test)
    rerun()
    scores = metrics(project)["models"]
    assert scores["pseudo"] != scores["extra_trees"] and scores["pseudo"] == pytest.approx(0.5, abs=0.12)
