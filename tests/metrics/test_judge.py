"""Decision rules gain where they should, and never see the row that they decide."""

from dataclasses import replace

import numpy as np
import pytest

from outfold.config.submission import SubmissionConfig
from outfold.errors import OutfoldError
from outfold.metrics import Judge, find_metric
from outfold.metrics.parts import cross_fitting_parts
from outfold.task import Folds, Predictions, Split, Task, Truth

ROWS = 6000


def folds_of(valid, **options):
    splits = tuple(Split(fit=np.setdiff1d(np.arange(ROWS), rows), valid=rows) for rows in valid)
    return Folds(scheme="test", explanation="", splits=splits, **options)


THIRDS = folds_of([np.arange(at, ROWS, 3) for at in range(3)])


def simulate(kind):
    """Calibrated predictions of unbalanced classes or of ratings; medians of a target with two values."""
    random = np.random.default_rng(0)
    signal = random.normal(size=(ROWS, 3 if kind in ("multiclass", "multilabel") else 1))
    if kind == "multiclass":
        signal -= [0, 2, 3]
        y = (signal + random.gumbel(size=signal.shape)).argmax(axis=1, keepdims=True)
        guess = np.exp(signal) / np.exp(signal).sum(axis=1, keepdims=True)
    elif kind == "ordinal":
        guess = 2 + signal / 2
        y = (guess + 0.7 * random.normal(size=signal.shape)).round().clip(0, 4)
    elif kind == "regression":
        y = 10 + 10 * (signal > 0)
        guess = y + random.normal(size=signal.shape)
    else:
        guess = 1 / (1 + np.exp(2 - signal))
        y = random.random(signal.shape) < guess
    classes = {"regression": "", "multiclass": "abc", "ordinal": "12345"}.get(kind, "01")
    task = Task(kind=kind, targets=tuple("xyz"[: y.shape[1]]), classes=tuple(classes))
    return Truth(task=task, y=y.astype(float)), Predictions(oof=guess, test=guess[:50])


def judge_of(name, truth, folds=THIRDS, postprocess=None, **options):
    return Judge(find_metric(name), truth, folds, SubmissionConfig(**options), postprocess)


@pytest.mark.parametrize(
    ("name", "kind", "power"),
    [
        ("f1", "binary", 1),
        ("f2", "binary", 1),
        ("mcc", "binary", 1),
        ("balanced_accuracy", "binary", 1),
        ("accuracy", "binary", 0.2),
        ("micro_f1", "multilabel", 1),
        ("macro_f1", "multiclass", 1),
        ("balanced_accuracy", "multiclass", 1),
        ("qwk", "ordinal", 1),
        ("logloss", "multiclass", 3),
        ("logloss", "binary", 2),
        ("mae", "regression", 1),
    ],
)
def test_a_rule_gains_without_seeing_its_own_rows(name, kind, power):
    truth, predictions = simulate(kind)
    predictions = predictions.map(lambda values: values**power)
    judge = judge_of(name, truth)
    gain = judge.score(predictions) - judge_of(name, truth, decision_rule=False).score(predictions)
    assert gain * (1 if judge.metric.greater_is_better else -1) > 0.02

    y = truth.y.copy()
    y[::3] = 13 if kind == "regression" else 1
    before, after = (each.answers(predictions).oof for each in (judge, judge_of(name, replace(truth, y=y))))
    np.testing.assert_array_equal(before[::3], after[::3])
    assert not np.array_equal(before, after), "the other folds' rules should have noticed"


def test_calibrated_predictions_get_the_cut_that_theory_gives():
    truth, predictions = simulate("binary")
    f1 = judge_of("f1", truth)
    assert float(f1.rule(predictions).split()[-1]) == pytest.approx(f1.score(predictions) / 2, abs=0.01)
    assert judge_of("accuracy", truth).rule(predictions) == "positive above 0.5"
    assert judge_of("logloss", truth).rule(predictions) == "probabilities as predicted"


def test_clipping_spares_a_trend_and_snapping_spares_a_mean():
    truth, _ = simulate("regression")
    predictions = Predictions(oof=np.full((ROWS, 1), 14.0), test=np.array([[-5.0], [14], [99]]))

    def answers(*folds, **options):
        return judge_of("rmse", truth, *folds, **options).answers(predictions).test[:, 0].tolist()

    assert answers() == [10, 14, 20]
    assert answers(replace(THIRDS, forward=True)) == [0, 14, 99]
    assert answers(clip=False, snap="always") == [-5, 10, 99]


@pytest.mark.parametrize(("name", "kind"), [("map@2", "multiclass"), ("f1", "multilabel"), ("auc", "binary")])
def test_unvalidated_rows_stay_empty(name, kind):
    truth, predictions = simulate(kind)
    predictions.oof[1000:] = np.nan
    judge = judge_of(name, truth, folds_of([np.arange(1000)]))
    answers = judge.answers(predictions).oof
    assert np.isnan(answers[1000:]).all()
    assert judge.score(predictions) == judge.metric.score(truth.take(np.arange(1000)), answers[:1000])


def test_a_holdout_is_split_between_units():
    parts = cross_fitting_parts(folds_of([np.arange(1000)], units=np.arange(ROWS) // 10), ROWS)
    assert set(parts[:1000]) == set(range(5)) and not np.ptp(parts.reshape(-1, 10), axis=1).any()


def test_postprocess_is_scored_and_applied_to_test():
    truth, predictions = simulate("regression")
    judge = judge_of("mae", truth, postprocess=lambda answers, part: answers + {"train": 1, "test": 100}[part])
    assert judge.score(predictions) == 1 and set(judge.answers(predictions).test[:, 0]) == {110, 120}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(lambda said: said[1:], "shape"), (lambda said: said * np.nan, "missing"), (lambda said: said + 1, "no class")],
)
def test_bad_postprocess_is_refused(spoil, words):
    truth, predictions = simulate("binary")
    with pytest.raises(OutfoldError, match=f"postprocess.*{words}"):
        judge_of("f1", truth, postprocess=lambda answers, _: spoil(answers)).score(predictions)
