"""Random forests and extra trees, grown a few trees at a time so that they can stop at a deadline."""

import time
from collections.abc import Iterator

import numpy as np

from outfold.models.estimators import configured, fitted, predict
from outfold.models.family import Family, Params, Run, Shape, Stop, between
from outfold.recipe.fold import FoldData


def forest_family(name: str) -> Family:
    def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
        from sklearn import ensemble

        make = getattr(ensemble, name + ("Classifier" if data.head.is_classification else "Regressor"))
        wanted, (fit_x, ahead_x) = params.pop("n_estimators", 200), data.halves(data.view(_filled))
        if data.weights is not None:  # or a leaf of light rows would vote as loudly as one of heavy rows
            params.setdefault("min_weight_fraction_leaf", 0.2 / data.fit_rows)
        total, grown, batch = np.zeros((data.ahead_rows, data.head.outputs)), 0, 4
        while batch > 0:
            started = time.monotonic()
            forest = configured(make, params | {"n_estimators": batch, "random_state": run.seed + grown}, run)
            total += batch * predict(fitted(forest, fit_x, data, run), ahead_x, data)
            grown += batch
            batch = int(min(wanted - grown, 32, run.seconds_left() * batch / (time.monotonic() - started)))
        # One more vote, for the prior, keeps a forest from being certain.
        prior = data.head.constant(data.weights) * data.head.is_classification
        yield Stop(1, (total + prior) / (grown + data.head.is_classification))

    return Family(
        fit=fit,
        starts=starts,
        space={"min_samples_leaf": between(1, 50, log=True), "max_features": between(0.05, 1.0)},
        modules=("sklearn.ensemble", "sklearn.multiclass"),
    )


def _filled(data: FoldData) -> np.ndarray:
    """Gaps just below each column's range: scikit-learn's trees take NaN, but at twice the cost."""
    gaps = np.isnan(data.x)
    return np.where(gaps, np.nan_to_num(np.fmin.reduce(data.x, axis=0)) - 1, data.x) if gaps.any() else data.x


def starts(shape: Shape) -> list[Params]:
    leaf = int(np.clip(shape.rows**0.5 * 0.6 / shape.leaves, 1, 30))
    share = round(float(np.clip(3 / shape.columns**0.5, 0.05, 0.6)), 2)
    return [{"min_samples_leaf": leaf, "max_features": share}, {"min_samples_leaf": 1, "max_features": share / 2}]


EXTRA_TREES = forest_family("ExtraTrees")
RANDOM_FOREST = forest_family("RandomForest")
