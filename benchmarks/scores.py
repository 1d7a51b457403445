"""Every metric beside scikit-learn's or SciPy's, and every blender beside the call that it replaces.

python benchmarks/scores.py
"""

from functools import partial

import numpy as np
from blending import simulate
from scipy import stats
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits
from timing import Race

from outfold.blending.choice import BLENDERS
from outfold.blending.panel import Panel
from outfold.config.blend import BlendConfig
from outfold.metrics import find_metric
from outfold.metrics.registry import METRICS
from outfold.task import Task, Truth

SIZES = (2_000, 500_000)
MODELS = 20
OF_NUMBERS = {
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "rmsle": sk.root_mean_squared_log_error,
    "mape": sk.mean_absolute_percentage_error,
    "smape": lambda y, said: np.mean(2 * np.abs(y - said) / (np.abs(y) + np.abs(said))),
    "medae": sk.median_absolute_error,
    "pinball@0.9": partial(sk.mean_pinball_loss, alpha=0.9),
    "r2": sk.r2_score,
    "pearson": stats.pearsonr,
    "spearman": stats.spearmanr,
}
OF_PROBABILITIES = {
    "logloss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "auc": sk.roc_auc_score,
    "gini": sk.roc_auc_score,
    "pr_auc": sk.average_precision_score,
}
OF_LABELS = {
    "accuracy": sk.accuracy_score,
    "error_rate": sk.zero_one_loss,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "specificity": partial(sk.recall_score, pos_label=0),
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
    "macro_f1": partial(sk.f1_score, average="macro"),
    "qwk": partial(sk.cohen_kappa_score, weights="quadratic"),
}


def time_metrics(race, rows):
    random = np.random.default_rng(0)
    amounts, chances = np.exp(random.normal(size=(2, rows))), random.random(rows)
    labels = 1.0 * (random.random((2, rows)) < chances)
    numbers, binary = Task(kind="regression", targets=("y",)), Task(kind="binary", targets=("y",), classes=("0", "1"))
    groups = [
        (OF_NUMBERS, numbers, *amounts),
        (OF_PROBABILITIES, binary, labels[0], chances),
        (OF_LABELS, binary, *labels),
    ]
    assert METRICS.keys() <= {name for counterparts, *_ in groups for name in counterparts}, "a metric has no case"
    for counterparts, task, y, said in groups:
        for name, theirs in counterparts.items():
            ours = partial(find_metric(name).score, Truth(task=task, y=y[:, None]), said[:, None])
            race.run(f"{name}, {rows:,} rows", ours, partial(theirs, y, said))
    classes, shares = random.integers(9, size=rows), random.random((rows, 9))
    truth = Truth(task=Task(kind="multiclass", targets=("y",), classes=tuple("abcdefghi")), y=1.0 * classes[:, None])
    for name in ("map@3", "hit@3"):
        race.run(
            f"{name}, {rows:,} rows",
            lambda name=name: find_metric(name).score(truth, np.argsort(-shares, axis=1)[:, :3]),
            partial(sk.top_k_accuracy_score, classes, shares, k=3),
        )


def time_blenders(race, rows):
    """`benchmarks/blending.py` races `hill_climb` against AutoGluon's."""
    judge, _, members = simulate("auc", MODELS, rows, 1)
    y = judge.truth.y[:, 0]

    def columns():
        return [np.hstack([getattr(each, part) for each in members.values()]) for part in ("oof", "test")]

    def stacked():
        oof, test = (np.log(part / (1 - part)) for part in columns())
        each = [LogisticRegression().fit(oof[s.fit], y[s.fit]).predict_proba(oof[s.valid]) for s in judge.folds.splits]
        return each, LogisticRegression().fit(oof, y).predict_proba(test)

    counterparts = {
        "best_single": lambda: [sk.roc_auc_score(y, each.oof[:, 0]) for each in members.values()],
        "voting": lambda: [part.mean(axis=1) for part in columns()],
        "average": lambda: [part.mean(axis=1) for part in columns()],
        "rank_average": lambda: [stats.rankdata(part, axis=0).mean(axis=1) for part in columns()],
        "log_average": lambda: [np.log(part / (1 - part)).mean(axis=1) for part in columns()],
        "hill_climb": stacked,
        "stacking": stacked,
    }
    for name, blender in BLENDERS.items():
        race.run(
            f"{name}, {MODELS} models, {rows:,} rows",
            lambda blender=blender: blender(Panel(members=members, judge=judge, config=BlendConfig(), seed=0)),
            counterparts[name],
        )


if __name__ == "__main__":
    race = Race()
    with threadpool_limits(1):
        for size in SIZES:
            time_metrics(race, size)
            time_blenders(race, min(size, 200_000))
    race.finish()
