"""How often each level occurs. These need no target, so they can be fitted on train and test rows together."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from outfold_features.base import Columns
from outfold_features.codes import Names
from outfold_features.keyed import HasKeys, Lookup, call


@dataclass(eq=False)
class Count(HasKeys, Lookup):
    """The number of fitted rows with the same level, or with `normalize` their share."""

    normalize: bool = False

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> np.ndarray:
        return (np.bincount(codes, minlength=n + 1) / (len(codes) if self.normalize else 1)).astype(np.float32)

    def _look_up(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, table: np.ndarray) -> Columns:
        return [pl.Series(call("frequency" if self.normalize else "count", key), table[codes])]


@dataclass(eq=False)
class Frequency(Count):
    """The share of fitted rows with the same level."""

    normalize: bool = True
