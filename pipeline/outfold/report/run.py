"""A finished run, as every part of the report reads it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from outfold.config.budget import BudgetConfig
from outfold.members import Member
from outfold.metrics import Judge
from outfold.prepared import Prepared
from outfold.search.plan import Plan
from outfold.task import Predictions, Truth
from outfold.validation.columns import sample

SAMPLED_ROWS = 40_000
MOST_COLUMNS = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    prepared: Prepared
    judge: Judge
    plan: Plan
    members: Mapping[str, Member]
    blend: Predictions
    scores: Mapping[str, Any]  # as the blend stage wrote them
    trials: Mapping[str, list[dict[str, Any]]]
    rule: str
    sealed_score: float | None
    budget: BudgetConfig
    seed: int

    @property
    def sign(self) -> int:
        """Makes a better score a greater one."""
        return 1 if self.judge.metric.greater_is_better else -1

    @property
    def weights(self) -> dict[str, float]:
        """Rounded, since stacking leaves a trace of weight on members that it has no use for."""
        return {name: round(weight, 3) for name, weight in self.scores["weights"][self.scores["chosen"]].items()}

    @cached_property
    def answers(self) -> np.ndarray:
        """The blend's, out of fold, in the form that was submitted."""
        return self.judge.oof_answers(self.blend)

    @cached_property
    def sample(self) -> np.ndarray:
        """Positions of validated rows that count in the score, shuffled; more would not change a picture."""
        rows, weights = self.judge.rows, self.prepared.truth.weights
        rows = rows if weights is None else rows[weights[rows] > 0]
        return sample(rows, SAMPLED_ROWS, np.random.default_rng(self.seed))

    @cached_property
    def sample_truth(self) -> Truth:
        return self.prepared.truth.take(self.sample)

    @cached_property
    def usable_columns(self) -> list[str]:
        """The competition's and the user's columns, the most important first; the id only if it is a date."""
        prepared = self.prepared
        names = [
            name
            for name, kind in prepared.kinds.items()
            if name not in prepared.unused and (name != prepared.id or kind == "date")
        ]
        # Dates, codes and texts reach the models only through derived features, so they have no share of their own.
        derived = 1 / max(len(self.plan.importance), 1)
        shares = {name: self.plan.importance.get(name, derived * (prepared.kinds[name] != "number")) for name in names}
        return sorted(names, key=lambda name: -shares[name])

    @cached_property
    def table(self) -> pl.DataFrame:
        """Train's rows, then test's, of the first of those columns."""
        prepared = self.prepared
        order = {name: at for at, name in enumerate(prepared.source.collect_schema())}
        # By position, since polars reads a name such as "*" as a pattern.
        columns = [pl.nth(order[name]) for name in self.usable_columns[:MOST_COLUMNS]]
        return prepared.source.head(prepared.train_rows + prepared.test_rows).select(columns).collect()
