"""Every metric against scikit-learn, SciPy or a case worked by hand."""

import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from outfold.errors import OutfoldError
from outfold.metrics import find_metric, row_losses
from outfold.metrics.registry import ALIASES, METRICS, PATTERNS
from outfold.task import Loss, Task, Truth

VALUES = {
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "rmsle": sk.root_mean_squared_log_error,
    "mape": sk.mean_absolute_percentage_error,
    "smape": lambda y, said: np.mean(200 * abs(y - said) / (y + said)),
    "medae": sk.median_absolute_error,
    "r2": sk.r2_score,
    "pinball@0.9": partial(sk.mean_pinball_loss, alpha=0.9),
    "pearson": lambda y, said: stats.pearsonr(y, said).statistic,
    "spearman": lambda y, said: stats.spearmanr(y, said).statistic,
}
ANY_CLASSES = {
    "logloss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "auc": partial(sk.roc_auc_score, multi_class="ovr"),
    "gini": lambda y, said: 2 * sk.roc_auc_score(y, said, multi_class="ovr") - 1,
    "pr_auc": sk.average_precision_score,
    "accuracy": sk.accuracy_score,
    "error_rate": sk.zero_one_loss,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
}
PER_CLASS = {
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
    "f0.5": partial(sk.fbeta_score, beta=0.5),
}
AVERAGED = {
    f"{average}_{name}": partial(function, average=average)
    for name, function in PER_CLASS.items()
    for average in ("macro", "micro", "weighted")
}
BINARY = PER_CLASS | {"specificity": partial(sk.recall_score, pos_label=0)}
REFERENCES = {
    "regression": VALUES,
    "binary": ANY_CLASSES | AVERAGED | BINARY,
    "multiclass": ANY_CLASSES | AVERAGED,
    "multilabel": AVERAGED | {"auc": sk.roc_auc_score, "f1": AVERAGED["macro_f1"]},
    "ordinal": {"qwk": partial(sk.cohen_kappa_score, weights="quadratic")},
}


def truth_of(kind, y, classes=0, **more):
    y = np.array(y, dtype=float).reshape(len(y), -1)
    task = Task(kind=kind, targets=("profit", "b", "c")[: y.shape[1]], classes=tuple("abcdef"[:classes]))
    return Truth(task=task, y=y, **more)


def test_every_listed_metric_has_a_reference():
    assert set(METRICS) <= {name for each in REFERENCES.values() for name in each}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind, each in REFERENCES.items() for name in each])
def test_agrees_with_the_reference_on_ties_and_weights(kind, name, weighted):
    """A weight must count as that many copies of the row, zero included."""
    random, metric = np.random.default_rng(0), find_metric(name)
    classes, shape = 2 if kind in ("binary", "multilabel") else 4, (200, 3 if kind == "multilabel" else 1)
    y = random.integers(classes, size=shape) + (kind == "regression")
    if metric.expects.answer == "probabilities":
        said = random.integers(1, 6, size=(200, classes) if kind == "multiclass" else shape)
        said = said / (said.sum(axis=1, keepdims=True) if kind == "multiclass" else 6)
    elif kind == "regression":
        said = y + random.normal(size=shape).round(1).clip(-0.9)
    else:
        said = np.where(random.random(shape) < 0.4, y, random.integers(classes, size=shape))
    copies = random.integers(4, size=200) if weighted else np.ones(200, int)
    truth = truth_of(kind, y, classes * (kind != "regression"), weights=0.25 * copies if weighted else None)
    metric.check(truth)
    expected = REFERENCES[kind][name](y.repeat(copies, axis=0).squeeze(), said.repeat(copies, axis=0).squeeze())
    assert metric.score(truth, said.astype(float)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"), [("map@3", (1 + 1 / 3) / 3), ("hit@2", 1 / 3), ("recall@3", 2 / 3), ("precision@3", 2 / 9)]
)
def test_lists_of_classes_by_hand(name, expected):
    lists = np.array([[0, 0, 1], [0, 1, 2], [0, 1, 2]], float)
    assert find_metric(name).score(truth_of("multiclass", [0, 2, 3], 4), lists) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "each"),
    [("map@2", [0.25, 1, 0]), ("precision@2", [0.5, 0.5, 0]), ("recall@2", [1 / 3, 1, 0]), ("hit@1", [0, 1, 0])],
)
def test_candidates_within_groups_by_hand(name, each):
    groups, scores = np.array([0, 1, 0, 2, 0, 0, 2]), np.array([[0.9, 0.1, 0.8, 0.5, 0.2, 0.1, 0.5]]).T
    truth = truth_of("binary", [0, 1, 1, 0, 1, 1, 0], 2, groups=groups)
    assert find_metric(name).score(truth, scores) == pytest.approx(np.mean(each))
    weighted = replace(truth, weights=groups + 1.0)
    assert find_metric(name).score(weighted, scores) == pytest.approx(np.average(each, weights=[1, 2, 3]))


