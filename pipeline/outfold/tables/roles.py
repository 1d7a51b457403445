"""Which columns name a row, and which are to be predicted."""

import re
from dataclasses import dataclass

import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables.cells import probe, without_missing
from outfold.tables.names import column_named, listed, loose, matches
from outfold.tables.table import Table
from outfold.tables.targets import class_columns

ROW_INDEX = ("", "Unnamed: 0", "__index_level_0__")
ID_NAME = re.compile(r"(?i:(.*[\W_])?id)|.*[a-z](Id|ID)|(?i:id[\W_].*)")


@dataclass(frozen=True, kw_only=True)
class Roles:
    targets: list[str]
    weight: str | None
    id: str | None  # a column of test
    features: list[str]  # columns of train that test has values for
    keys: dict[str, str | None]  # the sample's columns that name a row, and test's column for each, if it has one
    answers: list[str]  # the sample's other columns


def find_roles(train: Table, test: Table, sample: Table | None, config: DataConfig, fold_column: str | None) -> Roles:
    filled = {column.name for column in test.cells if not _empty(column)}
    only_train = [name for name in train.columns if name not in filled and not _empty(train.cells[name])]
    asked = [column_named(name, train.columns, "data.target", train.name) for name in config.target]
    weight = config.weight and column_named(config.weight, train.columns, "data.weight", train.name)
    id_ = config.id and column_named(config.id, test.columns, "data.id", test.name)
    usable = [name for name in test.columns if name in filled and name not in asked]
    keys = _keys(sample, test, usable, train.columns, id_) if sample else {}
    answers = [name for name in sample.columns if name not in keys] if sample else []
    for_folds = (config.group, config.time, fold_column)
    spoken_for = {loose(name) for name in (weight, *for_folds, *ROW_INDEX, *keys) if name is not None}
    candidates = [name for name in only_train if loose(name) not in spoken_for]
    targets = list(dict.fromkeys(asked)) or _targets(train, test, answers, candidates)
    if id_ is None and sample:
        id_ = next(iter(keys.values())) if len(keys) == 1 else None
    elif id_ is None:
        id_ = next((name for name in usable if _looks_like_id(name, train, test)), None)
    left_out = {*targets, weight, *only_train, *(name for name in ROW_INDEX if name != id_)}
    features = [name for name in train.columns if name not in left_out and name in set(test.columns)]
    if not features:
        raise OutfoldError(
            f"{train.name} ({listed(train.columns)}) and {test.name} ({listed(test.columns)}) share no column "
            "to learn from; check that both have a header and belong to one competition."
        )
    return Roles(targets=targets, weight=weight, id=id_, features=features, keys=keys, answers=answers)


def without_row_index(sample: Table, test: Table) -> Table:
    """A saved index is no part of the form, unless it is all that names a row."""
    first, *others = sample.columns
    if first in ROW_INDEX and len(others) > 1 and matches(others[:1], test.columns):
        return Table(sample.name, sample.cells[:, 1:])
    return sample


def _empty(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return (column.fill_nan(None) if column.dtype.is_float() else column).count() == 0
    if column.count() and (first := column[0]) and first[-1].isdigit():
        return False
    return without_missing(column.head(20)).count() == 0 and without_missing(column.unique()).count() == 0


def _sparse(cells: pl.Series) -> bool:
    return without_missing(cells.head(10_000)).null_count() > min(len(cells), 10_000) / 2


def _keys(sample: Table, test: Table, usable: list[str], train: list[str], id_: str | None) -> dict[str, str | None]:
    first, *others = sample.columns
    if not others:
        return {}
    shared = matches(sample.columns, usable)
    if len(shared) == sample.cells.width or (
        first in shared and test.cells[shared[first]].n_unique() == test.cells.height
    ):
        return {first: shared[first]}  # the others, if test has them too, are placeholders for the answers
    if shared:
        return dict(shared)
    ids = sample.text(first)
    if matches([first], [name for name in train if name not in usable]) and not ID_NAME.fullmatch(first):
        return {}  # it is a target
    if id_ is not None:
        return {first: id_}
    if ids.n_unique() < len(ids):
        return {}
    distinct = (name for name in usable if test.cells[name].n_unique() == test.cells.height)
    twins = (name for name in distinct if probe(ids).is_in(test.text(name).implode()).all())
    return {first: next(twins, None)}


def _targets(train: Table, test: Table, answers: list[str], candidates: list[str]) -> list[str]:
    named = matches(answers, train.columns)
    placeholders = [name for name in named.values() if name in test.columns and test.cells[name].n_unique() == 1]
    possible = {*candidates, *placeholders} if candidates else set(train.columns)
    if answers and len(named) == len(answers) and possible.issuperset(named.values()):
        return [name for name in train.columns if name in named.values()]
    # A sparse feature may be empty in test by chance.
    candidates = [
        name for name in candidates if name not in test.columns or not _sparse(train.text(name))
    ] or candidates
    if len(candidates) > 1 and len(answers) > 1:
        labels = {name: without_missing(probe(train.text(name))).drop_nulls().unique().to_list() for name in candidates}
        candidates = [name for name in candidates if class_columns(answers, labels[name])] or candidates
    if len(candidates) == 1:
        return candidates
    problem = f"any of {listed(candidates, 10)}" if candidates else f"none: {test.name} has all the same columns"
    raise OutfoldError(f"{train.name}: the target could be {problem}; name it with --target, or as data.target.")


def _looks_like_id(name: str, train: Table, test: Table) -> bool:
    """With no sample to say: distinct in each file, and named like an id or else first and not a measurement."""
    if not ID_NAME.fullmatch(name) and (name != test.columns[0] or name in ROW_INDEX):
        return False
    parts = [table.text(name) for table in (train, test) if name in table.columns]
    distinct = all(part.n_unique() == len(part) and not part.has_nulls() for part in parts)
    return distinct and (bool(ID_NAME.fullmatch(name)) or not probe(parts[0]).str.contains(r"\d[.,]\d| \p{L}").any())
