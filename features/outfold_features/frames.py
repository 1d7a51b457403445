"""Steps compute on polars. This module is the way in from other containers, and the way back."""

from typing import Any

import numpy as np
import polars as pl

MICROSECONDS_A_DAY = 86_400_000_000


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "columns")


def is_frame(data: Any) -> bool:
    return isinstance(data, pl.DataFrame) or is_pandas(data)


def as_frame(data: Any) -> pl.DataFrame:
    """The data as a polars frame in which NaN is null. Numbered columns are named x0, x1 and so on."""
    if is_pandas(data):
        data = pl.DataFrame([_from_pandas(column) for _, column in data.items()])
    elif not isinstance(data, pl.DataFrame):
        from sklearn.utils import check_array

        array = check_array(data, dtype=None, ensure_all_finite=False)
        columns = array.T.tolist() if array.dtype == object else array.T
        data = pl.DataFrame([pl.Series(f"x{i}", column) for i, column in enumerate(columns)])
    with_nan = [column for column in data if column.dtype.is_float() and column.is_nan().any()]
    return data.with_columns(column.fill_nan(None) for column in with_nan) if with_nan else data


def _from_pandas(column: Any) -> pl.Series:
    name = column.name if isinstance(column.name, str) else f"x{column.name}"
    if column.dtype != "category":
        return pl.Series(name, column)
    # As an Enum the categories keep their order, and no text is hashed again.
    labels, codes = column.cat.categories, pl.Series(column.cat.codes)
    levels = pl.Series(name, labels.astype(str) if labels.inferred_type == "interval" else labels)
    if levels.dtype == pl.String:
        levels = levels.cast(pl.Enum(levels))
    # pandas codes a missing value as -1, which picks the null at the end.
    return levels.extend_constant(None, 1).gather(codes)


def like(made: pl.DataFrame, original: Any) -> Any:
    """The result in the container that the input came in. An array holds the codes of categories."""
    if isinstance(original, pl.DataFrame):
        return made
    if is_pandas(original):
        return made.to_pandas().reindex(range(len(original))).set_axis(original.index)
    return made.with_columns(pl.selectors.enum().to_physical()).to_numpy()


def numbers(column: pl.Series) -> np.ndarray:
    """The column as float64, with NaN for missing and infinite values. Dates and durations count days."""
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.epoch("us") / MICROSECONDS_A_DAY
    elif column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / MICROSECONDS_A_DAY
    elif column.null_count() == len(column):
        return np.full(len(column), np.nan)
    elif not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise ValueError(
            f'column "{column.name}" holds text such as "{column.drop_nulls()[0]}" where numbers are needed; '
            "select numeric columns, or encode it first."
        )
    values = column.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def known(values: np.ndarray) -> np.ndarray:
    """The values that are not NaN, or one zero if there are none, so that every statistic of them exists."""
    present = values[~np.isnan(values)]
    return present if len(present) else np.zeros(1)


def floats(name: str, values: np.ndarray, dtype: type = np.float32) -> pl.Series:
    """An output column in which whatever is not finite is null."""
    narrowed: np.ndarray = values.astype(dtype)
    narrowed[np.isinf(narrowed)] = np.nan
    return pl.Series(name, narrowed, nan_to_null=True)


def categories(name: str, codes: np.ndarray, n: int) -> pl.Series:
    """Codes from 0 to n - 1 as a categorical column, so that no model reads an order into them."""
    names = pl.int_range(n, eager=True).cast(pl.String)
    return names.cast(pl.Enum(names)).gather(codes).alias(name)


def components(name: str, inputs: list[str], matrix: np.ndarray) -> list[pl.Series]:
    """A matrix as the columns name0(inputs), name1(inputs) and so on."""
    return [floats(f"{name}{i}({span(inputs)})", values) for i, values in enumerate(matrix.T)]


def span(names: list[str]) -> str:
    """Column names, short enough to stand inside another name."""
    return ",".join(names) if len(names) <= 3 else f"{names[0]}..{names[-1]}:{len(names)}"
