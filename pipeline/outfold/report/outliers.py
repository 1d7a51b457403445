"""Box plots of the targets, and of the columns whose values stray furthest."""

from dataclasses import dataclass

import numpy as np

from outfold.report.charts import Chart, Series, colour
from outfold.report.run import Run
from outfold.report.words import percent
from outfold.validation.columns import as_numbers

COLUMNS_EXAMINED = 30
MOST_SHOWN = 6
MOST_TARGETS = 3
SPACED_DOTS = 50  # besides the five furthest at each end
QUARTILE_ROWS = 20_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Box:
    """Tukey's: whiskers reach the furthest values within 1.5 box lengths of the box."""

    quartiles: np.ndarray
    whiskers: tuple[float, float]
    strays: np.ndarray
    rows: int

    @classmethod
    def of(cls, values: np.ndarray) -> Box:
        many = len(values) > QUARTILE_ROWS
        drawn = np.random.default_rng(0).choice(values, QUARTILE_ROWS) if many else values
        first, _, third = quartiles = np.quantile(drawn, [0.25, 0.5, 0.75])
        inside = (values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))
        whiskers = values.min(where=inside, initial=first), values.max(where=inside, initial=third)
        return cls(quartiles=quartiles, whiskers=whiskers, strays=np.sort(values[~inside]), rows=len(values))

    @property
    def reach(self) -> float:
        """The whole range in box lengths; 0 for a column that is mostly one value, which has no box to show."""
        length = self.quartiles[2] - self.quartiles[0]
        return float(np.ptp([*self.whiskers, *self.strays[:1], *self.strays[-1:]]) / length) if length else 0.0

    def series(self, y: int, paint: str) -> list[Series]:
        picks = np.linspace(0, len(self.strays) - 1, min(len(self.strays), SPACED_DOTS)).astype(np.intp)
        dots = np.unique([*self.strays[picks], *self.strays[:5], *self.strays[-5:]])
        first, median, third = self.quartiles
        return [
            Series(self.whiskers, [y, y], colour=paint, size=1.5),
            Series([first, third], [y, y], colour=paint, size=14),
            Series([median, median], [y - 0.32, y + 0.32], colour="var(--ink)", size=1.5),
            Series(dots, np.full(len(dots), y), "dots", paint, size=1.8),
        ]


def box_plots(run: Run) -> list[Chart]:
    prepared, truth = run.prepared, run.prepared.truth
    numbers = [column for column in run.table if prepared.kinds[column.name] == "number"][:COLUMNS_EXAMINED]
    columns = {column.name: _boxes(*np.split(as_numbers(column), [prepared.train_rows])) for column in numbers}
    reach = {name: max((box.reach for box in boxes.values()), default=0) for name, boxes in columns.items()}
    shown = [(name, columns[name]) for name in sorted(columns, key=lambda name: -reach[name]) if reach[name]]
    if truth.task.kind == "regression":
        targets = enumerate(truth.task.targets[:MOST_TARGETS])
        shown[:0] = [(f"{name} (target)", _boxes(truth.y[:, at], np.empty(0))) for at, name in targets]
    return [_chart(name, boxes) for name, boxes in shown[:MOST_SHOWN]]


def _boxes(train: np.ndarray, test: np.ndarray) -> dict[str, Box]:
    known = {"train": train[~np.isnan(train)], "test": test[~np.isnan(test)]}
    return {part: Box.of(values) for part, values in known.items() if len(values)}


def _chart(name: str, boxes: dict[str, Box]) -> Chart:
    rows = list(boxes)[::-1]
    shares = ", ".join(f"{percent(len(box.strays) / box.rows)} of {part}" for part, box in boxes.items())
    return Chart(
        title=name,
        series=[each for y, part in enumerate(rows) for each in boxes[part].series(y, colour(part == "test"))],
        rows=rows,
        height=96,
        note=f"Beyond the whiskers: {shares}.",
    )
