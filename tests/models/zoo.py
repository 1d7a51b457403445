from importlib.util import find_spec

import numpy as np
import pytest

from outfold.execution.candidate import Candidate
from outfold.models import FAMILIES, find_family
from outfold.models.family import Shape

NEEDS_TORCH = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `neural`")
EVERY_FAMILY = [pytest.param(name, marks=[NEEDS_TORCH] * (name == "mlp")) for name in FAMILIES]
BOOSTERS = [name for name, family in FAMILIES.items() if family.boosts]
LESS_WORK = {
    **{name: {"learning_rate": 0.2, "rounds": 40} for name in BOOSTERS},
    **{name: {"n_estimators": 12} for name in ("extra_trees", "random_forest", "bagging", "adaboost")},
    "gradient_boosting": {"max_iter": 20},
    "mlp": {"epochs": 12},
}


def starts(family, dataset):
    head = dataset.heads.each[0]
    shape = Shape(rows=dataset.train_rows, columns=6, outputs=head.outputs, regression=not head.is_classification)
    return find_family(family).starts(shape)


def candidate(family, dataset, params=None, **options):
    params = starts(family, dataset)[0] | LESS_WORK.get(family, {}) | (params or {})
    return Candidate(name=family, family=family, params=params, **options)


def loss_left(outcome):
    """The loss out of fold as a share of a constant's, on the head where that is largest."""
    rows, weights = outcome.rows, outcome.dataset.weights
    weights = None if weights is None else weights[rows]
    heads = [head.take(rows) for head in outcome.dataset.heads.each]
    return max(
        head.loss(made.oof[rows], weights) / head.loss(np.tile(head.constant(weights), (len(rows), 1)), weights)
        for head, made in zip(heads, outcome.heads, strict=True)
    )
