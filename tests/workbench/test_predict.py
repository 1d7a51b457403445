import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from workbench.bench import configure, labelled, new_project, rows, snapshot, write_custom

from outfold.errors import OutfoldError

RUNS = {
    "a threshold": ("f1", []),
    "ranks of classes": ("logloss", ["blend.method=rank_average", "features.search=true"]),
    "cut points and sealed rows": ("qwk", ["validation.sealed=0.2"]),
    "models on top": ("rmse", ["blend.method=stacking", "blend.levels=[[linear]]"]),
}


@pytest.mark.parametrize("name", RUNS)
def test_refitting_on_the_first_test_file_reproduces_the_submission(tmp_path, outfold, rerun, name):
    project = new_project(tmp_path, *RUNS[name])
    rerun()
    shutil.rmtree(project.store)
    before = snapshot(project.artifacts)
    outfold("predict", "data/raw/test.csv", "--output", "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == project.submission.read_bytes()
    assert snapshot(project.artifacts) == before


def test_later_rows_get_the_same_weights_and_only_members_with_weight_are_fitted(project, outfold, rerun):
    configure(project, "auc", "blend.method=average", "blend.weights={linear: 1, lightgbm: 3}")
    rerun()
    later = pl.concat([rows(200, 7, 2000), rows(60, 1, 1000)]).reverse()
    later.drop("y").write_csv(project.raw / "stage2.csv")
    assert "Fitting 2 members" in outfold("predict", "data/raw/stage2.csv", "-o", "later.csv")
    made = pl.read_csv("later.csv")
    assert made["id"].equals(later["id"]) and roc_auc_score(later["y"] > 0, made["y"]) > 0.88
    both = pl.read_csv(project.submission).join(made, on="id")
    np.testing.assert_allclose(both["y"], both["y_right"], atol=0.02)


def test_it_works_after_a_time_limited_run(tmp_path, outfold, rerun):
    off = [f"models.{name}.use=false" for name in ("mlp", "catboost", "extra_trees", "kernel", "knn", "svm")]
    new_project(tmp_path, "auc", ["budget.time_limit=6", *off])
    rerun()
    later = rows(300, 7, 2000)
    later.drop("y").write_csv("later.csv")
    outfold("predict", "later.csv", "-o", "out.csv")
    assert roc_auc_score(later["y"] > 0, pl.read_csv("out.csv")["y"]) > 0.85


def test_library_members_serve_only_the_rows_that_they_predicted(project, outfold, rerun):
    outfold("keep", "first")
    rerun()
    outfold("predict", "data/raw/test.csv", "-o", "again.csv")
    assert (project.root / "again.csv").read_bytes() == project.submission.read_bytes()
    later = rows(60, 7, 1000)  # other rows under the same ids
    later.drop("y").write_csv("later.csv")
    with pytest.raises(OutfoldError, match=r"library/first.*--without-library"):
        outfold("predict", "later.csv", "-o", "out.csv")
    outfold("predict", "later.csv", "-o", "out.csv", "--without-library")
    assert roc_auc_score(later["y"] > 0, pl.read_csv("out.csv")["y"]) > 0.85


def test_bad_input_writes_nothing(project, outfold):
    def refused(message, file="data/raw/test.csv", output="out.csv"):
        with pytest.raises(OutfoldError, match=message):
            outfold("predict", file, "-o", output)
        assert not (project.root / "out.csv").exists()

    rows(9).drop("a").write_csv("narrow.csv")
    refused('narrow.csv lacks "a"', file="narrow.csv")
    refused("cannot be read", file="absent.csv")
    refused("belongs to the pipeline", output="submission.csv")
    labelled(rows(300, 9), "auc").write_csv(project.raw / "train.csv")
    refused("training rows or their targets have changed")
    write_custom(project, "")
    refused("features/ changed")
