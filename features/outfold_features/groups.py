"""Statistics of one column within the levels of a key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

import numpy as np
import polars as pl
from pydantic import Field

from outfold_features.base import Columns
from outfold_features.codes import Key, Names, combine_codes, example_rows, factorize, key_names
from outfold_features.frames import floats, numbers
from outfold_features.keyed import Lookup

Statistic = Literal["mean", "std", "min", "max", "median", "nunique", "deviation", "zscore"]


@dataclass(eq=False)
class GroupStats(Lookup):
    """`statistics` of every other column within the key `by`, and exact `terms` such as ["price", "mean", "shop"].

    `deviation` is the value less its group's mean, and `zscore` that over the group's standard deviation.
    """

    by: Key | None = None
    statistics: Sequence[Statistic] = ("mean", "std", "deviation")
    terms: Sequence[Annotated[Sequence[Any], Field(min_length=3, max_length=3)]] | None = None

    def named_columns(self) -> list[str]:
        listed = [name for value, _, key in self.terms or () for name in (value, *key_names(key))]
        return list(dict.fromkeys([*key_names(self.by), *listed]))

    def check_options(self) -> None:
        super().check_options()
        if not self.by and self.terms is None:
            raise ValueError("GroupStats: give the key to group by as `by`, or list `terms`.")
        for term in self.terms or ():
            if not isinstance(term[0], str) or term[1] not in get_args(Statistic) or not isinstance(term[2], Sequence):
                raise ValueError(
                    f"GroupStats: terms holds {list(term)}; a term is [column, statistic, key], "
                    f"with a statistic among {', '.join(get_args(Statistic))}."
                )

    def _terms(self, frame: pl.DataFrame) -> list[tuple[str, str, Names]]:
        by = key_names(self.by)
        plain = [(value, stat, by) for value in frame.columns if by and value not in by for stat in self.statistics]
        return plain + [(value, stat, key_names(key)) for value, stat, key in self.terms or ()]

    def _keys(self, frame: pl.DataFrame) -> Sequence[Key]:
        return [key for _, _, key in self._terms(frame)]

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> dict[tuple[str, str], np.ndarray]:
        sources = {"deviation": ["mean"], "zscore": ["mean", "std"]}
        wanted = {
            (value, source)
            for value, stat, by in self._terms(frame)
            if by == key
            for source in sources.get(stat, [stat])
        }
        return {(value, stat): _statistic(frame[value], stat, codes, n + 1) for value, stat in sorted(wanted)}

    def _look_up(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, table: Any) -> Columns:
        for value, stat, by in self._terms(frame):
            if by != key:
                continue
            if stat in ("deviation", "zscore"):
                values = numbers(frame[value]) - table[value, "mean"][codes]
                if stat == "zscore":
                    values /= table[value, "std"][codes]
            else:
                values = table[value, stat][codes]
            yield floats(f"{stat}({value} by {','.join(key)})", values)


def _statistic(column: pl.Series, statistic: str, codes: np.ndarray, n: int) -> np.ndarray:
    """The statistic of each level's known values. Sums go through numpy, whose order of adding is fixed."""
    if statistic == "nunique":
        own, levels = factorize(column)
        rows = example_rows(*combine_codes(codes, n, own, len(levels)))
        return np.bincount(codes[rows], column.is_not_null().to_numpy()[rows], n)
    values = numbers(column)
    present = ~np.isnan(values)
    values, codes = values[present], codes[present]
    if statistic in ("mean", "std"):
        counts = np.bincount(codes, minlength=n)
        means = np.bincount(codes, values, n) / counts
        if statistic == "mean":
            return means
        return np.sqrt(np.bincount(codes, (values - means[codes]) ** 2, n) / np.maximum(counts - 1, 0))
    return aggregate(values, codes, n, getattr(pl.col("value"), statistic)())


def aggregate(values: np.ndarray, codes: np.ndarray, n: int, expression: pl.Expr) -> np.ndarray:
    """An expression of the column "value" for each of n levels; NaN for a level without rows."""
    found = pl.DataFrame({"level": codes, "value": values}).group_by("level").agg(expression)
    table = np.full(n, np.nan)
    table[found["level"].to_numpy()] = found["value"].to_numpy()
    return table
