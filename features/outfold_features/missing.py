"""Where values are missing, and what to put there. Infinite values count as missing."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from outfold_features.base import Columns, Step
from outfold_features.codes import factorize
from outfold_features.frames import floats, known, numbers, span


def is_missing(column: pl.Series) -> np.ndarray:
    return np.isnan(numbers(column)) if column.dtype.is_float() else column.is_null().to_numpy()


@dataclass(eq=False)
class MissingIndicator(Step):
    """An indicator for each column that has missing values in the fitted rows."""

    def _fit(self, frame: pl.DataFrame) -> None:
        self.incomplete_ = [column.name for column in frame if is_missing(column).any()]

    def _transform(self, frame: pl.DataFrame) -> Columns:
        return [floats(f"missing({name})", is_missing(frame[name])) for name in self.incomplete_]


@dataclass(eq=False)
class MissingCount(Step):
    """The number of missing values in each row."""

    def _transform(self, frame: pl.DataFrame) -> Columns:
        counts = sum(map(is_missing, frame), np.zeros(frame.height))
        return [floats(f"missing_count({span(frame.columns)})", counts)]


@dataclass(eq=False)
class Impute(Step):
    """Fills numbers by `strategy` (`constant` uses `value`), and any other column with its most frequent value."""

    strategy: Literal["median", "mean", "most_frequent", "constant"] = "median"
    value: float = 0.0

    def _fit(self, frame: pl.DataFrame) -> None:
        self.fills_ = {column.name: self._fill(column) for column in frame}

    def _fill(self, column: pl.Series) -> Any:
        if column.dtype.is_numeric():
            values = known(numbers(column))
            if self.strategy == "constant":
                return self.value
            if self.strategy != "most_frequent":
                return float(np.median(values) if self.strategy == "median" else values.mean())
            column = pl.Series(values)
        codes, levels = factorize(column.drop_nulls())
        return levels[int(np.bincount(codes).argmax())] if len(codes) else None

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            fill, fitted_type = self.fills_[column.name], self.first_row_.schema[column.name]
            if fitted_type.is_numeric():
                column = floats(column.name, numbers(column), np.float64)
            elif column.dtype != fitted_type and isinstance(fill, str):
                column = column.cast(pl.String)
            yield column if fill is None else column.fill_null(fill)
