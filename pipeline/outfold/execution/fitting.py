"""The fold loop: take a family's stops until the validation rows say that they no longer improve."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from outfold.errors import ModelError, OutfoldError
from outfold.execution.adjustments import balanced, transformed, with_pseudo_labels
from outfold.execution.candidate import Fit
from outfold.execution.dataset import Dataset
from outfold.execution.levels import levelled
from outfold.models import find_family
from outfold.models.family import Run, Stop
from outfold.recipe.fold import FoldData

# With fewer validation rows than this, a fold's own best stop is mostly luck, and would flatter the score.
# So it is in a window of the future, whose rows move together.
# Such folds keep all their stops, and one stop is then chosen for all the folds together.
FEW_VALID_ROWS = 2_500
MOST_KEPT_VALUES = 100_000


@dataclass(frozen=True, kw_only=True, eq=False)
class FoldResult:
    stops: np.ndarray
    predictions: np.ndarray  # (stops, rows ahead, outputs)
    seconds: float
    importance: dict[str, float]  # of columns, if the candidate explains itself
    fit_loss: float  # on the rows that it was fitted on; NaN unless it explains itself

    def nearest(self, stop: float) -> np.ndarray:
        return self.predictions[np.abs(np.log(self.stops / stop)).argmin()]


def fit_fold(dataset: Dataset, fit: Fit, threads: int = 1, device: str = "cpu") -> FoldResult:
    candidate, started = fit.candidate, time.monotonic()
    data, valid = dataset.fold_data(fit), dataset.split(fit.fold).valid
    # Cutting a fold falls to its first model, which must still get most of its seconds; the probe gets them all.
    started = max(started, time.monotonic() - (0 if candidate.explain else 0.2 * (candidate.seconds or math.inf)))
    lucky = len(valid) < FEW_VALID_ROWS or dataset.folds.forward
    fine = lucky and data.ahead_rows * data.head.outputs < MOST_KEPT_VALUES
    seed = (dataset.seed * 1_000_003 + candidate.seed * 1009 + (fit.fold + 1) * 31) % 2**30
    run = Run(seed=seed, threads=threads, device=device, fine=fine, explain=candidate.explain)
    pseudo = candidate.pseudo_labels > 0 and data.ahead_rows > len(valid)
    passes = candidate.seeds + pseudo

    def pass_of(number: int, rows: FoldData) -> list[Stop]:
        deadline = started + candidate.seconds * (number + 1) / passes if candidate.seconds else math.inf
        return _kept_stops(dataset, fit, rows, replace(run, seed=seed + number * 7919, deadline=deadline))

    try:
        if pseudo:
            labels = pass_of(0, data)[0].predictions[len(valid) :]
            data = with_pseudo_labels(data, labels, candidate.pseudo_labels, seed)
        first, *others = (pass_of(number, data) for number in range(pseudo, passes))
    except OutfoldError:
        raise
    except Exception as fault:
        # Each library has exceptions of its own, and any of them means that this model cannot run.
        raise ModelError(candidate.name, f"{type(fault).__name__}: {fault}") from fault

    def mean_at(stop: Stop) -> np.ndarray:
        near = (min(stops, key=lambda other: abs(other.at - stop.at)) for stops in others)
        return sum((other.predictions for other in near), stop.predictions) / candidate.seeds

    shown = first[0]
    return FoldResult(
        stops=np.array([stop.at for stop in first], np.float64),
        predictions=np.array([mean_at(stop) for stop in first], np.float32),
        seconds=time.monotonic() - started,
        importance={}
        if shown.importance is None
        else {column.name: float(value) for column, value in zip(data.columns, shown.importance, strict=True)},
        fit_loss=math.nan if shown.fitted is None else data.head.loss(shown.fitted, data.weights),
    )


def _kept_stops(dataset: Dataset, fit: Fit, data: FoldData, run: Run) -> list[Stop]:
    """The best comes first."""
    valid = dataset.split(fit.fold).valid
    judge = dataset.heads.each[fit.head].take(valid)
    weights = None if dataset.weights is None else dataset.weights[valid]
    family = find_family(fit.candidate.family)
    patience = family.patience + run.fine * (2 if family.boosts else 1)
    # The probe only compares features, and need not wait for the last gains.
    progress = 1e-3 if run.explain else 1e-4
    kept: list[Stop] = []
    lowest, since = math.inf, 0
    for stop in _stops(dataset, fit, data, run):
        if not np.isfinite(stop.predictions).all():
            if not kept:
                raise ValueError("its predictions are not finite")
            break
        if fit.stop is not None:
            kept = [min([*kept, stop], key=lambda near: abs(math.log(near.at / (fit.stop or 1))))]
            if stop.at >= fit.stop:
                break
        else:
            loss = judge.loss(stop.predictions[: len(valid)], weights)
            since = 0 if loss < lowest * (1 - progress) else since + 1
            if loss < lowest:
                kept = [stop, *kept] if run.fine else [stop]
            elif run.fine:
                kept.append(stop)
            lowest = min(loss, lowest)
        if since >= patience or run.seconds_left() < 0:
            break
    return kept


def _stops(dataset: Dataset, fit: Fit, data: FoldData, run: Run) -> Iterator[Stop]:
    """The family's stops, as predictions of the head as it was before any adjustment."""
    head, params, undo = data.head, dict(fit.candidate.params), None
    if head.y.min() == head.y.max():
        yield Stop(1, np.tile(head.constant(), (data.ahead_rows, 1)))
        return
    if fit.candidate.balance and head.is_classification:
        data, undo = data.view(balanced)
    elif fit.candidate.level and dataset.series:
        data, undo = data.view(levelled, dataset.series, fit.candidate.level)
    elif dataset.target_transform and not head.is_classification:
        data, undo = data.view(transformed, dataset.target_transform)
    family = find_family(fit.candidate.family)
    if fit.stop is not None and family.boosts:
        params["reach"] = fit.stop
    for stop in family.fit(data, params, run):
        yield replace(stop, predictions=undo(stop.predictions), fitted=None) if undo else stop
