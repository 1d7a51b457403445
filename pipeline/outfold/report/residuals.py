"""How a blend's values meet the truth, for numbers and ratings."""

import numpy as np

from outfold.metrics.arrays import weights_of
from outfold.report.bins import means_by_prediction
from outfold.report.charts import GUIDE, Chart, Series, colour
from outfold.report.run import Run

MOST_TARGETS = 3
DOTS = 700
BARS = 30
CLOUD = "var(--cloud)"
SCALES = {"identity": "{}", "log1p": "log(1 + {})", "log": "log({})"}


def residual_charts(run: Run) -> list[Chart]:
    """Three for each of the first targets, on the scale of the loss."""
    task, weights, charts = run.prepared.truth.task, weights_of(run.sample_truth), []
    for at, target in enumerate(task.targets[:MOST_TARGETS]):
        predicted, actual = (run.judge.loss.forward(values) for values in _values(run, at))
        name = "rating, counted from 0" if task.kind == "ordinal" else SCALES[run.judge.loss.scale].format(target)
        x, y = means_by_prediction(predicted, actual, weights)
        ends, errors = [predicted[:DOTS].min(), predicted[:DOTS].max()], actual - predicted
        which = f": {target}" * (len(task.targets) > 1)
        charts += [
            Chart(
                title=f"Actual against predicted{which}",
                series=[
                    Series(predicted[:DOTS], actual[:DOTS], "dots", CLOUD),
                    Series(ends, ends, "dashes", GUIDE),
                    Series(x, y, colour=colour(1), name="mean"),
                ],
                x_name="predicted",
                y_name=name,
            ),
            Chart(
                title=f"Residuals{which}",
                series=[
                    Series(predicted[:DOTS], errors[:DOTS], "dots", CLOUD),
                    Series(ends, [0, 0], "dashes", GUIDE),
                    Series(x, y - x, colour=colour(1), name="mean"),
                ],
                x_name="predicted",
                y_name="actual − predicted",
            ),
            Chart(
                title=f"Spread of the residuals{which}",
                series=[_histogram(errors, weights)],
                x_name="actual − predicted",
                y_name="% of rows",
                note="The outer bars include the furthest 1%.",
            ),
        ]
    return charts


def value_calibration(run: Run) -> tuple[np.ndarray, np.ndarray]:
    return means_by_prediction(*_values(run, 0), weights_of(run.sample_truth))


def _values(run: Run, target: int) -> tuple[np.ndarray, np.ndarray]:
    """Predicted and actual. Ratings are shown before they are cut into labels."""
    predicted = run.blend.oof if run.prepared.truth.task.kind == "ordinal" else run.answers
    return predicted[run.sample, target], run.sample_truth.y[:, target]


def _histogram(errors: np.ndarray, weights: np.ndarray) -> Series:
    low, high = np.quantile(errors, [0.005, 0.995])
    width = (high - low) / BARS
    bars = ((errors.clip(low, high) - low) / (width or 1)).astype(np.intp).clip(max=BARS - 1)
    heights = 100 * np.bincount(bars, weights, BARS) / weights.sum()
    # A stroke from the axis for each bar.
    ends = np.column_stack([np.zeros(BARS), heights, np.full(BARS, np.nan)])
    return Series((low + width * (np.arange(BARS) + 0.5)).repeat(3), ends.ravel(), size=7.5)
