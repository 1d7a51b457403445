"""A competition's files, understood: typed rows, the true answers and the submission's form."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables.cells import stacked
from outfold.tables.columns import STRAY_SHARE, Typist
from outfold.tables.form import SubmissionForm
from outfold.tables.header import named
from outfold.tables.kinds import kinds_of
from outfold.tables.names import counted, listed, matches, quoted
from outfold.tables.reading import read_table
from outfold.tables.roles import ROW_INDEX, Roles, Table, check_unique, class_columns, find_roles, without_row_index
from outfold.tables.sample import find_form, form_for_later_test
from outfold.tables.source import file_named, find_files
from outfold.tables.targets import find_task, numbers_in, target_values
from outfold.task import ColumnKind, Expects, Truth


@dataclass(frozen=True, kw_only=True, eq=False)
class Competition:
    rows: pl.DataFrame  # train rows, then test rows; with the id, without targets and weights
    train_rows: int
    id: str | None  # its column in `rows`
    train_ids: pl.Series  # text; the rows' positions in the file where there is no id
    kinds: dict[str, ColumnKind]
    folds_only: list[str]  # `data.group` or `data.time` if test lacks them: in `rows`, but no features
    truth: Truth
    form: SubmissionForm
    notes: list[str]
    original: tuple[pl.DataFrame, Truth] | None = None


def load_competition(raw: Path, config: DataConfig, expects: Expects, *, test_file: Path | None = None) -> Competition:
    """With `test_file`, that file's rows stand in for test's; the columns' roles stay as the first files give them."""
    notes: list[str] = []

    def read(path: Path) -> Table:
        return Table(path.name, read_table(path, config.encoding, notes))

    files = find_files(raw, config)
    sample, later = (read(path) if path else None for path in (files.sample, test_file))
    competition = _understood(read(files.train), read(files.test), sample, later, config, expects, notes)
    if config.original:
        competition = _with_original(competition, read(file_named(raw, config.original, "data.original")), config)
    return competition


def competition_from_frames(train: Any, test: Any, sample: Any, config: DataConfig, expects: Expects) -> Competition:
    """From polars or pandas frames, which are left as they are. `sample` may be None."""
    if config.tables or config.original:
        raise OutfoldError("data.tables and data.original name files, so they need a folder rather than frames.")
    form = None if sample is None else _table("sample", sample)
    return _understood(_table("train", train), _table("test", test), form, None, config, expects, [])


def _table(name: str, frame: Any) -> Table:
    if not hasattr(frame, "columns") or isinstance(frame, pl.LazyFrame):
        raise OutfoldError(f"{name} is a {type(frame).__name__}; give a polars or pandas DataFrame.")
    if not isinstance(frame, pl.DataFrame) and all(level is not None for level in frame.index.names):
        frame = frame.reset_index()  # a named index is a column, as after read_csv(index_col="id")
    header = [str(column) for column in frame.columns]
    if not isinstance(frame, pl.DataFrame):
        frame = frame.set_axis([str(position) for position in range(len(header))], axis=1)
        # Arrow refuses a column that mixes numbers and text.
        mixed = {column: "string" for column, dtype in frame.dtypes.items() if dtype == "object"}
        frame = pl.from_pandas(frame.astype(mixed))
    if frame.is_empty():
        raise OutfoldError(f"{name} has no rows.")
    return Table(name, named(frame, header, name))


def _understood(
    train: Table,
    test: Table,
    sample: Table | None,
    later: Table | None,
    config: DataConfig,
    expects: Expects,
    notes: list[str],
) -> Competition:
    test = test.named_like(train)
    sample = sample and without_row_index(sample, test)
    roles = find_roles(train, test, sample, config)
    group, time = (matches([name], train.columns).get(name) if name else None for name in (config.group, config.time))
    folds_only = [name for name in dict.fromkeys([group, time]) if name and name not in roles.features + roles.targets]
    notes += _unused(train, test, roles, folds_only)
    truth, kept = _truth(train, roles, config, expects, notes)
    form = find_form(test, sample, roles, truth.task, config, expects, notes)
    if later:
        later = later.named_like(test)
        needed = {*roles.features, roles.id, *roles.keys.values()}
        if absent := [name for name in test.columns if name in needed and name not in later.columns]:
            raise OutfoldError(f"{later.name} lacks {listed(absent)}, which {test.name} has; add them.")
        test, form = later, form_for_later_test(form, test, later, roles, config, sample)
    id_ = roles.id if roles.id in roles.features else None
    ids = pl.int_range(len(kept), eager=True).cast(pl.String) if id_ is None else train.text(id_)
    if id_ is not None and id_ != group and form.layout != "candidates":
        check_unique(ids, train.name)
    asked = {column: config.kinds[name] for name, column in matches(list(config.kinds), train.columns).items()}
    typist = Typist(config, f"{train.name} and {test.name}", asked)
    rows = typist.typed(_taken_columns(train, test, kept, roles.features, folds_only))
    if group in rows.columns:
        truth = replace(truth, groups=_group_codes(rows[group][: len(truth.y)]))
    notes += typist.notes()
    return Competition(
        rows=rows,
        train_rows=len(truth.y),
        id=id_,
        train_ids=ids.filter(kept),
        kinds=kinds_of(rows, asked),
        folds_only=folds_only,
        truth=truth,
        form=form,
        notes=notes,
    )


