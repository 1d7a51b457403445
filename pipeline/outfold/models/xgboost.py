"""XGBoost, whose level-wise trees differ usefully from LightGBM's."""

from collections.abc import Iterator

import numpy as np

from outfold.models.boosting import Pace, depth_for, starting_margin
from outfold.models.family import Family, Params, Run, Shape, Stop, between
from outfold.recipe.fold import FoldData

OBJECTIVES = {
    "binary": "binary:logistic",
    "multiclass": "multi:softprob",
    "l2": "reg:squarederror",
    "l1": "reg:absoluteerror",
    "quantile": "reg:quantileerror",
    "poisson": "count:poisson",
    "tweedie": "reg:tweedie",
}


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    import xgboost

    head, pace = data.head, Pace(params, run)
    objective = params.pop("objective", head.objective)
    (fit_x, ahead_x), margin = data.halves(data.x), starting_margin(data, params.pop("baseline", None), objective)
    fit_margin, ahead_margin = (None, None) if margin is None else data.halves(margin)
    settings = {
        "objective": OBJECTIVES.get(objective, objective),
        **({"num_class": head.outputs} if head.objective == "multiclass" else {}),
        **({"quantile_alpha": head.quantile} if objective == "quantile" else {}),
        "max_bin": 256,
        "seed": run.seed,
        "seed_per_iteration": True,  # otherwise its generator is shared with whichever fit last ran on this thread
        "nthread": run.threads,
        "device": run.device,
    } | params
    fit_set = xgboost.QuantileDMatrix(
        fit_x, head.y, weight=data.weights, base_margin=fit_margin, max_bin=settings["max_bin"], nthread=run.threads
    )
    # Named as a cache, so that each `predict` adds only the new trees. The quantile loss wants labels on it too.
    ahead_set = xgboost.DMatrix(ahead_x, np.zeros(len(ahead_x)), base_margin=ahead_margin, nthread=run.threads)
    booster, done = xgboost.Booster(settings, [fit_set, ahead_set]), 0
    for rounds, rate in pace.legs():
        booster.set_param({"learning_rate": rate})
        for iteration in range(done, done := done + rounds):
            booster.update(fit_set, iteration)
        yield Stop(pace.reached, np.asarray(booster.predict(ahead_set)).reshape(data.ahead_rows, -1))


def starts(shape: Shape) -> list[Params]:
    # A probe that went on improving for long found structure that deeper trees reach sooner.
    depth = depth_for(shape.leaves) + (2 if shape.reach > 20 else 1)
    first = {
        "max_depth": depth,
        "min_child_weight": 5.0 if shape.regression else 2.0,
        "subsample": 0.8,
        "colsample_bytree": round(float(np.clip(3 / shape.columns**0.5, 0.15, 0.7)), 2),
        "reg_lambda": 5.0,
        "reach": round(shape.reach * 1.3, 1),
    }
    return [first, first | {"max_depth": depth + 2, "colsample_bynode": 0.5, "reg_alpha": 1.0, "subsample": 0.65}]


FAMILY = Family(
    fit=fit,
    starts=starts,
    space={
        "max_depth": between(2, 12),
        "min_child_weight": between(0.1, 100.0, log=True),
        "subsample": between(0.5, 1.0),
        "colsample_bytree": between(0.1, 1.0),
        "reg_alpha": between(1e-3, 10.0, log=True),
        "reg_lambda": between(1e-2, 100.0, log=True),
    },
    modules=("xgboost", "scipy.optimize"),
    patience=3,
    boosts=True,
)
