"""Any model of the zoo on top of the others' predictions, through the same fold loop and store."""

import hashlib
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from outfold.config.features import DEFAULT_SET
from outfold.config.models import ModelConfig
from outfold.digests import digest
from outfold.execution.runner import Runner
from outfold.heads import Heads
from outfold.metrics.parts import cross_fitting_parts
from outfold.recipe.table import Column
from outfold.search.effort import effort_for
from outfold.search.portfolio import entries
from outfold.stages.fingerprint import user_digest
from outfold.task import Predictions, Split

if TYPE_CHECKING:
    from outfold.stages.context import Context

# The members have done the hard work, so a model on top is kept simple.
LEAVES, REACH = 6, 4.0


def fit_top(context: Context, name: str, below: Predictions, with_features: bool) -> Predictions:
    """Only rows that have out-of-fold predictions can be learned from."""
    prepared, base, budget = context.prepared, context.dataset, context.config.budget
    model = context.config.models.get(name, ModelConfig())
    rows = np.flatnonzero(~np.isnan(below.oof[:, 0]))
    values = np.vstack([below.oof[rows], below.test]).astype(np.float32)
    table, places = base.tables[model.features], np.r_[rows, base.train_rows : base.train_rows + base.test_rows]
    columns = tuple(Column(f"member {number}") for number in range(values.shape[1]))
    if with_features:
        table = replace(
            table,
            values=np.hstack([values, table.values[places]]),
            columns=columns + table.columns,
            keys=table.keys[places],
            text=None if table.text is None else table.text[places],
            inputs=table.inputs[places] if table.fold_steps else table.inputs,
        )
    else:
        table = replace(table, values=values, columns=columns, keys=table.keys[places, :0], text=None, fold_steps=())
    truth, folds = prepared.truth.take(rows), prepared.folds
    parts = cross_fitting_parts(folds, prepared.train_rows)[rows]
    splits = tuple(Split(fit=np.flatnonzero(parts != k), valid=np.flatnonzero(parts == k)) for k in np.unique(parts))
    dataset = replace(
        base,
        tables={DEFAULT_SET: table},
        keys={DEFAULT_SET: digest(base.keys[model.features], hashlib.sha256(values.data).hexdigest(), with_features)},
        heads=Heads.of(truth, base.heads.loss),
        weights=truth.weights,
        folds=replace(
            folds, splits=splits, repeats=1, forward=False, units=None if folds.units is None else folds.units[rows]
        ),
    )
    on_top = {name: model.model_copy(update={"use": True, "features": DEFAULT_SET})}
    plan = context.plan.model_copy(update={"leaves": LEAVES, "reach": REACH})
    [entry] = entries(on_top, dataset, plan, effort_for(budget), user_digest(context.project))
    with Runner(dataset, context.store, budget) as runner:
        [outcome] = runner.run([next(entry.candidates())])
    made = outcome.predictions
    oof = np.full((prepared.train_rows, made.oof.shape[1]), np.nan)
    oof[rows] = made.oof
    return Predictions(oof=oof, test=made.test)
