"""A test set that lies in the future, and validation windows that look ahead as it does."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from outfold.errors import OutfoldError
from outfold.task import ColumnKind, Split
from outfold.validation.columns import as_numbers
from outfold.validation.dealing import split_of

FIRST_FIT_SHARE = 1 / 3  # of the rows, which the earliest window still trains on
ENOUGH_VALIDATED = 1_000  # rows; fewer cannot rank models or weigh a blend
BLOCKS_A_WINDOW = 6


@dataclass(frozen=True, kw_only=True, eq=False)
class Timeline:
    """A column of times as days, or as its own numbers; NaN where a row has none."""

    name: str
    is_date: bool
    train: np.ndarray
    test: np.ndarray

    def words(self, length: float) -> str:
        return f"{length:,.{0 if length >= 10 else 2}f} {'days' if self.is_date else 'units'}".replace(".00", "")


def timeline(column: pl.Series, train_rows: int) -> Timeline:
    if not (column.dtype.is_temporal() or column.dtype.is_numeric()):
        raise OutfoldError(
            f'params.yaml: data.time is "{column.name}", which holds neither dates nor numbers; '
            "name a column that does, or make one in features/custom.py."
        )
    times = as_numbers(column)
    is_date = column.dtype.is_temporal()
    return Timeline(name=column.name, is_date=is_date, train=times[:train_rows], test=times[train_rows:])


def timelines(rows: pl.DataFrame, kinds: dict[str, ColumnKind], train_rows: int, time: str | None) -> list[Timeline]:
    """The user's time column, or else the dates (the id's too) that most rows have, the fullest first."""
    if time is not None:
        return [timeline(rows[time], train_rows)]
    dates = [column for column in rows if column.dtype.is_temporal() and kinds.get(column.name, "date") == "date"]
    lines = [timeline(column, train_rows) for column in sorted(dates, key=pl.Series.null_count)]
    return [line for line in lines if 2 * len(known(line.train)) > train_rows]


def known(times: np.ndarray) -> np.ndarray:
    return times[~np.isnan(times)]


def step_of(moments: np.ndarray) -> float:
    """The usual distance between successive distinct times."""
    return float(np.median(np.diff(moments)))


def lies_ahead(line: Timeline) -> bool:
    """Allows for a few mistyped dates, and for a last day that train and test share."""
    train, test = known(line.train), known(line.test)
    if len(train) == 0 or len(test) == 0:
        return False
    end = np.quantile(train, 0.99, method="higher")
    has_a_past = len(np.unique(train[train < end][:: max(1, len(train) // 10_000)])) >= 2
    return bool(has_a_past and (test >= end).mean() >= 0.9 and (test > end).mean() >= 0.5)


def time_column(rows: pl.DataFrame, kinds: dict[str, ColumnKind], train_rows: int, time: str | None) -> str | None:
    """The column by which test lies after train, if there is one."""
    return next((line.name for line in timelines(rows, kinds, train_rows, time) if lies_ahead(line)), None)


def horizon(rows: pl.DataFrame, column: str, train_rows: int) -> float:
    """From train's last time before test ends to that end, in days or in a numeric column's own units."""
    line = timeline(rows[column], train_rows)
    end = np.nanmax(line.test)
    return float(end - line.train[line.train < end].max())


def forward_windows(
    line: Timeline, *, folds: int | None, most: int, gap: float | None
) -> tuple[list[Split], np.ndarray, str]:
    """Expanding splits, earliest first; blocks of time; and the words for them. Undated rows are only trained on."""
    times = np.sort(known(line.train))
    moments = np.unique(times)
    if len(moments) <= (folds or 2):
        raise OutfoldError(
            f'train has {len(moments)} different times in "{line.name}", too few for {folds or 2} forward windows; '
            "lower validation.folds, or choose another data.time or validation.scheme."
        )
    step = step_of(moments)
    end = times[-1] + step / 2  # edges fall between times, so months of unequal length stay whole
    room = end - times[int(FIRST_FIT_SHARE * (len(times) - 1))] - step / 2
    length, test_gap = _shape_of_test(line, times, step) if lies_ahead(line) else (room / (folds or most), 0.0)
    gap = min(test_gap, room / 3) if gap is None else gap
    count = folds or int(np.clip((room - gap) / length + 1e-9, 2, most))
    enough = end - times[-max(1, min(ENOUGH_VALIDATED, len(times) // 5))] + step / 2
    length = min(max(length, enough / count), max(room - gap, room / 3) / count)

    edges = end - length * np.arange(count, -1, -1)
    held = np.diff(np.searchsorted(times, edges, side="right"))
    words = f"{count} windows of {line.words(length)}"
    if held.min() <= held.max() / 20:  # times too uneven for equal lengths: take equal numbers of them
        size = max(1, int(len(moments) * min(count * len(line.test) / len(times), 1 - FIRST_FIT_SHARE)) // count)
        edges = moments[len(moments) - 1 - size * np.arange(count, -1, -1)]
        words = f"{count} windows of {size:,} successive times"
    if times[0] > edges[0] - gap:
        raise OutfoldError(
            f"params.yaml: validation.gap is {gap:g}, which leaves nothing to train on before the first window; "
            f"lower it to under {line.words(edges[0] - times[0])}."
        )
    splits = [
        split_of(~(line.train > start - gap), (line.train > start) & (line.train <= stop))
        for start, stop in pairwise(edges)
    ]
    return splits, _blocks(line.train, edges), words + (f", after a gap of {line.words(gap)}" if gap else "")


def _shape_of_test(line: Timeline, times: np.ndarray, step: float) -> tuple[float, float]:
    """Its length, and the pause before it where that is long enough to matter."""
    start, stop = max(np.nanmin(line.test), np.quantile(times, 0.99)), np.nanmax(line.test)
    length, pause = stop - start + step, start - times[-1] - step
    return float(length), float(pause) if pause > max(step / 2, length / 10) else 0.0


def _blocks(times: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Blocks that never straddle a window's edge; before the windows they keep the first one's length."""
    windows = np.interp(times, edges, np.arange(len(edges))) + np.minimum(times - edges[0], 0) / (edges[1] - edges[0])
    return np.unique(np.nan_to_num(np.ceil(windows * BLOCKS_A_WINDOW), nan=-np.inf), return_inverse=True)[1]


def steps_from_last(units: np.ndarray, times: np.ndarray) -> np.ndarray:
    """0 for each entity's rows at its last time, 1 for the time before, and so on. Undated rows come first."""
    frame = pl.DataFrame({"unit": units, "time": np.nan_to_num(times, nan=-np.inf)})
    return frame.select(pl.col("time").rank("dense", descending=True).over("unit").cast(pl.Int64) - 1)[
        "time"
    ].to_numpy()


def continues_each_entity(entities: pl.Series, line: Timeline) -> bool:
    """Whether nearly every test row comes after all the training rows of an entity that train has."""
    units = entities.rank("dense").fill_null(0).to_numpy()
    last = np.full(units.max() + 1, np.nan)
    np.fmax.at(last, units[: len(line.train)], line.train)
    return len(line.test) > 0 and bool((line.test > last[units[len(line.train) :]]).mean() >= 0.9)
