"""CatBoost: symmetric trees, and with `native: true` its own ordered statistics of categories and keys."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

from outfold.models.boosting import LOG_LINKS, Pace, depth_for, starting_margin
from outfold.models.family import Family, Params, Run, Shape, Stop, between
from outfold.recipe.fold import FoldData

LOSSES = {
    "binary": "Logloss",
    "multiclass": "MultiClass",
    "l2": "RMSE",
    "l1": "MAE",
    "poisson": "Poisson",
    "tweedie": "Tweedie:variance_power=1.5",
}
# Each call of `fit` has a fixed cost, so it boosts to this many times the reach so far, and offers the stops between.
GROWTH = 1.4
# By default CatBoost takes nearly all of the card's memory, which XGBoost and the MLP may be using beside it.
ON_GPU = {"task_type": "GPU", "gpu_ram_part": 0.5}
GPU_TURN = threading.Lock()  # CatBoost lets one fit in a process have the GPU at a time
# Calls there take a second each and wait for one another, so shorter fits would overrun and stay on the CPU.
LEAST_GPU_SECONDS = 60


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    import catboost

    head, pace = data.head, Pace(params, run)
    objective = params.pop("objective", head.objective)
    loss = f"Quantile:alpha={head.quantile}" if objective == "quantile" else LOSSES.get(objective, objective)
    on_gpu = run.device == "cuda" and run.seconds_left() > LEAST_GPU_SECONDS
    settings = {
        "loss_function": loss,
        "thread_count": run.threads,
        **(ON_GPU if on_gpu else {}),
        "allow_writing_files": False,
        "allow_const_label": True,
        "logging_level": "Silent",
        "boost_from_average": False,
        "metric_period": 1000,
    }
    margin = starting_margin(data, params.pop("baseline", None), objective)
    on_log_scale = objective in LOG_LINKS
    if margin is None:
        centre = head.constant(data.weights)
        margin = np.tile(np.log(centre) if on_log_scale else head.to_margin(centre), (len(data.x), 1))
    margin = margin.astype(np.float64)
    table, categories = _table(data, params.pop("native", False))
    fit_table = data.halves(table)[0]
    everything = catboost.Pool(table, cat_features=categories, thread_count=run.threads)
    # CatBoost takes a baseline for the classes that the fold has; the others keep their starting margin.
    seen, y = np.unique(head.y.astype(np.intp), return_inverse=True) if head.outputs > 1 else ([0], head.y)
    fit_pool = catboost.Pool(fit_table, y, categories, weight=data.weights, thread_count=run.threads)
    ahead_pool = everything.slice(np.arange(data.fit_rows, len(data.x)))

    def added(model: Any, pool: Any, start: int, end: int) -> np.ndarray:
        raw = model.predict(pool, "RawFormulaVal", start, end, thread_count=run.threads)
        return raw.reshape(pool.num_row(), -1)

    done, seconds_a_round = 0, 0.0
    while done < pace.most_rounds:
        rate = pace.rate(seconds_a_round)
        rounds = math.ceil(max(pace.expected / 3, pace.reached * (GROWTH - 1)) / rate)
        if run.deadline < math.inf:
            rounds = max(1, min(rounds, int(run.seconds_left() / seconds_a_round) if done else 10))
        rounds, started = min(rounds, pace.most_rounds - done), time.monotonic()
        fit_margin, ahead_margin = data.halves(margin)
        fit_pool.set_baseline(fit_margin[:, seen])
        leg = {"iterations": rounds, "learning_rate": rate, "random_seed": run.seed + done}
        with GPU_TURN if on_gpu else nullcontext():
            model = catboost.CatBoost(settings | params | leg).fit(fit_pool)
        seconds_a_round, done, start = (time.monotonic() - started) / rounds, done + rounds, 0
        while start < rounds:
            # Past the deadline the fold loop takes just one more stop, so that one is the leg's last.
            end = start + math.ceil(pace.stride(pace.reached) / rate)
            end = rounds if run.seconds_left() < 0.02 else min(end, rounds)
            ahead_margin[:, seen] += added(model, ahead_pool, start, end)
            pace.reached, start = pace.reached + (end - start) * rate, end
            yield Stop(pace.reached, np.exp(ahead_margin) if on_log_scale else head.from_margin(ahead_margin.copy()))
        fit_margin[:, seen] += data.halves(added(model, everything, 0, rounds))[0]


def _table(data: FoldData, native: bool) -> tuple[Any, list[int]]:
    # CatBoost refuses a table whose columns are all constant.
    spare = np.arange(len(data.x), dtype=np.float32)[:, None] % 2
    x = data.x if np.any(data.x[: data.fit_rows : 7] > data.x[0]) else np.hstack([data.x, spare])
    if not native:
        return x, []
    import pandas as pd

    coded = [position for position, column in enumerate(data.columns) if column.levels > 3]
    table = pd.DataFrame(x).astype(dict.fromkeys(coded, np.int32))
    return table, coded


def starts(shape: Shape) -> list[Params]:
    depth = int(np.clip(depth_for(shape.leaves) + 2, 4, 7))
    first = {
        "depth": depth,
        "l2_leaf_reg": 4.0,
        "border_count": 128,
        "leaf_estimation_iterations": 1,
        "reach": round(shape.reach * 3, 1),
    }
    return [first, first | {"depth": depth + 1, "l2_leaf_reg": 10.0, "random_strength": 2.0}]


FAMILY = Family(
    fit=fit,
    starts=starts,
    space={
        "depth": between(3, 9),
        "l2_leaf_reg": between(0.5, 50.0, log=True),
        "random_strength": between(0.05, 5.0, log=True),
    },
    modules=("catboost", "scipy.optimize"),
    patience=3,
    boosts=True,
    haste=2.5,
)
