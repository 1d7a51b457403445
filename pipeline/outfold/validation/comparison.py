"""Whether two sets of out-of-fold answers differ by more than noise."""

from dataclasses import dataclass

import numpy as np

from outfold.errors import OutfoldError
from outfold.task import Folds, Truth
from outfold.validation.student import two_sided_p
from outfold.validation.uncertainty import Score, answered, estimate

LEVEL = 0.05


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Differences are A's score minus B's. A test that cannot be made, such as t on one fold, is NaN."""

    difference: float
    interval: tuple[float, float]
    z: float
    z_p: float
    t: float
    t_p: float
    greater_is_better: bool

    @property
    def a_is_better(self) -> bool:
        return self.difference > 0 if self.greater_is_better else self.difference < 0

    @property
    def significant(self) -> bool:
        """Every test that could be made rejects chance: z sees the luck of the rows, t also that of training."""
        made = [p for p in (self.z_p, self.t_p) if not np.isnan(p)]
        return bool(made) and max(made) < LEVEL and not self.z * self.t < 0

    @property
    def verdict(self) -> str:
        if self.difference == 0:
            return "A and B score the same."
        lead = f"{'A' if self.a_is_better else 'B'} is better by {abs(self.difference):.4g}"
        tests = {"rows": self.z_p, "folds": self.t_p}
        evidence = ", ".join(f"{_p_words(p)} over {name}" for name, p in tests.items() if not np.isnan(p))
        if not evidence:
            return f"{lead}, but there are too few rows or groups to tell that from noise."
        if self.significant:
            return f"{lead}, which is more than noise ({evidence})."
        if self.z_p < LEVEL or self.t_p < LEVEL:
            return f"{lead}, which may be noise: the two tests disagree ({evidence})."
        return f"{lead}, which is within noise ({evidence})."


def compare(
    score: Score,
    truth: Truth,
    answers_a: np.ndarray,
    answers_b: np.ndarray,
    folds: Folds,
    *,
    greater_is_better: bool,
    seed: int,
) -> Comparison:
    """Paired tests on the rows that both answer."""
    if not len(answers_a) == len(answers_b) == len(truth.y):
        raise OutfoldError(
            f"A answers {len(answers_a):,} rows and B {len(answers_b):,}, where train has {len(truth.y):,}; "
            "compare predictions of the same training rows."
        )
    shared = answered(answers_a) & answered(answers_b)
    if not shared.any():
        raise OutfoldError("A and B validate no row in common; run both with the same settings under validation.")

    def difference(rows: np.ndarray) -> float:
        part = truth.take(rows)
        return float(score(part, answers_a[rows]) - score(part, answers_b[rows]))

    overall = estimate(difference, truth, np.flatnonzero(shared), folds.units, np.random.default_rng(seed))
    z = _ratio(overall.value, overall.error)
    validated = [split.valid[shared[split.valid]] for split in folds.splits]
    by_fold = np.array([difference(rows) if len(rows) else np.nan for rows in validated])
    t, t_p = _corrected_t(by_fold[np.isfinite(by_fold)], folds)
    return Comparison(
        difference=overall.value,
        interval=overall.interval,
        z=z,
        z_p=np.nan if np.isnan(z) else two_sided_p(z, overall.freedom),  # the error is itself an estimate
        t=t,
        t_p=t_p,
        greater_is_better=greater_is_better,
    )


def _corrected_t(differences: np.ndarray, folds: Folds) -> tuple[float, float]:
    """Nadeau and Bengio's test: folds share training rows, so more of them remove only part of the variance."""
    if len(differences) < 2:
        return np.nan, np.nan
    overlap = sum(len(split.valid) for split in folds.splits) / sum(len(split.fit) for split in folds.splits)
    t = _ratio(differences.mean(), np.sqrt(differences.var(ddof=1) * (1 / len(differences) + overlap)))
    return t, two_sided_p(t, len(differences) - 1)


def _ratio(value: float, error: float) -> float:
    if error == 0:
        return float(np.copysign(np.inf, value)) if value else 0.0
    return float(value / error)


def _p_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
