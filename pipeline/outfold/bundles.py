"""Predictions as plain tables keyed by id, so that they outlive a run's order of rows and can change hands."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.files import read_json, write_json, write_parquet
from outfold.prepared import Prepared
from outfold.tables import read_table
from outfold.tables.cells import as_text
from outfold.tables.names import counted, listed, matches, quoted
from outfold.tables.roles import ROW_INDEX
from outfold.tables.targets import class_columns, label_key, target_values
from outfold.task import Predictions, Task
from outfold.validation import fold_numbers

FORMAT = 1
ABOUT = "about.json"
SEALED = -2  # the fold of a row that no model was fitted on; -1 is that of a row that was only fitted on
FOLD_COLUMN = re.compile(r"k?fold(_\d+)?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Bundle:
    """In the order of one `Prepared`. `folds` has its training rows, then its sealed rows, and a column a repeat."""

    members: Mapping[str, Predictions]
    folds: np.ndarray | None
    about: dict[str, Any]


def own_folds(prepared: Prepared) -> np.ndarray:
    numbers = fold_numbers(prepared.folds, prepared.train_rows)
    return np.vstack([numbers, np.full((prepared.predicted_rows - prepared.test_rows, numbers.shape[1]), SEALED)])


def bundle_tables(bundle: Bundle, prepared: Prepared) -> dict[str, pl.DataFrame]:
    """The tables `oof`, `test` and `folds`; the last holds the true targets too, to tell other data by."""
    task, id_name = prepared.truth.task, _id_name(prepared)
    ids = prepared.labelled_ids.alias(id_name)
    oof, test = [ids], [prepared.form.test_ids.alias(id_name)]
    for name, member in bundle.members.items():
        header = [f"{name}:{label}" for label in _outputs(task)] if task.outputs > 1 else [name]
        labelled = np.vstack([member.oof, member.test[prepared.test_rows :]])
        for columns, values in ((oof, labelled), (test, member.test[: prepared.test_rows])):
            plain = _in_ratings(values.astype(np.float64), task)
            columns += [pl.Series(*pair, nan_to_null=True) for pair in zip(header, plain.T, strict=True)]
    folds = [ids]
    for repeat, numbers in enumerate(() if bundle.folds is None else bundle.folds.T):
        folds.append(pl.Series(f"fold_{repeat + 1}" if repeat else "fold", numbers))
    for name, y in zip(task.targets, _labelled_y(prepared).T, strict=True):
        folds.append(
            (pl.Series(task.classes).gather(y.astype(int)) if task.classes else pl.Series(y)).alias(f"true:{name}")
        )
    return {"oof": pl.DataFrame(oof), "test": pl.DataFrame(test), "folds": pl.DataFrame(folds)}


def write_bundle(bundle: Bundle, prepared: Prepared, folder: Path, suffix: str) -> None:
    write_json(folder / ABOUT, bundle.about | {"format": FORMAT, "task": _described(prepared.truth.task)})
    for name, table in bundle_tables(bundle, prepared).items():
        path = folder / f"{name}{suffix}"
        if suffix == ".csv":
            with path.open("wb") as file:
                table.write_csv(file)
        else:
            write_parquet(path, table)


def read_bundle(folder: Path, prepared: Prepared) -> Bundle:
    """A folder of the tables `oof` and `test`, and perhaps `folds` and `about.json`."""
    oof, test, folds = (next(iter(sorted(folder.glob(f"{name}.*"))), None) for name in ("oof", "test", "folds"))
    if not oof or not test:
        raise OutfoldError(f"{folder} has no {'test' if oof else 'oof'} table; it needs oof.csv and test.csv.")
    about = _read_about(folder / ABOUT, prepared.truth.task) if (folder / ABOUT).exists() else {}
    return read_tables(oof, test, folds, prepared, about)


def read_tables(oof: Path, test: Path, folds: Path | None, prepared: Prepared, about: dict[str, Any]) -> Bundle:
    """Refuses tables that cannot serve this project's rows."""
    task, count = prepared.truth.task, prepared.train_rows
    labelled, extra = _aligned(oof, prepared.labelled_ids, prepared)
    tests, _ = _aligned(test, prepared.form.test_ids, prepared)
    layout = _aligned(folds, prepared.labelled_ids, prepared)[0] if folds else labelled
    _check_targets(layout, prepared, (folds or oof).name)
    theirs = [name for name in _value_columns(labelled) if not _is_target(labelled[name], prepared)]
    in_test = _value_columns(tests)
    if set(in_test) <= set(theirs):
        theirs = in_test
    if not theirs or len(theirs) != len(in_test):
        raise OutfoldError(
            f"{oof.name} has predictions in {listed(theirs) or 'no column'} and {test.name} in "
            f"{listed(in_test) or 'none'}; give both an id and the same columns of predictions."
        )
    needed = own_folds(prepared).max(axis=1) != -1
    left = _numbers(labelled[theirs], needed, prepared.labelled_ids, task, oof.name)
    right = _numbers(tests[in_test], np.ones(len(tests), bool), prepared.form.test_ids, task, test.name)
    members = {
        name: Predictions(oof=left[:count, at], test=np.vstack([right[:, at], left[count:, at]]))
        for name, at in _by_member(theirs, right, task, oof.name).items()
    }
    return Bundle(members=members, folds=_fold_codes(layout), about=about | ({"extra_rows": extra} if extra else {}))


