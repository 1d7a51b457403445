"""Scoring a candidate feature in a millisecond, by what it explains of the probe's out-of-fold residuals."""

import numpy as np

from outfold.execution.outcome import Outcome
from outfold.heads import Head
from outfold.sampling import some_rows
from outfold.validation import fold_numbers

MOST_OUTPUTS = 4
MOST_PARTS = 5
SMOOTHING_ROWS = 20
BINS = 16


class Residuals:
    """A candidate is a level for each row. Each part of the rows takes a shrunk Newton step for its level from the
    other parts, and the candidate's score is the z value of how well those steps agree with the part's own slopes."""

    def __init__(self, slopes: np.ndarray, curvatures: np.ndarray, parts: np.ndarray, rows: np.ndarray) -> None:
        """`slopes` and `curvatures` are (outputs, rows), in units in which a curvature is its slope's variance."""
        self.slopes, self.curvatures, self.rows = slopes, curvatures, rows
        self.parts, self.part_count = parts, int(parts.max()) + 1
        self.smoothing = SMOOTHING_ROWS * curvatures.mean(axis=1) + 1e-12

    @classmethod
    def of(cls, probe: Outcome) -> Residuals:
        dataset, rows = probe.dataset, probe.rows
        pairs = zip(dataset.heads.each, probe.heads, strict=True)
        each = [_derivatives(head.take(rows), outcome.oof[rows].astype(np.float64)) for head, outcome in pairs]
        slopes, curvatures = (np.hstack(part).T for part in zip(*each, strict=True))
        if dataset.weights is not None:
            weights = dataset.weights[rows] / dataset.weights[rows].mean()
            slopes, curvatures = slopes * weights, curvatures * weights**2
        hardest = np.sort(np.argsort(-curvatures.sum(axis=1), kind="stable")[:MOST_OUTPUTS])
        # Steps must cross the same gaps in time or between groups as the folds do.
        parts = np.unique(fold_numbers(dataset.folds, dataset.train_rows)[rows].max(axis=1), return_inverse=True)[1]
        if parts.max() < (2 if dataset.folds.units is None else 1):
            parts = np.arange(len(rows)) if dataset.folds.units is None else dataset.folds.units[rows]
        return cls(
            np.ascontiguousarray(slopes[hardest]), np.ascontiguousarray(curvatures[hardest]), parts % MOST_PARTS, rows
        )

    def copy(self) -> Residuals:
        return Residuals(self.slopes.copy(), self.curvatures, self.parts, self.rows)

    def score(self, codes: np.ndarray, levels: int) -> float:
        agreement, spread, _, _ = self._steps(codes, levels)
        # Each pair of parts is counted from both sides, which doubles the variance.
        return agreement / np.sqrt(2 * spread) if spread > 0 else 0.0

    def absorb(self, codes: np.ndarray, levels: int) -> None:
        """Take out what this candidate explains, so that others that say the same no longer score."""
        agreement, spread, steps, cells = self._steps(codes, levels)
        for output, step in enumerate(steps):
            self.slopes[output] -= min(agreement / spread, 2) * step.ravel()[cells] * self.curvatures[output]

    def _steps(self, codes: np.ndarray, levels: int) -> tuple[float, float, list[np.ndarray], np.ndarray]:
        cells, shape = self.parts * levels + codes, (self.part_count, levels)
        agreement, spread, steps = 0.0, 0.0, []
        for slopes, curvatures, smoothing in zip(self.slopes, self.curvatures, self.smoothing, strict=True):
            slope, mass = (np.bincount(cells, v, shape[0] * levels).reshape(shape) for v in (slopes, curvatures))
            # A part that is off as a whole, as a window of the future often is, says nothing of any feature.
            slope -= mass * (slope.sum(axis=1) / (mass.sum(axis=1) + 1e-12))[:, None]
            step = (slope.sum(axis=0) - slope) / (mass.sum(axis=0) + smoothing - mass)
            agreement += float(np.einsum("ij,ij->", slope, step))
            spread += float(np.einsum("ij,ij,ij->", mass, step, step))
            steps.append(step)
        return agreement, spread, steps, cells


def binned(values: np.ndarray) -> tuple[np.ndarray, int]:
    """A number's quantile bin, with one more for missing values."""
    sample = np.sort(values[some_rows(len(values), 1000)])
    sample = sample[~np.isnan(sample)]
    codes = np.zeros(len(values), np.uint8)
    for edge in np.unique(sample[np.arange(BINS) * len(sample) // BINS]) if len(sample) else ():
        codes += values >= edge
    return codes, BINS + 1


def _derivatives(head: Head, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    errors = head.indicators() - predictions
    if head.is_classification:
        # The floor keeps a confident miss from passing for strong evidence.
        variance = predictions * (1 - predictions)
        variance += 0.1 * variance.mean(axis=0)
        return errors, variance * (errors**2).sum(axis=0) / (variance.sum(axis=0) + 1e-12)
    if head.objective != "l2":
        errors = head.quantile - (errors < 0)
    limit = 3 * errors.std()
    errors = errors.clip(-limit, limit)
    return errors / (errors.std() + 1e-30), np.ones_like(errors)
