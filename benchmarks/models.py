"""Every family's fit on one fold, beside the library's own call for the same fit. One thread each.

python benchmarks/models.py [FAMILY ...]

The boosters and the penalty paths are scored at several stops on both sides. Families that are off by default, and
slow on many rows, are timed on the small table only.
"""

import json
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import catboost
import lightgbm
import xgboost
from planted import write_competition
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from timing import Race

from outfold.config.params import load_config
from outfold.execution.candidate import Candidate, Fit
from outfold.execution.workers import load_libraries
from outfold.models import FAMILIES
from outfold.models.family import Run
from outfold.project import Project
from outfold.stages.context import Context
from outfold.stages.runner import run_stages

SIZES = (2_000, 30_000)
SMALL_ONLY = ("svm", "bagging", "adaboost", "random_forest", "elastic_net")
SMALL_CATEGORIES: list[int] = []  # their positions in the table being timed
ROUNDS, RATE = 150, 0.05
BOOSTED = {"rounds": ROUNDS, "learning_rate": RATE}
FOREST = {"n_estimators": 50, "max_features": 0.3, "min_samples_leaf": 5}
SAGA = {"l1_ratio": 0.5, "solver": "saga", "tol": 1e-3}


def plain_lightgbm(x, y, ahead):
    settings = {"objective": "binary", "learning_rate": RATE, "num_threads": 1, "verbosity": -1}
    return lightgbm.train(settings, lightgbm.Dataset(x, y), ROUNDS).predict(ahead, num_threads=1)


def raw(model):
    return lambda x, y, ahead: model.fit(x, y).predict_proba(ahead)


def filled(model):
    return raw(make_pipeline(SimpleImputer(), model))


def standardised(*steps):
    """The columns that outfold gives such models: flags for gaps, and one-hots of the small categories."""
    hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore", dtype="float32"), lambda _: SMALL_CATEGORIES
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    return make_pipeline(make_column_transformer(hot, remainder=numbers), *steps)


def scaled(model):
    return raw(standardised(model))


def path(model, stops, *steps):
    def run(x, y, ahead):
        prepare = standardised(*steps)
        x, ahead = prepare.fit_transform(x), prepare.transform(ahead)
        return [model.set_params(**params).fit(x, y).decision_function(ahead) for params in stops]

    return run


def logistic():
    return linear_model.LogisticRegression(warm_start=True)


PENALTIES = [10 ** (power / 2) for power in range(6, -4, -1)]
CASES = {
    "lightgbm": (BOOSTED, plain_lightgbm),
    "xgboost": (BOOSTED, raw(xgboost.XGBClassifier(n_estimators=ROUNDS, learning_rate=RATE, n_jobs=1))),
    "catboost": (
        BOOSTED,
        raw(catboost.CatBoostClassifier(ROUNDS, RATE, thread_count=1, silent=True, allow_writing_files=False)),
    ),
    "linear": ({}, path(logistic(), [{"alpha": alpha} for alpha in PENALTIES])),
    "mlp": ({"epochs": 10, "waves": 0}, scaled(MLPClassifier((128, 128), batch_size=256, max_iter=10))),
    "kernel": ({}, path(logistic(), [{"alpha": alpha / 1000} for alpha in PENALTIES[:9]], Nystroem(n_components=600))),
    "svm": ({}, path(svm.SVC(), [{"C": cost} for cost in (0.3, 1, 3, 10, 30)])),
    "knn": ({}, scaled(neighbors.KNeighborsClassifier(128, weights="distance"))),
    "extra_trees": (FOREST, filled(ensemble.ExtraTreesClassifier(**FOREST))),
    "random_forest": (FOREST, filled(ensemble.RandomForestClassifier(**FOREST))),
    "elastic_net": (SAGA, scaled(linear_model.LogisticRegression(**SAGA))),
    "lda": ({}, scaled(discriminant_analysis.LinearDiscriminantAnalysis())),
    "naive_bayes": ({}, scaled(naive_bayes.GaussianNB())),
    "bagging": ({}, filled(ensemble.BaggingClassifier())),
    "adaboost": ({}, filled(ensemble.AdaBoostClassifier())),
    "gradient_boosting": ({}, raw(ensemble.HistGradientBoostingClassifier(random_state=0))),
    "decision_tree": ({"max_depth": 6}, raw(tree.DecisionTreeClassifier(max_depth=6))),
}


def first_fold(folder, rows):
    project = Project.at(folder)
    write_competition(project.raw, rows)
    settings = {"budget": {"preset": "quick"}, "features": {"search": False}, "models": {"linear": {}}}
    project.params.write_text(json.dumps({"metric": "auc"} | settings))
    run_stages(project, ["fingerprint", "prepare", "features"])
    dataset = Context(project=project, config=load_config(project.params), out=folder, started=0).dataset
    return dataset.fold_data(Fit(candidate=Candidate(name="any", family="linear"), head=0, fold=0))


def every_stop(family, data, params):
    """On a fresh copy, so that scaling and binning are timed too."""
    return list(FAMILIES[family].fit(data.changed(), dict(params), Run()))


def main():
    warnings.simplefilter("ignore")
    assert FAMILIES.keys() == CASES.keys(), "a family has no case"
    race = Race()
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            data = first_fold(Path(folder), rows)
            x, ahead = data.halves(data.x)
            SMALL_CATEGORIES[:] = [at for at, column in enumerate(data.columns) if 0 < column.levels <= 40]
            for family in sys.argv[1:] or CASES:
                if rows == SIZES[0] or family not in SMALL_ONLY:
                    load_libraries(family)
                    params, counterpart = CASES[family]
                    ours = partial(every_stop, family, data, params)
                    race.run(f"{family}, {rows:,} rows", ours, partial(counterpart, x, data.head.y, ahead))
    race.finish()


if __name__ == "__main__":
    main()
