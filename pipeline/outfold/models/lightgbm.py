"""LightGBM, with its extra-trees and DART modes as parameters."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from outfold.models.boosting import Pace, native_categories, starting_margin
from outfold.models.family import Family, Params, Run, Shape, Stop, among, between
from outfold.recipe.fold import FoldData


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    import lightgbm

    head, pace = data.head, Pace(params, run)
    baseline = params.pop("baseline", None)
    # Some parameters, such as `linear_tree`, must be known when the rows are binned.
    binning = lightgbm.Dataset(data.x, params=params).get_params() | {"feature_pre_filter": False}
    binning |= {"num_threads": run.threads, "verbosity": -1}
    fit_set, ahead_set = data.view(_binned, json.dumps(binning), baseline, params.get("objective", ""))
    settings = {
        "objective": head.objective,
        "num_class": head.outputs,
        **({"alpha": head.quantile} if head.objective == "quantile" else {}),
        # At a high rate, the first steps for a rare class would overshoot.
        **({"max_delta_step": 1.5} if head.objective == "multiclass" else {}),
        "learning_rate": pace.wanted,
        "bagging_freq": 1,
        "min_data_per_group": int(np.clip(data.fit_rows // 200, 10, 100)),
        "metric": "None",
        "seed": run.seed,
        "deterministic": True,
        "force_col_wise": True,
    }
    booster = lightgbm.Booster(settings | params | binning, fit_set)
    # As a validation set, the rows ahead are scored on their bins as each tree is added: cheaper than `predict`.
    booster.add_valid(ahead_set, "ahead")
    current = pace.wanted
    for rounds, rate in pace.legs():
        if rate != current:
            booster.reset_parameter({"learning_rate": (current := rate)})
        for _ in range(rounds):
            booster.update()
        if run.explain:
            yield Stop(
                pace.reached, _seen(booster.eval_valid), booster.feature_importance("gain"), _seen(booster.eval_train)
            )
        else:
            yield Stop(pace.reached, _seen(booster.eval_valid))


def _binned(data: FoldData, binning: str, baseline: str | None, objective: str) -> tuple[Any, Any]:
    import lightgbm

    (fit_x, ahead_x), margin = data.halves(data.x), starting_margin(data, baseline, objective)
    fit_margin, ahead_margin = (None, None) if margin is None else data.halves(margin.astype(np.float64).squeeze())
    shared: Params = {"params": json.loads(binning), "categorical_feature": native_categories(data)}
    fit_set = lightgbm.Dataset(fit_x, data.head.y, weight=data.weights, init_score=fit_margin, **shared)
    ahead_set = lightgbm.Dataset(ahead_x, np.zeros(len(ahead_x)), fit_set, init_score=ahead_margin, **shared)
    return fit_set.construct(), ahead_set.construct()


def _seen(evaluate: Callable[..., Any]) -> np.ndarray:
    """The predictions that LightGBM hands to a custom metric."""
    seen = []

    def keep(predictions: np.ndarray, _: Any) -> tuple[str, float, bool]:
        seen.append(predictions.reshape(len(predictions), -1).astype(np.float32))
        return "none", 0.0, False

    evaluate(keep)
    return seen[0]


def base(shape: Shape) -> Params:
    return {
        "num_leaves": shape.leaves,
        "min_data_in_leaf": int(np.clip(shape.rows**0.5 / 4, 8, 200)),
        "feature_fraction": round(
            float(np.clip((2.5 if shape.rows < 500_000 else 4) / shape.columns**0.5, 0.1, 0.7)), 2
        ),
        # Drawing rows costs up to a third of the time, which a large table needs more than the noise.
        "bagging_fraction": 0.8 if shape.rows < 25_000 else 1.0,
        "lambda_l2": 3.0,
        "reach": round(shape.reach * 1.3, 1),
    }


def starts(shape: Shape) -> list[Params]:
    first = base(shape)
    extra = {
        "extra_trees": True,
        "num_leaves": 2 * shape.leaves,
        "feature_fraction": min(first["feature_fraction"] * 1.7, 0.9),
        "min_data_in_leaf": max(3, first["min_data_in_leaf"] // 3),
        "reach": 1.5 * first["reach"],
    }
    return [
        first,
        first | {"baseline": "linear"},
        first | extra | {"baseline": "linear"},
        first | extra,
        first | {"max_bin": 1023, "feature_fraction": first["feature_fraction"] * 0.6, "lambda_l2": 20.0},
        first | {"num_leaves": 3 * shape.leaves, "lambda_l1": 1.0, "bagging_fraction": 0.6},
    ]


FAMILY = Family(
    fit=fit,
    starts=starts,
    space={
        "num_leaves": between(3, 256, log=True),
        "min_data_in_leaf": between(2, 300, log=True),
        "feature_fraction": between(0.05, 1.0),
        "bagging_fraction": between(0.5, 1.0),
        "lambda_l1": between(1e-3, 10.0, log=True),
        "lambda_l2": between(1e-2, 100.0, log=True),
        "extra_trees": among(False, True),
    },
    modules=("lightgbm", "scipy.optimize"),
    patience=3,
    boosts=True,
)
