"""One adapter for any estimator with scikit-learn's interface."""

from collections.abc import Callable, Iterator
from inspect import signature
from typing import Any

import numpy as np

from outfold.imports import import_named
from outfold.models.family import Family, Params, Run, Stop
from outfold.models.views import scaled
from outfold.recipe.fold import FoldData

View = Callable[[FoldData], np.ndarray]


def raw(data: FoldData) -> np.ndarray:
    return data.x


def standardised(data: FoldData) -> np.ndarray:
    return data.view(scaled).x


def estimator_family(
    classifier: str, regressor: str | None, *, view: View = standardised, modules: tuple[str, ...] = (), **about: Any
) -> Family:
    """A family from import paths. Its `multiclass` parameter, `ovr` or `ovo`, wraps the classifier."""

    def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
        strategy = params.pop("multiclass", None)
        path = classifier if data.head.is_classification else regressor
        estimator = configured(import_named(str(path), "a model's estimator"), params, run)
        fit_x, ahead_x = data.halves(data.view(view))
        yield Stop(1, predict(fitted(estimator, fit_x, data, run, strategy), ahead_x, data))

    return Family(
        fit=fit,
        modules=(classifier.rpartition(".")[0], "sklearn.multiclass", *modules),
        classification_only=regressor is None,
        **about,
    )


def configured(make: Callable[..., Any], params: Params, run: Run) -> Any:
    seeded = {"random_state": run.seed} if "random_state" in signature(make).parameters else {}
    return make(**seeded | params)


def fitted(estimator: Any, x: np.ndarray, data: FoldData, run: Run, strategy: str | None = None) -> Any:
    from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

    y = data.head.y.astype(np.int64) if data.head.is_classification else data.head.y
    if strategy and data.head.objective == "multiclass":
        estimator = {"ovr": OneVsRestClassifier, "ovo": OneVsOneClassifier}[strategy](estimator)
    if data.weights is None:
        return estimator.fit(x, y)
    if "sample_weight" in signature(estimator.fit).parameters:
        return estimator.fit(x, y, sample_weight=data.weights)
    # An estimator that takes no weights gets rows drawn in proportion to them.
    rows = np.random.default_rng(run.seed).choice(len(y), len(y), p=data.weights / data.weights.sum())
    return estimator.fit(x[rows], y[rows])


def predict(estimator: Any, x: np.ndarray, data: FoldData) -> np.ndarray:
    """In the head's columns, whichever classes the fold lacked."""
    head = data.head
    if not head.is_classification:
        return np.asarray(estimator.predict(x)).reshape(-1, 1)
    if hasattr(estimator, "predict_proba"):
        seen = np.asarray(estimator.predict_proba(x))
    else:
        # Margins, as an SVM's, only rank; the blend's weights calibrate what this makes of them.
        margins = 2 * np.asarray(estimator.decision_function(x))
        margins = np.column_stack([np.zeros(len(x)), margins]) if margins.ndim == 1 else margins
        seen = np.exp(margins - margins.max(axis=1, keepdims=True))
    shares = np.zeros((len(x), head.classes))
    shares[:, np.asarray(estimator.classes_, np.int64)] = seen / seen.sum(axis=1, keepdims=True)
    return shares[:, 1:] if head.objective == "binary" else shares
