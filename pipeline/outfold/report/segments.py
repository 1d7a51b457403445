"""The sets of rows on which the blend's loss is worst."""

import math
from dataclasses import dataclass

import numpy as np

from outfold.metrics import row_losses
from outfold.metrics.arrays import ratio, weights_of
from outfold.metrics.rankings import ranks_candidates
from outfold.report.bins import Bins
from outfold.report.run import Run

COLUMNS_EXAMINED = 30
MOST_SHOWN = 8
BINS = 8
FEWEST_ROWS = 10
LEAST_SHARE = 0.01
CLEAR_Z = 3.5  # the worst of a few hundred segments seldom passes this by chance


@dataclass(frozen=True, kw_only=True)
class Segment:
    column: str
    label: str
    row_share: float
    times: float  # its mean loss over that of all rows
    clear: bool
    score: float
    actual: float  # this and `predicted` are means, and NaN unless the task has a single output
    predicted: float


def sampled_losses(run: Run) -> np.ndarray:
    return row_losses(run.sample_truth, run.blend.oof[run.sample], run.judge.loss)


def worst_segments(run: Run) -> list[Segment]:
    """The worst range or level of each column; those that are clearly no accident first."""
    losses, weights = sampled_losses(run), weights_of(run.sample_truth)
    mean = np.average(losses, weights=weights)
    if not mean > 0:
        return []
    found = []
    for column in run.table.get_columns()[:COLUMNS_EXAMINED]:
        bins = Bins.of(column[run.sample], run.prepared.kinds[column.name], BINS)
        times, z = _excess(bins.codes, losses / mean, weights)
        code = int(np.lexsort((times, z > CLEAR_Z))[-1])
        if times[code] > 1.001:
            found.append((bool(z[code] > CLEAR_Z), float(times[code]), bins, code))
    found.sort(key=lambda each: each[:2], reverse=True)
    return [_segment(run, *each) for each in found[:MOST_SHOWN]]


def _excess(codes: np.ndarray, losses: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's mean of losses whose overall mean is 1, and its z above that; 0 for a bin too small to judge."""
    totals = np.bincount(codes, weights)
    large = np.bincount(codes) >= max(FEWEST_ROWS, LEAST_SHARE * len(codes))
    means = ratio(np.bincount(codes, weights * losses), totals) * large
    # The bin's own spread, so that one huge error does not make a segment.
    error = ratio(np.sqrt(np.bincount(codes, (weights * (losses - means[codes])) ** 2)), totals)
    return means, (means - 1) / np.maximum(error, 1e-9)


def _segment(run: Run, clear: bool, times: float, bins: Bins, code: int) -> Segment:
    rows = run.sample[bins.codes == code]
    truth = run.prepared.truth.take(rows)
    actual, predicted = (
        float(np.average(values[:, 0], weights=truth.weights)) if truth.task.outputs == 1 else math.nan
        for values in (truth.y, run.blend.oof[rows])
    )
    cuts_lists = run.judge.metric.expects.answer == "ranking" and ranks_candidates(truth)
    return Segment(
        column=bins.column.name,
        label=bins.label(code),
        row_share=float(weights_of(truth).sum() / weights_of(run.sample_truth).sum()),
        times=times,
        clear=clear,
        score=math.nan if cuts_lists else run.judge.metric.score(truth, run.answers[rows]),
        actual=actual,
        predicted=predicted,
    )
