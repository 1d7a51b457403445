"""The families of models. A new one is a file and a line here."""

from outfold.config.models import ModelConfig
from outfold.errors import OutfoldError, suggestion
from outfold.models import catboost, classic, forests, kernel, lightgbm, linear, mlp, neighbours, svm, xgboost
from outfold.models.estimators import estimator_family
from outfold.models.family import Family

FAMILIES: dict[str, Family] = {
    "lightgbm": lightgbm.FAMILY,
    "linear": linear.FAMILY,
    "mlp": mlp.FAMILY,
    "catboost": catboost.FAMILY,
    "xgboost": xgboost.FAMILY,
    "extra_trees": forests.EXTRA_TREES,
    "kernel": kernel.FAMILY,
    "svm": svm.FAMILY,
    "knn": neighbours.FAMILY,
    "random_forest": forests.RANDOM_FOREST,
    "elastic_net": classic.ELASTIC_NET,
    "lda": classic.LDA,
    "naive_bayes": classic.NAIVE_BAYES,
    "bagging": classic.BAGGING,
    "adaboost": classic.ADABOOST,
    "gradient_boosting": classic.GRADIENT_BOOSTING,
    "decision_tree": classic.DECISION_TREE,
}


def family_name(name: str, model: ModelConfig) -> str:
    """A key of `FAMILIES`, or the import path of the user's estimator."""
    family = model.estimator or model.family or name
    if family not in FAMILIES and not (model.estimator and "." in family):
        raise OutfoldError(
            f'params.yaml: models.{name} needs a `family` or the import path of an `estimator`: "{family}" is neither; '
            + suggestion(family, FAMILIES)
        )
    return family


def find_family(family: str) -> Family:
    return FAMILIES.get(family) or estimator_family(family, family)
