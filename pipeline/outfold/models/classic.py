"""scikit-learn's plain models, a few lines each over the adapter."""

from typing import Any

from outfold.models.estimators import estimator_family, raw
from outfold.models.family import Params, Shape, between


def _elastic_net(shape: Shape) -> list[Params]:
    if shape.regression:
        return [{"l1_ratio": 0.5}]
    return [{"l1_ratio": 0.5, "alpha": 3.3, "solver": "saga", "tol": 1e-3, "max_iter": 300}]


def _pair(module: str, stem: str, **about: Any) -> Any:
    return estimator_family(f"sklearn.{module}.{stem}Classifier", f"sklearn.{module}.{stem}Regressor", **about)


# `l1_ratio` is 1 for the lasso. A regression's penalty depends on the target's units, so inner folds choose it.
ELASTIC_NET = estimator_family(
    "sklearn.linear_model.LogisticRegression",
    "sklearn.linear_model.ElasticNetCV",
    starts=_elastic_net,
    space={"l1_ratio": between(0.05, 1.0)},
)
LDA = estimator_family(
    "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
    None,
    starts=lambda _: [{"solver": "lsqr", "shrinkage": 0.1}],
    space={"shrinkage": between(0.0, 1.0)},
)
NAIVE_BAYES = estimator_family(
    "sklearn.naive_bayes.GaussianNB",
    None,
    starts=lambda _: [{"var_smoothing": 0.01}],
    space={"var_smoothing": between(1e-6, 1.0, log=True)},
)
BAGGING = _pair(
    "ensemble",
    "Bagging",
    starts=lambda _: [{"n_estimators": 50, "max_samples": 0.5}],
    space={"max_samples": between(0.1, 1.0), "max_features": between(0.3, 1.0)},
)
ADABOOST = _pair(
    "ensemble",
    "AdaBoost",
    starts=lambda _: [{"n_estimators": 100, "learning_rate": 0.5}],
    space={"n_estimators": between(30, 400, log=True), "learning_rate": between(0.05, 1.0, log=True)},
)
GRADIENT_BOOSTING = _pair(
    "ensemble",
    "HistGradientBoosting",
    view=raw,
    starts=lambda shape: [
        {"max_leaf_nodes": shape.leaves, "max_iter": int(shape.reach * 10) + 20, "early_stopping": False}
    ],
    space={"max_leaf_nodes": between(3, 128, log=True), "l2_regularization": between(1e-2, 100.0, log=True)},
)
DECISION_TREE = _pair(
    "tree",
    "DecisionTree",
    view=raw,
    starts=lambda shape: [{"max_leaf_nodes": max(8, int(shape.rows**0.5)), "min_samples_leaf": 8}],
    space={"max_leaf_nodes": between(4, 1024, log=True), "ccp_alpha": between(1e-6, 1e-2, log=True)},
)
