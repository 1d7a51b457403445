"""How often each level occurs. These need no target, so they can be fitted on train and test rows together."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from outfold_features.codes import Names
from outfold_features.frames import floats
from outfold_features.keyed import HasKeys, Lookup, call


@dataclass(eq=False)
class Count(HasKeys, Lookup):
    """The number of fitted rows with the same level, or with `normalize` their share."""

    normalize: bool = False

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> list[pl.Series]:
        counts = np.bincount(codes, minlength=n + 1)
        if self.normalize:
            return [floats(call("frequency", key), counts / len(codes))]
        return [floats(call("count", key), counts)]


@dataclass(eq=False)
class Frequency(Count):
    """The share of fitted rows with the same level."""

    normalize: bool = True
