from dataclasses import replace

import numpy as np
import pytest
from models.zoo import BOOSTERS, candidate, loss_left

from outfold.errors import OutfoldError
from outfold.execution.candidate import Candidate


def test_several_seeds_are_steadier_than_one(dataset_for, fit):
    dataset = dataset_for("regression")

    def disagreement(seeds):
        both = [fit(dataset, candidate("extra_trees", dataset, seed=seed, seeds=seeds), [0]) for seed in (0, 1)]
        return np.std(both[0].predictions.test - both[1].predictions.test)

    assert 0 < disagreement(6) < 0.7 * disagreement(1)


@pytest.mark.parametrize("family", ["lightgbm", "linear", "knn"])
def test_a_refit_changes_only_the_test_predictions(dataset_for, fit, family):
    dataset = dataset_for("regression")
    plain, refitted = (fit(dataset, candidate(family, dataset, refit=refit)).predictions for refit in (False, True))
    np.testing.assert_array_equal(plain.oof, refitted.oof)
    assert 0 < np.std(plain.test - refitted.test) < 0.2 * np.std(plain.test)


def test_balanced_classes_give_probabilities_on_the_true_prior(dataset_for, fit):
    dataset = dataset_for("rare positives")
    plain, balanced = (fit(dataset, candidate("linear", dataset, balance=on)).predictions for on in (False, True))
    assert not np.allclose(plain.oof, balanced.oof, atol=1e-3)
    assert balanced.oof.mean() == pytest.approx(dataset.heads.each[0].y.mean(), rel=0.35)


@pytest.mark.parametrize("baseline", ["linear", "debt"])
@pytest.mark.parametrize("family", BOOSTERS)
def test_boosting_starts_from_the_baseline(dataset_for, fit, family, baseline):
    """One tiny step leaves little but the baseline."""
    dataset, step = dataset_for("binary"), {"rounds": 1, "learning_rate": 1e-3}
    assert loss_left(fit(dataset, candidate(family, dataset, step), [0])) > 0.98
    assert loss_left(fit(dataset, candidate(family, dataset, step | {"baseline": baseline}), [0])) < 0.8


@pytest.mark.parametrize("objective", ["poisson", "tweedie"])
@pytest.mark.parametrize("family", BOOSTERS)
def test_counts_stay_positive_under_a_log_link(dataset_for, fit, family, objective):
    dataset = dataset_for("counts")
    outcome = fit(dataset, candidate(family, dataset, {"objective": objective}), [0])
    assert outcome.predictions.test.min() > 0
    assert loss_left(outcome) < 0.7


@pytest.mark.parametrize("family", BOOSTERS)
def test_a_linear_baseline_is_on_the_scale_of_a_log_link(dataset_for, fit, family):
    dataset = dataset_for("regression")
    params = {"objective": "poisson", "baseline": "linear", "rounds": 1, "learning_rate": 1e-3}
    assert loss_left(fit(dataset, candidate(family, dataset, params), [0])) < 0.3


@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("lightgbm", {"boosting": "dart"}),
        ("lightgbm", {"extra_trees": True}),
        ("lightgbm", {"linear_tree": True}),
        ("catboost", {"native": True}),
        ("elastic_net", {"multiclass": "ovr"}),
        ("elastic_net", {"multiclass": "ovo"}),
        ("svm", {"multiclass": "ovr"}),
    ],
    ids=str,
)
def test_a_mode_gives_another_model_that_still_learns(dataset_for, fit, family, params):
    dataset = dataset_for("multiclass")
    plain, other = (fit(dataset, candidate(family, dataset, each), [0]) for each in ({}, params))
    assert not np.allclose(plain.predictions.test, other.predictions.test, atol=1e-3)
    assert np.mean(other.predictions.oof[other.rows].argmax(axis=1) == dataset.heads.each[0].y[other.rows]) > 0.65


def test_pseudo_labels_change_the_fit_and_keep_the_rows_in_place(dataset_for, fit):
    dataset = dataset_for("binary")
    plain, taught = (fit(dataset, candidate("linear", dataset, pseudo_labels=share), [0]) for share in (0, 0.5))
    assert not np.array_equal(plain.predictions.test, taught.predictions.test)
    assert np.corrcoef(plain.predictions.test[:, 0], taught.predictions.test[:, 0])[0, 1] > 0.9
    assert loss_left(taught) < 0.5


@pytest.mark.parametrize("method", ["log", "rank_gauss"])
def test_a_transformed_target_is_predicted_in_its_own_units(dataset_for, fit, method):
    dataset = replace(dataset_for("regression"), target_transform=method)
    assert loss_left(fit(dataset, candidate("linear", dataset), [0])) < 0.2


@pytest.mark.parametrize(
    ("path", "task"), [("sklearn.linear_model.RidgeClassifier", "binary"), ("sklearn.linear_model.Ridge", "regression")]
)
def test_any_estimator_by_import_path(dataset_for, fit, path, task):
    assert loss_left(fit(dataset_for(task), Candidate(name="mine", family=path, params={"alpha": 0.5}))) < 0.6


@pytest.mark.parametrize(
    ("family", "params", "message"),
    [
        ("decision_tree", {"depth": 3}, '"decision_tree" failed.*depth'),
        ("xgboost", {"baseline": "dept"}, '"dept".*did you mean debt'),
        ("elastic_net", {"multiclass": "ova"}, "ova"),
    ],
)
def test_a_model_that_cannot_run_says_why(dataset_for, fit, family, params, message):
    dataset = dataset_for("multiclass")
    with pytest.raises(OutfoldError, match=message):
        fit(dataset, candidate(family, dataset, params), [0])
