"""Units: rows that belong together, such as a customer's."""

import numpy as np
import polars as pl


def as_units(column: pl.Series) -> np.ndarray:
    """Codes from 0. Missing values say nothing of belonging together, so each is a unit alone."""
    codes = column.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    return np.where(codes >= 0, codes, codes.max() + np.cumsum(codes < 0))
