"""Rows in a few named sets, by a column's values or by what was predicted."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from outfold.report.words import plain
from outfold.task import ColumnKind
from outfold.validation.columns import as_bins, quantile_bins

ROWS_A_POINT = 30


@dataclass(frozen=True, eq=False)
class Bins:
    """`codes` has an entry for each row, and 0 stands for a missing value."""

    column: pl.Series
    codes: np.ndarray
    unit: str

    @classmethod
    def of(cls, column: pl.Series, kind: ColumnKind, count: int) -> Bins:
        """About `count` ranges of numbers, dates or lengths of text; every level of anything else."""
        column = column.str.len_chars() if kind == "text" else column
        return cls(column, as_bins(column, count), " characters" * (kind == "text"))

    @property
    def ranges(self) -> bool:
        return self.column.dtype.is_numeric() or self.column.dtype.is_temporal()

    def label(self, code: int | np.integer) -> str:
        if code == 0:
            return "(missing)"
        values = self.column.filter(self.codes == code)
        if not self.ranges:
            return str(values[0])
        if values.dtype == pl.Datetime and values.dt.date().n_unique() > 2:
            values = values.dt.date()
        return " to ".join(dict.fromkeys([plain(values.min()), plain(values.max())])) + self.unit


def means_by_prediction(
    predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each, in up to fifteen equally full bins of the prediction."""
    codes = quantile_bins(predicted, int(np.clip(len(predicted) // ROWS_A_POINT, 2, 15)))
    totals = np.bincount(codes, weights)
    filled = totals > 0
    x, y = (np.bincount(codes, weights * values)[filled] / totals[filled] for values in (predicted, actual))
    return x, y
