"""The true answers of the training rows, with their weights and groups."""

from dataclasses import replace

import numpy as np
import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables.columns import STRAY_SHARE
from outfold.tables.names import counted, listed, quoted
from outfold.tables.roles import Roles
from outfold.tables.table import Table
from outfold.tables.targets import class_columns, find_task, numbers_in, target_values, with_decimal_mark
from outfold.task import Expects, Truth


def find_truth(
    train: Table, roles: Roles, config: DataConfig, expects: Expects, notes: list[str]
) -> tuple[Truth, np.ndarray]:
    """The truth of the rows that have one, and which rows those are."""
    targets = pl.DataFrame([train.cells[name] for name in roles.targets])
    config = with_decimal_mark(config, train.cells, [*roles.targets, *filter(None, [roles.weight])])
    task = find_task(targets, config, expects, train.name)
    y = target_values(targets, task, config, train.name)
    if gaps := int(np.isnan(y).any(axis=1).sum()):
        notes.append(f"Left out {counted(gaps, 'row')} of {train.name} with no target.")
    if task.kind == "multiclass" and len(roles.answers) > 1:
        # A rare label that the sample has no column for cannot be submitted, and is most likely a typo.
        offered = sorted(class_columns(roles.answers, task.classes).values())
        strays = int((~np.isin(y, offered) & ~np.isnan(y)).sum())
        if 0 < strays <= STRAY_SHARE * len(y):
            labels = [label for code, label in enumerate(task.classes) if code not in offered]
            notes.append(f"Left out {counted(strays, 'row')} of a class that the sample lacks: {listed(labels)}.")
            classes = tuple(task.classes[code] for code in offered)
            task = replace(task, kind="multiclass" if len(classes) > 2 else "binary", classes=classes)
            y = target_values(targets, task, config, train.name)
    kept = ~np.isnan(y).any(axis=1)
    if kept.sum() < 2 or not ((y != y[kept.argmax()]).any(axis=1) & kept).any():
        raise OutfoldError(
            f"{train.name}: target {listed(roles.targets)} has fewer than two different values, so there is nothing "
            "to learn; check the file, or data.target in params.yaml."
        )
    if task.kind == "binary" and config.positive is None and task.classes[1].lower() not in ("1", "1.0", "true", "yes"):
        notes.append(f"Of the 2 classes, {quoted(task.classes[1])} is the positive one; data.positive changes that.")
    weights = _weights(train, roles.weight, kept, config) if roles.weight else None
    truth = Truth(task=task, y=y, weights=weights)
    return truth if kept.all() else truth.take(np.flatnonzero(kept)), kept


def _weights(train: Table, column: str, kept: np.ndarray, config: DataConfig) -> np.ndarray:
    weights = numbers_in(train.cells[column], config, train.name, "weight")
    wrong = np.flatnonzero(kept & ~(weights >= 0))
    if len(wrong) or not weights[kept].any():
        row = int(wrong[0]) if len(wrong) else 0
        raise OutfoldError(
            f"{train.name}: weight {quoted(column)} is {quoted(train.cells[column][row])} in row {row + 1}; "
            "every weight must be zero or more, and some above zero."
        )
    return weights
