"""Every metric by name."""

import re
from dataclasses import replace
from functools import partial
from typing import cast

from outfold.errors import OutfoldError, suggestion
from outfold.imports import import_named
from outfold.metrics import labels, probabilities, rankings, rules, values
from outfold.metrics.custom import custom_metric
from outfold.metrics.metric import LOG_LOSS, SQUARED, Metric, Score
from outfold.task import Expects, Loss, TaskKind

ABSOLUTE = Loss(name="l1")
SQUARED_LOG = Loss(name="l2", scale="log1p")
RELATIVE = Loss(name="l1", scale="log")
TWO_CLASSES: tuple[TaskKind, ...] = ("binary", "multilabel")
CLASSES: tuple[TaskKind, ...] = (*TWO_CLASSES, "multiclass")

of_numbers = partial(
    Metric,
    greater_is_better=False,
    expects=Expects(target="numbers", answer="values"),
    kinds=("regression",),
    rule=rules.possible_values,
)
of_agreement = partial(of_numbers, greater_is_better=True, objection=values.one_value)
of_probabilities = partial(
    Metric,
    greater_is_better=False,
    expects=Expects(target="classes", answer="probabilities"),
    kinds=CLASSES,
    rule=rules.calibration,
)
of_order = partial(of_probabilities, greater_is_better=True, rule=None, order_only=True, objection=values.one_value)
of_labels = partial(Metric, greater_is_better=True, expects=Expects(target="classes", answer="labels"), kinds=CLASSES)


def mean_of(loss: Loss) -> Score:
    return partial(values.mean_loss, loss=loss)


def counted(measure: labels.TallyScore) -> Score:
    return partial(labels.score_labels, measure=measure)


def maximised(measure: labels.TallyScore) -> Metric:
    return of_labels(function=counted(measure), rule=partial(rules.best_labels, measure=measure))


by_accuracy = partial(rules.most_probable, measure=labels.accuracy)

METRICS: dict[str, Metric] = {
    "mae": of_numbers(function=mean_of(ABSOLUTE), loss=ABSOLUTE),
    "mse": of_numbers(function=mean_of(SQUARED)),
    "rmse": of_numbers(function=partial(values.root_mean_loss, loss=SQUARED)),
    "rmsle": of_numbers(
        function=partial(values.root_mean_loss, loss=SQUARED_LOG), loss=SQUARED_LOG, objection=values.negative_values
    ),
    "mape": of_numbers(function=values.mape, loss=RELATIVE, objection=values.zero_values),
    "smape": of_numbers(function=values.smape, loss=RELATIVE),
    "medae": of_numbers(function=values.median_error, loss=ABSOLUTE),
    "r2": of_agreement(function=values.r2),
    "pearson": of_agreement(function=values.pearson, rule=None),
    "spearman": of_agreement(function=values.spearman, rule=None, order_only=True),
    "logloss": of_probabilities(function=mean_of(LOG_LOSS)),
    "brier": of_probabilities(function=probabilities.brier),
    "auc": of_order(function=probabilities.auc),
    "gini": of_order(function=probabilities.gini),
    "pr_auc": of_order(function=probabilities.pr_auc),
    "accuracy": of_labels(function=counted(labels.accuracy), rule=by_accuracy),
    "error_rate": of_labels(function=counted(labels.error_rate), rule=by_accuracy, greater_is_better=False),
    "balanced_accuracy": maximised(labels.balanced_accuracy),
    "mcc": maximised(labels.mcc),
    "specificity": of_labels(function=counted(labels.specificity), kinds=TWO_CLASSES),
    "qwk": of_labels(
        function=values.quadratic_kappa,
        expects=Expects(target="ratings", answer="labels"),
        kinds=("ordinal", "binary"),
        rule=rules.cut_points,
        objection=values.one_value,
    ),
}

ALIASES = {
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mcrmse": "rmse",
    "median_absolute_error": "medae",
    "r_squared": "r2",
    "log_loss": "logloss",
    "mlogloss": "logloss",
    "cross_entropy": "logloss",
    "roc_auc": "auc",
    "auroc": "auc",
    "normalized_gini": "gini",
    "average_precision": "pr_auc",
    "acc": "accuracy",
    "error": "error_rate",
    "matthews": "mcc",
    "sensitivity": "recall",
    "quadratic_kappa": "qwk",
    "quadratic_weighted_kappa": "qwk",
}

# One name of each family that `parse` reads, for suggestions.
PATTERNS = (
    *(
        f"{average}{name}"
        for name in ("f1", "precision", "recall")
        for average in ("", "macro_", "micro_", "weighted_")
    ),
    *("f2", "f0.5", "map@3", "precision@3", "recall@3", "hit@3", "pinball@0.9"),
)


def per_class_metric(name: str, average: labels.Average) -> Metric:
    """Precision and recall alone get no fitted rule: the best would be to say yes almost never, or always."""
    simple: dict[str, labels.TallyScore] = {"precision": labels.precision, "recall": labels.recall}
    per_class = simple.get(name) or partial(labels.f_score, beta=float(name[1:]))
    measure = partial(labels.averaged, per_class=per_class, average=average)
    metric = of_labels(function=counted(measure)) if name in simple else maximised(measure)
    if (name, average) == ("recall", "macro"):
        metric = replace(metric, rule=METRICS["balanced_accuracy"].rule)
    return replace(metric, kinds=TWO_CLASSES) if average == "binary" else replace(metric, pools_targets=True)


def parse(name: str) -> Metric | None:
    """The metrics whose names hold a number or an average."""
    if found := re.fullmatch(r"(?:(macro|micro|weighted)_)?(precision|recall|f\d+(?:\.\d+)?)", name):
        return per_class_metric(found[2], cast(labels.Average, found[1] or "binary"))
    if (found := re.fullmatch(r"(\w+)@([1-9]\d*)", name)) and found[1] in rankings.LIST_SCORES:
        top = int(found[2])
        return Metric(
            function=partial(rankings.score_lists, measure=rankings.LIST_SCORES[found[1]], top=top),
            greater_is_better=True,
            expects=Expects(target="classes", answer="ranking", top=top),
            kinds=("binary", "multiclass"),
        )
    if found := re.fullmatch(r"pinball@(0?\.\d*[1-9]\d*)", name):
        loss = Loss(name="quantile", quantile=float(found[1]))
        return of_numbers(function=mean_of(loss), loss=loss)
    return None


def find_metric(name: str) -> Metric:
    """A built-in metric, or the user's function as `module.function@metric`, naming the metric that it is like."""
    key = re.sub(r"[ -]", "_", name.strip().lower())
    key = re.sub(r"^(.+)_(macro|micro|weighted)$", r"\2_\1", ALIASES.get(key, key))
    if metric := METRICS.get(key) or parse(key):
        return replace(metric, name=key)

    path, _, like = name.partition("@")
    if not re.fullmatch(r"[\w.]+[.:][^\W\d]\w*", path):
        raise OutfoldError(f'params.yaml: metric is "{name}"; {suggestion(key, [*METRICS, *PATTERNS, *ALIASES])}')
    function = import_named(path, "metric")
    if not callable(function):
        raise OutfoldError(f'params.yaml: metric is "{name}", which is no function; name one of (y_true, y_pred).')
    if not like:
        raise OutfoldError(
            f'params.yaml: metric is "{name}", which does not say what to predict; add the built-in metric that it '
            f'is most like, as in "{path}@rmse" or "{path}@accuracy".'
        )
    return custom_metric(name, function, find_metric(like))
