"""How far a score would move on another sample of rows, for a bounded number of rows scored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from outfold.task import Truth
from outfold.validation.student import critical

Score = Callable[[Truth, np.ndarray], float]
Statistic = Callable[[np.ndarray], float]  # of the rows at these positions

BOOTSTRAP_UP_TO = 2_000  # rows
BOOTSTRAP_DRAWS = 250
BATCHES = 20
ROWS_A_BATCH = 25  # of the rarest class, for a batch's score to behave like the whole table's
ROWS_SCORED = 300_000  # by the batches; the jackknife, which learns less from a pass, gets twice as many


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """`error` is the standard error, NaN where the rows cannot give one; `freedom` its degrees of freedom."""

    value: float
    error: float
    freedom: int

    @property
    def interval(self) -> tuple[float, float]:
        reach = critical(self.freedom) * self.error
        return self.value - reach, self.value + reach


def interval(
    score: Score, truth: Truth, answers: np.ndarray, units: np.ndarray | None, seed: int
) -> tuple[float, float]:
    """The 95% interval of the score on the rows that have answers; NaN for a single unit."""
    rows = np.flatnonzero(answered(answers))
    random = np.random.default_rng(seed)

    def statistic(rows: np.ndarray) -> float:
        return score(truth.take(rows), answers[rows])

    if units is None and truth.groups is None and 1 < len(rows) <= BOOTSTRAP_UP_TO:
        # Percentiles follow the skew of a score on few rows, and stay within its range.
        draws = _defined([statistic(random.choice(rows, len(rows))) for _ in range(BOOTSTRAP_DRAWS)])
        low, high = np.quantile(draws, [0.025, 0.975], method="weibull") if len(draws) else (np.nan, np.nan)
        return float(low), float(high)
    return estimate(statistic, truth, rows, units, random).interval


def answered(answers: np.ndarray) -> np.ndarray:
    return ~np.isnan(answers).reshape(len(answers), -1).any(axis=1)


def estimate(
    statistic: Statistic, truth: Truth, rows: np.ndarray, units: np.ndarray | None, random: np.random.Generator
) -> Estimate:
    """Rows of one unit, or else of one group that the metric ranks within, are never separated."""
    units = truth.groups if units is None else units
    unit = np.arange(len(rows)) if units is None else _renumbered(units[rows])
    value, sizes = float(statistic(rows)), np.bincount(unit)
    if len(sizes) < 2:
        return Estimate(value=value, error=np.nan, freedom=1)

    def deal(parts: int) -> np.ndarray:
        return (random.permutation(len(sizes)) % parts).astype(np.uint8)[unit]

    if sizes.max() * 10 * BATCHES <= len(rows) and _rarest(truth, rows) >= ROWS_A_BATCH * BATCHES:
        # A score on a twentieth of the units has twenty times the variance, and all twenty cost one pass.
        passes = [deal(BATCHES) for _ in range(np.clip(ROWS_SCORED // len(rows), 1, 5))]
        scores = np.array([[statistic(rows[batch == k]) for k in range(BATCHES)] for batch in passes])
        if np.isfinite(scores).all():
            error = np.sqrt(scores.var(axis=1, ddof=1).mean() / BATCHES)
            return Estimate(value=value, error=float(error), freedom=len(passes) * (BATCHES - 1))

    # The jackknife scores nearly all rows each time, so it holds with few or unequal units and with rare classes.
    parts = min(len(sizes), int(np.clip(2 * ROWS_SCORED // len(rows), 8, 40)))
    part = deal(parts)
    scores = _defined([statistic(rows[part != k]) for k in range(parts)])
    if len(scores) < 2:
        return Estimate(value=value, error=np.nan, freedom=1)
    return Estimate(value=value, error=float(np.sqrt((parts - 1) * scores.var())), freedom=len(scores) - 1)


def _renumbered(units: np.ndarray) -> np.ndarray:
    return (np.bincount(units) > 0).cumsum()[units] - 1


def _rarest(truth: Truth, rows: np.ndarray) -> int:
    """Rows in the rarest class that is common enough to move a score; for a regression, all rows."""
    if truth.task.kind == "regression":
        return len(rows)
    counts = np.concatenate([np.bincount(target.astype(np.int64)) for target in truth.y[rows].T])
    floor = 1 if truth.task.kind in ("binary", "multilabel") else ROWS_A_BATCH
    return int(counts.min(where=counts >= floor, initial=counts.max()))


def _defined(scores: list[float]) -> np.ndarray:
    """A sample may lack what a score needs, such as a second class."""
    return np.array([score for score in scores if np.isfinite(score)])
