from statistics import NormalDist

import numpy as np
import pytest
from scipy import special
from validation.made import folds_of, truth_of

from outfold.errors import OutfoldError
from outfold.task import Folds
from outfold.validation import compare, interval
from outfold.validation.dealing import splits_of
from outfold.validation.student import critical, two_sided_p


def rmse(truth, answers):
    errors = (truth.y - answers).ravel()
    return (errors @ errors / len(errors)) ** 0.5


def auc(truth, answers):
    positive = truth.y[answers[:, 0].argsort(), 0]
    pairs = positive.sum() * (len(positive) - positive.sum())
    return positive @ (1 - positive).cumsum() / pairs if pairs else np.nan


def regression(random, rows, groups=None):
    """Errors of variance 1; with groups, a fifth of it is in a scale that a group's rows share."""
    units = None if groups is None else random.integers(0, groups, rows)
    scale = 1 if groups is None else np.sqrt(random.gamma(5, 1 / 5, groups))[units]
    return rmse, truth_of(random.normal(size=rows) * scale), np.zeros((rows, 1)), units, 1.0


def ranking(random, rows, positives):
    y = random.random(rows) < positives
    return auc, truth_of(y, "binary"), (y + random.normal(size=rows))[:, None], None, NormalDist().cdf(0.5**0.5)


def coverage(simulate, runs, by_unit=True):
    covered = 0
    for seed in range(runs):
        score, truth, answers, units, actual = simulate(np.random.default_rng([1, seed]))
        low, high = interval(score, truth, answers, units if by_unit else None, seed)
        covered += low <= actual <= high
    return covered / runs


@pytest.mark.parametrize(
    ("simulate", "runs"),
    [
        pytest.param(lambda random: regression(random, 200), 300, id="small table"),
        pytest.param(lambda random: ranking(random, 150, 0.3), 250, id="small table, auc"),
        pytest.param(lambda random: ranking(random, 2_500, 0.4), 300, id="large table, auc"),
        pytest.param(lambda random: ranking(random, 2_100, 0.03), 300, id="rare positives"),
        pytest.param(lambda random: regression(random, 600, 3), 600, id="3 groups"),
        pytest.param(lambda random: regression(random, 600, 12), 600, id="12 groups"),
        pytest.param(lambda random: regression(random, 5_000, 500), 300, id="500 groups"),
    ],
)
def test_intervals_cover_the_truth(simulate, runs):
    assert 0.92 <= coverage(simulate, runs) <= 0.98


def test_ignoring_the_groups_would_not_cover_it():
    assert coverage(lambda random: regression(random, 3_000, 12), 60, by_unit=False) < 0.6


def test_a_large_table_is_scored_a_few_times_over():
    _, truth, answers, _, _ = regression(np.random.default_rng(0), 100_000)
    scored = []
    low, high = interval(lambda part, given: scored.append(len(given)) or rmse(part, given), truth, answers, None, 0)
    assert sum(scored) <= 400_000
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(200_000), rel=0.25)


def test_unanswered_rows_are_left_out_and_one_unit_gives_no_interval():
    _, truth, answers, _, _ = regression(np.random.default_rng(0), 400)
    answers[:100] = np.nan
    assert interval(rmse, truth, answers, None, 0) == interval(
        rmse, truth.take(np.arange(100, 400)), answers[100:], None, 0
    )
    assert np.isnan(interval(rmse, truth, answers, (np.arange(400) >= 100).astype(int), 0)).all()


def compare_lines(seed, rows, groups, strength_of_b):
    """Two lines fitted out of fold, each on its own cause of the target."""
    random = np.random.default_rng([2, seed])
    units = np.arange(rows) % (groups or rows)
    causes = random.normal(size=(rows, 2)) + 0.5 * random.normal(size=(groups or rows, 2))[units]
    y = causes[:, 0] + strength_of_b * causes[:, 1] + random.normal(size=rows)
    folds = Folds(scheme="", explanation="", splits=tuple(splits_of(units % 5)), units=units if groups else None)
    answers = np.empty((rows, 2))
    for split in folds.splits:
        x = causes[split.fit]
        answers[split.valid] = causes[split.valid] * (y[split.fit] @ x) / np.square(x).sum(axis=0)
    return compare(rmse, truth_of(y), answers[:, :1], answers[:, 1:], folds, greater_is_better=False, seed=seed)


@pytest.mark.parametrize(("rows", "groups"), [(300, None), (1_000, None), (600, 10)])
def test_equal_models_are_seldom_called_different(rows, groups):
    results = [compare_lines(seed, rows, groups, 1.0) for seed in range(400)]
    assert np.mean([result.significant for result in results]) <= 0.07
    assert 0.92 <= np.mean([result.interval[0] <= 0 <= result.interval[1] for result in results]) <= 0.98


def test_a_better_model_is_found():
    verdicts = [compare_lines(seed, 1_000, None, 0.6).verdict for seed in range(30)]
    assert sum(verdict.startswith("A is better") and "more than noise" in verdict for verdict in verdicts) >= 27


def test_the_corrected_t_on_a_case_worked_by_hand():
    folds = Folds(scheme="", explanation="", splits=tuple(splits_of(np.arange(6) // 2)))
    errors = np.repeat([1.0, 2.0, 3.0], 2)[:, None]
    result = compare(rmse, truth_of(np.zeros(6)), errors, 0 * errors, folds, greater_is_better=False, seed=0)
    assert result.verdict.startswith("B is better")
    assert result.t == pytest.approx(2 / np.sqrt(1 / 3 + 2 / 4))


def test_identical_answers_a_single_fold_and_disjoint_rows():
    _, truth, answers, _, _ = regression(np.random.default_rng(0), 200)
    folds, options = folds_of({}, truth, scheme="holdout"), {"greater_is_better": False, "seed": 0}
    same = compare(rmse, truth, answers, answers, folds, **options)
    assert (same.z_p, same.significant, same.verdict) == (1, False, "A and B score the same.")
    held = compare(rmse, truth, answers, answers + 3, folds, **options)
    assert np.isnan(held.t) and held.significant
    with pytest.raises(OutfoldError, match="no row in common"):
        compare(rmse, truth, answers, answers * np.nan, folds, **options)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 7, 30, 95])
def test_students_t_agrees_with_scipy(freedom):
    for t in (0, -0.7, 2.5, 40, np.inf):
        assert two_sided_p(t, freedom) == pytest.approx(2 * special.stdtr(freedom, -abs(t)), abs=1e-12)
    assert critical(freedom) == pytest.approx(special.stdtrit(freedom, 0.975), abs=1e-5)
