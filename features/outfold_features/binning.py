"""Coarser views of a number, which make keys and let linear models bend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt

from outfold_features.base import Columns, Step
from outfold_features.crossfit import CrossFitted
from outfold_features.frames import floats, known, numbers
from outfold_features.target import Target

BinCount = Annotated[int, Field(ge=2)]
Place = Annotated[int, Field(ge=-15, le=15)]


@dataclass(eq=False)
class Bins(Step):
    """The number of each value's bin. Values beyond the fitted range join the edge bins."""

    strategy: Literal["uniform", "quantile", "kmeans"] = "quantile"
    n_bins: BinCount = 10

    def _fit(self, frame: pl.DataFrame) -> None:
        self.edges_ = {column.name: self._edges(known(numbers(column))) for column in frame}

    def _edges(self, values: np.ndarray) -> np.ndarray:
        inner = np.arange(1, self.n_bins) / self.n_bins
        if self.strategy == "uniform":
            return np.unique(values.min() * (1 - inner) + values.max() * inner)
        if self.strategy == "quantile":
            return np.unique(np.quantile(values, inner))
        return _kmeans_edges(np.sort(values), self.n_bins)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            values = numbers(column)
            bins = np.searchsorted(self.edges_[column.name], values, side="right")
            yield floats(f"{self.strategy}_bin({column.name},{self.n_bins})", np.where(np.isnan(values), np.nan, bins))


def _kmeans_edges(ordered: np.ndarray, n_bins: int) -> np.ndarray:
    """The better of two runs of Lloyd's algorithm, from evenly spaced centres and from quantiles."""
    shares = (np.arange(n_bins) + 0.5) / n_bins
    starts = (np.quantile(ordered[[0, -1]], shares), np.quantile(np.unique(ordered), shares))
    _, centres = max((_lloyd(ordered, start) for start in starts), key=lambda run: run[0])
    return (centres[1:] + centres[:-1]) / 2


def _lloyd(ordered: np.ndarray, centres: np.ndarray) -> tuple[float, np.ndarray]:
    """The sum of squares between clusters, and their centres. A cluster is a slice, so a round reads no rows."""
    totals = np.append(0, np.cumsum(ordered))
    for _ in range(100):
        cuts = np.unique([0, *np.searchsorted(ordered, (centres[1:] + centres[:-1]) / 2), len(ordered)])
        previous, centres = centres, np.diff(totals[cuts]) / np.diff(cuts)
        if np.array_equal(previous, centres):
            break
    return (np.diff(cuts) * (centres - ordered.mean()) ** 2).sum(), centres


@dataclass(eq=False)
class TreeBins(CrossFitted):
    """Bins cut by a decision tree on the target. A value becomes the median of its bin's training values.

    Bin numbers would mean different things in different inner folds; the medians stay comparable.
    """

    n_bins: BinCount = 8
    min_rows: PositiveInt = 20

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        self.bins_ = {column.name: self._cut(numbers(column), target) for column in frame}

    def _cut(self, values: np.ndarray, target: Target) -> tuple[np.ndarray, np.ndarray]:
        from sklearn.tree import DecisionTreeRegressor

        present = ~np.isnan(values)
        if not present.any():
            return np.empty(0), np.full(1, np.nan)
        values, target = values[present], target.rows(present)
        # The tree works in float32, which holds ranks where it cannot tell large values apart.
        distinct, ranks = np.unique(values, return_inverse=True)
        tree = DecisionTreeRegressor(max_leaf_nodes=self.n_bins, min_samples_leaf=self.min_rows, random_state=0)
        tree.fit(ranks[:, None], np.column_stack(list(target.columns().values())), target.weights)
        below = np.sort(tree.tree_.threshold[tree.tree_.feature == 0]).astype(int)
        edges = distinct[below] / 2 + distinct[below + 1] / 2
        bins = np.searchsorted(edges, values)
        return edges, np.array([np.median(values[bins == i]) for i in range(len(edges) + 1)])

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            values, (edges, medians) = numbers(column), self.bins_[column.name]
            binned = np.where(np.isnan(values), np.nan, medians[np.searchsorted(edges, values)])
            yield floats(f"tree_bin({column.name})", binned, np.float64)


@dataclass(eq=False)
class Round(Step):
    """Each column rounded to each number of `decimals`; -1 rounds to tens."""

    decimals: Sequence[Place] = (0,)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            values = numbers(column)
            for decimals in self.decimals:
                # Adding zero turns -0.0 into 0.0.
                yield floats(f"round({column.name},{decimals})", values.round(decimals) + 0.0, np.float64)


@dataclass(eq=False)
class Digits(Step):
    """The digit at each of `positions`: 0 is the units, 1 the tens and -1 the tenths."""

    positions: Sequence[Place] = (0, -1)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            # 0.29 is stored as 0.28999..., so values are nudged up by their type's rounding error.
            values = np.abs(numbers(column))
            error = 2.0**-24 if column.dtype == pl.Float32 else 2.0**-51
            nudged = np.where(values == np.floor(values), values, values * (1 + error))
            for position in self.positions:
                shifted = nudged / 10.0**position if position >= 0 else nudged * 10.0**-position
                yield floats(f"digit({column.name},{position})", np.floor(shifted) % 10)
