"""Finding extreme values, and treating them."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from pydantic import Field, PositiveFloat

from outfold_features.base import Columns, Step
from outfold_features.binning import BinCount
from outfold_features.frames import floats, known, numbers


@dataclass(eq=False)
class Outliers(Step):
    """Treats values beyond a column's fences. Infinite values are always beyond them.

    The fences stand `factor` (1.5) interquartile ranges outside the quartiles for `iqr`, `factor` (3)
    standard deviations from the mean for `sigma`, and `percent` from each end for `percentile`.
    """

    detect: Literal["iqr", "sigma", "percentile"] = "iqr"
    treat: Literal["cap", "mean", "median", "missing", "flag", "bin", "drop"] = "cap"
    factor: PositiveFloat | None = None
    percent: Annotated[float, Field(ge=0, lt=50)] = 1.0
    n_bins: BinCount = 10

    @property
    def supervised(self) -> bool:  # type: ignore[override]
        """Only training rows may be dropped, so that treatment belongs inside the fold."""
        return self.treat == "drop"

    def training_mask(self, X: Any) -> np.ndarray:
        """True for the rows to train on: under `drop` those without an outlier, otherwise all."""
        frame = self._later_frame(X)
        keep = np.ones(frame.height, dtype=bool)
        for column in frame if self.treat == "drop" else ():
            keep &= ~self._beyond(column.name, _with_infinities(column))
        return keep

    def _fit(self, frame: pl.DataFrame) -> None:
        self.fences_: dict[str, tuple[float, float]] = {}
        self.centres_: dict[str, float] = {}
        for column in frame:
            values = known(numbers(column))
            self.fences_[column.name] = self._fences(values)
            if self.treat in ("mean", "median"):
                usual = known(values[~self._beyond(column.name, values)])
                self.centres_[column.name] = usual.mean() if self.treat == "mean" else np.median(usual)

    def _fences(self, values: np.ndarray) -> tuple[float, float]:
        if self.detect == "percentile":
            low, high = np.percentile(values, [self.percent, 100 - self.percent])
        elif self.detect == "sigma":
            low, high = values.mean() + np.array([-1, 1]) * (self.factor or 3) * values.std()
        else:
            quartiles = np.percentile(values, [25, 75])
            low, high = quartiles + np.array([-1, 1]) * (self.factor or 1.5) * np.ptp(quartiles)
        # Fences that meet, as in a column of mostly zeros, would erase all that the column says.
        return (low, high) if low < high else (values.min(), values.max())

    def _beyond(self, name: str, values: np.ndarray) -> np.ndarray:
        low, high = self.fences_[name]
        return (values < low) | (values > high)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            name, values = column.name, _with_infinities(column)
            low, high = self.fences_[name]
            if self.treat == "drop":
                yield column
            elif self.treat == "flag":
                yield floats(f"outlier({name})", self._beyond(name, values))
            elif self.treat == "cap":
                yield floats(name, values.clip(low, high), np.float64)
            elif self.treat == "bin":
                bins = np.floor((values.clip(low, high) - low) / ((high - low) or 1) * self.n_bins)
                yield floats(name, np.minimum(bins, self.n_bins - 1))
            else:
                treated = np.where(self._beyond(name, values), self.centres_.get(name, np.nan), values)
                yield floats(name, treated, np.float64)


def _with_infinities(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float64).to_numpy() if column.dtype.is_float() else numbers(column)
