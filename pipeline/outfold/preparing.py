"""From a competition as it was read to what the later stages share: the user's columns, sealed rows and folds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from outfold.config.params import Config
from outfold.digests import file_digest
from outfold.errors import OutfoldError
from outfold.metrics import find_metric
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.tables import Competition, column_kinds, find_files, load_competition
from outfold.tables.names import column_named
from outfold.task import ColumnKind
from outfold.user_code import with_custom_columns
from outfold.validation import leak_warnings, make_folds, request_for, seal_rows, time_column


def read_competition(project: Project, config: Config, test_file: Path | None = None) -> Competition:
    expects, fold_column = find_metric(config.metric).expects, config.validation.column
    return load_competition(project.raw, config.data, expects, test_file=test_file, fold_column=fold_column)


def prepare_competition(competition: Competition, project: Project, config: Config) -> Prepared:
    data, truth, own = config.data, competition.truth, len(competition.rows)
    find_metric(config.metric).check(truth)
    everything = _every_row(competition, project, config)
    kinds = column_kinds(everything, data, competition.kinds)
    id_column = competition.id if competition.id in kinds else None
    roles: dict[str, Any] = {"seed": config.seed, "id_column": id_column}
    roles |= {"group": _column(data.group, kinds, "data.group"), "time": _column(data.time, kinds, "data.time")}
    validation = config.validation.model_copy(update={"column": _fold_column(kinds, config)})
    sealed = np.arange(0)
    if validation.sealed:
        sealed = seal_rows(request_for(everything[:own], kinds, truth, validation, **roles))
    kept = np.delete(np.arange(competition.train_rows), sealed)
    everything = _sealed_after_test(everything, competition, sealed)
    rows, train_truth = everything[: own - len(sealed)], truth.take(kept)
    folds = make_folds(request_for(rows, kinds, train_truth, validation, **roles))
    unused = _unused(competition, kinds, config)
    usable = {name: kind for name, kind in kinds.items() if name not in unused}
    return Prepared(
        source=everything.lazy(),
        kinds=kinds,
        id=id_column,
        unused=unused,
        time=time_column(rows, kinds, len(kept), roles["time"]) if folds.forward else None,
        train_ids=competition.train_ids.gather(kept),
        truth=train_truth,
        sealed=truth.take(sealed) if len(sealed) else None,
        sealed_rows=pl.DataFrame({"id": competition.train_ids.gather(sealed), "row": sealed}) if len(sealed) else None,
        original=competition.original[1] if competition.original else None,
        test_file=file_digest(find_files(project.raw, data).test) if project.raw.is_dir() else None,
        folds=folds,
        form=competition.form,
        warnings=leak_warnings(rows.select(list(usable)), usable, train_truth, folds, id_column) if usable else [],
    )


def prepare_like(earlier: Prepared, competition: Competition, project: Project, config: Config) -> Prepared:
    """The columns and test rows as they are now, on an earlier run's folds and sealed rows."""
    sealed = np.arange(0) if earlier.sealed_rows is None else earlier.sealed_rows["row"].to_numpy()
    same = competition.train_rows == earlier.train_rows + len(sealed) and competition.truth.task == earlier.truth.task
    if same:
        kept = np.delete(np.arange(competition.train_rows), sealed)
        same = competition.train_ids.gather(kept).equals(earlier.train_ids)
        same = same and np.array_equal(competition.truth.y[kept], earlier.truth.y)
    if not same or bool(competition.original) != bool(earlier.original):
        raise OutfoldError("the training rows or their targets have changed since the last run; run `dvc repro` first.")
    everything = _every_row(competition, project, config)
    kinds = column_kinds(everything, config.data, competition.kinds | earlier.kinds)
    return replace(
        earlier,
        source=_sealed_after_test(everything, competition, sealed).lazy(),
        kinds=kinds,
        unused=_unused(competition, kinds, config),
        original=competition.original[1] if competition.original else None,
        form=competition.form,
    )


def _every_row(competition: Competition, project: Project, config: Config) -> pl.DataFrame:
    rows = pl.concat([competition.rows, competition.original[0]]) if competition.original else competition.rows
    return with_custom_columns(project, rows, competition.id, config.data)


def _sealed_after_test(everything: pl.DataFrame, competition: Competition, sealed: np.ndarray) -> pl.DataFrame:
    if not len(sealed):
        return everything
    train, own = competition.train_rows, len(competition.rows)
    return everything[np.r_[np.delete(np.arange(train), sealed), train:own, sealed, own : len(everything)]]


def _column(name: str | None, kinds: dict[str, ColumnKind], key: str) -> str | None:
    return column_named(name, list(kinds), key, "the table") if name else None


def _fold_column(kinds: dict[str, ColumnKind], config: Config) -> str | None:
    return _column(config.validation.column, kinds, "validation.column")


def _unused(competition: Competition, kinds: dict[str, ColumnKind], config: Config) -> list[str]:
    dropped = (_column(name, kinds, "data.drop") for name in config.data.drop)
    unused = {*dropped, *competition.folds_only, _fold_column(kinds, config)}
    return [name for name in kinds if name in unused]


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
