import json
import shutil

import numpy as np
import polars as pl
import pytest
from workbench.bench import configure, labelled, metrics, new_project, rows, snapshot, write_custom

from outfold.errors import OutfoldError
from outfold.workbench.runs import Run


def test_kept_predictions_outlive_edits_cleaning_and_a_new_order_of_rows(project, outfold, rerun):
    before = metrics(project)["cv"]
    outfold("keep", "first")
    write_custom(project, "def add_columns(rows):\n    return rows.drop('a')")
    assert "Warning" not in rerun()
    outfold("clean")
    now = metrics(project)
    assert now["models"]["library/first"] == before > now["models"]["lightgbm"] + 0.1
    assert now["cv"] > before - 0.02

    pl.read_csv(project.raw / "train.csv").reverse().write_csv(project.raw / "train.csv")
    rerun()
    assert metrics(project)["models"]["library/first"] == pytest.approx(before)


def test_other_folds_are_warned_of_even_after_being_kept_again(project, outfold, rerun):
    outfold("keep", "first")
    configure(project, "auc", "seed=5")
    said = rerun()
    assert "library/first may flatter cv: its folds differ" in said and "cv may be flattered by library/first" in said
    outfold("keep", "second")
    shutil.rmtree(project.library / "first")
    assert "library/second may flatter cv: it rests on library/first" in rerun()


def flip_a_target(project):
    train = pl.read_csv(project.raw / "train.csv")
    train.with_columns(y=pl.when(id="r0007").then(1 - pl.col("y")).otherwise("y")).write_csv(project.raw / "train.csv")


LEFT_OUT = {
    "differs from train's in 1 row": flip_a_target,
    "split the groups": lambda project: configure(project, "auc", "data.group=shop"),
    "saw the future": lambda project: configure(project, "auc", "data.time=code", "validation.scheme=forward"),
    "lacks a number": lambda project: rows(60, 2, 5000).drop("y").write_csv(project.raw / "test.csv"),
    "has format 2": lambda project: (project.library / "first/about.json").write_text('{"format": 2}'),
    "damaged": lambda project: (project.library / "first/oof.parquet").write_bytes(b"PAR1 cut"),
}


@pytest.mark.parametrize("reason", LEFT_OUT)
def test_an_entry_that_cannot_be_trusted_is_left_out_aloud(project, outfold, rerun, reason):
    outfold("keep", "first")
    LEFT_OUT[reason](project)
    said = rerun()
    assert "library/first is left out of the blend" in said and reason in said
    assert "library/first" not in metrics(project)["models"]


def test_a_run_is_not_kept_against_folds_that_were_remade_since(project, outfold):
    configure(project, "auc", "seed=5")
    outfold("tune", "linear", "--trials", 1)
    with pytest.raises(OutfoldError, match="folds were remade"):
        outfold("keep", "first")


@pytest.mark.parametrize("metric", ["logloss", "qwk", "rmse"])
def test_exported_tables_come_back_as_they_were_in_any_order(tmp_path, outfold, rerun, metric):
    project = new_project(tmp_path, metric, ["validation.sealed=0.2"])
    rerun()
    outfold("export", "out", "--model", "l*")
    for path in (tmp_path / "out").glob("*.csv"):
        pl.read_csv(path).sample(fraction=1, shuffle=True, seed=1).write_csv(path)
    assert "Warning" not in outfold("import", "out")
    run = Run.of(project)
    for part in ("oof", "test"):
        back, own = run.library["library/out/linear"].predictions, run.models["linear"].predictions
        np.testing.assert_allclose(getattr(back, part), getattr(own, part), atol=1e-12)
    if metric == "qwk":
        assert pl.read_csv("out/oof.csv")["linear"].mean() == pytest.approx(5, abs=0.3)  # ratings 3, 5 and 7


@pytest.fixture
def theirs(project):
    """A teammate's tables as people write them: the target beside the predictions, and a submission for test."""
    train, test = (pl.read_csv(project.raw / f"{name}.csv") for name in ("train", "test"))
    share = 1 / (1 + (pl.col("b") - 2 * pl.col("a") - 2 * (pl.col("code") % 2) + 1).exp())
    test.select("id", y=share).write_csv(project.root / "test.csv")
    return train.select("id", "y", pred=share).reverse()


def test_a_teammates_plain_tables_join_with_a_warning_about_their_folds(project, outfold, rerun, theirs):
    before = metrics(project)["cv"]
    theirs.write_csv("oof.csv")
    assert "its folds are unknown" in outfold("import", "oof.csv", "test.csv", "--name", "ada")
    theirs.with_columns(kfold=pl.int_range(300) % 3).write_csv("oof.csv")
    assert "its folds differ" in outfold("import", "oof.csv", "test.csv", "--name", "bob")
    rerun()
    assert 1 > metrics(project)["models"]["library/ada"] > 0.98 and metrics(project)["cv"] > before + 0.02


REFUSED = {
    "lacks a number.*for 1 id": lambda table: table[1:],
    "repeats the id": lambda table: pl.concat([table, table[:1]]),
    "no id column": lambda table: table.drop("id"),
    "give probabilities": lambda table: table.with_columns(pl.col("pred") * 9),
    "true targets themselves": lambda table: table.select("id", pred="y"),
    "same columns of predictions": lambda table: table.with_columns(more="pred"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_tables_are_refused_and_change_nothing(project, outfold, theirs, message):
    REFUSED[message](theirs).write_csv("oof.csv")
    before = snapshot(project.root)
    with pytest.raises(OutfoldError, match=message):
        outfold("import", "oof.csv", "test.csv")
    assert snapshot(project.root) == before


def test_names_are_never_reused_and_stay_in_the_library(project, outfold):
    outfold("keep", "first")
    assert json.loads((project.library / "first/about.json").read_text())["format"] == 1
    for name, message in (("first", "exists"), ("../out", "cannot name"), ("first.dvc", "cannot name")):
        with pytest.raises(OutfoldError, match=message):
            outfold("keep", name)
    with pytest.raises(OutfoldError, match="did you mean lightgbm"):
        outfold("keep", "second", "--model", "lightgmb")
    assert [path.name for path in project.library.iterdir()] == ["first"]


def test_ids_that_name_groups_are_matched_in_order(tmp_path, outfold, rerun):
    train = labelled(rows(300), "auc").with_columns(id=pl.int_range(300) // 3)
    test = rows(60, 1).drop("y").with_columns(id=pl.int_range(500, 560))
    project = new_project(tmp_path, settings=["data.id=id", "data.group=id"], train=train, test=test)
    rerun()
    outfold("export", "out")
    pl.read_csv("out/oof.csv").sort("id", descending=True, maintain_order=True).write_csv("out/oof.csv")
    assert f"auc {metrics(project)['cv']:.5f}" in outfold("import", "out")
