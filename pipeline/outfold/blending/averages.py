"""Blenders that fit no weights, and the best member alone."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from outfold.blending.panel import Mix, Panel, side_by_side
from outfold.blending.scales import Scale, loss_scale, rank_scale
from outfold.metrics.metric import each_target
from outfold.task import Loss, Predictions


def mean_on(panel: Panel, scale_of: Callable[[slice], Scale]) -> Mix:
    given = panel.config.weights
    weights = np.array([given.get(name, 0.0) if given else 1.0 for name in panel.members])
    weights /= weights.sum()
    targets = each_target(panel.judge.truth)
    return Mix(side_by_side([panel.combine(columns, scale_of(columns), weights) for _, columns in targets]), weights)


def average(panel: Panel) -> Mix:
    return mean_on(panel, lambda _: loss_scale(panel.judge.loss))


def rank_average(panel: Panel) -> Mix:
    return mean_on(panel, lambda columns: rank_scale(panel.samples(columns), panel.classifies))


def log_average(panel: Panel) -> Mix:
    if panel.classifies or panel.judge.loss.scale != "identity":
        return mean_on(panel, panel.link)

    def geometric(columns: slice) -> Scale:
        # A prediction at or below zero would drag a geometric mean to zero, whatever the other members say.
        positive = all(sample.min() > 0 for sample in panel.samples(columns))
        if not positive:
            return loss_scale(Loss(name="l2", scale="log1p"))
        floors = [sample.min() / 2 for sample in panel.samples(columns)]
        return Scale(lambda member, values: np.log(np.maximum(values, floors[member])), np.exp)

    return mean_on(panel, geometric)


def majority(votes: Iterable[np.ndarray], preference: np.ndarray) -> np.ndarray:
    """The code with most votes in each row. `preference`, from 0 to below 1 for each row and code, settles ties."""
    counts, rows = preference.copy(), np.arange(len(preference))
    for codes in votes:
        counts[rows, codes] += 1
    return counts.argmax(axis=1)


def voting(panel: Panel) -> Mix:
    """Under a metric of labels, each member votes by its own decision rule and the mean prediction settles ties."""
    judge, task = panel.judge, panel.judge.truth.task
    soft = average(replace(panel, config=panel.config.model_copy(update={"weights": {}})))
    if judge.metric.expects.answer != "labels":
        return soft
    codes = np.arange(max(len(task.classes), 2))

    def winners(ballots: list[np.ndarray], means: np.ndarray) -> np.ndarray:
        if task.kind == "multiclass":
            return 1.0 * (majority((each[:, 0] for each in ballots), means / 2)[:, None] == codes)
        nearness = (1 / (2 + np.abs(column[:, None] - codes)) for column in means.T)
        won = [majority((each[:, at] for each in ballots), near) for at, near in enumerate(nearness)]
        return np.column_stack(won).astype(float)

    votes = [
        judge.decide(each).map(lambda said: np.nan_to_num(said).astype(np.int32)) for each in panel.members.values()
    ]
    oof = winners([vote.oof for vote in votes], soft.predictions.oof)
    return Mix(Predictions(oof=oof, test=winners([vote.test for vote in votes], soft.predictions.test)), soft.weights)


def best_single(panel: Panel) -> Mix:
    """Test gets the member with the best score; each part gets the best on the other parts, so luck does not count."""
    judge, members = panel.judge, list(panel.members.values())
    parts = [(judge.truth.take(rows), rows) for rows in judge.part_rows]
    by_part = [
        [len(rows) * judge.metric.score(truth, answers.take(rows, axis=0)) for truth, rows in parts]
        for answers in map(judge.oof_answers, members)
    ]
    sign = 1 if judge.metric.greater_is_better else -1
    merits = sign * np.nan_to_num(by_part)
    oof = np.full(members[0].oof.shape, np.nan)
    for part, rows in enumerate(judge.part_rows):
        oof[rows] = members[np.delete(merits, part, axis=1).sum(axis=1).argmax()].oof[rows]
    best = int(np.argmax([sign * judge.score(member) for member in members]))
    return Mix(Predictions(oof=oof, test=members[best].test), np.eye(len(members))[best])
