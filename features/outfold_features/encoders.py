"""category-encoders' supervised encoders, cross-fitted: their own `fit_transform` shows each row its target.

They take no weights. A multiclass target is encoded one class against the rest.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from outfold_features.codes import Names
from outfold_features.keyed import call
from outfold_features.level_encoder import LevelEncoder, Tables
from outfold_features.target import Target
from outfold_features.target_spread import Share


class _Wrapped(LevelEncoder):
    label: ClassVar[str]

    def _encoder(self, library: Any, target: Target) -> Any:
        raise NotImplementedError

    def _without_variation(self, value: float) -> float:
        return value

    def _tables(self, key: Names, codes: np.ndarray, n: int, target: Target) -> Tables:
        import category_encoders
        import pandas as pd

        tables = {}
        for suffix, values in target.columns().items():
            encoder = self._encoder(category_encoders, target).set_params(cols=["key"])
            if np.ptp(values) == 0:
                table = np.full(n + 1, self._without_variation(values[0]))
            else:
                encoder.fit(pd.DataFrame({"key": codes}), pd.Series(values))
                table = np.asarray(encoder.transform(pd.DataFrame({"key": np.arange(n + 1)})), dtype=float).ravel()
            tables[call(self.label, key) + suffix] = table
        return tables


@dataclass(eq=False)
class CatBoostEncoding(_Wrapped):
    """The mean with `smoothing` rows of the overall mean; a level seen once gets the overall mean."""

    label = "catboost"
    smoothing: PositiveFloat = 1.0

    def _encoder(self, library: Any, target: Target) -> Any:
        return library.CatBoostEncoder(a=self.smoothing)


class JamesSteinEncoding(_Wrapped):
    """The mean, shrunk by the James-Stein rule."""

    label = "james_stein"

    def _encoder(self, library: Any, target: Target) -> Any:
        return library.JamesSteinEncoder()


@dataclass(eq=False)
class MEstimateEncoding(_Wrapped):
    """The mean with `smoothing` rows of the overall mean."""

    label = "m_estimate"
    smoothing: NonNegativeFloat = 1.0

    def _encoder(self, library: Any, target: Target) -> Any:
        return library.MEstimateEncoder(m=self.smoothing)


@dataclass(eq=False)
class WoeEncoding(_Wrapped):
    """Weight of evidence: the log of a level's share of the class over its share of the other rows."""

    label = "woe"
    smoothing: PositiveFloat = 1.0

    def _encoder(self, library: Any, target: Target) -> Any:
        if not target.n_classes:
            raise ValueError("WoeEncoding needs classes, and this target is continuous; use TargetMean.")
        return library.WOEEncoder(regularization=self.smoothing)

    def _without_variation(self, value: float) -> float:
        return 0.0


@dataclass(eq=False)
class QuantileEncoding(_Wrapped):
    """One `quantile` of a continuous target, with `smoothing` rows of the overall one."""

    label = "quantile"
    quantile: Share = 0.5
    smoothing: NonNegativeFloat = 1.0

    def _encoder(self, library: Any, target: Target) -> Any:
        self._require_continuous(target)
        return library.QuantileEncoder(quantile=self.quantile, m=self.smoothing)
