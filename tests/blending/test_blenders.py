"""The contract that every blender keeps, and what is particular to each."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from outfold.blending import blend, blend_answers, check_blender
from outfold.blending.choice import BLENDERS
from outfold.config.blend import BlendConfig
from outfold.config.submission import SubmissionConfig
from outfold.errors import OutfoldError
from outfold.metrics import Judge, find_metric
from outfold.task import Folds, Predictions, Split, Task, Truth

CASES = [
    ("auc", "binary"),
    ("f1", "binary"),
    ("auc", "multilabel"),
    ("logloss", "multiclass"),
    ("macro_f1", "multiclass"),
    ("map@3", "multiclass"),
    ("rmsle", "regression"),
    ("mae", "regression"),
    ("qwk", "ordinal"),
]


def folds_of(rows, valid=None, **options):
    everything = np.arange(rows)
    valid = [everything[at::3] for at in range(3)] if valid is None else valid
    splits = tuple(Split(fit=np.setdiff1d(everything, each), valid=each) for each in valid)
    return Folds(scheme="test", explanation="", splits=splits, **options)


def simulate(kind, rows=600, noises=(0.6, 0.6, 0.8), seed=0):
    """The truth of train and of test, and members that see the signal through independent noise."""
    random = np.random.default_rng(seed)
    width = {"multiclass": 4, "multilabel": 2}.get(kind, 1)
    signal = 2 * random.normal(size=(2 * rows, width))
    classes = {"regression": "", "multiclass": "abcd", "ordinal": "12345"}.get(kind, "01")
    task = Task(kind=kind, targets=("y", "z") if kind == "multilabel" else ("y",), classes=tuple(classes))
    if kind == "multiclass":
        y = (signal + random.gumbel(size=signal.shape)).argmax(axis=1, keepdims=True)
    elif kind == "regression":
        y = 30 + signal + random.normal(size=signal.shape)
    elif kind == "ordinal":
        y = (2 + (signal + random.normal(size=signal.shape)) / 2).round().clip(0, 4)
    else:
        y = signal + random.logistic(size=signal.shape) > 0
    members = {}
    for at, noise in enumerate(noises):
        seen = signal + noise * random.normal(size=signal.shape)
        if kind in ("regression", "ordinal"):
            seen = 30 + seen if kind == "regression" else 2 + seen / 2
        else:
            seen = np.exp(seen) / (
                np.exp(seen).sum(axis=1, keepdims=True) if kind == "multiclass" else 1 + np.exp(seen)
            )
        members[f"m{at}"] = Predictions(oof=seen[:rows], test=seen[rows:])
    return Truth(task=task, y=y[:rows].astype(float)), Truth(task=task, y=y[rows:].astype(float)), members


def judge_of(metric, truth, folds=None):
    return Judge(find_metric(metric), truth, folds or folds_of(len(truth.y)), SubmissionConfig())


def run(metric, truth, members, folds=None, fit_top=None, **options):
    return blend(members, judge_of(metric, truth, folds), BlendConfig(**options), 0, fit_top)


@cache
def outcomes(metric, kind):
    """A blend; the same with few test rows; and the same with the first fold's targets changed."""
    truth, future, members = simulate(kind)
    fewer = {name: replace(member, test=member.test[5:12]) for name, member in members.items()}
    y = truth.y.copy()
    y[::3] = y[::3][::-1]
    return (
        truth,
        future,
        members,
        run(metric, truth, members),
        run(metric, truth, fewer),
        run(metric, replace(truth, y=y), members),
    )