def positions(wanted: pl.Series, among: pl.Series) -> pl.Series:
    """Where each id is found, or null. Ids repeat where they name a group, and are then matched in order."""
    if wanted.equals(among):
        return pl.int_range(len(wanted), eager=True)
    left, right = (
        pl.DataFrame({"id": ids.str.strip_chars()}).with_columns(turn=pl.int_range(pl.len()).over("id"))
        for ids in (wanted, among)
    )
    return left.join(right.with_row_index("at"), on=["id", "turn"], how="left", maintain_order="left")["at"]


def _id_name(prepared: Prepared) -> str:
    return prepared.id or "row"


def _outputs(task: Task) -> tuple[str, ...]:
    return task.classes if task.kind == "multiclass" else task.targets


def _described(task: Task) -> dict[str, Any]:
    return {"kind": task.kind, "targets": list(task.targets), "classes": list(task.classes)}


def _labelled_y(prepared: Prepared) -> np.ndarray:
    return np.vstack([truth.y for truth in (prepared.truth, prepared.sealed) if truth])


def _in_ratings(values: np.ndarray, task: Task, *, back: bool = False) -> np.ndarray:
    """Models predict the ranks of ratings from 0; people exchange the ratings themselves, where those are numbers."""
    ratings = [label_key(label) for label in task.classes] if task.kind == "ordinal" else []
    if not ratings or not all(isinstance(rating, float) for rating in ratings) or (np.diff(ratings) <= 0).any():
        return values
    start, end = np.arange(len(ratings), dtype=float), np.array(ratings, float)
    start, end = (end, start) if back else (start, end)
    return np.interp(values, start, end) + values - values.clip(start[0], start[-1])


def _read_about(path: Path, task: Task) -> dict[str, Any]:
    try:
        about = dict(read_json(path))
    except (ValueError, TypeError) as fault:
        raise OutfoldError(f"{path} is damaged ({fault}); get it again.") from fault
    if about.get("format") != FORMAT:
        raise OutfoldError(f"{path} has format {about.get('format')}, and this outfold reads {FORMAT}; upgrade it.")
    if about.get("task") != _described(task):
        raise OutfoldError(f"{path} is for the task {about.get('task')}, and this project's is {_described(task)}.")
    return about


def _aligned(path: Path, ids: pl.Series, prepared: Prepared) -> tuple[pl.DataFrame, int]:
    """The file's other columns in the order of `ids`, null where it lacks one, and how many rows were left over."""
    table = read_table(path)
    names = [_id_name(prepared), *prepared.form.keys.columns, "id"]
    found = matches(names, table.columns)
    column = next((found[name] for name in names if name in found), None)
    if column is None:
        raise OutfoldError(f"{path.name} has {listed(table.columns)} but no id column; add {quoted(names[0])}.")
    given = as_text(table[column])
    at = positions(ids, given)
    if (extra := len(given) - at.count()) and (repeated := given.is_duplicated()).any() and ids.is_unique().all():
        raise OutfoldError(f"{path.name} repeats the id {quoted(given.filter(repeated)[0])}; keep one row an id.")
    return table.select(pl.all().gather(at)).drop(column), extra


