"""Decision rules: from one target's predictions to the answers that its metric rewards.

Each takes the answer that theory gives for calibrated predictions, and departs from it only on evidence: a search
for the best score on a few thousand rows mostly finds noise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from outfold.config.submission import SubmissionConfig
from outfold.metrics.arrays import mean, normalised, row_sums, weights_of
from outfold.metrics.labels import Tally, TallyScore, tally
from outfold.metrics.losses import row_losses
from outfold.metrics.probabilities import weight_through
from outfold.metrics.values import correlation, quadratic_kappa
from outfold.task import Loss, Truth

CUTS_TRIED = 2_000
CLEAR_Z = 3.0  # high, because the cut under test is the best of many
CALIBRATION_CELLS = 60_000  # plenty for one parameter
SNAP_ROWS = 20_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """What a rule may learn from. The rows are shuffled, so the first of them are a fair sample."""

    truth: Truth
    predictions: np.ndarray
    seen: Callable[[], tuple[np.ndarray, np.ndarray]]  # the target's values and their counts, in unpredicted rows too
    loss: Loss
    config: SubmissionConfig
    forward: bool

    def first(self, count: int) -> tuple[Truth, np.ndarray]:
        return self.truth.take(np.arange(min(count, len(self.predictions)))), self.predictions[:count]


@dataclass(frozen=True)
class Decision:
    text: str
    apply: Callable[[np.ndarray], np.ndarray]


Rule = Callable[[Evidence], Decision]


MOST_PROBABLE = Decision("the most probable class", lambda shares: shares.argmax(axis=1, keepdims=True))


def z_value(gains: np.ndarray, weights: np.ndarray) -> float:
    """How many standard errors the total of the rows' gains lies above zero."""
    spread = np.sqrt(((gains * weights) ** 2).sum())
    return float((gains * weights).sum() / spread) if spread else 0.0


def best_labels(evidence: Evidence, measure: TallyScore) -> Decision:
    return (class_priors if evidence.truth.task.kind == "multiclass" else threshold)(evidence, measure)


def most_probable(evidence: Evidence, measure: TallyScore) -> Decision:
    if evidence.truth.task.kind == "multiclass":
        return MOST_PROBABLE
    return threshold(evidence, measure)


