"""What every reader of cells shares: missing values, text, and readings that depend on a convention."""

from dataclasses import dataclass

import polars as pl

from outfold.errors import OutfoldError
from outfold.tables.names import quoted

NEVER_LABELS = [
    "",
    "nan",
    "null",
    "n/a",
    "#n/a",
    "<na>",
    "\\n",
    "nat",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#null!",
]
# Missing among numbers and dates, but a possible label among words.
MAYBE_LABELS = ["na", "none", "nil", "n.a.", "missing", "?", "-", "--", "–", "—", "."]
PROBE_ROWS = 300


@dataclass(frozen=True, eq=False)
class Reading:
    """A column's values under each value of the setting `key`; null where a cell does not fit."""

    key: str
    options: dict[str, pl.Series]

    def under(self, option: str | None = None) -> pl.Series:
        """Cells that fit one option only take that one."""
        first, second = sorted(self.options, key=lambda name: name != option)
        return self.options[first].fill_null(self.options[second])

    def proven(self) -> set[str]:
        """The options that some cell needs."""
        first, second = self.options
        pairs = ((first, second), (second, first))
        return {one for one, other in pairs if (self.options[one].is_not_null() & self.options[other].is_null()).any()}

    def doubtful(self) -> pl.Series:
        first, second = self.options.values()
        return (first != second).fill_null(False)


def probe(cells: pl.Series, rows: int = PROBE_ROWS) -> pl.Series:
    """Evenly spread cells, to rule a reading out before trying it on a whole column."""
    filled = cells.drop_nulls()
    return filled.gather_every(len(filled) // rows) if len(filled) >= 2 * rows else filled


def blanked(cells: pl.Series, blank: pl.Series) -> pl.Series:
    return cells.set(blank.fill_null(False), None) if blank.any() else cells


def is_missing(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase().is_in(NEVER_LABELS + MAYBE_LABELS)


def without_missing(cells: pl.Series) -> pl.Series:
    return blanked(cells.str.strip_chars(), is_missing(cells))


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    """Whole numbers are Int64 however they were stored, since formats differ in what they do to a column with gaps."""
    if not numbers.dtype.is_float():
        return numbers
    parts = (part.drop_nulls().to_numpy() for part in (numbers.head(PROBE_ROWS), numbers))
    whole = all(((values == values.round()) & (abs(values) < 2**53)).all() for values in parts)
    return numbers.cast(pl.Int64) if whole else numbers


def as_text(column: pl.Series) -> pl.Series:
    """A typed file's cells as its CSV twin would spell them."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        raise OutfoldError(
            f"Column {quoted(column.name)} holds {column.dtype.base_type()} values, which models cannot use; "
            "turn it into columns of numbers, dates or text, or remove it."
        )
    if column.dtype == pl.Boolean:
        return column.cast(pl.String).str.to_titlecase()
    if column.dtype.is_float():
        return whole_if_possible(column.fill_nan(None)).cast(pl.String)
    if isinstance(column.dtype, pl.Datetime):
        zone = "%:z" if column.dtype.time_zone else ""
        days = not zone and (column == column.dt.truncate("1d")).all()
        return column.dt.to_string("%Y-%m-%d" if days else f"%Y-%m-%d %H:%M:%S%.f{zone}")
    if column.dtype == pl.Duration:
        return as_text(column.dt.total_seconds(fractional=True))
    return column.cast(pl.String)


def stacked(parts: list[pl.Series]) -> pl.Series:
    """One column from several files, which may store it differently."""
    if len({part.dtype for part in parts}) > 1:
        numeric = all(part.dtype.is_numeric() for part in parts)
        parts = [part.cast(pl.Float64) if numeric else as_text(part) for part in parts]
    return pl.concat(parts, rechunk=False)
