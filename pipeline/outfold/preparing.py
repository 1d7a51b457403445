"""From a competition as it was read to what the later stages share: the user's columns, sealed rows and folds."""

from typing import Any

import numpy as np
import polars as pl

from outfold.config.params import Config
from outfold.errors import OutfoldError, suggestion
from outfold.metrics import find_metric
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.tables import Competition, column_kinds
from outfold.tables.names import matches
from outfold.user_code import with_custom_columns
from outfold.validation import leak_warnings, make_folds, seal_rows, time_column


def prepare_competition(competition: Competition, project: Project, config: Config) -> Prepared:
    data, truth, own = config.data, competition.truth, len(competition.rows)
    find_metric(config.metric).check(truth)
    original_rows, original = competition.original or (competition.rows.clear(), None)
    everything = pl.concat([competition.rows, original_rows]) if original else competition.rows
    everything = with_custom_columns(project, everything, competition.id, data)
    kinds = column_kinds(everything, data, competition.kinds)
    id_column = competition.id if competition.id in kinds else None

    def column(key: str, name: str | None) -> str | None:
        found = matches([name], everything.columns).get(name) if name else None
        if name and not found:
            raise OutfoldError(f'params.yaml: data.{key} has "{name}", which is no column; {suggestion(name, kinds)}')
        return found

    roles: dict[str, Any] = {"group": column("group", data.group), "time": column("time", data.time)}
    roles |= {"seed": config.seed, "id_column": id_column}
    sealed = seal_rows(everything[:own], kinds, truth, config.validation, **roles)
    kept = np.delete(np.arange(competition.train_rows), sealed)
    if len(sealed):
        everything = everything[np.r_[kept, competition.train_rows : own, sealed, own : len(everything)]]
    rows, train_truth = everything[: own - len(sealed)], truth.take(kept)
    folds = make_folds(rows, kinds, train_truth, config.validation, **roles)
    unused = [*(column("drop", name) for name in data.drop), *competition.folds_only, config.validation.column]
    usable = {name: kind for name, kind in kinds.items() if name not in unused}
    return Prepared(
        source=everything.lazy(),
        kinds=kinds,
        id=id_column,
        unused=[name for name in kinds if name not in usable],
        time=time_column(rows, kinds, len(kept), roles["time"]) if folds.forward else None,
        train_ids=competition.train_ids.gather(kept),
        truth=train_truth,
        sealed=truth.take(sealed) if len(sealed) else None,
        original=original,
        folds=folds,
        form=competition.form,
        warnings=leak_warnings(rows.select(list(usable)), usable, train_truth, folds, id_column) if usable else [],
    )


def summary(prepared: Prepared) -> list[str]:
    """What was understood, for a person to check."""
    task = prepared.truth.task
    classes = f" ({_some(task.classes)})" if task.classes else ""
    lines = [
        f"Rows: {prepared.train_rows:,} to train on, {prepared.test_rows:,} to predict. Id: {prepared.id or 'none'}.",
        f"Target: {_some(task.targets)}. Task: {task.kind}{classes}.",
    ]
    for kind in dict.fromkeys(prepared.kinds.values()):
        if names := [name for name, own in prepared.kinds.items() if own == kind and name != prepared.id]:
            lines.append(f"Columns, {kind}: {_some(names)}.")
    return [*lines, f"Folds: {prepared.folds.explanation}"]


def _some(names: list[str] | tuple[str, ...], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