def _taken_columns(
    train: Table, test: Table, kept: np.ndarray, features: list[str], folds_only: list[str]
) -> Iterator[pl.Series]:
    """Takes the columns out of `train`, whose text is most of a run's memory."""
    wanted, mask = {*features, *folds_only}, None if kept.all() else pl.Series(kept)
    for name in train.columns:
        cells = train.cells.drop_in_place(name)
        if name in wanted:
            rest = cells.clear(test.cells.height) if name in folds_only else test.cells[name]
            yield stacked([cells if mask is None else cells.filter(mask), rest])


def _unused(train: Table, test: Table, roles: Roles, folds_only: list[str]) -> Iterator[str]:
    used = {*roles.features, *roles.targets, *folds_only, roles.weight, roles.id, *roles.keys.values()}
    if indexed := [t.name for t in (train, test) if any(name in ROW_INDEX and name not in used for name in t.columns)]:
        yield f"Left out the saved row index of {' and '.join(indexed)}."
    used.update(ROW_INDEX)
    for table, other in ((train, test), (test, train)):
        if names := [name for name in table.columns if name not in used]:
            yield f"Left out {counted(len(names), 'column')} with no values in {other.name}: {listed(names)}."
            used.update(names)


def _truth(
    train: Table, roles: Roles, config: DataConfig, expects: Expects, notes: list[str]
) -> tuple[Truth, np.ndarray]:
    """The truth of the rows that have one, and which rows those are."""
    targets = pl.DataFrame([train.cells[name] for name in roles.targets])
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
    if kept.sum() < 2 or (y[kept] == y[kept][0]).all():
        raise OutfoldError(
            f"{train.name}: target {listed(roles.targets)} has fewer than two different values, so there is nothing "
            "to learn; check the file, or data.target in params.yaml."
        )
    if task.kind == "binary" and config.positive is None and task.classes[1].lower() not in ("1", "1.0", "true", "yes"):
        notes.append(f"Of the 2 classes, {quoted(task.classes[1])} is the positive one; data.positive changes that.")
    weights = None
    if roles.weight:
        weights = numbers_in(train.cells[roles.weight], config, train.name, "weight")
        wrong = np.flatnonzero(kept & ~(weights >= 0))
        if len(wrong) or not weights[kept].any():
            row = int(wrong[0]) if len(wrong) else 0
            raise OutfoldError(
                f"{train.name}: weight {quoted(roles.weight)} is {quoted(train.cells[roles.weight][row])} in row "
                f"{row + 1}; every weight must be zero or more, and some above zero."
            )
    return Truth(task=task, y=y, weights=weights).take(np.flatnonzero(kept)), kept


def _group_codes(groups: pl.Series) -> np.ndarray:
    """Rows without a group have nothing in common, so each is a group of its own."""
    codes = groups.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    return np.where(codes >= 0, codes, codes.max() + np.cumsum(codes < 0))


def _with_original(competition: Competition, original: Table, config: DataConfig) -> Competition:
    rows, task = competition.rows, competition.truth.task
    found = matches([*rows.columns, *task.targets], original.columns)
    shared = [name for name in rows.columns if name in found]
    if absent := [name for name in task.targets if name not in found] or ([] if shared else rows.columns):
        raise OutfoldError(f"{original.name} (data.original) lacks {listed(absent)}; name its columns as train does.")
    y = target_values(pl.DataFrame([original.cells[found[name]] for name in task.targets]), task, config, original.name)
    kept = ~np.isnan(y).any(axis=1)
    if not kept.any():
        raise OutfoldError(
            f"{original.name} (data.original) has no target like train's; spell its labels as train does."
        )
    typist = Typist(config, original.name, competition.kinds)
    typed = typist.typed(original.cells[found[name]].alias(name).filter(kept) for name in shared)
    both = pl.concat([rows, typed], how="diagonal_relaxed")
    notes = [*competition.notes, *(f"{original.name}: {note}" for note in typist.notes())]
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'row')} of {original.name} with no target like train's.")
    if lacking := [name for name in rows.columns if name not in found and name != competition.id]:
        notes.append(f"{original.name} lacks {counted(len(lacking), 'column')}, left empty: {listed(lacking)}.")
    average = 1.0 if competition.truth.weights is None else competition.truth.weights.mean()
    truth = Truth(task=task, y=y[kept], weights=np.full(typed.height, config.original_weight * average))
    return replace(competition, rows=both[: rows.height], original=(both[rows.height :], truth), notes=notes)
