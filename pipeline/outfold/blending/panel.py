"""The members of a blend, with what every blender needs beside them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from outfold.blending.scales import Scale, log_scale, loss_scale
from outfold.config.blend import BlendConfig
from outfold.metrics import Judge
from outfold.task import Predictions

# (a model's name, the members' columns as features, whether to add the original features) -> its predictions
TopFitter = Callable[[str, Predictions, bool], Predictions]

# Weights are fitted on a sample beyond these sizes, where more rows would hardly move them.
SAMPLE_ROWS = 250_000
SAMPLE_CELLS = 12_000_000


@dataclass(frozen=True, eq=False)
class Mix:
    """What a blender makes: predictions, and each member's share in them."""

    predictions: Predictions
    weights: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
class Panel:
    members: dict[str, Predictions]
    judge: Judge
    config: BlendConfig
    seed: int
    fit_top: TopFitter | None = None
    shared: dict[str, Any] = field(default_factory=dict, init=False)  # work that two blenders have in common

    @property
    def classifies(self) -> bool:
        return self.judge.loss.name == "logloss"

    @cached_property
    def sample(self) -> np.ndarray:
        """The validated rows that weights and scales are fitted on."""
        rows, task = self.judge.rows, self.judge.truth.task
        size = min(SAMPLE_ROWS, SAMPLE_CELLS * len(task.targets) // (len(self.members) * task.outputs))
        return rows if len(rows) <= size else np.sort(np.random.default_rng(self.seed).choice(rows, size, False))

    def samples(self, columns: slice) -> list[np.ndarray]:
        whole = len(self.sample) == len(self.judge.parts)
        return [each.oof[slice(None) if whole else self.sample, columns] for each in self.members.values()]

    def link(self, columns: slice) -> Scale:
        """The scale on which the training loss is natural, for one target's columns."""
        return log_scale(self.samples(columns)) if self.classifies else loss_scale(self.judge.loss)

    def combine(
        self, columns: slice, scale: Scale, weights: np.ndarray, offsets: np.ndarray | None = None
    ) -> Predictions:
        """The weighted sum on `scale`. `offsets`, and `weights` if a matrix, have a row a part and a last for test.

        Members are added one by one, so that millions of rows need no copy of them all.
        """
        weights = np.broadcast_to(weights, (len(self.judge.part_rows) + 1, len(self.members)))

        def total(arrays: list[np.ndarray], parts: np.ndarray) -> np.ndarray:
            summed = np.zeros(arrays[0][:, columns].shape)
            for member in np.flatnonzero(weights.any(axis=0)).tolist():
                summed += scale.forward(member, arrays[member][:, columns]) * weights[:, member].take(parts)[:, None]
            return scale.backward(summed if offsets is None else summed + offsets.take(parts, axis=0))

        members = self.members.values()
        oof = total([member.oof for member in members], self.judge.parts.astype(np.intp))
        return Predictions(oof=oof, test=total([member.test for member in members], np.array([-1])))


def side_by_side(pieces: list[Predictions]) -> Predictions:
    return Predictions(oof=np.hstack([each.oof for each in pieces]), test=np.hstack([each.test for each in pieces]))