def _value_columns(table: pl.DataFrame) -> list[str]:
    return [
        name
        for name in table.columns
        if name not in ROW_INDEX and not FOLD_COLUMN.fullmatch(name) and not name.startswith("true:")
    ]


def _differing(column: pl.Series, target: int, prepared: Prepared, file: str) -> int:
    y = target_values(column.to_frame(), prepared.truth.task, DataConfig(decimal="point"), file)[:, 0]
    return int((~np.isclose(y, _labelled_y(prepared)[:, target], atol=0) & column.is_not_null().to_numpy()).sum())


def _is_target(column: pl.Series, prepared: Prepared) -> bool:
    """Tables of out-of-fold predictions often carry the true answers along."""
    targets = prepared.truth.task.targets
    return column.name in targets and not _differing(column, targets.index(column.name), prepared, "the table")


def _check_targets(table: pl.DataFrame, prepared: Prepared, file: str) -> None:
    for target, name in enumerate(prepared.truth.task.targets):
        if f"true:{name}" in table.columns and (count := _differing(table[f"true:{name}"], target, prepared, file)):
            raise OutfoldError(
                f"{file}: {quoted(name)} differs from train's in {counted(count, 'row')}, so these predictions were "
                "made on other data; make them again."
            )


def _numbers(table: pl.DataFrame, needed: np.ndarray, ids: pl.Series, task: Task, file: str) -> np.ndarray:
    values = table.cast(pl.Float64, strict=False).to_numpy()
    if len(gaps := np.flatnonzero(needed & ~np.isfinite(values).all(axis=1))):
        raise OutfoldError(
            f"{file} lacks a number in {listed(table.columns)} for {counted(len(gaps), 'id')} "
            f"({listed(ids.gather(gaps[:3]))}); every validated row and every test row needs one."
        )
    low, high = values[needed].min(), values[needed].max()
    if task.kind not in ("regression", "ordinal") and (low < -0.01 or high > 1.01):
        raise OutfoldError(f"{file} has predictions from {low:g} to {high:g}; give probabilities.")
    return _in_ratings(values, task, back=True)


def _by_member(header: list[str], values: np.ndarray, task: Task, file: str) -> dict[str, list[int]]:
    """For each model, the positions of its columns, in the order of the task's outputs."""
    if task.outputs == 1:
        both_classes = task.kind == "binary" and len(header) == 2 and np.allclose(values.sum(axis=1), 1, atol=1e-3)
        if both_classes and len(codes := class_columns(header, task.classes)) == 2:
            return {"prediction": [header.index(max(codes, key=codes.__getitem__))]}
        return {name: [at] for at, name in enumerate(header)}
    labels = _outputs(task)
    models = [name.removesuffix(f":{labels[0]}") for name in header if name.endswith(f":{labels[0]}")]
    if sorted(f"{model}:{label}" for model in models for label in labels) == sorted(header):
        return {model: [header.index(f"{model}:{label}") for label in labels] for model in models}
    if len(header) == len(labels) == len(codes := class_columns(header, labels)):
        return {"prediction": [header.index(name) for name in sorted(codes, key=codes.__getitem__)]}
    raise OutfoldError(f"{file} has the columns {listed(header)}; give one for each of {listed(labels, 12)}, so named.")


def _fold_codes(table: pl.DataFrame) -> np.ndarray | None:
    def codes(column: pl.Series) -> np.ndarray:
        numbers = column.cast(pl.Float64, strict=False)
        return (
            (numbers if numbers.count() == column.count() else column.rank("dense"))
            .cast(pl.Int32, strict=False)
            .fill_null(SEALED)
            .to_numpy()
        )

    columns = [codes(column) for column in table if FOLD_COLUMN.fullmatch(column.name)]
    return np.column_stack(columns) if columns else None
