from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from models.zoo import candidate, loss_left
from projects import dataset_of, make_project

from outfold.execution.candidate import Candidate, Fit

ROWS, WORDS = 1200, 300
TARGETS = {
    "auc": (pl.col("tone") > 0).cast(int),
    "logloss": pl.col("tone").round().clip(-1, 1).cast(int).replace_strict({-1: "low", 0: "mid", 1: "top"}),
    "rmse": 50 + 10 * pl.col("tone"),
}


def reviews(count=ROWS):
    """Every word adds a little to the tone, so no few directions of the text hold it."""
    random = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in random.choice(list("abcdefghijklmnop"), (WORDS, 6))])
    drawn = random.integers(0, WORDS, (count, 9))
    tone = random.normal(size=WORDS)[drawn].sum(axis=1) / 3
    return pl.DataFrame({"id": np.arange(count), "review": [" ".join(row) for row in words[drawn]], "tone": tone})


def dataset_on(root, rows, target, **settings):
    return dataset_of(make_project(root, rows.with_columns(y=target).drop("tone"), **settings))


def scores_of(dataset, family="xgboost"):
    """The columns of word scores in the first fold, and that fold."""
    fold = dataset.fold_data(Fit(candidate=Candidate(name="any", family=family), head=0, fold=0))
    return fold.x[:, [column.name.startswith("word_score") for column in fold.columns]], fold


@pytest.mark.parametrize("metric", TARGETS)
def test_trees_learn_what_many_words_say_together(tmp_path, fit, metric):
    dataset = dataset_on(tmp_path, reviews(), TARGETS[metric], metric=metric)
    wordless = replace(dataset, tables={"default": replace(dataset.tables["default"], text=None)})
    read, unread = (loss_left(fit(each, candidate("lightgbm", each), [0])) for each in (dataset, wordless))
    assert read < 0.85 * unread


def test_the_linear_model_keeps_to_the_words_themselves(tmp_path):
    assert scores_of(dataset_on(tmp_path, reviews(), TARGETS["auc"]), "linear")[0].size == 0


def test_no_score_sees_a_validation_target(tmp_path):
    dataset = dataset_on(tmp_path, reviews(), TARGETS["auc"])
    head = dataset.heads.each[0]
    flipped = np.where(np.isin(np.arange(len(head.y)), dataset.split(0).valid), 1 - head.y, head.y)
    changed = replace(dataset, heads=replace(dataset.heads, each=(replace(head, y=flipped),)))
    before = scores_of(dataset)[0]
    assert before.std(axis=0).min() > 0
    np.testing.assert_array_equal(scores_of(changed)[0], before)


@pytest.mark.parametrize("copies", [1, 4])
def test_no_score_sees_the_target_of_its_own_row_or_group(tmp_path, copies):
    rows = reviews().with_columns(chance=np.random.default_rng(1).integers(0, 2, ROWS), author=pl.col("id"))
    rows = rows[np.arange(ROWS).repeat(copies)].with_columns(id=pl.int_range(pl.len()))
    data = {"target": ["y"], "kinds": {"review": "text"}} | ({"group": "author"} if copies > 1 else {})
    dataset = dataset_on(tmp_path, rows.drop("chance"), rows["chance"], data=data)
    scores, fold = scores_of(dataset)
    correlations = np.corrcoef(fold.halves(scores)[0].T, fold.head.y)[-1, :-1]
    assert len(correlations) == 2 and np.abs(correlations).max() < 0.15  # a leak gives over 0.5
