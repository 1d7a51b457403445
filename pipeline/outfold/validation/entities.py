"""A test set of entities (customers, patients, products) that train does not have."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from outfold.task import ColumnKind
from outfold.units import as_units

FEWEST_GROUPS = 3
GLANCE = 1_000  # rows of train and of test that rule out most columns at once
MOST_SEEN = 0.2

# What stands before a code's first separator, and before its last: `07` and `07_B` of `07_B_2`.
LEADING_PIECES = (r"^([^\W_]+)[\W_]", r"^(.+[\W_][^\W_]+)[\W_]+[^\W_]+$")


def unseen_entities(
    rows: pl.DataFrame, kinds: dict[str, ColumnKind], train_rows: int, id_column: str | None
) -> tuple[str, np.ndarray] | None:
    """The name of the key whose levels test does not share, and its codes in train.

    Of several keys the coarsest is taken, as finer ones usually lie within it.
    """
    train, test = (part.gather_every(len(part) // GLANCE + 1) for part in (rows[:train_rows], rows[train_rows:]))
    found = []
    for name, column, piece in _keys(train, kinds, id_column):
        glanced, glanced_test = (_key(part[column], piece).drop_nulls() for part in (train, test))
        if _share_seen(glanced, glanced_test) > MOST_SEEN:
            continue
        key = _key(rows[column], piece)
        if train_rows > 10 * GLANCE and not _may_be_apart(glanced, glanced_test, key[:train_rows]):
            continue
        if _is_kept_apart(key[:train_rows], key[train_rows:]):
            found.append((name, as_units(key[:train_rows])))
    return min(found, key=lambda entity: entity[1].max(), default=None)


def _keys(
    train: pl.DataFrame, kinds: dict[str, ColumnKind], id_column: str | None
) -> Iterator[tuple[str, str, str | None]]:
    """Each possible key as its name, its column and the pattern of its piece. Names come before numbers."""
    for column in sorted(train, key=lambda column: column.dtype.is_numeric()):
        name, kind = column.name, kinds.get(column.name)
        if column.dtype == pl.String and (kind == "code" or name == id_column):
            for piece in LEADING_PIECES:
                if _key(column, piece).count():
                    yield f'the leading piece of "{name}"', name, piece
        is_measurement = kind == "number" and column.dtype.is_float() and (column != column.floor()).any()
        if name != id_column and kind not in (None, "text") and not is_measurement:
            yield f'"{name}"', name, None


def _key(column: pl.Series, piece: str | None) -> pl.Series:
    return column if piece is None else column.str.extract(piece)


def _share_seen(train: pl.Series, test: pl.Series) -> float:
    test = test.drop_nulls()
    return int(test.is_in(train.implode()).sum()) / len(test) if len(test) else 1.0


def _may_be_apart(glanced: pl.Series, glanced_test: pl.Series, train: pl.Series) -> bool:
    """Looking up a few values is far quicker than counting all of a column that is nearly unique."""
    found = train.filter(train.is_in(pl.concat([glanced, glanced_test]).implode()))
    return len(found) > 1.03 * len(glanced) and _share_seen(found, glanced_test) <= MOST_SEEN


def _is_kept_apart(train: pl.Series, test: pl.Series) -> bool:
    """After a random split, test rows would have a seen level as often as training rows have a repeated one."""
    if 2 * train.count() < len(train) or 2 * test.count() < len(test):
        return False
    counts = train.drop_nulls().unique_counts().to_numpy()
    repeated = counts[counts > 1].sum() / counts.sum()
    return bool(
        len(counts) >= FEWEST_GROUPS
        and counts.max() <= 0.8 * len(train)
        and repeated >= 0.1
        and (1 - repeated) ** test.count() < 1e-6
        and _share_seen(train, test) <= 0.1 * repeated
    )
