"""A file's cells under its name, and the ids of its rows."""

from dataclasses import dataclass

import polars as pl

from outfold.errors import OutfoldError
from outfold.tables.cells import as_text
from outfold.tables.names import counted, quoted, renamed_like


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: pl.DataFrame

    @property
    def columns(self) -> list[str]:
        return self.cells.columns

    def text(self, column: str) -> pl.Series:
        return as_text(self.cells[column])

    def named_like(self, other: Table) -> Table:
        return Table(self.name, renamed_like(self.cells, other.columns))

    def ids(self, column: str | None) -> pl.Series:
        """The rows' positions if there is no column."""
        return pl.int_range(self.cells.height, eager=True).cast(pl.String) if column is None else self.text(column)


def joined_ids(columns: list[pl.Series]) -> pl.Series:
    ids = columns[0].cast(pl.String).str.strip_chars()
    for column in columns[1:]:
        ids = ids + "\t" + column.cast(pl.String).str.strip_chars()
    return ids.alias(", ".join(column.name for column in columns))


def check_unique(ids: pl.Series, file: str) -> None:
    if ids.has_nulls():
        row = ids.is_null().arg_true()[0] + 1
        raise OutfoldError(f"{file}: row {row} has no id in column {quoted(ids.name)}; fill it in, or remove the row.")
    numbers = ids.cast(pl.Int64, strict=False)
    ascending = not numbers.has_nulls() and (numbers.diff() > 0).all()  # far cheaper than hashing, and usual
    if not ascending and ids.n_unique() < len(ids):
        repeated = ids.filter(~ids.is_first_distinct())
        rows = (ids == repeated[0]).arg_true() + 1
        raise OutfoldError(
            f"{file}: the id {quoted(repeated[0])} in column {quoted(ids.name)} is in rows {rows[0]} and {rows[1]} "
            f"({counted(len(repeated), 'repeat')} in all); remove the repeats, or set data.id or data.group."
        )
