"""How a blend's classes and probabilities meet the truth: ROC, precision and recall, calibration, confusion."""

from dataclasses import dataclass

import numpy as np

from outfold.metrics.arrays import normalised, weights_of
from outfold.metrics.probabilities import average_precision, roc_area, weight_through
from outfold.metrics.rankings import ranks_candidates
from outfold.report.bins import means_by_prediction
from outfold.report.charts import COLOURS, GUIDE, Chart, Series, colour
from outfold.report.run import Run

CURVE_POINTS = 120
MOST_CLASSES = 12
MOST_MATRICES = 3
DIAGONAL = Series([0, 1], [0, 1], "dashes", GUIDE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Confusion:
    """`counts` has a row for each true class and a column for each predicted one."""

    title: str
    note: str
    labels: list[str]
    classes: int  # how many of the labels are single classes; one more may pool the rest
    counts: np.ndarray


def probabilities(run: Run) -> np.ndarray:
    """Of the sampled rows: as submitted, if the metric asks for probabilities."""
    submitted = run.judge.metric.expects.answer == "probabilities"
    return normalised((run.answers if submitted else run.blend.oof)[run.sample])


def class_charts(run: Run) -> list[Chart]:
    truth, shares = run.sample_truth, probabilities(run)
    roc, precision = [], []
    for at, (name, positive, scores) in enumerate(_commonest(run, shares)):
        _, hits, alarms = weight_through(positive, -scores, truth)
        found, false = np.append(0, hits / hits[-1]), np.append(0, alarms / alarms[-1])
        kept = _spaced(found + false)
        area = roc_area(positive, scores, truth)
        roc.append(Series(false[kept], found[kept], colour=colour(at), name=f"{name}: AUC {area:.3f}"))
        kept, area = _spaced(found[1:]), average_precision(positive, scores, truth)
        right = (hits / (hits + alarms))[kept]
        label = f"{name}: average precision {area:.3f}"
        precision.append(Series([0, *found[1:][kept]], [right[0], *right], colour=colour(at), name=label))
    if not roc:
        return [_calibration_chart(run)]
    several = "Each of the commonest classes against the rest." if truth.task.kind == "multiclass" else ""
    frame = Series([0, np.nan, 1], [0, np.nan, 1])  # draws nothing, and keeps both axes from 0 to 1
    return [
        Chart(title="ROC", series=[DIAGONAL, *roc], x_name="false positive rate", y_name="recall", note=several),
        Chart(title="Precision and recall", series=[frame, *precision], x_name="recall", y_name="precision"),
        _calibration_chart(run),
    ]


def class_calibration(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Mean probability and frequency: of the top class if there are many, otherwise of all targets together."""
    truth, shares = run.sample_truth, probabilities(run)
    if truth.task.kind == "multiclass":
        return means_by_prediction(shares.max(axis=1), shares.argmax(axis=1) == truth.y[:, 0], weights_of(truth))
    rows = slice(max(len(shares) // shares.shape[1], 2_000))
    return means_by_prediction(
        shares[rows].ravel(), truth.y[rows].ravel(), weights_of(truth)[rows].repeat(shares.shape[1])
    )


def confusions(run: Run) -> list[Confusion]:
    """On every validated row. Weights are scaled to a mean of one, so that they read as rows."""
    rows, task = run.judge.rows, run.prepared.truth.task
    truth = run.prepared.truth.take(rows)
    weights, classes = weights_of(truth) / weights_of(truth).mean(), list(task.classes or ("0", "1"))
    matrices = []
    for at, target in enumerate(task.targets[:MOST_MATRICES]):
        actual = truth.y[:, at].astype(np.intp)
        said, note = _said(run, at, actual, weights)
        shown = np.sort(np.argsort(-np.bincount(actual, minlength=len(classes)), kind="stable")[:MOST_CLASSES])
        labels = [classes[code] for code in shown] + ["(others)"] * (len(classes) > len(shown))
        place = np.full(len(classes), len(shown))
        place[shown] = np.arange(len(shown))
        counts = np.bincount(place[actual] * len(labels) + place[said], weights, len(labels) ** 2)
        title = "Confusion matrix" + f": {target}" * (len(task.targets) > 1)
        counts = counts.reshape(len(labels), -1)
        matrices.append(Confusion(title=title, note=note, labels=labels, classes=len(shown), counts=counts))
    return matrices


def places(run: Run) -> dict[str, float]:
    """For a metric that lists classes: the share of rows whose true class has each place."""
    truth = run.sample_truth
    if run.judge.metric.expects.answer != "ranking" or ranks_candidates(truth):
        return {}
    right = run.answers[run.sample] == truth.y
    place = np.where(right.any(axis=1), right.argmax(axis=1), right.shape[1])
    shares = np.bincount(place, weights_of(truth), right.shape[1] + 1) / weights_of(truth).sum()
    names = [*(f"place {at + 1}" for at in range(right.shape[1])), "not listed"]
    return dict(zip(names, shares.tolist(), strict=True))


def _said(run: Run, target: int, actual: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, str]:
    rows, task = run.judge.rows, run.prepared.truth.task
    if run.judge.metric.expects.answer == "labels":
        return run.answers[rows, target].astype(np.intp), "The labels that the decision rule gives."
    if task.kind == "multiclass":
        return run.blend.oof[rows].argmax(axis=1), "The most probable class."
    # A cut at 0.5 would hardly ever call a rare class.
    scores = run.blend.oof[rows, target]
    cut = np.quantile(scores, 1 - np.average(actual, weights=weights), weights=weights, method="inverted_cdf")
    return (scores > cut).astype(np.intp), f"Positive above {cut:.3g}, which calls about as many as there are."


def _commonest(run: Run, shares: np.ndarray) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Name, truth and probability of the classes or targets that have rows on both sides."""
    truth, task = run.sample_truth, run.sample_truth.task
    many = task.kind == "multiclass"
    counts = np.bincount(truth.y[:, 0].astype(np.intp), minlength=task.outputs) if many else truth.y.sum(axis=0)
    shown = [at for at in np.argsort(-counts, kind="stable") if 0 < counts[at] < len(shares)][:COLOURS]
    names = task.classes if many else task.targets
    return [(names[at], truth.y[:, 0] == at if many else truth.y[:, at] == 1, shares[:, at]) for at in sorted(shown)]


def _spaced(progress: np.ndarray) -> np.ndarray:
    """Positions of evenly spaced points along a curve, both ends included."""
    marks = progress.searchsorted(np.linspace(0, progress[-1], CURVE_POINTS))
    return np.unique([0, *marks, len(progress) - 1])


def _calibration_chart(run: Run) -> Chart:
    predicted, actual = class_calibration(run)
    top = max(predicted.max(), actual.max())
    many = run.sample_truth.task.kind == "multiclass"
    return Chart(
        title="Calibration",
        series=[
            Series([0, top], [0, top], "dashes", GUIDE),
            Series(predicted, actual),
            Series(predicted, actual, "dots", size=3),
        ],
        x_name="probability of the top class" if many else "predicted probability",
        y_name="share that is right" if many else "share of positives",
        note="On the dashes, probabilities mean what they say.",
    )
