"""What a level's mean leaves out about a continuous target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat

from outfold_features.codes import Names
from outfold_features.keyed import call
from outfold_features.level_encoder import LevelEncoder, Tables
from outfold_features.target import Target

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(eq=False)
class TargetSpread(LevelEncoder):
    """Each level's standard deviation of the target, its variance pulled to the overall one by `smoothing` rows."""

    smoothing: NonNegativeFloat = 10.0

    def _tables(self, key: Names, codes: np.ndarray, n: int, target: Target) -> Tables:
        self._require_continuous(target)
        weights = np.ones(len(codes)) if target.weights is None else target.weights
        counts = np.bincount(codes, weights, n + 1)
        means = np.bincount(codes, weights * target.values, n + 1) / counts
        squares = np.bincount(codes, weights * (target.values - means[codes]) ** 2, n + 1)
        overall = target.mean((target.values - target.mean(target.values)) ** 2)
        variances = (squares + self.smoothing * overall) / (counts - 1 + self.smoothing)
        return {call("spread", key): np.sqrt(np.where(counts > 1, variances, overall))}


@dataclass(eq=False)
class TargetQuantiles(LevelEncoder):
    """Each level's `quantiles` of the target, pulled to the overall ones by `smoothing` rows. Weights are not used."""

    quantiles: Sequence[Share] = (0.1, 0.5, 0.9)
    smoothing: NonNegativeFloat = 5.0

    def _tables(self, key: Names, codes: np.ndarray, n: int, target: Target) -> Tables:
        self._require_continuous(target)
        # Two plain sorts are several times as fast as one lexsort.
        by_value = np.argsort(target.values)
        rising, bits = target.values[by_value], len(codes).bit_length()
        ordered = rising[np.sort(codes[by_value] << bits | np.arange(len(codes))) & ((1 << bits) - 1)]
        counts = np.bincount(codes, minlength=n + 1)
        starts = np.cumsum(counts) - counts
        trust = np.where(counts > 0, counts / (counts + self.smoothing), 0)
        tables = {}
        places = np.arange(len(codes), dtype=float)
        for share in self.quantiles:
            own = np.interp(starts + share * (counts - 1), places, ordered)
            overall = np.interp(share * places[-1], places, rising)
            tables[call(f"q{100 * share:g}", key)] = trust * own + (1 - trust) * overall
        return tables
