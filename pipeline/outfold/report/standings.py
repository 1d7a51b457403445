"""The score, its spread over rows and folds, and how each member stands beside the blend."""

import math
import re
from dataclasses import dataclass

import numpy as np

from outfold.metrics.probabilities import indicators
from outfold.report.charts import GUIDE, Chart, Series
from outfold.report.run import Run
from outfold.validation import interval
from outfold.validation.uncertainty import estimate

MOST_MEMBERS, FEWEST_MEMBERS = 12, 3
CELLS_SCORED = 1_500_000  # each member's decision rule is fitted again, so a large table shows fewer
USERS_METRIC = re.compile(r".*[.:].*@")  # often a millisecond a call, and an interval takes up to 250
MOST_FOLDS = 30
MOST_CORRELATED = 8
CELLS_CORRELATED = 200_000


@dataclass(frozen=True, kw_only=True)
class Standing:
    """`low` and `high` bound the 95% interval. Whatever is unknown is NaN."""

    name: str
    score: float
    low: float
    high: float
    seconds: float
    weight: float


def blend_standing(run: Run) -> Standing:
    chosen, weights = run.scores["chosen"], run.weights
    seconds = sum(member.about.get("seconds", 0) for name, member in run.members.items() if weights.get(name))
    low, high = _interval(run, run.answers)
    return Standing(name=chosen, score=run.scores["blends"][chosen], low=low, high=high, seconds=seconds, weight=1)


def ranked(run: Run) -> list[str]:
    """The members that have a score, the best first."""
    scores = {name: score for name, score in run.scores["models"].items() if math.isfinite(score)}
    return sorted(scores, key=lambda name: -run.sign * scores[name])


def leaderboard(run: Run) -> list[Standing]:
    """The best members and the heaviest, the best first."""
    names, weights = [name for name in ranked(run) if name in run.members], run.weights
    most = int(np.clip(CELLS_SCORED // run.blend.oof.size, FEWEST_MEMBERS, MOST_MEMBERS))
    if USERS_METRIC.match(run.judge.metric.name):
        most = FEWEST_MEMBERS
    heaviest = [name for name in _by_weight(run) if weights[name]]
    shown = list(dict.fromkeys([*names[: most // 2], *heaviest, *names]))[:most]
    return [_standing(run, name) for name in names if name in shown]


def fold_scores(run: Run) -> dict[int, float]:
    """By number, from 1. Very many folds, as of leave-one-out, are pooled into the judge's parts."""
    judge, splits = run.judge, run.prepared.folds.splits
    parts = [split.valid for split in splits] if len(splits) <= MOST_FOLDS else judge.part_rows
    scores = [judge.metric.score(judge.truth.take(rows), run.answers[rows]) for rows in parts]
    return {at: score for at, score in enumerate(scores, start=1) if math.isfinite(score)}


def fold_chart(run: Run, scores: dict[int, float], cv: float) -> Chart:
    pooled = len(run.prepared.folds.splits) > MOST_FOLDS
    return Chart(
        title="Score on each set of folds" if pooled else "Score on each fold",
        series=[
            Series([min(scores) - 0.4, max(scores) + 0.4], [cv, cv], "dashes", GUIDE),
            Series(list(scores), list(scores.values()), "dots", size=4),
        ],
        whole_x=True,
        height=150,
    )


def error_correlations(run: Run) -> dict[str, list[float]]:
    """Of the heaviest members' residuals, all outputs together; NaN for a member whose error never varies."""
    names = _by_weight(run)[:MOST_CORRELATED]
    if len(names) < 2:
        return {}
    task, loss = run.prepared.truth.task, run.judge.loss
    rows = run.sample[: max(CELLS_CORRELATED // task.outputs, 500)]
    truth = run.prepared.truth.take(rows)
    actual = indicators(truth, task.outputs) if task.kind == "multiclass" else loss.forward(truth.y)
    errors = [(actual - loss.forward(run.members[name].predictions.oof[rows])).ravel() for name in names]
    weights = None if truth.weights is None else truth.weights.repeat(task.outputs)
    covariance = np.cov(errors, aweights=weights, ddof=0)
    spread = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), np.nan))
    return dict(zip(names, (covariance / spread / spread[:, None]).tolist(), strict=True))


def _by_weight(run: Run) -> list[str]:
    """The members that the blend could use. Under models stacked on top, weights name those instead."""
    weights = run.weights
    return sorted((name for name in weights if name in run.members), key=lambda name: -abs(weights[name]))


def _standing(run: Run, name: str) -> Standing:
    answers = run.judge.oof_answers(run.members[name].predictions)
    low, high = (_thrifty_interval if USERS_METRIC.match(run.judge.metric.name) else _interval)(run, answers)
    return Standing(
        name=name,
        score=run.scores["models"][name],
        low=low,
        high=high,
        seconds=run.members[name].about.get("seconds", math.nan),
        weight=run.weights.get(name, 0),
    )


def _interval(run: Run, answers: np.ndarray) -> tuple[float, float]:
    return interval(run.judge.metric.score, run.prepared.truth, answers, run.prepared.folds.units, run.seed)


def _thrifty_interval(run: Run, answers: np.ndarray) -> tuple[float, float]:
    """Never by the bootstrap, which scores a small table six times as often as the jackknife."""
    judge = run.judge

    def statistic(rows: np.ndarray) -> float:
        return judge.metric.score(judge.truth.take(rows), answers[rows])

    return estimate(statistic, judge.truth, judge.rows, judge.folds.units, np.random.default_rng(run.seed)).interval