def test_absent_classes_and_constant_targets_are_left_out_of_means():
    assert find_metric("macro_f1").score(truth_of("multiclass", [0, 2], 4), np.array([[0.0], [2]])) == 1
    assert find_metric("auc").score(truth_of("multilabel", [[0, 0], [1, 0]], 2), np.array([[0.1, 0], [0.9, 0]])) == 1
    assert np.isnan(find_metric("auc").score(truth_of("binary", [1, 1], 2), np.array([[0.1], [0.9]])))


def test_names():
    for name in (*ALIASES, *PATTERNS):
        assert find_metric(name).name == ALIASES.get(name, name)
    assert (find_metric("F1-macro").name, find_metric("ROC AUC").name) == ("macro_f1", "auc")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rmsel", "rmsel.*rmsle"),
        ("map@0", "map@3"),
        ("pinball@1.5", "pinball@0.9"),
        ("no_such.module@rmse", "cannot be imported"),
        ("math.pi@rmse", "no function"),
        ("sklearn.metrics.max_error", "max_error@rmse"),
    ],
)
def test_unknown_names_are_refused(name, words):
    with pytest.raises(OutfoldError, match=words):
        find_metric(name)


@pytest.mark.parametrize(
    ("name", "truth", "words"),
    [
        ("rmsle", truth_of("regression", [1, -2]), "profit.*negative"),
        ("mape", truth_of("regression", [1, 0]), "zero.*smape"),
        ("f1", truth_of("multiclass", [0, 1, 2], 3), "3 classes.*macro_f1"),
        ("auc", truth_of("regression", [0.5, 1]), "regression"),
        ("auc", truth_of("binary", [1, 1], 2), "same in every row"),
        ("sklearn.metrics.max_error@mae", truth_of("regression", [1, 2], weights=np.ones(2)), "sample_weight"),
    ],
)
def test_a_metric_that_does_not_fit_is_refused(name, truth, words):
    with pytest.raises(OutfoldError, match=words):
        find_metric(name).check(truth)


def test_own_function_borrows_form_and_takes_resampling_weights():
    worst = find_metric("sklearn.metrics.max_error@mae")
    truth = truth_of("regression", [1, 2, 9], weights=np.array([2.0, 1, 0]))
    assert (worst.score(truth, np.zeros((3, 1))), worst.greater_is_better, worst.loss_for(truth).name) == (
        2,
        False,
        "l1",
    )
    jaccard = find_metric("sklearn.metrics.jaccard_score@f1")
    assert jaccard.score(truth_of("binary", [1, 1], 2, weights=np.array([1.5, 0.5])), np.array([[1.0], [0]])) == 0.75


@pytest.mark.parametrize(("lowest", "scale"), [(1, "log"), (0, "log1p"), (-1, "identity")])
def test_smape_trains_on_logs_where_it_can(lowest, scale):
    assert find_metric("smape").loss_for(truth_of("regression", [lowest, 5])) == Loss(name="l1", scale=scale)


def test_row_losses_average_the_targets_and_keep_gaps():
    losses = row_losses(
        truth_of("multilabel", [[1, 0], [1, 1]], 2), np.array([[0.5, 0.75], [np.nan] * 2]), Loss(name="logloss")
    )
    np.testing.assert_allclose(losses, [np.log(8) / 2, np.nan])


def test_no_slow_library_is_imported():
    code = "import sys, outfold.blending; print(sorted({'sklearn', 'scipy', 'pandas', 'polars'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
