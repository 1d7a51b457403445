"""Forecasts in two parts: each series' moving level is carried forward, and a model learns what is left.

Trees cannot extrapolate, and given the date they copy the last year's accidents into the next.
"""

from dataclasses import replace

import numpy as np

from outfold.config.models import Level
from outfold.execution.adjustments import Undo
from outfold.recipe.fold import FoldData
from outfold.sampling import some_rows
from outfold.series import Series

YEAR = 365.25
RECENT_DAYS = 56
SAMPLE_ROWS = 5_000


class History:
    """The mean target of any series over any stretch of the rows to fit."""

    def __init__(self, codes: np.ndarray, times: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        self.moments, moment_of = np.unique(times, return_inverse=True)
        self.known, width = int(codes.max()) + 1, len(self.moments) + 1
        # One more line, left empty, stands for the series that start later.
        cells, shape = codes * width + moment_of + 1, (self.known + 1, width)
        weights = np.ones(len(y)) if weights is None else weights
        self.totals, self.counts = (
            np.bincount(cells, values, shape[0] * width).reshape(shape).cumsum(axis=1)
            for values in (weights * y, weights)
        )

    def mean(self, codes: np.ndarray, end: np.ndarray | float, length: float) -> np.ndarray:
        """Over the `length` of time up to `end`; NaN where the series has no rows then."""
        codes = codes.clip(max=self.known)
        first, last = (self.moments.searchsorted(edge, side="right") for edge in (end - length, end))
        counts = self.counts[codes, last] - self.counts[codes, first]
        return (self.totals[codes, last] - self.totals[codes, first]) / np.where(counts > 0, counts, np.nan)


def levelled(data: FoldData, series: Series, level: Level) -> tuple[FoldData, Undo]:
    """The target less its series' mean over the surrounding year, and the way back for the rows ahead."""
    y, (codes, ahead_codes) = data.head.y, data.halves(series.codes[data.rows])
    times, ahead_times = data.halves(series.times[data.rows])
    history, start, end = History(codes, times, y, data.weights), times.min(), times.max()
    seasonal = series.dated and end - start >= YEAR + RECENT_DAYS
    cycle = YEAR if seasonal else max((end - start) / 4, 1e-9)
    recent = RECENT_DAYS if seasonal else cycle / 2

    def around(codes: np.ndarray, times: np.ndarray | float) -> np.ndarray:
        return history.mean(codes, np.clip(times + cycle / 2, start + cycle, end), cycle)

    last, overall = around(ahead_codes, end), history.mean(ahead_codes, end, np.inf)
    if level == "trend":
        # The slope is halfway between the last cycle's and that of the whole history.
        gaps = min(cycle, end - start - cycle), end - start - cycle
        slopes = [(last - around(ahead_codes, end - cycle / 2 - gap)) / max(gap, cycle / 2) for gap in gaps]
        ahead = last + np.nan_to_num(slopes).mean(axis=0) * (ahead_times - end + cycle / 2)
    else:
        # Less what the same weeks lay above their level in earlier years.
        years = np.arange(1, (end - start - recent) // YEAR + 1 if seasonal else 0)
        season = np.zeros((2, len(ahead_codes)))
        for then in end - YEAR * years:
            excess = history.mean(ahead_codes, then, recent) - around(ahead_codes, then - recent / 2)
            season += np.nan_to_num(excess), ~np.isnan(excess)
        ahead = history.mean(ahead_codes, end, recent) - season[0] / season[1].clip(min=1)
    for wider in (last, overall, y.mean()):
        ahead = np.where(np.isnan(ahead), wider, ahead)
    rest = replace(data.head, y=np.nan_to_num(y - around(codes, times)))
    return data.changed(x=_without_clocks(data, series), head=rest), lambda predictions: predictions + ahead[:, None]


def _without_clocks(data: FoldData, series: Series) -> np.ndarray:
    """By a column that only ever rises, such as the year, a model would carry the level forward a second time."""
    rows = some_rows(len(data.x), SAMPLE_ROWS)
    in_order = data.x[rows[np.argsort(series.times[data.rows[rows]], kind="stable")]]
    clocks = np.all(np.diff(in_order, axis=0) >= 0, axis=0)
    return np.where(clocks, np.float32(0), data.x)
