"""Calendar parts, cycles and elapsed time. Zoned times are read on their own zone's clock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import polars as pl
from pydantic import PositiveFloat, PositiveInt

from outfold_features.base import Columns, Step
from outfold_features.frames import MICROSECONDS_A_DAY, floats, known, numbers

Part = Literal[
    "year", "quarter", "month", "day", "weekday", "day_of_year", "week", "hour", "minute", "second",
    "weekend", "days_to_month_end", "elapsed",
]  # fmt: skip

PARTS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "year": lambda times: times.dt.year(),
    "quarter": lambda times: times.dt.quarter(),
    "month": lambda times: times.dt.month(),
    "day": lambda times: times.dt.day(),
    "weekday": lambda times: times.dt.weekday(),
    "day_of_year": lambda times: times.dt.ordinal_day(),
    "week": lambda times: times.dt.week(),
    "hour": lambda times: times.dt.hour(),
    "minute": lambda times: times.dt.minute(),
    "second": lambda times: times.dt.second(),
    "weekend": lambda times: (times.dt.weekday() > 5).cast(pl.Int8),
    "days_to_month_end": lambda times: times.dt.days_in_month() - times.dt.day(),
    "elapsed": lambda times: floats("", numbers(times), np.float64),
}
USUAL_PARTS = ("year", "month", "day", "weekday", "day_of_year", "week", "hour", "minute", "elapsed")


def clock_times(column: pl.Series) -> pl.Series:
    """The column as times without a zone. Numbers count days since 1970, as everywhere in this package."""
    if column.dtype == pl.Datetime:
        return column.dt.replace_time_zone(None)
    days = numbers(column)
    within_calendar = np.where(np.abs(days) < 3_000_000, days, np.nan)
    return floats(column.name, within_calendar * MICROSECONDS_A_DAY, np.float64).cast(pl.Int64).cast(pl.Datetime("us"))


@dataclass(eq=False)
class DateParts(Step):
    """Calendar parts; by default the usual ones that vary in the fitted rows. `elapsed` counts days since 1970."""

    parts: Sequence[Part] | None = None

    def _fit(self, frame: pl.DataFrame) -> None:
        self.parts_ = {column.name: self.parts or self._varying(column) for column in frame}

    def _varying(self, column: pl.Series) -> list[str]:
        times = clock_times(column).drop_nulls().unique()
        return [part for part in USUAL_PARTS if PARTS[part](times).n_unique() > 1]

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for times in map(clock_times, frame):
            for part in self.parts_[times.name]:
                yield PARTS[part](times).alias(f"{part}({times.name})")


@dataclass(eq=False)
class Cycles(Step):
    """Sine and cosine of the place in each period; by default the year, week and day, where that place varies.

    A period given as a number is in days, or in the units of a numeric column (24 for an hour of the day).
    """

    periods: Sequence[Literal["year", "month", "week", "day"] | PositiveFloat] | None = None
    harmonics: PositiveInt = 1

    def _fit(self, frame: pl.DataFrame) -> None:
        self.periods_ = {
            column.name: self.periods or [p for p in ("year", "week", "day") if np.ptp(known(_phase(column, p))) > 1e-6]
            for column in frame
        }

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            for period in self.periods_[column.name]:
                angle = 2 * np.pi * _phase(column, period)
                for k in range(1, self.harmonics + 1):
                    yield floats(f"sin{k}({column.name},{period})", np.sin(k * angle))
                    yield floats(f"cos{k}({column.name},{period})", np.cos(k * angle))


def _phase(column: pl.Series, period: str | float) -> np.ndarray:
    """The share of the period that has passed."""
    if not isinstance(period, str):
        return numbers(column) / period % 1
    times = clock_times(column)
    of_day = numbers(times) % 1
    if period == "year":
        return (numbers(times.dt.ordinal_day()) - 1 + of_day) / (365 + numbers(times.dt.is_leap_year()))
    if period == "month":
        return (numbers(times.dt.day()) - 1 + of_day) / numbers(times.dt.days_in_month())
    return (numbers(times.dt.weekday()) - 1 + of_day) / 7 if period == "week" else of_day


@dataclass(eq=False)
class TimeSince(Step):
    """Days since `origin`: an ISO date, a number, or by default the column's earliest fitted value."""

    origin: str | float | None = None

    def check_options(self) -> None:
        super().check_options()
        self._origin()

    def _origin(self) -> float | None:
        if not isinstance(self.origin, str):
            return self.origin
        try:
            return (date.fromisoformat(self.origin) - date(1970, 1, 1)).days
        except ValueError as error:
            raise ValueError(f'TimeSince: origin is "{self.origin}"; write a date as "2024-12-31".') from error

    def _fit(self, frame: pl.DataFrame) -> None:
        given = self._origin()
        self.origins_ = {column.name: known(numbers(column)).min() if given is None else given for column in frame}

    def _transform(self, frame: pl.DataFrame) -> Columns:
        suffix = "" if self.origin is None else f",{self.origin}"
        for column in frame:
            yield floats(f"since({column.name}{suffix})", numbers(column) - self.origins_[column.name], np.float64)
