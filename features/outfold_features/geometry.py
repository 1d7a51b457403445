"""Where a row lies among the others. Columns are standardised first, and a missing value stands at the mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt
from threadpoolctl import ThreadpoolController

from outfold_features.base import Columns, Step
from outfold_features.crossfit import CrossFitted
from outfold_features.frames import categories, components, floats, known, numbers, span
from outfold_features.target import Target

# Clusters settle long before this many rows.
CLUSTER_SAMPLE = 50_000
# In standard deviations; squares of values beyond it could overflow.
FARTHEST = 1e6


class Standardiser:
    def __init__(self, frame: pl.DataFrame) -> None:
        self.means, self.deviations = np.array([(v.mean(), v.std()) for v in map(known, map(numbers, frame))]).T
        # Rounding leaves a constant column with a deviation that is tiny rather than zero.
        self.deviations[self.deviations <= 1e-14 * np.abs(self.means)] = 1

    def __call__(self, frame: pl.DataFrame) -> np.ndarray:
        scores = (np.column_stack([numbers(column) for column in frame]) - self.means) / self.deviations
        return np.nan_to_num(scores, copy=False).clip(-FARTHEST, FARTHEST)


@dataclass(eq=False)
class Pca(Step):
    """The first principal components."""

    n_components: PositiveInt = 8

    def _fit(self, frame: pl.DataFrame) -> None:
        from sklearn.decomposition import PCA

        self.standardise_ = Standardiser(frame)
        self.model_ = PCA(min(self.n_components, *frame.shape), random_state=0).fit(self.standardise_(frame))

    def _transform(self, frame: pl.DataFrame) -> Columns:
        return components("pca", frame.columns, self.model_.transform(self.standardise_(frame)))


@dataclass(eq=False)
class _Clusters(Step):
    n_clusters: PositiveInt = 8
    random_state: int | None = 0

    def _model(self, n_clusters: int) -> Any:
        raise NotImplementedError

    def _fit(self, frame: pl.DataFrame) -> None:
        self.standardise_ = Standardiser(frame)
        rows = np.random.default_rng(self.random_state).permutation(frame.height)[:CLUSTER_SAMPLE]
        # A mixture refuses a single row, but takes it twice.
        points = self.standardise_(frame[np.resize(rows, max(len(rows), 2))])
        model = self._model(min(self.n_clusters, pl.DataFrame(points).n_unique()))
        # k-means adds up its threads' sums in the order in which they finish.
        with _thread_pools().limit(limits=1, user_api="openmp"):
            self.model_ = model.fit(points)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class Kmeans(_Clusters):
    """The nearest k-means centre, as a category, and the distance to each centre."""

    def _model(self, n_clusters: int) -> Any:
        from sklearn.cluster import KMeans

        return KMeans(n_clusters, n_init=1, random_state=self.random_state)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        distances = self.model_.transform(self.standardise_(frame))
        yield categories(f"kmeans({span(frame.columns)})", distances.argmin(axis=1), distances.shape[1])
        yield from components("kmeans_distance", frame.columns, distances)


@dataclass(eq=False)
class GaussianMixture(_Clusters):
    """The probability of each component of a mixture fitted by EM, and the row's log density."""

    covariance: Literal["full", "tied", "diag", "spherical"] = "full"

    def _model(self, n_clusters: int) -> Any:
        from sklearn import mixture

        return mixture.GaussianMixture(
            n_clusters, covariance_type=self.covariance, reg_covar=1e-4, random_state=self.random_state
        )

    def _transform(self, frame: pl.DataFrame) -> Columns:
        points = self.standardise_(frame)
        yield from components("mixture", frame.columns, self.model_.predict_proba(points))
        yield floats(f"mixture_density({span(frame.columns)})", self.model_.score_samples(points))


@dataclass(eq=False)
class NeighborTarget(CrossFitted):
    """The mean target of the nearest training rows, and the mean distance to them, for each number of `neighbors`."""

    neighbors: Annotated[Sequence[PositiveInt], Field(min_length=1)] = (5, 25)

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        from sklearn.neighbors import NearestNeighbors

        self.standardise_, self.target_ = Standardiser(frame), target
        self.model_ = NearestNeighbors(n_neighbors=min(max(self.neighbors), frame.height)).fit(self.standardise_(frame))

    def _transform(self, frame: pl.DataFrame) -> Columns:
        distances, rows = self.model_.kneighbors(self.standardise_(frame))
        inputs = span(frame.columns)
        for k in self.neighbors:
            nearest = rows[:, :k]
            weights = np.ones(nearest.shape) if self.target_.weights is None else self.target_.weights[nearest]
            for suffix, values in self.target_.columns().items():
                means = (values[nearest] * weights).sum(axis=1) / weights.sum(axis=1)
                yield floats(f"neighbors{k}({inputs}){suffix}", means)
            yield floats(f"neighbors{k}_distance({inputs})", distances[:, :k].mean(axis=1))
