"""Reshaping one number at a time. Trees do not notice; linear models, distances and networks do."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from outfold_features.base import Columns, Step
from outfold_features.curves import CURVES
from outfold_features.frames import components, floats, known, numbers


class _Curved(Step):
    curve: ClassVar[str]

    def _fit(self, frame: pl.DataFrame) -> None:
        self.curves_ = {column.name: CURVES[self.curve](known(numbers(column))) for column in frame}

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            yield floats(f"{self.curve}({column.name})", self.curves_[column.name].forward(numbers(column)))


class Log(_Curved):
    """log(1 + |x|) with the sign of x, so that zeros and negative values pass."""

    curve = "log"


class Sqrt(_Curved):
    """The square root of |x| with the sign of x."""

    curve = "sqrt"


class BoxCox(_Curved):
    """The power that makes a column most nearly normal. One that is not positive is first shifted to start at 1."""

    curve = "box_cox"


class YeoJohnson(_Curved):
    """Box-Cox's counterpart for values of either sign."""

    curve = "yeo_johnson"


class RankGauss(_Curved):
    """The normal score of each value's rank."""

    curve = "rank_gauss"


class RobustScale(Step):
    """The distance from the median in interquartile ranges."""

    def _fit(self, frame: pl.DataFrame) -> None:
        self.quartiles_ = {column.name: np.percentile(known(numbers(column)), [25, 50, 75]) for column in frame}

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            low, median, high = self.quartiles_[column.name]
            yield floats(f"scaled({column.name})", (numbers(column) - median) / ((high - low) or 1))


@dataclass(eq=False)
class Splines(Step):
    """A B-spline basis with knots at quantiles, constant beyond the outer ones. A constant column gives none."""

    n_knots: Annotated[int, Field(ge=2)] = 5
    degree: PositiveInt = 3

    def _fit(self, frame: pl.DataFrame) -> None:
        from sklearn.preprocessing import SplineTransformer

        self.splines_ = {}
        for column in frame:
            knots = np.unique(np.quantile(known(numbers(column)), np.linspace(0, 1, self.n_knots)))[:, None]
            if len(knots) > 1:
                self.splines_[column.name] = SplineTransformer(degree=self.degree, knots=knots).fit(knots)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for name, spline in self.splines_.items():
            values = numbers(frame[name])[:, None]
            yield from components(
                "spline", [name], np.where(np.isnan(values), np.nan, spline.transform(np.nan_to_num(values)))
            )


@dataclass(eq=False)
class TargetTransform(BaseEstimator):
    """One of the curves log, sqrt, box_cox, yeo_johnson and rank_gauss for a target, with its inverse."""

    method: str = "log"

    def fit(self, y: Any) -> Self:
        if self.method not in CURVES:
            raise ValueError(f'TargetTransform: method is "{self.method}"; choose one of {", ".join(CURVES)}.')
        with np.errstate(all="ignore"):
            self.curve_ = CURVES[self.method](known(numbers(pl.Series(np.asarray(y, dtype=np.float64).ravel()))))
        return self

    def transform(self, y: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.curve_.forward(np.asarray(y, dtype=np.float64))

    def inverse_transform(self, y: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.curve_.inverse(np.asarray(y, dtype=np.float64))
