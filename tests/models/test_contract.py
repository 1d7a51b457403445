"""What every family promises, on every task."""

from dataclasses import replace

import numpy as np
import pytest
from models.zoo import EVERY_FAMILY, LESS_WORK, candidate, loss_left, starts

from outfold.models import FAMILIES

CLASSES = ["binary", "multiclass", "multilabel"]
NUMBERS = ["ratings", "regression", "median", "quantile", "two targets"]


def skip_if_unable(family, task):
    if FAMILIES[family].classification_only and task in NUMBERS:
        pytest.skip("it only classifies")


def fold_of_first_row(dataset):
    return next(fold for fold, split in enumerate(dataset.folds.splits) if 0 in split.valid)


def with_target(dataset, y):
    return replace(dataset, heads=replace(dataset.heads, each=(replace(dataset.heads.each[0], y=y),)))


@pytest.mark.parametrize("task", CLASSES + NUMBERS)
@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_learns_the_signal_and_predicts_in_the_tasks_shape(dataset_for, fit, family, task):
    skip_if_unable(family, task)
    dataset = dataset_for(task)
    fold = fold_of_first_row(dataset)
    outcome = fit(dataset, candidate(family, dataset), [fold])
    oof, test = outcome.predictions.oof, outcome.predictions.test
    assert (oof.shape, test.shape) == ((300, dataset.heads.outputs), (100, dataset.heads.outputs))
    np.testing.assert_array_equal(outcome.rows, dataset.folds.splits[fold].valid)
    made = np.vstack([oof[outcome.rows], test])
    assert np.isfinite(made).all()
    if task not in CLASSES:
        assert loss_left(outcome) < 0.7
        return
    assert made.min() >= 0 and made.max() <= 1
    if task == "multiclass":
        np.testing.assert_allclose(made.sum(axis=1), 1, atol=1e-4)
    for head, made in zip(dataset.heads.each, outcome.heads, strict=True):
        shares = made.oof[outcome.rows]
        labels = shares.argmax(axis=1) if task == "multiclass" else shares[:, 0] > 0.5
        assert np.mean(labels == head.y[outcome.rows]) > 0.65


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_weights_decide_between_right_and_wrong_rows(dataset_for, fit, family, task):
    """Three rows in five have the opposite target, and next to no weight."""
    skip_if_unable(family, task)
    dataset = dataset_for(task)
    y, wrong = dataset.heads.each[0].y, np.arange(300) % 5 < 3
    misled = with_target(dataset, np.where(wrong, y.max() + y.min() - y, y))
    outcome = fit(replace(misled, weights=np.where(wrong, 1e-3, 1.0)), candidate(family, dataset), [0])
    assert np.corrcoef(outcome.predictions.oof[outcome.rows, 0], y[outcome.rows])[0, 1] > 0.4


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_same_seed_gives_the_same_bytes_beside_other_fits(dataset_for, fit, family):
    dataset = dataset_for("multiclass")
    alone = fit(replace(dataset), candidate(family, dataset), [1])
    beside = fit(replace(dataset), candidate(family, dataset), [0, 1])
    assert alone.heads[0].results[1].predictions.tobytes() == beside.heads[0].results[1].predictions.tobytes()


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_every_start_and_both_ends_of_the_space_can_be_fitted(dataset_for, fit, family):
    dataset, space = dataset_for("binary"), FAMILIES[family].space
    ends = [{name: (each.choices or [each.low, each.high])[end] for name, each in space.items()} for end in (0, -1)]
    brief = {name: 2 for name in ("rounds", "epochs", "n_estimators") if name in LESS_WORK.get(family, {})}
    for params in [*starts(family, dataset)[1:], *ends]:
        assert np.isfinite(fit(dataset, candidate(family, dataset, params | brief), [0]).loss)
