"""Each sweep's history, and which of its parameters mattered."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from outfold.metrics.arrays import mid_ranks
from outfold.report.charts import Chart, Series, colour
from outfold.report.run import Run
from outfold.validation.columns import quantile_bins

MOST_SWEEPS = 6
FEWEST_TRIALS = 8  # for importance
MOST_DOTS = 500


@dataclass(frozen=True, kw_only=True)
class Sweep:
    model: str
    states: Counter[str]
    best: dict[str, Any]
    history: Chart
    importance: dict[str, float]  # empty if the trials are too few


def sweeps(run: Run) -> list[Sweep]:
    """The longest of those in which a trial finished."""
    finished = {model: trials for model, trials in run.trials.items() if any(t["score"] is not None for t in trials)}
    models = sorted(finished, key=lambda model: -len(finished[model]))[:MOST_SWEEPS]
    return [_sweep(run, model, finished[model]) for model in models]


def parameter_importance(trials: list[dict[str, Any]]) -> dict[str, float]:
    """The share of the variance in the trials' ranks that each parameter explains alone, beyond chance.

    Most trials are pruned and so have no loss; as ranks they still count, tied for last.
    """
    trials = [trial for trial in trials if trial["state"] != "fail"]
    if len(trials) < FEWEST_TRIALS:
        return {}
    ranks = mid_ranks(np.array([math.inf if trial["loss"] is None else trial["loss"] for trial in trials]))
    names = dict.fromkeys(name for trial in trials for name in trial["params"])
    shares = {name: _explained([trial["params"].get(name) for trial in trials], ranks) for name in names}
    return dict(sorted(shares.items(), key=lambda pair: -pair[1]))


def _explained(values: list[Any], ranks: np.ndarray) -> float:
    """Kelley's epsilon squared, over levels or over a few ranges."""
    if all(isinstance(value, int | float) for value in values):
        codes = quantile_bins(np.array(values, dtype=float), int(np.clip(len(values) // 8, 2, 5)))
    else:
        codes = np.unique([repr(value) for value in values], return_inverse=True)[1]
    counts = np.bincount(codes)
    freedom = len(ranks) - np.count_nonzero(counts)
    if not freedom or not ranks.var():
        return 0.0
    within = np.square(ranks - (np.bincount(codes, ranks) / counts.clip(min=1))[codes]).sum() / freedom
    return max(0.0, float(1 - within / ranks.var(ddof=1)))


def _sweep(run: Run, model: str, trials: list[dict[str, Any]]) -> Sweep:
    scored = [trial for trial in trials if trial["score"] is not None]
    numbers, scores = (np.array([trial[key] for trial in scored], dtype=float) for key in ("number", "score"))
    best = run.sign * np.maximum.accumulate(run.sign * scores)
    steps = np.flatnonzero(np.diff(best, prepend=np.nan) != 0)
    corners = np.append(numbers[steps].repeat(2)[1:], trials[-1]["number"])
    dots = slice(None, None, math.ceil(len(scored) / MOST_DOTS))
    history = Chart(
        title="History",
        series=[
            Series(corners, best[steps].repeat(2), colour=colour(1), name="best so far"),
            Series(numbers[dots], scores[dots], "dots", name="finished trial", size=3),
        ],
        x_name="trial",
        y_name=run.judge.metric.name,
        whole_x=True,
        height=200,
    )
    return Sweep(
        model=model,
        states=Counter(trial["state"] for trial in trials),
        best=scored[steps[-1]],
        history=history,
        importance=parameter_importance(trials),
    )
