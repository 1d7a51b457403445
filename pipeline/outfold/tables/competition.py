"""A competition's files, understood: typed rows, the true answers and the submission's form."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables.cells import stacked
from outfold.tables.columns import Typist, check_alike, typed_like_ours
from outfold.tables.form import SubmissionForm
from outfold.tables.kinds import kinds_of
from outfold.tables.names import counted, listed, matches
from outfold.tables.reading import read_table
from outfold.tables.roles import ROW_INDEX, Roles, find_roles, without_row_index
from outfold.tables.sample import find_form, form_for_later_test
from outfold.tables.side import side_columns
from outfold.tables.source import file_named, find_files
from outfold.tables.table import Table, check_unique
from outfold.tables.targets import target_values, with_decimal_mark
from outfold.tables.truth import find_truth
from outfold.task import ColumnKind, Expects, Truth
from outfold.units import as_units


@dataclass(frozen=True, kw_only=True, eq=False)
class Competition:
    rows: pl.DataFrame  # train rows, then test rows; with the id, without targets and weights
    train_rows: int
    id: str | None  # its column in `rows`
    train_ids: pl.Series  # text; the rows' positions in the file where there is no id
    kinds: dict[str, ColumnKind]
    folds_only: list[str]  # columns that make the folds and that test lacks: in `rows`, but no features
    truth: Truth
    form: SubmissionForm
    notes: list[str]
    original: tuple[pl.DataFrame, Truth] | None = None


def load_competition(
    raw: Path, config: DataConfig, expects: Expects, *, test_file: Path | None = None, fold_column: str | None = None
) -> Competition:
    """With `test_file`, that file's rows stand in for test's; the columns' roles stay as the first files give them.

    `fold_column` is kept for the folds even if only train has it.
    """
    notes: list[str] = []

    def read(path: Path) -> Table:
        return Table(path.name, read_table(path, config.encoding, notes))

    files = find_files(raw, config)
    sample, later = (read(path) if path else None for path in (files.sample, test_file))
    competition = _understood(read(files.train), read(files.test), sample, later, config, expects, notes, fold_column)
    if config.original:
        competition = _with_original(competition, read(file_named(raw, config.original, "data.original")), config)
    return _with_side_tables(competition, raw, config) if config.tables else competition


def _understood(
    train: Table,
    test: Table,
    sample: Table | None,
    later: Table | None,
    config: DataConfig,
    expects: Expects,
    notes: list[str],
    fold_column: str | None,
) -> Competition:
    test = test.named_like(train)
    sample = sample and without_row_index(sample, test)
    roles = find_roles(train, test, sample, config, fold_column)
    asked_for_folds = (config.group, config.time, fold_column)
    group, *others = (matches([name], train.columns).get(name) if name else None for name in asked_for_folds)
    folds_only = [n for n in dict.fromkeys([group, *others]) if n and n not in roles.features + roles.targets]
    notes += _unused(train, test, roles, folds_only)
    truth, kept = find_truth(train, roles, config, expects, notes)
    form = find_form(test, sample, roles, truth.task, config, expects, notes)
    if later:
        later = later.named_like(test)
        needed = {*roles.features, roles.id, *roles.keys.values()}
        if absent := [name for name in test.columns if name in needed and name not in later.columns]:
            raise OutfoldError(f"{later.name} lacks {listed(absent)}, which {test.name} has; add them.")
        test, form = later, form_for_later_test(form, test, later, roles, config, sample)
    id_ = roles.id if roles.id in roles.features else None
    ids = train.ids(id_)
    if id_ is not None and id_ != group and form.layout != "candidates":
        check_unique(ids, train.name)
    asked = {column: config.kinds[name] for name, column in matches(list(config.kinds), train.columns).items()}
    typist = Typist(config, f"{train.name} and {test.name}", asked)
    rows = typist.typed(_taken_columns(train, test, kept, roles.features, folds_only))
    for column in rows:
        if column.dtype == pl.String and column.name not in asked:
            check_alike(column[: len(truth.y)], column[len(truth.y) :], typist.source)
    if group in rows.columns:
        truth = replace(truth, groups=as_units(rows[group][: len(truth.y)]))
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


def _with_original(competition: Competition, original: Table, config: DataConfig) -> Competition:
    rows, task = competition.rows, competition.truth.task
    found = matches([*rows.columns, *task.targets], original.columns)
    shared = [name for name in rows.columns if name in found]
    if absent := [name for name in task.targets if name not in found] or ([] if shared else rows.columns):
        raise OutfoldError(f"{original.name} (data.original) lacks {listed(absent)}; name its columns as train does.")
    targets = [found[name] for name in task.targets]
    y = target_values(original.cells[targets], task, with_decimal_mark(config, original.cells, targets), original.name)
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


def _with_side_tables(competition: Competition, raw: Path, config: DataConfig) -> Competition:
    height, original, notes = competition.rows.height, competition.original, list(competition.notes)
    rows = pl.concat([competition.rows, original[0]]) if original else competition.rows
    columns = list(side_columns(rows.drop(competition.folds_only), raw, config, competition.truth.task.targets, notes))
    names = pl.Series([*rows.columns, *(column.name for column in columns)])
    if repeated := names.filter(~names.is_first_distinct()).to_list():
        raise OutfoldError(f"params.yaml: data.tables would add {listed(repeated)} a second time; rename the table.")
    added = typed_like_ours(pl.DataFrame(columns), config)
    rows = rows.hstack(added)
    return replace(
        competition,
        rows=rows[:height],
        kinds=competition.kinds | kinds_of(added, config.kinds),
        original=original and (rows[height:], original[1]),
        notes=notes,
    )