@pytest.mark.parametrize(
    ("method", "metric", "kind"),
    [(method, *case) for method in BLENDERS for case in CASES if (method, case[0]) != ("log_average", "qwk")],
)
def test_contract(method, metric, kind):
    truth, future, members, *results = outcomes(metric, kind)
    made, on_fewer, on_changed = (result.blends[method] for result in results)
    judge = judge_of(metric, truth)
    assert made.predictions.oof.shape == made.predictions.test.shape == (600, truth.task.outputs)
    assert made.score == judge.score(made.predictions)
    assert sum(made.weights.values()) == pytest.approx(1) and min(made.weights.values()) >= 0
    if kind == "multiclass":
        np.testing.assert_allclose(made.predictions.test.sum(axis=1), 1)

    sign = 1 if judge.metric.greater_is_better else -1
    blended, *alone = (
        sign * judge.metric.score(future, judge.answers(each).test) for each in (made.predictions, *members.values())
    )
    assert blended > min(alone) - (0.005 if method == "best_single" else 0), "no better than the worst member"
    np.testing.assert_array_equal(on_fewer.predictions.oof, made.predictions.oof)
    np.testing.assert_allclose(on_fewer.predictions.test, made.predictions.test[5:12], err_msg="test rows interact")
    if method != "best_single" or judge.metric.rule is None:  # members' scores on other parts pass through their rules
        np.testing.assert_array_equal(on_changed.predictions.oof[::3], made.predictions.oof[::3], "a fold saw itself")


def test_the_leak_check_would_notice():
    *_, made, _, on_changed = outcomes("auc", "binary")
    assert not np.allclose(
        on_changed.blends["stacking"].predictions.oof[1::3], made.blends["stacking"].predictions.oof[1::3]
    )


