"""Cross-fitting for encoders that reduce the targets of a level to a few numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from outfold_features.base import Columns
from outfold_features.codes import KeyIndex, Names
from outfold_features.crossfit import CrossFitted
from outfold_features.frames import floats
from outfold_features.keyed import HasKeys
from outfold_features.target import Target

Tables = dict[str, np.ndarray]


@dataclass(eq=False)
class LevelEncoder(HasKeys, CrossFitted):
    """A subclass supplies `_tables`: by column name, a value for each of n levels and a last one for unseen levels."""

    def _tables(self, key: Names, codes: np.ndarray, n: int, target: Target) -> Tables:
        raise NotImplementedError

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        self.index_ = KeyIndex(self._keys(frame))
        self.tables_ = {
            key: self._tables(key, codes, self.index_.size(key), target) for key, codes in self.index_.learn(frame)
        }

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for key, codes in self.index_.find(frame):
            for name, table in self.tables_[key].items():
                yield floats(name, table[codes])

    def _learn_transform(self, frame: pl.DataFrame, target: Target, groups: Any) -> Columns:
        self._learn(frame, target)
        fold_of = self._inner_folds(frame.height, groups)
        for key, codes in self.index_.find(frame):
            n = self.index_.size(key)
            made = {name: np.full(frame.height, table[n]) for name, table in self.tables_[key].items()}
            for fold in range(fold_of.max() + 1) if fold_of.any() else ():
                rest, held = fold_of != fold, np.flatnonzero(fold_of == fold)
                rare = np.bincount(codes[rest], minlength=n + 1) <= 1
                for name, table in self._tables(key, codes[rest], n, target.rows(rest)).items():
                    # Rows that got this fold's fallback keep the common one, or it would tell a tree their fold.
                    informed = held[~(rare & (table == table[n]))[codes[held]]]
                    made[name][informed] = table[codes[informed]]
            yield from (floats(name, values) for name, values in made.items())

    def _require_continuous(self, target: Target) -> None:
        if target.n_classes:
            raise ValueError(
                f"{type(self).__name__} needs a continuous target, and this one has {target.n_classes} classes; "
                'use TargetMean, or target_type="continuous" if the values are quantities.'
            )
