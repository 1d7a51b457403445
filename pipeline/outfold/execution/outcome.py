"""A candidate's folds, put together."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from outfold.execution.candidate import REFIT, Candidate
from outfold.execution.dataset import Dataset
from outfold.execution.fitting import FoldResult
from outfold.task import Predictions


@dataclass(frozen=True, kw_only=True, eq=False)
class HeadOutcome:
    """On the scale of the head's loss."""

    oof: np.ndarray
    test: np.ndarray
    stop: float
    results: Mapping[int, FoldResult]


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    candidate: Candidate
    dataset: Dataset
    heads: tuple[HeadOutcome, ...]
    keys: tuple[str, ...]  # in the fold store

    @property
    def predictions(self) -> Predictions:
        join = self.dataset.heads.joined
        return Predictions(oof=join([head.oof for head in self.heads]), test=join([head.test for head in self.heads]))

    @property
    def rows(self) -> np.ndarray:
        """The training rows that were predicted."""
        return np.flatnonzero(~np.isnan(self.heads[0].oof[:, 0]))

    @property
    def results(self) -> list[FoldResult]:
        return [result for head in self.heads for result in head.results.values()]

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.results)

    def flat(self) -> Outcome:
        """As if it had ignored the features."""
        pairs = zip(self.dataset.heads.each, self.heads, strict=True)
        heads = (replace(own, oof=own.oof * 0 + head.constant(self.dataset.weights)) for head, own in pairs)
        return replace(self, heads=tuple(heads))

    def row_losses(self) -> np.ndarray:
        """For each of `rows`, weighted, and averaged over the heads."""
        rows, weights = self.rows, self.dataset.weights
        pairs = zip(self.dataset.heads.each, self.heads, strict=True)
        losses = np.mean([head.take(rows).row_losses(outcome.oof[rows]) for head, outcome in pairs], axis=0)
        return losses if weights is None else losses * weights[rows] / weights[rows].mean()

    @property
    def loss(self) -> float:
        return float(self.row_losses().mean())

    @property
    def importance(self) -> dict[str, float]:
        """Each column's share of the gain, the largest first."""
        total: Counter[str] = Counter()
        for result in self.results:
            gain = sum(result.importance.values()) or 1
            total.update({name: value / gain / len(self.results) for name, value in result.importance.items()})
        return dict(total.most_common())


def common_stop(dataset: Dataset, head: int, results: Mapping[int, FoldResult], slack: float = 0.0) -> float:
    """The first stop within `slack` of the lowest loss over all folds; the median, if each kept only its own best."""
    stops = np.unique(np.concatenate([result.stops for result in results.values()]))
    if all(len(result.stops) == 1 for result in results.values()):
        return float(np.median([result.stops[0] for result in results.values()]))
    totals = np.zeros(len(stops))
    for fold, result in results.items():
        valid = dataset.split(fold).valid
        judge, weights = dataset.heads.each[head].take(valid), 1 if dataset.weights is None else dataset.weights[valid]
        losses = np.array([np.sum(judge.row_losses(at[: len(valid)]) * weights) for at in result.predictions])
        totals += losses[np.abs(np.log(result.stops / stops[:, None])).argmin(axis=1)]
    return float(stops[np.argmax(totals <= totals.min() * (1 + slack))])


def assemble(dataset: Dataset, head: int, results: Mapping[int, FoldResult], stop: float) -> HeadOutcome:
    """Repeats are averaged. The test is the folds' mean, or the refit's, or the mean of those two if both exist."""
    outputs = dataset.heads.each[head].outputs
    total, times = np.zeros((dataset.train_rows, outputs), np.float32), np.zeros((dataset.train_rows, 1), np.float32)
    bagged: list[np.ndarray] = []
    refitted: list[np.ndarray] = []
    for fold, result in results.items():
        valid, predictions = dataset.split(fold).valid, result.nearest(stop)
        total[valid] += predictions[: len(valid)]
        times[valid] += 1
        if dataset.predicts_test(fold):
            (refitted if fold == REFIT else bagged).append(predictions[len(valid) :])
    means = [np.mean(part, axis=0) for part in (bagged, refitted) if part]
    test = np.mean(means, axis=0) if means else np.full((dataset.test_rows, outputs), np.nan)
    return HeadOutcome(oof=total / np.where(times, times, np.nan), test=test, stop=stop, results=results)