@pytest.mark.parametrize(("metric", "kind"), [("accuracy", "binary"), ("logloss", "multiclass"), ("qwk", "ordinal")])
@pytest.mark.parametrize(
    "folds",
    [
        folds_of(120, [np.arange(80, 120)], units=np.arange(120) // 4),
        folds_of(120, [np.arange(60, 90), np.arange(90, 120)], forward=True, units=np.arange(120) // 10),
        folds_of(120, [np.array([row]) for row in range(120)]),
        folds_of(120, [np.arange(40), np.arange(20, 60)], repeats=2),
    ],
    ids=["holdout", "forward", "leave_one_out", "repeated_holdout"],
)
def test_only_validated_rows_are_blended(metric, kind, folds):
    truth, _, members = simulate(kind, rows=120)
    validated = np.isin(np.arange(120), np.concatenate([split.valid for split in folds.splits]))
    members["m0"].oof[~validated] = np.nan
    for made in run(metric, truth, members, folds).blends.values():
        assert (np.isfinite(made.predictions.oof).all(axis=1) == validated).all()
        assert np.isfinite(made.predictions.test).all() and np.isfinite(made.score)


def test_two_hundred_noise_models_blend_to_chance():
    scores, luckiest = [], []
    for seed in range(3):
        truth, _, members = simulate("binary", rows=1500, noises=[1] * 200, seed=seed)
        truth = replace(truth, y=np.random.default_rng(seed).permutation(truth.y))
        for at, member in enumerate(members.values()):
            np.random.default_rng([seed, 1, at]).shuffle(member.oof)
        judge = judge_of("auc", truth)
        blended = blend(members, judge, BlendConfig(), seed)
        scores.append([made.score for made in (*blended.blends.values(), blended.blends[blended.chosen])])
        luckiest.append(max(map(judge.score, members.values())))
    assert np.abs(np.mean(scores, axis=0) - 0.5).max() < 0.025
    assert np.mean(luckiest) > 0.535


def test_two_members_give_three_different_submissions():
    truth, _, members = simulate("binary", noises=(0.5, 0.5))
    blends = run("auc", truth, members).blends
    assert (
        len({blends[name].predictions.test.round(6).tobytes() for name in ("voting", "rank_average", "stacking")}) == 3
    )


@pytest.mark.parametrize("method", ["stacking", "hill_climb"])
@pytest.mark.parametrize(("metric", "kind"), [("logloss", "binary"), ("logloss", "multiclass"), ("rmse", "regression")])
def test_weights_approach_the_inverse_variances(method, metric, kind):
    truth, _, members = simulate(kind, rows=12_000, noises=(1, 2**0.5, 4))
    weights = run(metric, truth, members).blends[method].weights
    np.testing.assert_allclose(list(weights.values()), np.array([16, 8, 1]) / 25, atol=0.04)


def test_shrinkage_fades_with_the_rows():
    def lead(rows, **options):
        truth, _, members = simulate("regression", rows=rows, noises=(0.1, 0.3))
        return run("rmse", truth, members, **options).blends["stacking"].weights["m0"]

    assert lead(30) < 0.7 < 0.8 < lead(9000)
    assert lead(9000, shrinkage=1e6) == pytest.approx(0.5, abs=0.01)


def test_rows_that_move_together_count_as_one():
    truth, _, members = simulate("regression", rows=30, noises=(0.1, 0.5))
    copies = np.arange(30).repeat(100)
    members = {name: replace(member, oof=member.oof[copies]) for name, member in members.items()}
    valid = [np.flatnonzero(copies % 3 == at) for at in range(3)]
    apart, together = (
        run("rmse", truth.take(copies), members, folds_of(3000, valid, units=units)).blends["stacking"].weights["m0"]
        for units in (None, copies)
    )
    assert abs(together - 0.5) < 0.7 * abs(apart - 0.5)


@pytest.mark.parametrize(("metric", "share"), [("rmse", 0.5), ("mae", 0.347), ("pinball@0.8", 0.805)])
def test_weights_fit_the_metrics_own_loss(metric, share):
    """Between constants of 0 and 2, the best blend is the mean, median or quantile of an exponential target."""
    y = np.random.default_rng(0).exponential(size=(9000, 1))
    members = {f"{value}": Predictions(oof=np.full_like(y, value), test=np.full((1, 1), value)) for value in (0.0, 2.0)}
    truth = Truth(task=Task(kind="regression", targets=("y",)), y=y)
    assert run(metric, truth, members).blends["stacking"].weights["2.0"] == pytest.approx(share, abs=0.02)


def test_each_target_has_its_own_weights():
    truth, _, members = simulate("multilabel", rows=3000, noises=(0, 0))
    for at, member in enumerate(members.values()):
        np.random.default_rng(0).shuffle(member.oof[:, at])
    blends = run("auc", truth, members).blends
    assert blends["stacking"].score > 0.83 > 0.8 > blends["average"].score


def test_row_weights_decide_who_is_right():
    truth, _, members = simulate("regression", noises=(0.1, 0.1))
    members["m0"].oof[:300] += 5
    members["m1"].oof[300:] += 5
    truth = replace(truth, weights=np.repeat([0.0, 7.0], 300))
    assert run("rmse", truth, members).blends["stacking"].weights["m0"] > 0.95


@pytest.mark.parametrize(
    ("metric", "kind"),
    [("logloss", "binary"), ("logloss", "multiclass"), ("rmse", "regression"), ("mae", "regression")],
)
def test_wild_constant_and_twin_members_do_no_harm(metric, kind):
    truth, _, members = simulate(kind, rows=1500)
    before = run(metric, truth, members).blends["stacking"].score
    members["twin"], members["constant"] = members["m0"], members["m0"].map(lambda values: np.full_like(values, 0.25))
    members["wild"] = members["m1"].map(
        lambda values: values[::-1] * 1e6 if kind == "regression" else values[::-1].round()
    )
    blends = run(metric, truth, members).blends
    assert blends["stacking"].score < 1.01 * before and blends["hill_climb"].score < 1.02 * before


@pytest.mark.parametrize(("metric", "kind"), [("logloss", "binary"), ("rmse", "regression"), ("mae", "regression")])
def test_a_lone_perfect_member_stays_perfect(metric, kind):
    truth, future, _ = simulate(kind)
    blends = run(metric, truth, {"oracle": Predictions(oof=truth.y, test=future.y)}).blends
    np.testing.assert_allclose(blends["stacking"].predictions.test, future.y, atol=0.02)


def test_stacking_calibrates_timid_and_shifted_members():
    truth, _, members = simulate("binary", rows=3000, noises=(0.3, 0.3))
    timid = {name: each.map(lambda p: 1 / (1 + 0.5 * ((1 - p) / p) ** 0.4)) for name, each in members.items()}
    assert (
        run("logloss", truth, timid).blends["stacking"].score
        < 1.01 * run("logloss", truth, members).blends["stacking"].score
    )


def test_averages_by_hand():
    truth, _, members = simulate("regression", noises=(1, 1))
    first, second = (member.test for member in members.values())
    blends = run("rmse", truth, members, weights={"m0": 3, "m1": 1}).blends
    np.testing.assert_allclose(blends["average"].predictions.test, 0.75 * first + 0.25 * second)
    np.testing.assert_allclose(blends["log_average"].predictions.test, first**0.75 * second**0.25)
    np.testing.assert_allclose(blends["voting"].predictions.test, (first + second) / 2)


def test_hard_votes_outnumber_a_confident_member():
    truth, _, members = simulate("multiclass", noises=(1, 1, 1))
    rows = ([0.4, 0.3, 0.3, 0], [0.4, 0.3, 0.3, 0], [0, 1, 0, 0])
    members = {
        name: replace(members[name], test=np.array([row], float)) for name, row in zip(members, rows, strict=True)
    }
    blends = run("accuracy", truth, members).blends
    assert (blends["voting"].predictions.test.argmax(), blends["average"].predictions.test.argmax()) == (0, 1)


def test_ranks_ignore_a_members_scale_and_map_test_like_oof():
    truth, _, members = simulate("binary")
    members = {name: replace(member, test=member.oof) for name, member in members.items()}
    plain = run("auc", truth, members).blends["rank_average"]
    bent = run("auc", truth, members | {"m0": members["m0"].map(lambda p: p**9)}).blends["rank_average"]
    np.testing.assert_array_equal(plain.predictions.test, plain.predictions.oof)
    assert bent.score == pytest.approx(plain.score, abs=2e-4)


def test_hill_climbing_subtracts_only_when_allowed():
    truth, _, members = simulate("regression", noises=(1,))
    members["worse"] = replace(members["m0"], oof=truth.y + 2 * (members["m0"].oof - truth.y))
    plain, signed = (run("rmse", truth, members, climb_negative=on).blends["hill_climb"] for on in (False, True))
    assert plain.weights["worse"] == 0 and signed.weights["worse"] < -0.5 and signed.score < plain.score / 2


def test_auto_leaves_stacking_only_for_a_clear_gain():
    assert {outcomes(*case)[3].chosen for case in CASES} == {"stacking"}
    truth, _, members = simulate("regression", rows=3000, noises=(1, 1, 1))
    warped = {
        name: member.map(lambda values, at=at: np.exp((values - 30) * (at + 1)))
        for at, (name, member) in enumerate(members.items())
    }
    blended = run("spearman", truth, warped)
    assert blended.chosen == "rank_average" and "more than noise" in blended.reason


def test_levels_feed_one_another():
    truth, _, members = simulate("binary")
    calls = []

    def fit_top(name, features, with_features):
        calls.append((name, features.oof.shape[1], features.test.shape[1], with_features))
        return features.map(lambda logs: 1 / (1 + np.exp(-logs.mean(axis=1, keepdims=True))))

    blends = run("auc", truth, members, fit_top=fit_top, levels=[["a", "b"], ["c"]], with_features=True).blends
    assert calls == [("a", 3, 3, True), ("b", 3, 3, True), ("c", 2, 2, True)]
    assert blends["stacking"].weights == {"c": 1}
    assert blends["stacking"].score == pytest.approx(blends["log_average"].score, abs=0.003)


def test_weights_come_from_a_sample_of_many_rows(monkeypatch):
    truth, _, members = simulate("regression", rows=3000, noises=(0.3, 2))
    monkeypatch.setattr("outfold.blending.panel.SAMPLE_ROWS", 500)
    made = run("rmse", truth, members).blends["stacking"]
    assert made.weights["m0"] > 0.9 and np.isfinite(made.predictions.oof).all()


def test_excluded_members_are_left_out():
    truth, _, members = simulate("binary")
    assert list(run("auc", truth, members, exclude=["m[01]"]).blends["stacking"].weights) == ["m2"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"exclude": ["m9"]}, "blend.exclude.*m9"),
        ({"exclude": ["*"]}, "leaves no model"),
        ({"weights": {"m00": 1}}, "blend.weights.*m00.*m0"),
        ({"weights": {"m0": 0}}, "all zero"),
        ({"levels": [["linear"]]}, "blend.levels"),
    ],
)
def test_bad_settings_are_refused(options, words):
    truth, _, members = simulate("binary", rows=60)
    with pytest.raises(OutfoldError, match=words):
        run("auc", truth, members, **options)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda values: np.where(np.arange(60)[:, None] < 2, np.nan, values), "2 validated rows"),
        (lambda values: values[1:], "shapes"),
        (lambda values: 100 * values, "give probabilities"),
    ],
)
def test_bad_members_are_refused(spoil, words):
    truth, _, members = simulate("binary", rows=60)
    with pytest.raises(OutfoldError, match=f"m1.*{words}"):
        run("auc", truth, members | {"m1": members["m1"].map(spoil)})


