"""Each entity's past, as far as it will be known when a row is predicted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from outfold_features.base import Columns, Step
from outfold_features.codes import Key, KeyIndex, densify, factorize, key_names
from outfold_features.crossfit import Supervised
from outfold_features.frames import floats, numbers
from outfold_features.target import Target


class History:
    """One quantity's known values in order of entity and time. Rows of one entity and time count as their mean."""

    def __init__(self, entities: np.ndarray, times: np.ndarray, values: np.ndarray, weights: np.ndarray | None) -> None:
        usable = ~(np.isnan(times) | np.isnan(values))
        ranks, distinct = factorize(pl.Series(times[usable]))
        self.times, self.radix = distinct.to_numpy(), len(distinct) + 1
        point_of, self.points = densify(entities[usable] * self.radix + ranks, (int(entities.max()) + 1) * self.radix)
        weights = np.ones(len(point_of)) if weights is None else weights[usable]
        self.values = np.bincount(point_of, weights * values[usable]) / np.bincount(point_of, weights)

    def latest(self, entities: np.ndarray, times: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's last point at least `horizon` before it, and how many points its entity has up to there."""
        moments, distinct = factorize(pl.Series(times))
        times = distinct.to_numpy()
        # The slack forgives rounding, as in a horizon of 1/24 days, but never reaches the row's own time.
        cutoffs = np.minimum(times - horizon + 2 * np.spacing(np.abs(times)), np.nextafter(times, -np.inf))
        passed = np.where(np.isnan(times), 0, np.searchsorted(self.times, cutoffs, side="right"))
        bound = (int(entities.max(initial=0)) + 1) * self.radix
        # Searching once for each distinct place, in order, is far quicker than once for each row.
        place_of, places = densify(entities * self.radix + passed[moments], bound)
        end, start = np.searchsorted(self.points, [places, places - places % self.radix])
        return (end - 1)[place_of], (end - start)[place_of]

    def rolling(self, statistic: str, window: int) -> np.ndarray:
        """The statistic of each point and those before it."""
        points = pl.DataFrame({"entity": self.points // self.radix, "value": self.values}, nan_to_null=True)
        rolled = getattr(pl.col("value"), f"rolling_{statistic}")(window, min_samples=1)
        return points.select(rolled.over("entity")).to_series().to_numpy()


@dataclass(eq=False)
class _Past(Step):
    time: str = ""
    by: Key | None = None
    horizon: NonNegativeFloat | None = 0
    lags: Sequence[PositiveInt] = (1,)
    windows: Sequence[PositiveInt] = ()
    statistics: Sequence[Literal["mean", "std", "min", "max", "median"]] = ("mean",)

    def named_columns(self) -> list[str]:
        return list(dict.fromkeys([self.time, *key_names(self.by)])) if self.time else []

    def check_options(self) -> None:
        super().check_options()
        if not self.time:
            raise ValueError(f"{type(self).__name__}: name the column of dates or numbers that orders rows as `time`.")
        if self.horizon is None:
            raise ValueError(f"{type(self).__name__}: give `horizon`, how far ahead the last row to predict lies.")

    def _remember(self, frame: pl.DataFrame, series: dict[str, np.ndarray], weights: np.ndarray | None) -> None:
        self.index_ = KeyIndex([self.by] if self.by else [])
        entities, times = _entities(self.index_.learn(frame), frame), numbers(frame[self.time])
        self.histories_ = {name: History(entities, times, values, weights) for name, values in series.items()}

    def _recall(self, frame: pl.DataFrame) -> Iterator[tuple[str, str, np.ndarray]]:
        """Yields (function, series, values), such as ("lag1", "price", ...)."""
        entities, times = _entities(self.index_.find(frame), frame), numbers(frame[self.time])
        for name, history in self.histories_.items():
            last, depth = history.latest(entities, times, self.horizon or 0)
            for lag in self.lags:
                yield f"lag{lag}", name, _at(history.values, last - lag + 1, depth >= lag)
            for window in self.windows:
                for statistic in self.statistics:
                    yield f"rolling_{statistic}{window}", name, _at(history.rolling(statistic, window), last, depth > 0)

    def _column(self, function: str, name: str, values: np.ndarray) -> pl.Series:
        by = f" by {','.join(key_names(self.by))}" if self.by else ""
        horizon = f",{self.horizon:g} back" if self.horizon else ""
        return floats(f"{function}({name}{by}{horizon})", values)


def _entities(codes: Iterator[tuple[object, np.ndarray]], frame: pl.DataFrame) -> np.ndarray:
    """Without `by`, all rows are one entity."""
    return next(codes, (None, np.zeros(frame.height, dtype=np.intp)))[1]


def _at(values: np.ndarray, places: np.ndarray, exists: np.ndarray) -> np.ndarray:
    return np.append(values, np.nan)[np.where(exists, places, -1)]


@dataclass(eq=False)
class Lags(_Past):
    """Earlier values of every other column within the entity `by`, their rolling statistics, and the change since.

    Lag 1 is the latest fitted value that is before the row's `time` by at least `horizon`, and lag 2 the one before it.
    """

    differences: bool = True

    def _fit(self, frame: pl.DataFrame) -> None:
        self._remember(
            frame, {column.name: numbers(column) for column in frame if column.name not in self.named_columns()}, None
        )

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for function, name, values in self._recall(frame):
            yield self._column(function, name, values)
            if self.differences and function.startswith("lag"):
                yield self._column(function.replace("lag", "diff"), name, numbers(frame[name]) - values)


@dataclass(eq=False)
class TargetLags(_Past, Supervised):
    """Lags and rolling statistics of the target, from training rows at least `horizon` before the row.

    Training rows look back as far as test rows must, so both see equally stale values and need no cross-fitting.
    """

    horizon: PositiveFloat | None = None
    windows: Sequence[PositiveInt] = (7, 28)

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        self._remember(
            frame, {f"target{suffix}": values for suffix, values in target.columns().items()}, target.weights
        )

    def _transform(self, frame: pl.DataFrame) -> Columns:
        return [self._column(*recalled) for recalled in self._recall(frame)]
