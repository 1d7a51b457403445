"""What the report claims, against scikit-learn and against faults planted in the data."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from outfold.metrics import Judge
from outfold.metrics.custom import custom_metric
from outfold.report.advice import advice
from outfold.report.outliers import Box
from outfold.report.standings import leaderboard
from outfold.report.tuning import parameter_importance
from outfold.report.verdict import verdict


def titles(found):
    return [each.title for each in advice(found)]


def test_weighted_curves_and_confusion_agree_with_scikit_learn(finished):
    found = finished("weighted").found
    truth, scores = found.run.prepared.truth, found.run.blend.oof[:, 0]
    y, weights = truth.y[:, 0], truth.weights
    roc, precision = (chart.series[-1] for chart in found.charts[:2])
    area = metrics.roc_auc_score(y, scores, sample_weight=weights)
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(area, abs=0.003)
    assert roc.name.endswith(f"{area:.3f}")
    right, recall, _ = metrics.precision_recall_curve(y, scores, sample_weight=weights)
    assert all(np.isclose(np.c_[recall, right], point).all(axis=1).any() for point in precision.points()[1:])
    expected = metrics.confusion_matrix(y, found.run.answers[:, 0], sample_weight=weights / weights.mean())
    assert found.confusions[0].counts == pytest.approx(expected)


def test_places_add_up_to_the_score(finished):
    found = finished("top_k").found
    assert found.places["place 1"] + found.places["place 2"] / 2 == pytest.approx(found.blend.score)


def test_rows_that_no_fold_predicts_are_left_out(finished):
    found = finished("forward").found
    assert np.isnan(found.run.blend.oof).any() and np.isfinite(found.run.blend.oof[found.run.sample]).all()
    assert found.blend.low < found.blend.score < found.blend.high


def test_a_date_that_models_see_through_its_parts_is_not_called_hidden(finished):
    found = finished("forward").found
    assert "day" in found.run.plan.recipe.hide
    assert [(shift.column, shift.hidden) for shift in found.shifts if shift.drifts] == [("day", False)]


def test_a_users_metric_is_called_sparingly(finished):
    run, calls = finished("tuned").found.run, []

    def counted(y, said):
        calls.append(len(y))
        return np.square(y - said).mean()

    metric = custom_metric("custom.counted@auc", counted, run.judge.metric)
    rows = leaderboard(replace(run, judge=Judge(metric, run.judge.truth, run.judge.folds, run.judge.config)))
    assert len(rows) == 3 < len(run.members) and all(each.low < each.high for each in rows)
    assert len(calls) < 150


def test_correlations_are_of_errors_not_of_predictions(finished):
    found = finished("binary").found
    errors = [
        (found.run.prepared.truth.y - found.run.members[name].predictions.oof)[:, 0] for name in found.correlations
    ]
    assert np.array(list(found.correlations.values())) == pytest.approx(np.corrcoef(errors))


def test_planted_faults_are_found_and_lead_the_advice(finished):
    found = finished("planted").found
    assert [(each.column, each.label) for each in found.segments if each.clear] == [("branch", "harbour")]
    assert [shift.column for shift in found.drifting] == ["noise"]
    assert [chart.title for chart in found.boxes[:2]] == ["y (target)", "income"]
    assert titles(found)[0] == "Try without what drifts" and "Explain the hardest rows" in titles(found)


def test_a_table_without_those_faults_is_not_accused(finished):
    found = finished("multi_target").found
    assert not any(each.clear for each in found.segments)
    assert not any(each.doubt for each in advice(found))


def test_a_sealed_score_is_doubted_only_beyond_its_own_noise(finished):
    found = finished("binary").found
    for score, doubted in ((found.blend.low - 0.005, False), (0.6, True), (1.0, False)):
        assert ("Expect less than cv" in titles(replace(found, run=replace(found.run, sealed_score=score)))) == doubted


@pytest.mark.parametrize(
    ("fit", "valid", "kind"),
    [(0.5, 1.0, "no signal"), (0.1, 0.6, "variance"), (0.58, 0.6, "bias"), (0.5, 0.6, "balanced"), (0, 0.01, "solved")],
)
def test_the_verdict_follows_the_gap(finished, fit, valid, kind):
    plan = finished("binary").found.run.plan
    assert verdict(plan.model_copy(update={"fit_loss": fit, "valid_loss": valid, "constant_loss": 1})).kind == kind


def test_parameter_importance_finds_the_one_that_decides_even_from_pruned_trials():
    random = np.random.default_rng(0)
    trials = [
        {
            "params": {"idle": random.random(), "kind": [None, "a", 3][at % 3], "depth": depth},
            "state": "complete" if abs(depth - 0.5) < 0.2 else "pruned",
            "loss": random.random() if abs(depth - 0.5) < 0.2 else None,
        }
        for at, depth in enumerate(random.random(80).tolist())
    ]
    shares = parameter_importance(trials)
    assert shares["depth"] > 0.4 and shares["idle"] < 0.1 and shares["kind"] < 0.1
    assert parameter_importance(trials[:5]) == {}


def test_a_box_by_hand():
    box = Box.of(np.array([-20.0, 1, 2, 3, 4, 5, 6, 12, 13]))
    assert (box.quartiles.tolist(), box.whiskers, box.strays.tolist()) == ([2, 4, 6], (1, 12), [-20, 13])
