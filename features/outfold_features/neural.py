"""Entity embeddings: a vector for each level, learned by a small network that predicts the target."""

from dataclasses import dataclass, replace
from importlib.util import find_spec

import polars as pl
from pydantic import PositiveInt

from outfold_features.base import Columns
from outfold_features.codes import KeyIndex
from outfold_features.crossfit import CrossFitted
from outfold_features.frames import components
from outfold_features.keyed import HasKeys
from outfold_features.target import Target


@dataclass(eq=False)
class EntityEmbedding(HasKeys, CrossFitted):
    """`n_components` numbers for each key. An unseen level is all zeros.

    Networks trained apart would give each inner fold its own coordinates. So the layers above the vectors are trained
    once and frozen, and the vectors are then learned from zero beneath them, for each fold and for all rows alike.
    """

    n_components: PositiveInt = 4
    n_updates: PositiveInt = 200

    def check_options(self) -> None:
        super().check_options()
        if find_spec("torch") is None:
            raise ValueError('EntityEmbedding needs an extra: pip install "outfold[neural]".')

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        from outfold_features.network import train

        self.index_ = KeyIndex(self._keys(frame))
        codes = [codes for _, codes in self.index_.learn(frame)]
        self.scale_ = (target.values.mean(), target.values.std() or 1.0)
        _, self.layers_ = train(codes, self._shapes(), self._scaled(target), None, self.n_updates, self.random_state)
        self._learn_inner(frame, target)

    def _learn_inner(self, frame: pl.DataFrame, target: Target) -> None:
        from outfold_features.network import train

        codes = [codes for _, codes in self.index_.find(frame)]
        target = self._scaled(target)
        self.vectors_, _ = train(codes, self._shapes(), target, self.layers_, self.n_updates, self.random_state)

    def _shapes(self) -> list[tuple[int, int]]:
        return [(self.index_.size(key) + 1, self.n_components) for key in self.index_.keys]

    def _scaled(self, target: Target) -> Target:
        mean, deviation = self.scale_
        return target if target.n_classes else replace(target, values=(target.values - mean) / deviation)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for (key, codes), vectors in zip(self.index_.find(frame), self.vectors_, strict=True):
            yield from components("embedding", list(key), vectors[codes])
