"""What a change fits again, and what it does not."""

import json

import numpy as np
import polars as pl
import pytest
from projects import change, contents, defaults, make_project, run, scores, stored, write_competition, write_custom

from outfold.members import load_members
from outfold.workbench.cleaning import clean_store

OWN_STEP = """
from sklearn.base import BaseEstimator, TransformerMixin

class Size(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X.select(size=X["debt"].abs())
"""
OWN_MODEL = """
from sklearn.linear_model import LogisticRegression

def make(alpha=1.0):
    return LogisticRegression(alpha=alpha)
"""


def predicted(project):
    return pl.read_csv(project.submission)["y"].to_numpy()


def test_an_unchanged_rerun_fits_nothing(project):
    submission, folds = project.submission.read_bytes(), stored(project)
    assert (run(project), stored(project)) == (submission, folds)


def test_adding_a_model_fits_only_that_model(project):
    before, score = stored(project), scores(project)["models"]["linear"]
    change(project, models={"linear": {}, "naive_bayes": {}})
    run(project)
    assert before < stored(project)
    assert len(stored(project) - before) == 3
    assert scores(project)["models"] == {"linear": score, "naive_bayes": pytest.approx(score, abs=0.1)}


def test_asking_for_a_refit_fits_only_that(project):
    before, submission = stored(project), project.submission.read_bytes()
    change(project, models={"linear": {"refit": True}})
    assert run(project) != submission
    assert len(stored(project) - before) == 1


def test_new_data_takes_effect(project):
    before = predicted(project)
    write_competition(project.raw, defaults().with_columns(y=1 - pl.col("y")))
    run(project)
    assert np.corrcoef(before, predicted(project))[0, 1] < -0.9


def test_an_own_column_takes_effect(project):
    write_competition(project.raw, defaults().with_columns(y=(pl.col("id") * 7 % 11 < 5).cast(int)))
    write_custom(project, "def add_columns(rows):\n    return rows.with_columns(cycle=rows['id'] * 7 % 11)\n")
    run(project)
    assert scores(project)["cv"] > 0.99


def test_an_own_step_takes_effect(project):
    write_competition(project.raw, defaults().with_columns(y=(pl.col("debt").abs() > 0.7).cast(int)))
    write_custom(project, OWN_STEP)
    change(project, features={"search": False, "steps": [{"step": "custom.Size", "columns": ["debt"]}]})
    run(project)
    assert scores(project)["cv"] > 0.99


def test_an_own_estimator_joins_the_blend(project):
    write_custom(project, OWN_MODEL, "own_model")
    change(project, models={"linear": {}, "mine": {"estimator": "own_model.make", "params": {"alpha": 2.0}}})
    run(project)
    assert scores(project)["models"]["mine"] > 0.9


def test_cleaning_keeps_the_folds_of_the_last_run(project):
    change(project, seed=1)
    submission, before = run(project), stored(project)
    assert clean_store(project) > 0
    kept = stored(project)
    assert kept < before
    assert (run(project), stored(project)) == (submission, kept)


def test_all_that_a_run_keeps_is_data(finished):
    """Opening a teammate's artifacts must run no code."""
    kept = [path for folder in (finished.artifacts, finished.state) for path in folder.rglob("*") if path.is_file()]
    assert {".npy", ".npz", ".json"} < {path.suffix for path in kept}
    for path in kept:
        if path.suffix == ".npz":
            with np.load(path, allow_pickle=False) as arrays:
                assert not any(array.dtype.hasobject for array in arrays.values())
        elif path.suffix == ".npy":
            assert not np.load(path, allow_pickle=False).dtype.hasobject
        elif path.suffix == ".parquet":
            pl.read_parquet(path)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        else:
            assert path.suffix in (".txt", ".yaml", ".csv", ".lock"), path


def test_raw_data_is_never_written_to(project):
    def snapshot():
        return contents(project.raw), [path.stat().st_mtime_ns for path in (project.raw, *project.raw.iterdir())]

    before = snapshot()
    change(project, seed=2)
    run(project)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("limit", "refit", "fits"), [(None, "auto", 3), (0.01, "auto", 3), (3600, "auto", 4), (3600, False, 3)]
)
def test_a_model_is_refitted_when_a_time_limit_leaves_time_to_spare(tmp_path, limit, refit, fits):
    project = make_project(
        tmp_path, budget={"time_limit": limit, "preset": "quick"}, models={"linear": {"refit": refit}}
    )
    run(project)
    assert len(load_members(project.made_by("train"))["linear"].about["folds"]) == fits
