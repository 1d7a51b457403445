"""What one fit sees: a feature table cut to a fold, with the steps that see the target fitted on its training rows."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from outfold.heads import Head
from outfold.recipe.table import Column, FeatureTable, as_matrix

ROWS_AT_A_TIME = 20_000


@dataclass(frozen=True, kw_only=True, eq=False)
class FoldData:
    """`x` has the rows to fit, then the rows ahead, to predict. No target of a row ahead is in here."""

    x: np.ndarray
    columns: tuple[Column, ...]
    head: Head
    weights: np.ndarray | None
    table: FeatureTable
    rows: np.ndarray  # the position in `table` of each row of `x`
    _views: dict[Any, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def fit_rows(self) -> int:
        return len(self.head.y)

    @property
    def ahead_rows(self) -> int:
        return len(self.x) - self.fit_rows

    def halves(self, matrix: Any) -> tuple[Any, Any]:
        """The rows to fit and the rows ahead, of anything with the rows of `x`."""
        return matrix[: self.fit_rows], matrix[self.fit_rows :]

    def view[T](self, make: Callable[..., T], *options: Any) -> T:
        """`make(self, *options)`, computed once for all the models that fit this fold."""
        with self._lock:
            if (make, options) not in self._views:
                self._views[make, options] = make(self, *options)
            return self._views[make, options]

    def changed(self, **changes: Any) -> FoldData:
        return replace(self, _views={}, _lock=threading.RLock(), **changes)


def cut_fold(
    table: FeatureTable,
    head: Head,
    *,
    fit: np.ndarray,
    ahead: np.ndarray,
    weights: np.ndarray | None,
    units: np.ndarray | None,
    seed: int,
) -> FoldData:
    """`head`, `weights` and `units` cover all train rows; only those at `fit` are read."""
    target_type = head.objective if head.is_classification else "continuous"
    context = {"random_state": seed, "target_type": target_type}
    context |= {"n_classes": head.classes} if head.is_classification else {}
    made: dict[str, pl.Series] = {}
    kept = np.ones(len(fit), bool)
    extras = {name: None if v is None else v[fit] for name, v in (("sample_weight", weights), ("groups", units))}
    y = head.y[fit].astype(np.int64 if head.is_classification else np.float64)
    for bound in table.fold_steps:
        inputs, transformer = table.inputs.select(bound.columns), bound.transformer(**context)
        fitted = bound.fit_transform(transformer, inputs[fit], y, **extras)
        both = pl.concat([fitted, bound.transform(transformer, inputs[ahead])], how="vertical_relaxed")
        made |= {} if bound.step.hidden else both.to_dict()
        if hasattr(transformer, "training_mask"):
            kept &= np.asarray(transformer.training_mask(inputs[fit]))

    values, new = as_matrix(pl.DataFrame(made), supervised=True)
    if not kept.all():
        fit, values = fit[kept], values[np.r_[kept, np.ones(len(ahead), bool)]] if made else values
    # A step's column replaces one of the same name.
    old = [position for position, column in enumerate(table.columns) if column.name not in made]
    rows = np.concatenate([fit, ahead])
    x = np.empty((len(rows), len(old) + len(new)), np.float32)
    for start in range(0, len(rows), ROWS_AT_A_TIME):
        part = slice(start, start + ROWS_AT_A_TIME)
        gathered = table.values[rows[part]]
        x[part, : len(old)] = gathered if len(old) == len(table.columns) else gathered[:, old]
    if made:
        x[:, len(old) :] = values
    return FoldData(
        x=x,
        columns=(*(table.columns[position] for position in old), *new),
        head=head.take(fit),
        weights=None if weights is None else weights[fit] / weights[fit].mean(),
        table=table,
        rows=rows,
    )