def test_log_average_is_refused_where_it_has_no_meaning():
    config, (truth, _, members) = BlendConfig(method="log_average"), simulate("regression", rows=60)
    negative = replace(truth, y=-truth.y)
    with pytest.raises(OutfoldError, match=r"log_average.*qwk"):
        check_blender(config, find_metric("qwk"))
    with pytest.raises(OutfoldError, match="negative"):
        check_blender(config, find_metric("rmse"), negative)
    assert "log_average" not in run("rmse", negative, members).blends


def test_submissions_are_blended():
    labels = [np.array(list(text)) for text in ("aab", "bbc", "bca")]
    assert "".join(blend_answers(labels, "voting")) == "bab"
    assert "".join(blend_answers(labels, "voting", [1, 1, 3])) == "bca"
    numbers = [np.array([1.0, 2, 3]), np.array([300.0, 100, 200])]
    assert blend_answers(numbers, "average", [3, 1]).tolist() == [75.75, 26.5, 52.25]
    assert blend_answers(numbers, "rank_average").argsort().tolist() == [1, 0, 2]
    with pytest.raises(OutfoldError, match="weights"):
        blend_answers(numbers, "average", [1])
    with pytest.raises(OutfoldError, match="shapes"):
        blend_answers([numbers[0], numbers[1][:2]], "average")


def test_a_few_windows_that_disagree_leave_a_forecast_near_equal_weights():
    """Each member is off by a level that changes with the window, so thousands of rows are three observations."""
    truth, _, members = simulate("regression", rows=6000, noises=(0.1, 0.1))
    levels = {"m0": [0.1, 0.6, 0.1], "m1": [0.9, 0.0, 0.9]}
    members = {name: replace(m, oof=m.oof + np.repeat(levels[name], 2000)[:, None]) for name, m in members.items()}
    windows = np.split(np.arange(6000), 3)
    plain, forecast = (run("rmse", truth, members, folds_of(6000, windows, forward=f)) for f in (False, True))
    assert plain.blends["stacking"].weights["m1"] < 0.2
    assert forecast.blends["stacking"].weights["m1"] > 0.25
    assert forecast.chosen == "stacking"
