"""Two uses for the rows of an original data set: more rows to train on, or a source of target means."""

from dataclasses import replace

import numpy as np
import polars as pl

from outfold.heads import Heads
from outfold.prepared import Prepared
from outfold.task import Loss, Split, Truth

FLAG = "is_original"


def extended(prepared: Prepared, use: str | None, keys: list[list[str]], loss: Loss) -> Prepared:
    if use is None or prepared.original is None:
        return prepared
    rows = prepared.source.slice(prepared.train_rows + prepared.predicted_rows).collect()
    if use == "rows":
        return _with_rows(prepared, rows, prepared.original)
    return _with_means(prepared, rows, Heads.of(prepared.original, loss), keys)


def _with_rows(prepared: Prepared, rows: pl.DataFrame, original: Truth) -> Prepared:
    """They follow the training rows, flagged, and join every fold's rows to fit; none is ever validated."""
    truth, folds, count = prepared.truth, prepared.folds, prepared.train_rows
    added = np.arange(count, count + len(rows))
    own = prepared.rows.with_columns(pl.lit(0, pl.Int64).alias(FLAG))
    weights = [np.ones(len(part.y)) if part.weights is None else part.weights for part in (truth, original)]
    return replace(
        prepared,
        source=pl.concat([own[:count], rows.with_columns(pl.lit(1, pl.Int64).alias(FLAG)), own[count:]]).lazy(),
        kinds=prepared.kinds | {FLAG: "number"},
        truth=Truth(task=truth.task, y=np.vstack([truth.y, original.y]), weights=np.concatenate(weights)),
        folds=replace(
            folds,
            splits=tuple(Split(fit=np.concatenate([split.fit, added]), valid=split.valid) for split in folds.splits),
            units=None if folds.units is None else np.concatenate([folds.units, folds.units.max() + 1 + added - count]),
        ),
    )


def _with_means(prepared: Prepared, rows: pl.DataFrame, heads: Heads, keys: list[list[str]]) -> Prepared:
    """These means see no target of the competition's, so they need no folds."""
    from outfold_features import TargetMean

    made: list[pl.Series] = []
    for number, head in enumerate(heads.each):
        classes = {"n_classes": head.classes} if head.is_classification else {}
        step = TargetMean(keys, target_type=head.objective if classes else "continuous", **classes)  # type: ignore[arg-type]
        columns = step.named_columns()
        means = step.fit(rows[columns], head.y).transform(prepared.rows[columns])
        made += [column.alias(f"original_{column.name}{number or ''}") for column in means]
    kinds = prepared.kinds | dict.fromkeys((column.name for column in made), "number")
    return replace(prepared, source=prepared.rows.with_columns(made).lazy(), kinds=kinds)  # type: ignore[arg-type]