def threshold(evidence: Evidence, measure: TallyScore) -> Decision:
    """Cut where saying yes to one more row breaks even: one half for accuracy, half the best score for F1."""
    truth, scores = evidence.truth, evidence.predictions[:, 0]
    y, weights = truth.y[:, 0], weights_of(truth)
    values, missed, rejected = weight_through(y == 1, scores, truth)
    positives, negatives = missed[-1], rejected[-1]

    def score(missed: np.ndarray, rejected: np.ndarray) -> np.ndarray:
        found, false_alarms = positives - missed, negatives - rejected
        hits, said = np.stack([rejected, found], -1), np.stack([rejected + missed, found + false_alarms], -1)
        actual = np.broadcast_to([negatives, positives], hits.shape)
        return measure(Tally(hits, said, actual, truth.task.kind == "multilabel"))

    cut = 0.5
    if positives and negatives and len(values) > 1:
        # Both tails are tried row by row, since that is where a rare class is cut.
        last, tail = len(values) - 2, np.geomspace(1, len(values) - 1, CUTS_TRIED // 4) - 1
        tried = np.unique(np.concatenate([tail, last - tail, np.linspace(0, last, CUTS_TRIED // 2)]).astype(np.intp))
        best = tried[score(missed[tried], rejected[tried]).argmax()]
        nudge = 1e-5 * min(positives, negatives) * np.eye(3)
        with_hit, with_alarm, as_is = score(missed[best] - nudge[0], rejected[best] - nudge[1])
        if with_hit > as_is > with_alarm:
            cut = round((as_is - with_alarm) / (with_hit - with_alarm), 9)
        searched = (values[best] + values[best + 1]) / 2
        moved = (scores > searched).astype(float) - (scores > cut)
        spread = np.sqrt(cut * (1 - cut) * ((moved * weights) ** 2).sum())
        if (moved * weights * (y - cut)).sum() > CLEAR_Z * spread:
            cut = searched
    return Decision(f"positive above {cut:.3g}", lambda shares: shares > cut)


def class_priors(evidence: Evidence, measure: TallyScore) -> Decision:
    """Favour rare classes. The power is the top of a parabola through a few scores, which is steadier than the best."""
    truth, shares = evidence.truth, evidence.predictions
    counts = np.bincount(truth.y[:, 0].astype(np.intp), truth.weights, shares.shape[1])
    priors = np.where(counts > 0, counts / (counts.max() or 1), 1)

    def labels(shares: np.ndarray, power: float) -> np.ndarray:
        return (shares * priors**-power).argmax(axis=1, keepdims=True)

    tried, allowed = np.linspace(0, 1.2, 5), np.linspace(0, 1, 21)
    scores = np.array([measure(tally(truth, labels(shares, power))) for power in tried])
    power = allowed[np.polyval(np.polyfit(tried, scores - scores[0], 2), allowed).argmax()]
    return Decision(f"the most probable class after dividing by prior^{power:.2f}", lambda new: labels(new, power))


def cut_points(evidence: Evidence) -> Decision:
    """Kappa is highest when expected ratings are stretched about their mean by 1 / kappa, then rounded."""
    truth, weights = evidence.truth, evidence.truth.weights
    y, guess = truth.y[:, 0], evidence.predictions[:, 0]
    cuts = np.arange(len(truth.task.classes) - 1) + 0.5
    y_mean, guess_mean = mean(y, weights), mean(guess, weights)
    y_variance, guess_variance = mean((y - y_mean) ** 2, weights), mean((guess - guess_mean) ** 2, weights)
    if y_variance > 0 and guess_variance > 1e-12:
        matched = (cuts - y_mean) * np.sqrt(guess_variance / y_variance)  # the stretch, if rounding cost nothing
        kappa = quadratic_kappa(truth, (guess_mean + matched).searchsorted(evidence.predictions))
        attainable = correlation(y, guess, weights)
        cuts = guess_mean + matched * (np.clip(kappa / attainable, 0.7, 1) if attainable > 0 else 1)
    return Decision(f"ratings cut at codes {', '.join(f'{cut:.2f}' for cut in cuts)}", cuts.searchsorted)


def calibration(evidence: Evidence) -> Decision:
    """Raise probabilities to the power with the least log loss, if that clearly differs from 1."""

    def logs_of(shares: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(shares if shares.shape[1] > 1 else np.hstack([1 - shares, shares]), 1e-7))

    def tempered(logs: np.ndarray, power: float) -> np.ndarray:
        shares = np.exp(power * logs)
        return shares / row_sums(shares)

    truth, shares = evidence.first(CALIBRATION_CELLS // max(evidence.predictions.shape[1], 2))
    logs, weights = logs_of(shares), weights_of(truth)
    right = np.take_along_axis(logs, truth.y.astype(np.intp), axis=1)
    power = 1.0
    for attempt in range(10):
        weighted = tempered(logs, power) * logs
        expected = row_sums(weighted)
        slopes = (right - expected)[:, 0]
        if attempt == 0 and abs(z_value(slopes, weights)) < CLEAR_Z:
            # The floor keeps a model's exact zero from costing 35 nats.
            return Decision("probabilities as predicted", lambda new: normalised(new.clip(1e-7, 1 - 1e-7)))
        curvature = (weights * (row_sums(weighted * logs) - expected**2)[:, 0]).sum()
        step = (weights * slopes).sum() / max(curvature, 1e-12)
        power = float(np.clip(power + step, power / 2, min(power * 2, 4)))
        if abs(step) < 0.05 * power:
            break
    return Decision(
        f"probabilities calibrated by the power {power:.2f}",
        lambda new: tempered(logs_of(new), power)[:, -new.shape[1] :],
    )


def possible_values(evidence: Evidence) -> Decision:
    """Clip to the target's range, and snap to its values if that lowers the loss."""
    values, counts = evidence.seen()
    config, low, high = evidence.config, -np.inf, np.inf
    if config.clip:
        # A trend may leave the range seen so far, but what was never negative is taken to stay so.
        low, high = (0 if values[0] >= 0 else low, high) if evidence.forward else (values[0], values[-1])

    def nearest(guess: np.ndarray) -> np.ndarray:
        return ((values[1:] + values[:-1]) / 2).searchsorted(guess)

    def snapped(guess: np.ndarray) -> np.ndarray:
        return np.where((guess > values[0]) & (guess < values[-1]), values[nearest(guess)], guess)

    snap = config.snap == "always"
    if config.snap == "auto" and 2 * len(values) < counts.sum():
        truth, guess = evidence.first(SNAP_ROWS)
        moved = snapped(guess)
        gains = row_losses(truth, guess, evidence.loss) - row_losses(truth, moved, evidence.loss)
        exact = np.flatnonzero(moved == truth.y)
        gains[exact[counts[nearest(moved[exact, 0])] == 1]] = 0  # a value known only from the row itself
        snap = z_value(gains, weights_of(truth)) > 1  # a low bar, as a needless snap costs as little as it could gain
    steps = [f"clipped to [{low:g}, {high:g}]"] * bool(low > -np.inf) + [f"snapped to {len(values)} seen values"] * snap
    return Decision(
        " and ".join(steps) or "values as predicted", lambda guess: (snapped(guess) if snap else guess).clip(low, high)
    )
